//! Codebuff and its free build Freebuff, which share their folders. Neither stores token counts.

mod blocks;
mod chat;

use chat::Chats;

use crate::{Agent, Evidence, Fields, Files, Keeps, Root, Store};

const FAMILY: &str = "codebuff";
const ROOTS: &[Root] =
    &[Root::home(".config/manicode"), Root::home(".config/manicode-dev"), Root::home(".config/manicode-staging")];
const CHATS: &str = "projects/*/chats/*";

pub const CODEBUFF: Agent = Agent {
    id: "codebuff",
    label: "Codebuff",
    stores: &[Store { roots: ROOTS, files: &[Files::new(CHATS, &Chats { free: false })] }],
    keeps: &[Keeps::Prompts, Keeps::Answers, Keeps::Tools, Keeps::Edits, Keeps::Cwd],
    fields: &[&TURN_FIELDS],
    caveats: &["It stores credits for each turn, but no token counts and no model."],
    resume: &["codebuff", "--continue", "{session}"],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

pub const FREEBUFF: Agent = Agent {
    id: "freebuff",
    label: "Freebuff",
    stores: &[Store { roots: ROOTS, files: &[Files::new(CHATS, &Chats { free: true })] }],
    fields: &[],
    caveats: &["It stores no token counts, no credits and no model."],
    resume: &["freebuff", "--continue", "{session}"],
    ..CODEBUFF
};

const TURN_FIELDS: Fields = Fields { kind: "ai", names: &["credits"] };
