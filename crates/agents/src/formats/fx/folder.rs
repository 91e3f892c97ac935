//! The two older layouts: a folder with a list of events, or of whole turns, beside a total that is rewritten.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use pawtrail_model::{Moment, Name};
use serde::Deserialize;

use super::conversation::Thread;
use super::usage::Snapshot;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::lines::{Position, each_line};
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source};

#[derive(Deserialize)]
struct Manifest {
    workspace_root: Option<Name>,
    updated_at_ms: Option<i64>,
    title: Option<String>,
}

#[derive(Deserialize)]
struct UsageFile {
    snapshot: Snapshot,
}

#[derive(Deserialize)]
struct Line<'a> {
    timestamp_ms: i64,
    #[serde(borrow, default)]
    event: BTreeMap<Name, Raw<'a>>,
    kind: Option<Text<'a>>,
    payload: Option<Payload<'a>>,
}

#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(borrow)]
    usage: Option<Raw<'a>>,
    turn: Option<Raw<'a>>,
    base64: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Replacement<'a> {
    #[serde(borrow)]
    history: Vec<Raw<'a>>,
}

struct Events {
    thread: Thread,
    results: PathBuf,
    checkpoint: Option<Snapshot>,
    /// The chunks so far of the state that a compaction wrote.
    replacement: Option<(Moment, Vec<u8>)>,
}

impl Events {
    fn take(&mut self, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(text)?;
        let at = Moment::from_millis(line.timestamp_ms).ok_or(Flaw::Missing("timestamp_ms"))?;
        if filled(&line.kind) != Some("state_replacement_chunk") {
            self.finish_replacement(sink);
        }
        match (filled(&line.kind), line.payload) {
            (Some("usage_checkpointed"), Some(Payload { usage: Some(usage), .. })) => {
                self.checkpoint = Some(json::parse(usage.get())?);
            }
            _ if !sink.wants_conversation() => {}
            (Some("history_turn_committed"), Some(Payload { turn: Some(turn), .. })) => {
                self.thread.turn(turn.get(), at, sink)?;
            }
            (Some("state_replacement_chunk"), Some(Payload { base64: Some(chunk), .. })) => {
                let state = &mut self.replacement.get_or_insert((at, Vec::new())).1;
                BASE64_STANDARD.decode_vec(&*chunk, state).map_err(|_| Flaw::Missing("base64"))?;
            }
            _ => {
                for (kind, data) in line.event {
                    self.thread.item(&kind, data.get(), at, Some(&self.results), sink)?;
                }
            }
        }
        Ok(())
    }

    /// The turns that it repeats have the keys that they had before.
    fn finish_replacement(&mut self, sink: &mut Sink) {
        let Some((at, state)) = self.replacement.take() else { return };
        self.thread.last = None;
        let outcome = json::parse::<Replacement>(&json::text_of(&state))
            .and_then(|state| state.history.iter().try_for_each(|turn| self.thread.turn(turn.get(), at, sink)));
        sink.unless_flawed("a compacted history", outcome);
    }
}

pub struct OldFolder;

impl Reader for OldFolder {
    fn shape(&self) -> Shape {
        Shape::Folder
    }

    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let (id, file) = (source.folder_name(0).unwrap_or_default(), |name| source.path.join(name));
        let is_converted = source.root.join("v2").join(id).join("log.jsonl").exists();
        if is_converted || !file("session.json").try_exists()? {
            return Ok(Progress::WHOLE);
        }
        let manifest: Manifest = json::parse(&json::read_document(&file("session.json"))?)?;
        let at = manifest.updated_at_ms.and_then(Moment::from_millis).ok_or(Flaw::Missing("updated_at_ms"))?;
        let usage = file("usage-v2.json").exists().then(|| json::parse(&json::read_document(&file("usage-v2.json"))?));
        let usage: Option<UsageFile> = usage.and_then(|usage| sink.unless_flawed("usage-v2.json", usage));
        let thread = Thread { id: id.into(), cwd: manifest.workspace_root, ..Thread::default() };
        let mut events = Events { thread, results: file("tool-results"), checkpoint: None, replacement: None };
        if (usage.is_none() || sink.wants_conversation()) && file("events.jsonl").is_file() {
            each_line(File::open(file("events.jsonl"))?, &mut Position::default(), |line| {
                let outcome = line.text().and_then(|text| events.take(&text, sink));
                sink.unless_flawed(format_args!("line {} of events.jsonl", line.number), outcome);
            })?;
            events.finish_replacement(sink);
            let displayed = || json::parse::<Manifest>(&json::read_document(&file("display.json")).ok()?).ok()?.title;
            sink.title(id, &manifest.title.or_else(displayed).unwrap_or_default(), false);
        }
        if let Some(snapshot) = usage.map(|usage| usage.snapshot).or(events.checkpoint) {
            snapshot.observe(at, false, &events.thread.origin(), sink);
        }
        Ok(Progress::WHOLE)
    }
}
