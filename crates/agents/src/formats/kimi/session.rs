//! What the files beside a log say of its session.

use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use pawtrail_model::{Moment, Name};
use serde::Deserialize;

use crate::read::json::{self, Raw};
use crate::read::{Progress, ReadError, Reader, Sink, Source, any_time};

/// A session's `state.json`, of either program.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub cwd: Option<Name>,
    title: Option<String>,
    is_custom_title: Option<bool>,
    #[serde(rename = "custom_title")]
    pub custom_title: Option<String>,
    pub forked_from: Option<Name>,
    #[serde(default, deserialize_with = "millis_or_text")]
    pub created_at: Option<Moment>,
    custom: Option<Custom>,
}

#[derive(Deserialize)]
struct Custom {
    imported_from_kimi_cli: Option<bool>,
    /// The original's folder, wherever `KIMI_SHARE_DIR` put it.
    kimi_cli_source_path: Option<PathBuf>,
}

fn millis_or_text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Moment>, D::Error> {
    Ok(any_time::from_json(&Option::<Raw>::deserialize(deserializer)?))
}

impl State {
    pub fn of(session_folder: &Path) -> Self {
        let text = json::read_document(&session_folder.join("state.json"));
        text.and_then(|text| json::parse(&text)).unwrap_or_default()
    }

    /// Whether this is a copy of a Kimi CLI session, and all that is left of it.
    pub fn outlives_its_original(&self, source: &Source, session: &str) -> bool {
        let Some(Custom { imported_from_kimi_cli: Some(true), kimi_cli_source_path: named }) = &self.custom else {
            return false;
        };
        let original = session.strip_prefix("ses_").unwrap_or(session);
        let projects = || std::fs::read_dir(source.root.with_file_name(".kimi").join("sessions")).into_iter().flatten();
        // The named path does not hold in a home that was moved.
        let beside = projects().flatten().map(|project| project.path().join(original));
        !named.clone().into_iter().chain(beside).any(|folder| folder.join("wire.jsonl").exists())
    }
}

pub fn indexed_directory(source: &Source, session: &str) -> Option<Name> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Entry {
        session_id: Name,
        work_dir: Name,
    }
    let index = json::read_document(&source.root.join("session_index.jsonl")).ok()?;
    let mut entries =
        json::whole_lines(&index).rev().filter(|line| line.contains(session)).flat_map(json::parse::<Entry>);
    entries.find(|entry| entry.session_id == session).map(|entry| entry.work_dir)
}

/// Kimi CLI names a project's folder after the MD5 of its path.
pub fn hashed_directory(source: &Source, hash: &str) -> Option<Name> {
    #[derive(Deserialize)]
    struct Listed {
        work_dirs: Vec<Directory>,
    }
    #[derive(Deserialize)]
    struct Directory {
        path: Name,
    }
    let listed: Listed = json::parse(&json::read_document(&source.root.join("kimi.json")).ok()?).ok()?;
    let mut paths = listed.work_dirs.into_iter().map(|directory| directory.path);
    paths.find(|path| hex::encode(Md5::digest(path.as_bytes())) == hash)
}

pub struct Titles;

impl Reader for Titles {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let state: State = json::parse(&json::read_document(source.path)?)?;
        if let (Some(session), Some(title)) = (source.folder_name(1), state.title.or(state.custom_title)) {
            sink.title(session, &title, state.is_custom_title == Some(true));
        }
        Ok(Progress::WHOLE)
    }
}
