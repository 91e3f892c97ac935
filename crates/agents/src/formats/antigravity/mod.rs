//! Google's Antigravity, IDE and CLI: a database of protobuf blobs for each conversation.

mod calls;
mod plans;
mod prompts;
mod results;
mod steps;
mod synced;
mod trajectory;
mod transcript;

use std::path::Path;

use pawtrail_model::{Edit, Key, Scope};

use super::tokscale;
use crate::read::json::Raw;
use crate::read::log::Log;
use crate::read::utterance::EditNames;
use crate::{Agent, Fields, Files, Root, Store};

const FAMILY: &str = "antigravity";
const OLDER_CONVERSATIONS: Files = Files::encrypted("conversations/*.pb");
const ENCRYPTED: &str = "Older conversations (`.pb`) are encrypted, and their usage cannot be read.";

pub const ANTIGRAVITY: Agent = Agent {
    id: "antigravity",
    label: "Antigravity",
    stores: &[
        Store {
            roots: &[Root::home(".gemini/antigravity"), Root::home(".gemini/antigravity-ide")],
            files: &[
                Files::new("conversations/*.db", &trajectory::Trajectory { has_transcripts: false }),
                Files::new("brain/*/*.md", &plans::Plan).without_usage(),
                OLDER_CONVERSATIONS,
            ],
        },
        Store {
            roots: tokscale::cache!("antigravity-cache/sessions"),
            files: &[Files::new("*.jsonl", &Log(synced::Synced))],
        },
    ],
    fields: &[&GENERATION_FIELDS],
    caveats: &[
        ENCRYPTED,
        "What tokscale has fetched of those is counted. Only the output of commands, file views and MCP tools is read.",
    ],
    ..Agent::DEFAULTS
};

pub const ANTIGRAVITY_CLI: Agent = Agent {
    id: "antigravity-cli",
    label: "Antigravity CLI",
    stores: &[Store {
        roots: &[
            Root::variable("GEMINI_CLI_HOME", ".gemini/antigravity-cli"),
            Root::variable("GEMINI_CLI_HOME", "antigravity-cli"),
            Root::home(".gemini/antigravity-cli"),
        ],
        files: &[
            Files::new("conversations/*.db", &trajectory::Trajectory { has_transcripts: true }),
            OLDER_CONVERSATIONS,
            Files::new(
                "brain/*/.system_generated/logs/{transcript,transcript_full}.jsonl",
                &Log(transcript::Transcript),
            )
            .unless_superseded(|name, names| name == "transcript.jsonl" && names.contains(&"transcript_full.jsonl"))
            .without_usage(),
            Files::new("history.jsonl", &Log(prompts::Prompts)).without_usage(),
        ],
    }],
    fields: &[&GENERATION_FIELDS],
    caveats: &[ENCRYPTED],
    resume: &["agy", "--conversation", "{session}"],
    ..Agent::DEFAULTS
};

const GENERATION_FIELDS: Fields = Fields { kind: "gen_metadata", names: &["model", "input", "output"] };

fn call_key(response_id: &str) -> Key {
    Key::of(FAMILY, response_id)
}

/// A fetched call with no id counts only where its conversation has no database.
fn scope(conversation: &str) -> Scope {
    Scope::of(FAMILY, conversation)
}

/// The same in a database and in a transcript.
fn step_identity(conversation: &str, step: i64) -> Key {
    Key::of(FAMILY, ("step", conversation, step))
}

fn has_transcript(root: &Path, conversation: &str) -> bool {
    let logs = root.join("brain").join(conversation).join(".system_generated/logs");
    ["transcript.jsonl", "transcript_full.jsonl"].iter().any(|name| logs.join(name).exists())
}

fn real_model(id: &str) -> &str {
    if matches!(id, "gemini-pro-default" | "gemini-pro-agent") { "gemini-3.1-pro" } else { id }
}

fn edits(tool: &str, arguments: Option<&Raw>) -> Vec<Edit> {
    const NAMES: EditNames =
        EditNames { path: "TargetFile", before: &["TargetContent"], after: &["ReplacementContent", "CodeContent"] };
    let is_edit = matches!(tool, "write_to_file" | "replace_file_content" | "multi_replace_file_content");
    if is_edit { NAMES.edits(arguments) } else { Vec::new() }
}
