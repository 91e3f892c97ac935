//! Version 3's `log` layout, in which a generation is a `checkpoint` record and its journal is the rest of that log.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use memchr::memmem;
use pawtrail_model::Name;
use serde::Deserialize;

use super::generation::Published;
use crate::read::lines::{Position, each_line};
use crate::read::{Flaw, json};

#[derive(Deserialize)]
struct Record<Payload> {
    #[serde(rename = "type")]
    kind: Name,
    payload: Payload,
}

#[derive(Deserialize)]
struct Header {
    parent: Option<Parent>,
}

#[derive(Deserialize)]
struct Parent {
    kind: Name,
}

#[derive(Deserialize)]
struct Checkpoint {
    runtime_state: Document,
    projection_state: Document,
}

#[derive(Deserialize)]
struct Document {
    path: PathBuf,
    chunks: Option<Vec<String>>,
}

/// Every log starts with a checkpoint, so only the newest is needed.
pub fn last_checkpoint(folder: &Path) -> Result<Published, Flaw> {
    let logs = fs::read_dir(folder.join("logs"))?.flatten().map(|entry| entry.path());
    let is_plain = |path: &PathBuf| path.extension().is_some_and(|end| end == "jsonl") && path.is_file();
    let log = logs.filter(is_plain).max().ok_or(Flaw::Missing("logs"))?;
    let (mut last, mut is_forked_log) = (None, false);
    each_line(File::open(&log)?, &mut Position::default(), |line| {
        if line.number == 1 {
            let header = json::parse::<Record<Header>>(&json::text_of(line.bytes));
            is_forked_log =
                header.is_ok_and(|header| header.payload.parent.is_some_and(|parent| parent.kind == "fork"));
        }
        if memmem::find(line.bytes, b"\"projection_state\"").is_some()
            && let Ok(Record::<Checkpoint> { kind, payload }) = json::parse(&json::text_of(line.bytes))
            && kind == "checkpoint"
        {
            last = Some((line.number, payload));
        }
    })?;
    let (number, Checkpoint { runtime_state, projection_state }) = last.ok_or(Flaw::Missing("checkpoint"))?;
    let file = |document: &Document| {
        document.path.file_name().map(|name| folder.join("documents").join(name)).ok_or(Flaw::Missing("path"))
    };
    Ok(Published {
        runtime: file(&runtime_state)?,
        projection: file(&projection_state)?,
        chunks: projection_state.chunks.unwrap_or_default(),
        journal: (log, number),
        is_forked_log,
    })
}
