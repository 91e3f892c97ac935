//! OpenCode's three generations of store: JSON files, `message` and `part` tables, and `session_message` rows.
//!
//! Each upgrade copies the last generation and leaves it behind, so all three can describe one message.

mod conversation;
mod files;
mod imports;
mod message;
mod parts;
mod rows;
mod tables;
pub mod zcode;

use files::MessageFolder;
use tables::Tables;

use crate::formats::claude::{CLAUDE, TRANSCRIPTS};
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "opencode";
const DATA: Root = Root::xdg_data("opencode");
const KILO_DATA: Root = Root::xdg_data("kilo");
const MIMO_DATA: Root = Root::xdg_data("mimocode");

const UNCOUNTED_TITLE: &str = "The call that makes a session's title is billed but not stored.";
const ONE_LIFETIME: &str = "One-hour cache writes are not told from five-minute ones, and are priced as those.";

/// Whose store it is. Only OpenCode's own version numbers say where reasoning is counted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    OpenCode,
    /// A message's cost holds that of the subagents that it started.
    Kilo,
    /// Imports other agents' sessions, and writes negative counts and times in seconds.
    Mimo,
    /// Counts in a table of its own.
    ZCode,
    OtherFork,
}

pub const OPENCODE: Agent = Agent {
    id: "opencode",
    label: "OpenCode",
    stores: &[
        Store {
            roots: &[DATA],
            files: &[
                Files::new("{opencode,opencode-*}.db", &Tables(Dialect::OpenCode)),
                Files::new("storage/message/*", &MessageFolder(Dialect::OpenCode)),
            ],
        },
        Store {
            roots: &[Root::variable_within("OPENCODE_DB", &DATA)],
            files: &[Files::new("", &Tables(Dialect::OpenCode))],
        },
    ],
    fields: &[&ANSWER_FIELDS],
    caveats: &[UNCOUNTED_TITLE, ONE_LIFETIME],
    resume: &["opencode", "--session", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

pub const KILO: Agent = Agent {
    id: "kilo",
    label: "Kilo CLI",
    stores: &[
        Store {
            roots: &[KILO_DATA],
            files: &[
                Files::new("{kilo,kilo-*,opencode-*}.db", &Tables(Dialect::Kilo)),
                Files::new("storage/message/*", &MessageFolder(Dialect::Kilo)),
            ],
        },
        Store {
            roots: &[Root::variable_within("KILO_DB", &KILO_DATA)],
            files: &[Files::new("", &Tables(Dialect::Kilo))],
        },
    ],
    resume: &["kilo", "--session", "{session}"],
    ..OPENCODE
};

pub const MIMO: Agent = Agent {
    id: "mimo",
    label: "MiMo Code",
    stores: &[
        Store {
            roots: &[MIMO_DATA, Root::variable("MIMOCODE_HOME", ""), Root::variable("MIMOCODE_HOME", "*")],
            files: &[Files::new("{mimocode,mimocode-*}.db", &Tables(Dialect::Mimo))],
        },
        Store {
            roots: &[Root::variable_within("MIMOCODE_DB", &MIMO_DATA)],
            files: &[Files::new("", &Tables(Dialect::Mimo))],
        },
    ],
    caveats: &[
        "The calls that make a title or suggest a prompt are billed but not stored.",
        "Sessions that it imported from other agents are left out, as are their copies in forks.",
        ONE_LIFETIME,
    ],
    resume: &["mimo", "--session", "{session}"],
    ..OPENCODE
};

pub const ICODEMATE: Agent = Agent {
    id: "icodemate",
    label: "IcodeMate",
    stores: &[
        Store {
            roots: &[Root::xdg_data("icodemate")],
            files: &[
                Files::new("{icodemate,icodemate-*}.db", &Tables(Dialect::OtherFork)),
                Files::new("storage/message/*", &MessageFolder(Dialect::OtherFork)),
            ],
        },
        // Its terminal edition writes Claude Code's format.
        Store { roots: &[Root::home(".icodemate/cli")], files: &[TRANSCRIPTS] },
    ],
    fields: &[&ANSWER_FIELDS, CLAUDE.fields[0], CLAUDE.fields[1]],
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
