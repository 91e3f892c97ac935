//! DeepSeek Harness: a log of events for each session, to which every flush appends a zstd frame.

mod conversation;
mod events;

use events::Events;

use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "dsh";

pub const DSH: Agent = Agent {
    id: "dsh",
    label: "DeepSeek Harness",
    stores: &[Store {
        roots: &[Root::variable("DSH_HOME", ""), Root::home(".dsh").unless_set("DSH_HOME")],
        files: &[Files::new("sessions/*/*/{session,session.v*}.{jsonl,jsonl.zstd}", &Log(Events))
            .unless_superseded(|name, names| names.iter().any(|other| format_of(other) > format_of(name)))],
    }],
    fields: &[&ANSWER_FIELDS],
    caveats: &[
        "The call that makes a session's title is billed but not stored.",
        "In formats 0 and 1, failed requests are not counted.",
    ],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const ANSWER_FIELDS: Fields = Fields {
    kind: "assistant/message",
    names: &["message.source.model", "usage.inputTokens", "usage.cacheReadTokens", "usage.outputTokens"],
};

/// An upgrade copies the whole history into a file with a higher number, and keeps the old one.
fn format_of(name: &str) -> Option<u32> {
    match name.strip_suffix(".zstd").unwrap_or(name).strip_suffix(".jsonl")? {
        "session" => Some(0),
        stem => stem.strip_prefix("session.v")?.parse().ok(),
    }
}
