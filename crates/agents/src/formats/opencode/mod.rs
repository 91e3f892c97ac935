//! OpenCode's three generations of store: JSON files, `message` and `part` tables, and `session_message` rows.
//!
//! Each upgrade copies the last generation and leaves it behind, so all three can describe one message.

mod conversation;
mod files;
mod message;
mod tables;

use files::MessageFolder;
use tables::Tables;

use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "opencode";
const DATA: Root = Root::xdg_data("opencode");

pub const OPENCODE: Agent = Agent {
    id: "opencode",
    label: "OpenCode",
    stores: &[
        Store {
            roots: &[DATA],
            files: &[Files::new("{opencode,opencode-*}.db", &Tables), Files::new("storage/message/*", &MessageFolder)],
        },
        Store { roots: &[Root::variable_within("OPENCODE_DB", &DATA)], files: &[Files::new("", &Tables)] },
    ],
    fields: &[&ANSWER_FIELDS],
    caveats: &[
        "The call that makes a session's title is billed but not stored.",
        "One-hour cache writes are not told from five-minute ones, and are priced as those.",
    ],
    resume: &["opencode", "--session", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const ANSWER_FIELDS: Fields = Fields {
    kind: "assistant",
    names: &[
        "modelID",
        "providerID",
        "tokens.input",
        "tokens.output",
        "tokens.reasoning",
        "tokens.cache.read",
        "tokens.cache.write",
    ],
};
