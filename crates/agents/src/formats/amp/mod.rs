//! Amp's local threads: one document each, from before Amp moved them to its server.

mod conversation;
mod thread;

use thread::Threads;

use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "amp";

pub const AMP: Agent = Agent {
    id: "amp",
    label: "Amp",
    stores: &[Store { roots: &[Root::xdg_data("amp")], files: &[Files::new("threads/T-*.json", &Threads)] }],
    fields: &[&USAGE_FIELDS],
    caveats: &[
        "Since spring 2026 Amp keeps its threads on its server, so only older ones are here.",
        "The calls of subagents, the oracle and the librarian are billed but not stored.",
    ],
    resume: &["amp", "threads", "continue", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const USAGE_FIELDS: Fields = Fields {
    kind: "assistant",
    names: &[
        "usage.model",
        "usage.inputTokens",
        "usage.cacheReadInputTokens",
        "usage.cacheCreationInputTokens",
        "usage.outputTokens",
    ],
};
