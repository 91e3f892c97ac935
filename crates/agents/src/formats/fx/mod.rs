//! fx's three layouts: a log, and two older kinds of folder. Usage is a running total for each session and model.

mod conversation;
mod folder;
mod log;
mod usage;

use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Platform, Root, Store};

const FAMILY: &str = "fx";

pub const FX: Agent = Agent {
    id: "fx",
    label: "fx",
    stores: &[Store {
        roots: &[Root::home(".fx/sessions").on(&[Platform::Linux, Platform::Macos])],
        files: &[
            Files::new("v2/*/log.jsonl", &Log(log::SessionLog)).except(&[".*", "*+*"]),
            Files::new("*", &folder::OldFolder).except(&[".*", "*+*", "v2"]),
        ],
    }],
    fields: &[&MODEL_FIELDS],
    caveats: &[
        "Totals can lag behind the calls, and a session with a custom provider may have none.",
        "A session from before version 0.0.15 has one date. One that fx recovered under a new id counts again.",
    ],
    resume: &["fx", "--resume", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const MODEL_FIELDS: Fields = Fields { kind: "usage", names: &["cache_read_tokens", "cache_write_tokens"] };
