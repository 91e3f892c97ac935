//! goose's `sessions.db`, with a ledger of recent calls and sums for older ones, and the files that came before it.

mod conversation;
mod legacy;
mod tables;

use pawtrail_model::{Counts, Scope, Tokens};

use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Platform, Root, Store};

const FAMILY: &str = "goose";
const MOVED: &str = "GOOSE_PATH_ROOT";
const UNIX: &[Platform] = &[Platform::Linux, Platform::Macos];

pub const GOOSE: Agent = Agent {
    id: "goose",
    label: "goose",
    stores: &[Store {
        roots: &[
            Root::variable(MOVED, "data/sessions"),
            Root::xdg_data("goose/sessions").on(UNIX).unless_set(MOVED),
            Root::xdg_data("Block/goose/sessions").on(UNIX).unless_set(MOVED),
            Root::app_config("goose/sessions").on(&[Platform::Macos]).unless_set(MOVED),
            Root::app_config("Block/goose/sessions").on(&[Platform::Macos]).unless_set(MOVED),
            Root::app_config("Block/goose/data/sessions").on(&[Platform::Windows]).unless_set(MOVED),
        ],
        files: &[Files::new("sessions.db", &tables::Tables), Files::new("*.jsonl", &Log(legacy::SessionFile))],
    }],
    fields: &[&CALL_FIELDS],
    caveats: &[
        "Older sessions have only a sum, which goes to their last model and day. The oldest count cached tokens as input.",
        "An imported session brings its sums along under a new id, and counts again.",
    ],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const COUNTERS: [&str; 4] = ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"];
const CALL_FIELDS: Fields = Fields { kind: "usage_ledger", names: &COUNTERS };

/// From [`COUNTERS`], of which the first holds both cache counts.
fn tokens([prompt, cache_read, cache_write, output]: [u64; 4]) -> Tokens {
    let input = prompt.saturating_sub(cache_read + cache_write);
    Counts { input, cache_read, cache_write, output, ..Counts::default() }.into()
}

/// A session's file counts only if no database has imported it.
fn file_scope(session: &str) -> Scope {
    Scope::of(FAMILY, ("file", session))
}
