//! Coder's Mux, now Xum: for each workspace a chat whose answers each sum a turn, and a running total.

mod chat;
mod conversation;
mod total;
mod workspace;

use chat::{Chat, Headless};
use total::Total;
use workspace::Titles;

use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "mux";

const fn by_default(name: &'static str) -> Root {
    Root::home(name).unless_set("XUM_ROOT").nor_set("MUX_ROOT")
}

pub const MUX: Agent = Agent {
    id: "mux",
    label: "Mux (Xum)",
    stores: &[Store {
        roots: &[
            Root::variable("XUM_ROOT", ""),
            Root::variable("MUX_ROOT", "").unless_set("XUM_ROOT"),
            by_default(".xum"),
            by_default(".mux"),
            by_default(".cmux"),
            by_default(".xum-dev"),
            by_default(".mux-dev"),
            by_default(".cmux-dev"),
        ],
        files: &[
            Files::new("sessions/*/{chat,chat-archive}.jsonl", &Log(Chat)),
            Files::new("sessions/*/subagent-transcripts/*/{chat,chat-archive}.jsonl", &Log(Chat)),
            Files::new("sessions/*/headless-usage.jsonl", &Log(Headless)),
            Files::new("sessions/*/session-usage.json", &Total),
            Files::new("config.json", &Titles).without_usage(),
        ],
    }],
    fields: &[&TURN_FIELDS],
    caveats: &[
        "Counts are stored for a whole turn, so no long-context rate is applied.",
        "A fork's total may or may not hold the messages that it copied. Reports mark one where that leaves cleared messages in doubt.",
    ],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const TURN_FIELDS: Fields = Fields {
    kind: "assistant",
    names: &["model", "usage.inputTokens", "usage.cachedInputTokens", "usage.outputTokens"],
};
