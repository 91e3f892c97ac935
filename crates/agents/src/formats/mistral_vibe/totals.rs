//! A version 2 session's running total, which a compaction carries on in a new session.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use pawtrail_model::{Doubt, Extras, Includes, Key, Origin, RunningTotal};

use super::messages::Marks;
use super::meta::{Meta, moment};
use super::{FAMILY, META_FIELDS, tokens};
use crate::read::{Extent, Flaw, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor, json};

pub struct Totals;

impl Reader for Totals {
    fn shape(&self) -> Shape {
        Shape::Folder
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        if !source.path.join("meta.json").try_exists()? {
            return Ok(Progress::WHOLE);
        }
        let meta = Meta::of(source.path)?;
        let at = moment(meta.end_time.as_ref().unwrap_or(&meta.start_time)).ok_or(Flaw::Missing("end_time"))?;
        let origin = meta.origin(source.path);
        meta.pass_on_title(sink);
        sink.saw(&META_FIELDS, at, None, &[origin.model.is_some(), origin.cwd.is_some()]);
        let stats = &meta.stats;
        let tokens = tokens(stats.session_prompt_tokens, stats.session_cached_tokens, stats.session_completion_tokens);
        // Remembered, since the sessions in between may be deleted.
        let first: String = match cursor.and_then(decode_cursor) {
            Some(first) => first,
            None if meta.parent_session_id.is_none() || first_line(source.path).is_some() => {
                meta.first_of_series(source.path)
            }
            None if tokens.is_zero() => return Ok(Progress::WHOLE),
            None => {
                let cause = "it has no first message, which tells whether its counts repeat its parent's";
                return Err(ReadError::Format(cause.into()));
            }
        };
        // A resume counts from zero, and overwrites the total.
        let part = sink.part(Origin { doubt: Some(Doubt::MayBeShort), ..origin.borrowed() }, tokens, Extras::default());
        let (series, parts) = (Key::of(FAMILY, &first), vec![part]);
        sink.total(RunningTotal { series, at, includes: Includes::NoCalls, inherited: false, scope: None, parts });
        Ok(Progress::new(Extent::Whole, &first))
    }
}

impl Meta {
    /// The session at which the count began. A compaction goes on counting in a new one, and a fork does not.
    fn first_of_series(&self, folder: &Path) -> String {
        /// Ends a chain that loops.
        const LONGEST_CHAIN: usize = 1000;
        let (mut first, mut parent) = (self.session_id.clone(), self.parent_session_id.clone());
        let mut folder = folder.to_owned();
        for _ in 0..LONGEST_CHAIN {
            let Some(id) = parent.take() else { break };
            let opening = first_line(&folder).unwrap_or_default();
            if !json::parse::<Marks>(&opening).is_ok_and(|marks| marks.injected == Some(true)) {
                break;
            }
            let Some((earlier, meta)) = sibling(&folder, &id) else { return id };
            // A fork of a compacted session opens with a copy of its summary.
            if first_line(&earlier) == Some(opening) {
                break;
            }
            (first, parent, folder) = (id, meta.parent_session_id, earlier);
        }
        first
    }
}

fn first_line(folder: &Path) -> Option<String> {
    const LONGEST: u64 = 16 << 20;
    let path = Some(folder.join("messages.jsonl")).filter(|path| path.is_file())?;
    let start = BufReader::new(File::open(path).ok()?.take(LONGEST)).lines().next()?.ok()?;
    json::whole_lines(&start).next().map(Into::into)
}

fn sibling(folder: &Path, id: &str) -> Option<(PathBuf, Meta)> {
    let ends_in_short_id = |path: &PathBuf| {
        path.to_str().and_then(|path| path.rsplit_once('_')).is_some_and(|(_, short)| id.starts_with(short))
    };
    let candidates = fs::read_dir(folder.parent()?).ok()?.flatten().map(|entry| entry.path()).filter(ends_in_short_id);
    candidates.filter_map(|path| Meta::of(&path).ok().map(|meta| (path, meta))).find(|(_, meta)| meta.session_id == id)
}
