//! Kiro's CLI and IDE, each with a current and an older store. It bills in credits, and keeps no token counts.

mod cli_database;
mod cli_files;
mod ide;
mod older_ide;

use pawtrail_model::{Call, Edit, Extras, Grain, Key, Moment, Origin, Tokens};
use serde::Deserialize;

use crate::read::Sink;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::log::Log;
use crate::read::utterance::EditNames;
use crate::{Agent, Fields, Files, Keeps, Platform, Root, Store};

const FAMILY: &str = "kiro";

pub const KIRO: Agent = Agent {
    id: "kiro",
    label: "Kiro",
    stores: &[
        Store {
            roots: &[Root::variable("KIRO_HOME", "sessions"), Root::home(".kiro/sessions")],
            files: &[
                Files::new("cli/*.json", &cli_files::SessionFile),
                Files::new("cli/*.jsonl", &Log(cli_files::Events)).without_usage(),
                Files::new("*/sess_*/messages.jsonl", &Log(ide::Events)).except(&["snapshots", "cli"]),
            ],
        },
        Store {
            roots: &[
                Root::xdg_data("kiro-cli").on(&[Platform::Linux]),
                Root::app_config("kiro-cli").on(&[Platform::Macos]),
            ],
            files: &[Files::new("data.sqlite3", &cli_database::Conversations).without_usage()],
        },
        Store {
            roots: &[
                Root::app_config("Kiro/User/globalStorage/kiro.kiroagent"),
                Root::home(".kiro-server/data/User/globalStorage/kiro.kiroagent"),
            ],
            files: &[
                Files::new("*/414d1636299d2b9e4ce7e17fb11f63e9/*", &older_ide::ExecutionFile).except(&["*.*"]),
                Files::new("workspace-sessions/*/*.json", &older_ide::SessionFile)
                    .except(&["sessions.json"])
                    .without_usage(),
                Files::new("*/*.chat", &older_ide::ChatFile).without_usage(),
            ],
        },
    ],
    keeps: &[Keeps::Prompts, Keeps::Answers, Keeps::Tools, Keeps::Edits, Keeps::Cwd],
    fields: &[&TURN_FIELDS],
    caveats: &[
        "It keeps no token counts, only credits for each turn. The CLI's database has not even those.",
        "Only the CLI's sessions can be resumed.",
    ],
    resume: &["kiro-cli", "chat", "--resume-id", "{session}"],
    ..Agent::DEFAULTS
};

const TURN_FIELDS: Fields = Fields { kind: "turn", names: &["credits"] };

#[derive(Deserialize)]
struct Charge<'a> {
    #[serde(alias = "value")]
    usage: Option<f64>,
    #[serde(borrow)]
    unit: Option<Text<'a>>,
}

/// What one turn cost. No charges at all means that this is unknown.
fn count_turn(key: Key, at: Moment, charges: Option<&[Charge]>, origin: &Origin<&str>, sink: &mut Sink) {
    let in_credits =
        |charge: &&Charge| filled(&charge.unit).is_none_or(|unit| unit.to_lowercase().starts_with("credit"));
    let credits = charges
        .unwrap_or_default()
        .iter()
        .filter(in_credits)
        .filter_map(|charge| charge.usage)
        .reduce(|sum, more| sum + more);
    sink.saw(&TURN_FIELDS, at, None, &[credits.is_some() || charges.is_some_and(<[_]>::is_empty)]);
    let extras = Extras { microcredits: json::millionths(credits), ..Extras::default() };
    sink.call(
        &Origin { grain: Grain::Sum, ..origin.clone() },
        Call::new(key, at, Tokens::default()).with_extras(extras),
    );
}

/// The same in the CLI's files and in its database, which can both hold one conversation.
fn turn_identity(session: &str, turn: u32) -> Key {
    Key::of(FAMILY, (session, turn))
}

fn edits(tool: &str, arguments: Option<&Raw>) -> Vec<Edit> {
    const NAMES: EditNames = EditNames {
        path: "path",
        before: &["oldStr", "old_str"],
        after: &["newStr", "new_str", "content", "file_text", "text"],
    };
    if matches!(tool, "write" | "fs_write" | "fsWrite" | "strReplace") { NAMES.edits(arguments) } else { Vec::new() }
}
