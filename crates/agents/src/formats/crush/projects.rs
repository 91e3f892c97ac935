use std::path::Path;

use serde::Deserialize;

use crate::read::json;
use crate::{Platform, Root};

const MOVED: &str = "CRUSH_GLOBAL_DATA";
const LISTS: [Root; 4] = [
    Root::variable(MOVED, "projects.json"),
    Root::xdg_data("crush/projects.json").on(&[Platform::Linux, Platform::Macos]).unless_set(MOVED),
    Root::variable("XDG_DATA_HOME", "crush/projects.json").on(&[Platform::Windows]).unless_set(MOVED),
    Root::local_app_data("crush/projects.json").unless_set(MOVED),
];

pub const DATA_FOLDERS: &[Root] = &[
    Root::listed_in(&LISTS[0], data_folders),
    Root::listed_in(&LISTS[1], data_folders),
    Root::listed_in(&LISTS[2], data_folders),
    Root::listed_in(&LISTS[3], data_folders),
];

#[derive(Deserialize)]
struct Project {
    path: String,
    data_dir: String,
}

impl Project {
    fn all_in(list: &str) -> Vec<Self> {
        #[derive(Deserialize)]
        struct List<'a> {
            #[serde(borrow)]
            projects: json::Raw<'a>,
        }
        json::parse::<List>(list).map(|list| json::items(&list.projects)).unwrap_or_default()
    }

    /// The list may come from another platform, so `Path` cannot tell what is absolute.
    fn data_folder(&self) -> String {
        let is_absolute = self.data_dir.starts_with(['/', '\\']) || self.data_dir.get(1..2) == Some(":");
        if is_absolute { self.data_dir.clone() } else { format!("{}/{}", self.path, self.data_dir) }
    }
}

fn data_folders(list: &[u8]) -> Vec<String> {
    Project::all_in(&json::text_of(list)).iter().map(Project::data_folder).collect()
}

/// Only the list names it. Where no list is in a home above the data folder, it is the folder that holds `.crush`.
pub fn working_directory(data_folder: &Path) -> Option<String> {
    let listed_in = |home: &Path| {
        let below = data_folder.strip_prefix(home).ok()?;
        let lists = [".local/share/crush/projects.json", "AppData/Local/crush/projects.json"];
        let list = lists.iter().find_map(|list| json::read_document(&home.join(list)).ok())?;
        let is_here = |project: &Project| Path::new(&project.data_folder().replace('\\', "/")).ends_with(below);
        let matching = Project::all_in(&list).into_iter().filter(is_here);
        matching.min_by_key(|project| project.data_folder().len()).map(|project| project.path)
    };
    let around = || Some(data_folder.parent().filter(|_| data_folder.ends_with(".crush"))?.to_str()?.into());
    data_folder.ancestors().skip(1).find_map(listed_in).or_else(around)
}
