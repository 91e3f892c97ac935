use pawtrail_model::Scope;

use crate::formats::codex;
use crate::formats::pi::entry::Said;
use crate::read::json::filled;

/// A message that stands for no call of OpenClaw's own.
#[derive(Clone, Copy)]
pub enum Relay {
    /// No model made it, and it repeats an answer.
    Bookkeeping,
    /// The last call of a turn that Codex ran. It counts only where no rollout has that turn.
    CodexTurn(Scope),
    /// Any other piece of such a turn.
    CodexDetail,
    /// The last call of a turn that Claude Code ran. It names no session, so it counts only in an hour in which no
    /// transcript has a call.
    ClaudeCode,
    /// The last call of a turn that any other program ran.
    OtherProgram,
}

impl Relay {
    pub fn of(said: &Said) -> Option<Self> {
        let mirrored = filled(&said.idempotency_key).and_then(|key| key.strip_prefix("codex-app-server:"));
        match (filled(&said.provider), filled(&said.api)) {
            (Some("openclaw"), _) | (_, Some("openclaw-transcript")) => Some(Self::Bookkeeping),
            (Some("claude-cli"), Some("cli")) => Some(Self::ClaudeCode),
            (_, Some("cli")) if mirrored.is_none() => Some(Self::OtherProgram),
            _ => Some(match mirrored?.strip_suffix(":assistant").and_then(|ids| ids.split_once(':')) {
                Some((thread, turn)) => Self::CodexTurn(codex::turn_scope(thread, turn)),
                None => Self::CodexDetail,
            }),
        }
    }
}
