//! The chats that VS Code itself stores, for whichever extension answers them.

mod chat;
mod conversation;
mod replay;

use chat::Chats;

use crate::{Agent, Evidence, Fields, Files, Keeps, Root, Store};

const FAMILY: &str = "vscode-chat";

pub const COPILOT_VSCODE: Agent = Agent {
    id: "copilot-vscode",
    label: "Copilot Chat in VS Code",
    stores: &[Store { roots: &[Root::in_editors("")], files: &files(&Chats::Copilot) }],
    fields: &[&REQUEST_FIELDS],
    caveats: &[
        "Only the last prompt of each turn is stored, with no cache counts. Input is a lower bound, and is priced as cached, so cost is one too.",
        "Many older turns have no counts at all.",
        "VS Code keeps 400 chats for each workspace and deletes the oldest.",
    ],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

pub const POSITRON: Agent = Agent {
    id: "positron",
    label: "Positron Assistant",
    stores: &[Store {
        roots: &[Root::app_config("Positron/User"), Root::home(".positron-server/data/User")],
        files: &files(&Chats::Positron),
    }],
    keeps: &[Keeps::Prompts, Keeps::Answers, Keeps::Edits, Keeps::Cwd],
    caveats: &["It stores no token counts."],
    ..Agent::DEFAULTS
};

const REQUEST_FIELDS: Fields =
    Fields { kind: "request", names: &["resolvedModel", "promptTokens", "completionTokens"] };

const fn files(reader: &'static Chats) -> [Files; 2] {
    [
        Files::new("workspaceStorage/*/chatSessions/*.{json,jsonl}", reader).unless_superseded(has_log),
        Files::new("globalStorage/emptyWindowChatSessions/*.{json,jsonl}", reader).unless_superseded(has_log),
    ]
}

/// A chat's older document stays behind when its log is begun.
fn has_log(name: &str, names: &[&str]) -> bool {
    names.binary_search(&format!("{name}l").as_str()).is_ok()
}
