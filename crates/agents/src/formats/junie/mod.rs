//! JetBrains' Junie, whose log is one of screen updates: each block is written again at every change.

mod events;
mod screen;

use events::Events;

use crate::read::log::Log;
use crate::read::{Progress, ReadError, Reader, Sink, Source};
use crate::{Agent, Fields, Files, Root, Store};

const FAMILY: &str = "junie";

pub const JUNIE: Agent = Agent {
    id: "junie",
    label: "Junie",
    stores: &[Store {
        roots: &[Root::variable("JUNIE_HOME", ""), Root::home(".junie").unless_set("JUNIE_HOME")],
        files: &[Files::new("sessions/*/events.jsonl", &Updates)],
    }],
    fields: &[&USAGE_FIELDS],
    caveats: &["One-hour cache writes are not told from five-minute ones, and are priced as those."],
    resume: &["junie", "--session-id", "{session}", "--resume"],
    ..Agent::DEFAULTS
};

const USAGE_FIELDS: Fields = Fields {
    kind: "modelUsage",
    names: &["model", "inputTokens", "cacheInputTokens", "cacheCreateTokens", "outputTokens"],
};

/// Usage is read from where it stopped. A conversation is read whole, since any earlier block can change.
struct Updates;

impl Reader for Updates {
    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        Log(Events).read(source, cursor.filter(|_| !sink.wants_conversation()), sink)
    }

    fn still_holds(&self, source: &Source, cursor: &[u8]) -> bool {
        Log(Events).still_holds(source, cursor)
    }
}
