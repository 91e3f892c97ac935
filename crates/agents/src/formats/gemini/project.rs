use std::collections::BTreeMap;
use std::path::Path;

use pawtrail_model::Name;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::read::{Source, json};

/// The working directory behind a chat's folder, which has a short name or the SHA-256 of that directory.
pub fn working_directory(source: &Source) -> Option<Name> {
    #[derive(Deserialize)]
    struct Projects {
        projects: BTreeMap<String, String>,
    }
    let marked = |folder: &Path| json::read_document(&folder.join(".project_root")).ok().map(|cwd| cwd.trim().into());
    let all_folders = source.root.join("tmp");
    let name = source.path.strip_prefix(&all_folders).ok()?.iter().next()?.to_str()?;
    let hashes_to_name = |cwd: &str| hex::encode(Sha256::digest(cwd)) == name;
    let listed = || {
        let list: Projects = json::parse(&json::read_document(&source.root.join("projects.json")).ok()?).ok()?;
        list.projects.into_iter().find(|(cwd, short)| short == name || hashes_to_name(cwd)).map(|(cwd, _)| cwd.into())
    };
    let marked_elsewhere = || {
        let folders = std::fs::read_dir(&all_folders).ok()?.flatten();
        folders.filter_map(|folder| marked(&folder.path())).find(|cwd: &Name| hashes_to_name(cwd))
    };
    marked(&all_folders.join(name)).or_else(listed).or_else(marked_elsewhere)
}
