//! The current layout: one log of settings and items.

use std::path::PathBuf;

use pawtrail_model::{Moment, Name};
use serde::{Deserialize, Serialize};

use super::conversation::Thread;
use super::usage::Snapshot;
use crate::read::head::Head;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source, model_name};

#[derive(Deserialize)]
struct Line<'a> {
    seq: u64,
    ts: i64,
    #[serde(borrow)]
    kind: Text<'a>,
    workspace: Option<Raw<'a>>,
    parent: Option<Raw<'a>>,
    forked_from: Option<Fork>,
    key: Option<Text<'a>>,
    value: Option<Raw<'a>>,
    #[serde(rename = "type")]
    item: Option<Text<'a>>,
    data: Option<Raw<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Fork {
    id: Name,
    seq: u64,
}

#[derive(Deserialize)]
struct Usage {
    at_ms: i64,
    snapshot: Snapshot,
}

#[derive(Deserialize)]
struct Preferences {
    model: Name,
}

#[derive(Deserialize)]
struct Blob {
    #[serde(rename = "$blob")]
    digest: String,
}

#[derive(Serialize, Deserialize)]
pub struct Session {
    thread: Thread,
    blobs: PathBuf,
    fork: Option<Fork>,
    /// The last `usage` value that a fork copied, until it has one of its own.
    baseline: Option<String>,
}

impl Session {
    fn resolved(&self, value: &Raw) -> Result<String, Flaw> {
        match json::loosely::<Blob>(value).filter(|blob| blob.digest.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            Some(blob) => json::read_document(&self.blobs.join(blob.digest)),
            None => Ok(value.get().into()),
        }
    }

    fn observe(&self, value: &str, inherited: bool, sink: &mut Sink) -> Result<(), Flaw> {
        let usage: Usage = json::parse(value)?;
        let at = Moment::from_millis(usage.at_ms).ok_or(Flaw::Missing("at_ms"))?;
        usage.snapshot.observe(at, inherited, &self.thread.origin(), sink);
        Ok(())
    }

    fn set(&mut self, key: &str, value: &Raw, is_copy: bool, sink: &mut Sink) -> Result<(), Flaw> {
        match key {
            "title" => sink.title(&self.thread.id, &json::string(value).unwrap_or_default(), false),
            "workspace" => self.thread.cwd = json::loosely(value).or(self.thread.cwd.take()),
            "prefs" => {
                let preferences = json::loosely::<Preferences>(value);
                self.thread.model = preferences.map(|chosen| model_name::split(&chosen.model).1.into());
            }
            "usage" if is_copy => self.baseline = Some(self.resolved(value)?),
            "usage" => {
                if let Some(baseline) = &self.baseline {
                    self.observe(baseline, true, sink)?;
                    self.baseline = None;
                }
                self.observe(&self.resolved(value)?, false, sink)?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// A line ends in the checksum of all before it.
fn check_crc(line: &str) -> Result<(), Flaw> {
    static CRC_32C: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISCSI);
    let last_field = line.strip_suffix("\"}").and_then(|line| line.rsplit_once(",\"crc\":\""));
    match last_field {
        Some((before, stated)) if u32::from_str_radix(stated, 16) != Ok(CRC_32C.checksum(before.as_bytes())) => {
            Err(Flaw::WrongChecksum)
        }
        _ => Ok(()),
    }
}

pub struct SessionLog;

impl LineFormat for SessionLog {
    type State = Session;

    fn start(&self, source: &Source, _: &mut Sink) -> Session {
        let thread = Thread { id: source.folder_name(1).unwrap_or_default().into(), ..Thread::default() };
        Session { thread, blobs: source.path.with_file_name("blobs"), fork: None, baseline: None }
    }

    fn passes_over(&self, _: &mut Session, line: &[u8], sink: &mut Sink) -> bool {
        let flat = Head::of(line).flat;
        !sink.wants_conversation() && memchr::memmem::find(flat, b",\"kind\":\"item\"").is_some()
    }

    fn line(&self, session: &mut Session, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(text)?;
        check_crc(text)?;
        let copied_from = session.fork.as_ref().filter(|fork| line.seq <= fork.seq).map(|fork| fork.id.clone());
        match (&*line.kind, &line.value, &line.data) {
            ("session_created", ..) => {
                (session.thread.cwd, session.thread.parent) =
                    (json::loosely(&line.workspace), json::loosely(&line.parent));
                session.fork = line.forked_from;
            }
            ("set", Some(value), _) => {
                session.set(filled(&line.key).unwrap_or_default(), value, copied_from.is_some(), sink)?;
            }
            ("item", _, Some(data)) if sink.wants_conversation() => {
                let (at, data) = (Moment::from_millis(line.ts).ok_or(Flaw::Missing("ts"))?, session.resolved(data)?);
                session.thread.copied_from = copied_from;
                let outcome = session.thread.item(filled(&line.item).unwrap_or_default(), &data, at, None, sink);
                session.thread.copied_from = None;
                outcome?;
            }
            _ => {}
        }
        Ok(())
    }
}
