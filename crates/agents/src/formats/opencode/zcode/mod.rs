//! ZCode keeps its conversations in OpenCode's tables, and its counts in a table with a row for each request.

mod requests;
mod transcript;

use pawtrail_model::Scope;
pub(super) use requests::{Cursor, has_answered, read_requests};
use transcript::Transcript;

use super::Dialect;
use super::tables::Tables;
use crate::read::log::Log;
use crate::{Agent, Fields, Files, Root, Store};

const FAMILY: &str = "zcode";

pub const ZCODE: Agent = Agent {
    id: "zcode",
    label: "ZCode",
    stores: &[Store {
        // Whether the app itself obeys the variable is not known.
        roots: &[Root::home(".zcode"), Root::variable("ZCODE_HOME", "")],
        files: &[
            Files::new("cli/db/db.sqlite", &Tables(Dialect::ZCode)),
            Files::new("projects/*/*.jsonl", &Log(Transcript)),
        ],
    }],
    fields: &[&REQUEST_FIELDS],
    caveats: &[
        "Transcripts from before its database have counts on only some answers.",
        "If a fork copies requests under new ids, which is not known, they count again.",
    ],
    ..Agent::DEFAULTS
};

const REQUEST_FIELDS: Fields = Fields {
    kind: "model_usage",
    names: &[
        "model_id",
        "input_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
        "output_tokens",
        "reasoning_tokens",
    ],
};

/// A transcript counts only for a session of which the database has no request.
fn session_scope(session: &str) -> Scope {
    Scope::of(FAMILY, session.strip_prefix("sess_").unwrap_or(session))
}
