//! Gemini CLI's chats: a log of changes to a list of messages, or in older versions that list as one document.

mod chat;
pub(crate) mod conversation;
mod project;

use chat::ChangeLog;
pub(crate) use chat::Document;

use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "gemini";

pub const GEMINI: Agent = Agent {
    id: "gemini",
    label: "Gemini CLI",
    stores: &[Store {
        roots: &[Root::variable("GEMINI_CLI_HOME", ".gemini"), Root::home(".gemini").unless_set("GEMINI_CLI_HOME")],
        files: &[
            Files::new("tmp/*/chats/**/*.jsonl", &Log(ChangeLog)),
            Files::new("tmp/*/chats/session-*.json", &Document),
        ],
    }],
    fields: &[&ANSWER_FIELDS],
    caveats: &["The calls of a `/compress` are billed but not stored."],
    deletes_after_days: Some(30),
    resume: &["gemini", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const ANSWER_FIELDS: Fields =
    Fields { kind: "gemini", names: &["model", "tokens.input", "tokens.cached", "tokens.output", "tokens.thoughts"] };
