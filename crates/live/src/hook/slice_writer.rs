//! Writes a slice with exactly the keys of schema 10: Codogotchi's command line rejects one with any other.

use pawtrail_model::Moment;
use serde_json::json;

use crate::files::prompts::summary;
use crate::files::slice::{APPROVAL, NO_ERROR_TEXT, NO_PROMPT, SCHEMA, Stamps};
use crate::json_file::{Fields, JsonFile, Object};
use crate::{Folder, Reason, Result, SessionKey, State};

/// A command can hold a whole script, and every viewer reads its slice once a second.
const LONGEST_TEXT: usize = 2_000;

pub struct Write {
    pub state: State,
    pub kind: &'static str,
    pub name: String,
    pub command: Option<String>,
    pub error: Option<String>,
    pub repo_root: Option<String>,
    pub terminal_bundle_id: Option<String>,
}

pub fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_TEXT)]
}

impl Write {
    fn stamps_after(&self, old: Stamps, now: Moment) -> Stamps {
        let old = Stamps { session_started: old.session_started.or(Some(now)), ..old };
        match self.state {
            State::Idle => old.without_turn(),
            _ if self.kind == "prompt_submit" => Stamps { prompt_started: Some(now), ..old.without_turn() },
            State::Errored => Stamps { errored_since: old.errored_since.or(Some(now)), ..old },
            State::Standby => Stamps { turn_ended: old.turn_ended.or(Some(now)), ..old },
            _ => old,
        }
    }
}

impl Folder {
    /// The caller holds the lock.
    pub(crate) fn write_slice(&self, session: &SessionKey, write: Write, stamps: Stamps, now: Moment) -> Result {
        let attention = |reason: Reason, text: &str, minutes: i64| {
            let (created_at, expires_at) = (now.to_string(), now.plus(minutes * Moment::MINUTE).to_string());
            json!({"reason_kind": reason, "summary": summary(text), "created_at": created_at, "expires_at": expires_at})
        };
        let attention = match write.state {
            State::Standby => {
                Some(attention(Reason::InputRequested, self.prompts(now).of_session(session).unwrap_or(NO_PROMPT), 120))
            }
            State::WaitingForInput => Some(attention(Reason::InputRequested, APPROVAL, 15)),
            State::Errored => {
                Some(attention(Reason::ErrorBlocked, write.error.as_deref().unwrap_or(NO_ERROR_TEXT), 30))
            }
            _ => None,
        };
        let mut file = Object::new();
        file.put("schema_version", Some(SCHEMA));
        file.put("origin", Some(session.origin.as_str()));
        file.put("session_id", Some(session.session.as_str()));
        file.put("activity_state", Some(write.state.to_string()));
        file.put("updated_at", Some(now.to_string()));
        let source = file.section("source_event");
        source.put("origin", Some(session.origin.as_str()));
        source.put("kind", Some(write.kind));
        source.put("name", Some(cut(&write.name)));
        source.put("repo_root", write.repo_root.as_deref().map(cut));
        source.put("terminal_bundle_id", write.terminal_bundle_id.as_deref().map(cut));
        file.put("attention", attention);
        file.put("tool_command", write.command.as_deref().map(cut));
        write.stamps_after(stamps, now).write(&mut file);
        JsonFile::at(self.state_dir().join(session.file_name())).write(&file)
    }
}
