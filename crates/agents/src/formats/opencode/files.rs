//! Reads one session of the oldest generation, which has a file for each message and each part.

use std::path::{Path, PathBuf};
use std::{fs, io};

use pawtrail_model::Name;
use serde::Deserialize;

use super::Dialect;
use super::message::{Generation, MessageData, Session, Stored, Times};
use crate::read::json::{self, filled};
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source};

pub struct MessageFolder(pub Dialect);

impl Reader for MessageFolder {
    fn shape(&self) -> Shape {
        Shape::Folder
    }

    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let storage = source.root.join("storage");
        let id = source.stem();
        let session = find_session(&storage, id).unwrap_or_else(|| Session { id: id.into(), ..Session::default() });
        session.pass_on_title(sink);
        let messages = documents_in(source.path)?;
        for (number, path) in messages.iter().enumerate() {
            let outcome = read_message(self.0, path, &storage, &session, number + 1 < messages.len(), sink);
            sink.unless_flawed(path.file_name().unwrap_or_default().display(), outcome);
        }
        Ok(Progress::WHOLE)
    }
}

fn read_message(
    dialect: Dialect,
    path: &Path,
    storage: &Path,
    session: &Session,
    has_later: bool,
    sink: &mut Sink,
) -> Result<(), Flaw> {
    let text = json::read_regular_file(path)?;
    let data: MessageData = json::parse(&text)?;
    let role = filled(&data.role).unwrap_or_default();
    if role != "assistant" && !sink.wants_conversation() {
        return Ok(());
    }
    let folder = storage.join("part").join(path.file_stem().unwrap_or_default());
    let paths = match documents_in(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        paths => paths?,
    };
    let parts = paths.iter().filter_map(|part| sink.unless_flawed(part.display(), json::read_regular_file(part)));
    let parts: Vec<_> = parts.map(Into::into).collect();
    let is_over = has_later || role != "assistant" || data.time.is_some_and(|time| time.completed.is_some());
    let (generation, created) = (Generation::Files, data.created(dialect)?);
    Stored { dialect, session, agent: None, generation, data: &data, created, role, parts: &parts, is_over }.read(sink)
}

/// In order of name, which is the order of time.
fn documents_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (entry, is_json) = (entry?, |path: &Path| path.extension().is_some_and(|extension| extension == "json"));
        let path = entry.path();
        if is_json(&path) && (entry.file_type()?.is_file() || path.is_file()) {
            paths.push(path);
        }
    }
    paths.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    Ok(paths)
}

/// A session's file is under its project, which its messages do not name.
fn find_session(storage: &Path, id: &str) -> Option<Session> {
    #[derive(Deserialize)]
    struct Info {
        #[serde(rename = "parentID")]
        parent: Option<Name>,
        directory: Option<Name>,
        title: Option<String>,
        version: Option<Name>,
        time: Option<Times>,
    }
    let mut projects = fs::read_dir(storage.join("session")).ok()?.flatten();
    let text = projects.find_map(|project| json::read_document(&project.path().join(format!("{id}.json"))).ok())?;
    let Info { parent, directory, title, version, time } = json::parse(&text).ok()?;
    Some(Session { id: id.into(), parent, directory, title, version, created: time.and_then(|time| time.created) })
}
