//! The driver for a folder that gains one numbered file for each event.

use std::path::{Path, PathBuf};
use std::{fs, io};

use pawtrail_model::{Name, Origin};
use serde::Deserialize;

use crate::read::{Extent, Flaw, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor, json};

pub trait EventFormat: Sync {
    fn event(&self, text: &str, origin: Origin<&str>, sink: &mut Sink) -> Result<(), Flaw>;
}

pub struct EventFolder<Format>(pub Format);

#[derive(Deserialize)]
pub struct Workspace {
    pub working_dir: Option<Name>,
}

/// For a source that lies directly in a conversation's folder.
pub fn origin<'a>(source: &'a Source, workspace: &'a Option<Workspace>) -> Origin<&'a str> {
    let subagent = source.folder_name(1).filter(|_| source.folder_name(2) == Some("subagents"));
    Origin {
        session: source.folder_name(if subagent.is_some() { 3 } else { 1 }).unwrap_or_default(),
        subagent,
        cwd: workspace.as_ref().and_then(|workspace| workspace.working_dir.as_deref()),
        ..Origin::default()
    }
}

/// The files `event-<number>-<id>.json` or `<number>.json`, in order.
pub fn events_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let number = |path: &Path| {
        let stem = path.file_name()?.to_str()?.strip_suffix(".json")?;
        stem.strip_prefix("event-").unwrap_or(stem).split('-').next()?.parse::<u64>().ok()
    };
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let mut numbered: Vec<_> = paths.into_iter().filter_map(|path| Some((number(&path)?, path))).collect();
    numbered.sort();
    Ok(numbered.into_iter().map(|(_, path)| path).collect())
}

impl<Format: EventFormat> Reader for EventFolder<Format> {
    fn shape(&self) -> Shape {
        Shape::Folder
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        #[derive(Deserialize)]
        struct State {
            workspace: Option<Workspace>,
        }
        let state = json::read_document(&source.path.with_file_name("base_state.json"));
        let workspace = state.and_then(|text| json::parse::<State>(&text)).ok().and_then(|state| state.workspace);
        let events = events_in(source.path)?;
        let name_of_last = |count: usize| events.get(count.checked_sub(1)?)?.file_name()?.to_str();
        let resumed = cursor.and_then(decode_cursor::<(usize, Option<String>)>);
        let done = resumed.filter(|(count, last)| last.is_some() && name_of_last(*count) == last.as_deref());
        let done = done.map_or(0, |(count, _)| count);
        for path in &events[done..] {
            let outcome =
                json::read_document(path).and_then(|text| self.0.event(&text, origin(source, &workspace), sink));
            sink.unless_flawed(path.file_name().unwrap_or_default().display(), outcome);
        }
        // A file that could not be read may have been half written, so the next read starts over.
        let count = if sink.damage.skipped == 0 { events.len() } else { 0 };
        Ok(Progress::new(if done == 0 { Extent::Whole } else { Extent::Continued }, &(count, name_of_last(count))))
    }
}
