//! Codex rollouts: a file for each thread, in a legacy or a paginated generation.

mod conversation;
mod every_code;
mod line;
mod rollout;
mod totals;

use conversation::Titles;
use pawtrail_model::Scope;
use rollout::Rollout;

use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "codex";

pub const CODEX: Agent = Agent {
    id: "codex",
    label: "Codex",
    stores: &[Store {
        roots: &[Root::variable("CODEX_HOME", ""), Root::home(".codex").unless_set("CODEX_HOME")],
        files: &[ROLLOUTS, Files::new("session_index.jsonl", &Log(Titles)).without_usage()],
    }],
    fields: &[&RECORD_FIELDS, &EVENT_FIELDS, &META_FIELDS],
    caveats: &["The call that names a thread in the terminal is billed but not stored."],
    resume: &["codex", "resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

pub const AUGURE: Agent = Agent {
    id: "augure",
    label: "Augure Code",
    stores: &[Store { roots: &[Root::home(".augure")], files: &[ROLLOUTS] }],
    fields: CODEX.fields,
    ..Agent::DEFAULTS
};

/// Every Code's index of its sessions. Codex writes none.
const CATALOG: &str = "sessions/index/catalog.jsonl";

pub const EVERY_CODE: Agent = Agent {
    id: "every-code",
    label: "Every Code",
    stores: &[
        Store {
            roots: &[Root::variable("CODE_HOME", ""), Root::home(".code").unless_set("CODE_HOME")],
            files: &[Files { reader: &every_code::ROLLOUTS, ..ROLLOUTS }],
        },
        Store {
            roots: &[Root::variable("CODEX_HOME", "").if_holding(CATALOG), Root::home(".codex").if_holding(CATALOG)],
            files: &[Files::new("{sessions,archived_sessions}/**/rollout-*.jsonl", &every_code::AmongCodex)],
        },
    ],
    fields: CODEX.fields,
    caveats: &[
        "Its files in Codex's folder count under Codex if that folder lacks its index.",
        "Other programs that its `agent` tool runs keep their usage in their own stores.",
    ],
    // Its other name, `code`, is also VS Code's.
    resume: &["coder", "resume", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

pub const TRAEX: Agent = Agent {
    id: "traex",
    label: "TraeX",
    stores: &[Store { roots: &[Root::home(".trae/cli")], files: &[ROLLOUTS] }],
    fields: CODEX.fields,
    ..Agent::DEFAULTS
};

pub const ROLLOUTS: Files =
    Files::new("{sessions,archived_sessions}/**/rollout-*.{jsonl,jsonl.zst}", &Log(Rollout { is_every_code: false }))
        .unless_superseded(|name, names| {
            name.strip_suffix(".zst").is_some_and(|plain| names.binary_search(&plain).is_ok())
        });

pub const RECORD_FIELDS: Fields = Fields {
    kind: "token_usage_record",
    names: &[
        "model",
        "usage.input_tokens",
        "usage.cached_input_tokens",
        "usage.cache_write_input_tokens",
        "usage.output_tokens",
        "usage.reasoning_output_tokens",
    ],
};

pub const EVENT_FIELDS: Fields = Fields {
    kind: "token_count",
    names: &[
        "turn_context.model",
        "info.last_token_usage.input_tokens",
        "info.last_token_usage.cached_input_tokens",
        "info.last_token_usage.cache_write_input_tokens",
        "info.last_token_usage.output_tokens",
        "info.last_token_usage.reasoning_output_tokens",
    ],
};

pub const META_FIELDS: Fields = Fields { kind: "session_meta", names: &["id", "cwd"] };

/// A turn whose calls are in a rollout. A host's mirror of it counts only where there is none.
pub fn turn_scope(thread: &str, turn: &str) -> Scope {
    Scope::of(FAMILY, ("turn", thread, turn))
}
