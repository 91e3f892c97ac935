//! Grok Build's sessions: a stream of updates, in which each turn ends with its usage by model.

mod conversation;
mod summary;
mod updates;

use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "grok";

pub const GROK: Agent = Agent {
    id: "grok",
    label: "Grok Build",
    stores: &[Store {
        roots: &[Root::variable("GROK_HOME", ""), Root::home(".grok").unless_set("GROK_HOME")],
        files: &[
            Files::new("sessions/*/*/updates.jsonl", &Log(updates::Updates)),
            Files::new("sessions/*/*/summary.json", &summary::Titles).without_usage(),
        ],
    }],
    fields: &[&TURN_FIELDS],
    caveats: &[
        "Usage is stored by turn, and holds the subagents that finished within it. Old sessions have none.",
        "The calls for titles, summaries and compaction are billed but not stored.",
    ],
    resume: &["grok", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const TURN_FIELDS: Fields = Fields {
    kind: "turn_completed",
    names: &[
        "usage",
        "usage.modelUsage",
        "usage.cachedReadTokens",
        "usage.reasoningTokens",
        "usage.cacheCreationTokens",
    ],
};
