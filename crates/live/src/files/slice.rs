//! `state.d/ORIGIN:SESSION.json`: the present state of one session.

use std::cmp::Reverse;
use std::path::PathBuf;

use pawtrail_model::Moment;
use serde::{Serialize, Serializer};

use crate::folder::{Entry, age, is_stale};
use crate::json_file::{Fields, JsonFile, Object, stamp};
use crate::{SessionKey, State};

pub(crate) const SCHEMA: i64 = 10;
pub(crate) const NO_PROMPT: &str = "Waiting for your input";
pub(crate) const APPROVAL: &str = "Approval required";
pub(crate) const NO_ERROR_TEXT: &str = "Something went wrong";
/// A failed turn is often retried at once, so its timer runs on a little.
const ERROR_GRACE: i64 = Moment::MINUTE;

#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    pub key: SessionKey,
    /// Idle once its attention has expired, whatever the file says.
    pub state: State,
    pub updated_at: Option<Moment>,
    /// The file's time, which the clocks of staleness and pruning go by.
    pub modified: Moment,
    /// Unexpired.
    pub attention: Option<Attention>,
    pub repo_root: Option<String>,
    pub tool_command: Option<String>,
    /// The tool, or else the event.
    pub source_name: Option<String>,
    /// The macOS app that the session runs in.
    pub terminal_bundle_id: Option<String>,
    pub(crate) source_kind: Option<String>,
    pub(crate) schema: Option<i64>,
    pub(crate) stamps: Stamps,
    pub(crate) expired_at: Option<Moment>,
    pub(crate) path: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Attention {
    pub reason: Reason,
    pub summary: String,
    #[serde(serialize_with = "as_text")]
    pub created_at: Option<Moment>,
    #[serde(serialize_with = "as_text")]
    pub expires_at: Option<Moment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    InputRequested,
    ErrorBlocked,
    ReviewReady,
}

/// The times that one write hands on to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamps {
    pub session_started: Option<Moment>,
    pub prompt_started: Option<Moment>,
    pub errored_since: Option<Moment>,
    pub turn_ended: Option<Moment>,
}

pub(crate) enum Refusal {
    Malformed,
    TooNew(i64),
}

fn as_text<S: Serializer>(moment: &Option<Moment>, serializer: S) -> Result<S::Ok, S::Error> {
    stamp(*moment).serialize(serializer)
}

impl Stamps {
    fn read(file: &Object) -> Self {
        Self {
            session_started: file.moment("session_started_at"),
            prompt_started: file.moment("prompt_started_at"),
            errored_since: file.moment("errored_since"),
            turn_ended: file.moment("turn_ended_at"),
        }
    }

    pub fn write(self, file: &mut Object) {
        file.put("session_started_at", stamp(self.session_started));
        file.put("prompt_started_at", stamp(self.prompt_started));
        file.put("errored_since", stamp(self.errored_since));
        file.put("turn_ended_at", stamp(self.turn_ended));
    }

    /// How the turn last ended, if it has.
    pub fn ending(self) -> Option<State> {
        let state = if self.errored_since > self.turn_ended { State::Errored } else { State::Standby };
        self.errored_since.or(self.turn_ended).map(|_| state)
    }

    pub fn without_turn(self) -> Self {
        Self { session_started: self.session_started, ..Self::default() }
    }
}

impl Attention {
    fn read(attention: &Object, state: State) -> Self {
        let (reason, summary) = match state {
            State::Errored => (Reason::ErrorBlocked, NO_ERROR_TEXT),
            _ => (Reason::InputRequested, NO_PROMPT),
        };
        Self {
            reason: attention.text("reason_kind").and_then(|kind| kind.parse().ok()).unwrap_or(reason),
            summary: attention.name("summary").unwrap_or(summary.into()),
            created_at: attention.moment("created_at"),
            expires_at: attention.moment("expires_at"),
        }
    }
}

impl Slice {
    pub(crate) fn read(entry: &Entry, now: Moment) -> Result<Self, Refusal> {
        let file = JsonFile::at(&entry.path).read_or_empty();
        let schema =
            file.get("schema_version").map(|version| version.as_i64().ok_or(Refusal::Malformed)).transpose()?;
        if let Some(version) = schema.filter(|version| *version > SCHEMA) {
            return Err(Refusal::TooNew(version));
        }
        let (state, updated_at) = file.text("activity_state").zip(file.text("updated_at")).ok_or(Refusal::Malformed)?;
        let state = state.parse().unwrap_or_default();
        let attention = file.object("attention").map(|attention| Attention::read(attention, state));
        let expired_at = attention.as_ref().and_then(|attention| attention.expires_at).filter(|end| *end < now);
        let source = |key| file.object("source_event")?.name(key);
        Ok(Self {
            key: entry.key.clone(),
            state: if expired_at.is_some() { State::Idle } else { state },
            updated_at: Moment::parse(updated_at),
            modified: entry.modified,
            attention: attention.filter(|_| expired_at.is_none()),
            repo_root: source("repo_root"),
            tool_command: file.name("tool_command"),
            source_name: source("name"),
            terminal_bundle_id: source("terminal_bundle_id"),
            source_kind: source("kind"),
            schema,
            stamps: Stamps::read(&file),
            expired_at,
            path: entry.path.clone(),
        })
    }

    pub fn is_stale(&self, now: Moment) -> bool {
        is_stale(self.modified, now)
    }

    pub fn needs_user(&self) -> bool {
        matches!(self.state, State::WaitingForInput | State::Errored) || self.attention.is_some()
    }

    /// When the wait began, or the turn, or the rest.
    pub fn since(&self) -> Option<Moment> {
        let began = match &self.attention {
            Some(attention) => attention.created_at,
            None => self.stamps.prompt_started.filter(|_| self.state.is_in_flight()),
        };
        began.or(self.updated_at)
    }

    /// How long the turn has taken. An idle session has no timer.
    pub fn turn_millis(&self, now: Moment) -> Option<i64> {
        let Stamps { prompt_started, errored_since, turn_ended, .. } = self.stamps;
        let end = match self.state {
            State::Idle => return None,
            State::Standby => turn_ended.or(self.updated_at)?,
            State::Errored => errored_since.or(self.updated_at)?.plus(ERROR_GRACE).min(now),
            _ => now,
        };
        Some(age(prompt_started.or(self.updated_at)?, end).max(0))
    }

    /// For a list of sessions, which has the prompt elsewhere and room for the command.
    pub fn waits_for(&self) -> Option<String> {
        let summary = self.attention.as_ref().map(|attention| attention.summary.as_str());
        let tool = self.source_name.as_deref().filter(|name| !crate::hook::is_event_of_waiting(name));
        let is_turn_over = self.attention.as_ref().is_some_and(|attention| attention.reason == Reason::InputRequested);
        Some(match (self.state, self.tool_command.as_deref().or(tool)) {
            (State::WaitingForInput, Some(subject)) if summary.is_none_or(|summary| summary == APPROVAL) => {
                match crate::hook::is_question(subject) {
                    true => "An answer".into(),
                    false => super::prompts::summary(&format!("Approval: {subject}")),
                }
            }
            (State::WaitingForInput, _) => summary.unwrap_or(APPROVAL).into(),
            (State::Errored, _) => summary.unwrap_or(NO_ERROR_TEXT).into(),
            (State::Standby, _) if is_turn_over => "Your next prompt".into(),
            _ => summary?.into(),
        })
    }

    /// The text of its bubble.
    pub fn bubble(&self) -> Option<String> {
        let Attention { reason, summary, .. } = self.attention.as_ref()?;
        let is_prompt = self.state == State::Standby && *reason == Reason::InputRequested && summary != NO_PROMPT;
        Some(if is_prompt { format!("Re: {summary}") } else { summary.clone() })
    }
}

/// The one that a shared window shows. State plays no part.
pub(crate) fn newest<'a>(slices: impl IntoIterator<Item = &'a Slice>) -> Option<&'a Slice> {
    slices.into_iter().max_by_key(|slice| (slice.updated_at, Reverse(slice.key.to_string())))
}

pub fn timer_text(millis: i64) -> String {
    let seconds = millis.max(0) / 1000;
    let (hours, minutes) = (seconds / 3600, seconds / 60 % 60);
    match hours {
        0 => format!("{minutes}:{:02}", seconds % 60),
        1..10 => format!("{hours}h {minutes:02}m"),
        10..100 => format!("{hours}h {minutes}m"),
        _ => format!("{}d {}h", hours / 24, hours % 24),
    }
}
