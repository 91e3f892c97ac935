//! Claude Code's transcripts: a line for each content block, each with its call's usage.

pub(crate) mod conversation;
mod desktop;
mod identities;
pub(crate) mod line;
mod repeat;
mod transcript;

use pawtrail_model::{Moment, Scope};
use transcript::Transcript;
pub(crate) use transcript::remember;

use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "claude";

pub const CLAUDE: Agent = Agent {
    id: "claude",
    label: "Claude Code",
    stores: &[Store {
        roots: &[
            Root::variable_or_its_child("CLAUDE_CONFIG_DIR", "projects"),
            Root::home(".claude").unless_set("CLAUDE_CONFIG_DIR"),
            Root::xdg_config("claude"),
            Root::app_config("Claude/local-agent-mode-sessions/*/*/local_*/.claude"),
            Root::local_app_data(
                "Packages/Claude_*/LocalCache/Roaming/Claude/local-agent-mode-sessions/*/*/local_*/.claude",
            ),
        ],
        files: &[TRANSCRIPTS],
    }],
    fields: &[&ANSWER_FIELDS, &RESULT_FIELDS],
    caveats: &["Versions that write no `cost-state` lines keep no counts for compaction, titles or `/btw`."],
    deletes_after_days: Some(30),
    resume: &["claude", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

pub const CHERRY_STUDIO: Agent = Agent {
    id: "cherrystudio",
    label: "Cherry Studio",
    stores: &[Store {
        roots: &[Root::app_config("CherryStudio/Data/Agents/.claude"), Root::app_config("CherryStudio/.claude")],
        files: &[Files { reader: &Log(Transcript { message_ids_waver: true }), ..TRANSCRIPTS }],
    }],
    fields: CLAUDE.fields,
    caveats: &["Only agent sessions that run on Claude Code are read: not plain chats, and not its Pi runtime."],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

pub const OPENCLAUDE: Agent = Agent {
    id: "openclaude",
    label: "OpenClaude",
    stores: &[Store { roots: &[Root::home(".openclaude")], files: &[TRANSCRIPTS] }],
    fields: CLAUDE.fields,
    ..Agent::DEFAULTS
};

pub const TRANSCRIPTS: Files =
    Files::new("projects/**/*.{jsonl,jsonl.record}", &Log(Transcript { message_ids_waver: false }))
        .except(&["journal.jsonl"]);

const ANSWER_FIELDS: Fields = Fields {
    kind: "assistant",
    names: &[
        "message.id",
        "message.model",
        "cwd",
        "message.usage.input_tokens",
        "message.usage.cache_read_input_tokens",
        "message.usage.cache_creation_input_tokens",
        "message.usage.output_tokens",
        "message.usage.cache_creation.ephemeral_1h_input_tokens",
        "message.usage.speed",
    ],
};

const RESULT_FIELDS: Fields = Fields { kind: "tool_result", names: &["tool_use_id"] };

/// A session whose calls are in a transcript. A host's mirror of it counts only where there is none.
pub fn session_scope(session: &str) -> Scope {
    Scope::of(FAMILY, ("session", session))
}

/// An hour in which a transcript has calls, for a host whose mirror names no session.
pub fn hour_scope(at: Moment) -> Scope {
    Scope::of(FAMILY, ("hour", at.millis() / Moment::HOUR))
}
