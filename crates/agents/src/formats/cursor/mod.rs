//! Cursor's editor and command line. Their stores hold conversations; counts come only from the dashboard's export.

mod chat_store;
mod dialogue;
mod editor;
mod transcript;
mod usage_export;

use chat_store::ChatStore;
use editor::EditorState;
use transcript::Transcript;
pub use usage_export::{ExportError, read_usage_export};

use crate::{Agent, Files, Keeps, Root, Store};

const FAMILY: &str = "cursor";

pub const CURSOR: Agent = Agent {
    id: "cursor",
    label: "Cursor",
    stores: &[
        Store {
            roots: &[Root::home(".cursor")],
            files: &[
                Files::new("projects/*/agent-transcripts/**/*.{jsonl,txt}", &Transcript),
                Files::new("chats/*/*/store.db", &ChatStore),
            ],
        },
        Store {
            roots: &[Root::app_config("Cursor/User")],
            files: &[Files::new("globalStorage/state.vscdb", &EditorState)],
        },
    ],
    keeps: &[Keeps::Prompts, Keeps::Answers, Keeps::Tools, Keeps::Edits, Keeps::Cwd],
    caveats: &[
        "No store on this machine holds its counts. Export the usage CSV from its dashboard, and run `pawtrail import FILE`.",
        "Only the command line's chats can be resumed.",
    ],
    resume: &["cursor-agent", "--resume", "{session}"],
    ..Agent::DEFAULTS
};
