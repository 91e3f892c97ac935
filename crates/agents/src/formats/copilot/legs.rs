//! Which leg of a session a time falls in. Only the session's log says where legs begin.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use pawtrail_model::{Moment, Name, Scope};
use serde::{Deserialize, Serialize};

use super::FAMILY;
use super::event::Event;
use crate::read::head::Head;
use crate::read::json::{self, filled};
use crate::read::lines::{Line, Position, each_line};

/// Ends a chain of rotated logs that loops.
pub const LONGEST_CHAIN: usize = 64;

/// Named by its first event, which a fork copies with its id.
#[derive(Clone, Serialize, Deserialize)]
pub struct Leg(pub Name);

impl Leg {
    pub fn calls(&self) -> Scope {
        Scope::of(FAMILY, ("leg", &self.0))
    }

    /// Apart from the other calls, since only rows and the log's own events hold compactions.
    pub fn compactions(&self) -> Scope {
        Scope::of(FAMILY, ("compactions", &self.0))
    }
}

/// For what cannot be placed in a leg.
pub fn session_scope(session: &str) -> Scope {
    Scope::of(FAMILY, ("session", session))
}

#[derive(Default)]
pub struct Legs {
    pub starts: Vec<(Moment, Leg)>,
    pub cwd: Option<Name>,
    /// Of the last event that can come with a call.
    pub latest: Option<Moment>,
    pub is_fork: bool,
}

impl Legs {
    /// Empty if the session has no log.
    pub fn of(home: &Path, session: &str) -> Self {
        let mut legs = Self::default();
        if Path::new(session).file_name().is_some_and(|name| name == session) {
            let folder = home.join("session-state");
            let logs = [folder.join(session).join("events.jsonl"), folder.join(format!("{session}.jsonl"))];
            _ = logs.iter().any(|log| legs.read(log, &mut 0).is_ok());
        }
        legs
    }

    /// In order of place, not of time: a fork restamps the start that it copies.
    pub fn at(&self, at: Moment) -> Option<&Leg> {
        self.starts.iter().rfind(|(start, _)| *start <= at).or(self.starts.first()).map(|(_, leg)| leg)
    }

    /// `links` counts all that were followed, since files that loop could each hold several.
    fn read(&mut self, log: &Path, links: &mut usize) -> io::Result<()> {
        each_line_of(log, |line| {
            let kind = Head::of(line.bytes).kind();
            if kind.is_some_and(|kind| !kind.starts_with(b"session.") && kind != b"assistant.message") {
                return;
            }
            let text = json::text_of(line.bytes);
            let Some(event) = json::parse::<Event>(&text).ok().filter(|event| !event.is_replay()) else { return };
            let at = json::moment(&event.timestamp);
            self.latest = self.latest.max(at);
            self.is_fork |= event.ends_inherited_events();
            if event.starts_leg() {
                self.starts.extend(at.zip(filled(&event.id).map(|id| Leg(id.into()))));
                self.cwd = self.cwd.take().or_else(|| event.start().ok()?.context?.cwd);
            } else if let Some(earlier) = earlier_log(&event, log).filter(|_| *links < LONGEST_CHAIN) {
                *links += 1;
                _ = self.read(&earlier, links);
            }
        })
    }
}

/// The file that holds what came before, if `event` is the head of a rotated log.
pub fn earlier_log(event: &Event, log: &Path) -> Option<PathBuf> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Link {
        previous_file: PathBuf,
    }
    let link: Link = json::loosely(event.data.as_ref().filter(|_| &*event.kind == "session.journal_link"))?;
    Some(log.with_file_name(link.previous_file.file_name()?)).filter(|earlier| earlier != log)
}

/// Opening a FIFO would block, so the type is asked first.
pub fn each_line_of(log: &Path, take: impl FnMut(Line)) -> io::Result<()> {
    if !log.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    each_line(File::open(log)?, &mut Position::default(), take)
}
