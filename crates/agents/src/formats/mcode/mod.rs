//! MiniMax Code: a table of calls, and transcripts that repeat them and count only where the table is missing.

mod tables;
mod transcript;

use pawtrail_model::Scope;
use transcript::Transcripts;

use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "mcode";
const DATABASE: &str = "v2/sqlite/runtime-state.sqlite";

pub const MCODE: Agent = Agent {
    id: "mcode",
    label: "MiniMax Code",
    stores: &[Store {
        roots: &[
            Root::variable("MINIMAX_DATA_DIR", ""),
            Root::variable("MAVIS_DATA_DIR", "").unless_set("MINIMAX_DATA_DIR"),
            Root::home(".minimax").unless_set("MINIMAX_DATA_DIR").nor_set("MAVIS_DATA_DIR"),
            Root::home(".minimax-*"),
        ],
        files: &[
            Files::new(DATABASE, &tables::Tables),
            Files::new("v2/sessions/*/*/*/*/messages.jsonl", &Transcripts).except(&[".*"]),
            Files::new("v2/sessions/*/*/*/*/snapshots/g*.jsonl", &Transcripts).except(&[".*"]),
        ],
    }],
    fields: &[&ROW_FIELDS],
    caveats: &["The text of older sessions, which have no `messages.jsonl`, is not read."],
    resume: &["mcode", "--session", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const ROW_FIELDS: Fields = Fields { kind: "local_runtime_token_usage", names: &["model"] };

fn session_scope(session: &str) -> Scope {
    Scope::of(FAMILY, ("session", session))
}
