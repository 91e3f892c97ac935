//! JetBrains' Junie, whose log is one of screen updates: each block is written again at every change.

mod events;
mod screen;

use events::Events;

use crate::read::log::Log;
use crate::{Agent, Fields, Files, Root, Store};

const FAMILY: &str = "junie";

pub const JUNIE: Agent = Agent {
    id: "junie",
    label: "Junie",
    stores: &[Store {
        roots: &[Root::variable("JUNIE_HOME", ""), Root::home(".junie").unless_set("JUNIE_HOME")],
        files: &[Files::new("sessions/*/events.jsonl", &Log(Events))],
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
