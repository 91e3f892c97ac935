//! From one event of an agent to its session's slice. The agent waits meanwhile, so this does little and never waits
//! for the disk.

mod event;
mod payload;
mod shell;
mod slice_writer;
mod tools;

use std::path::Path;

use jiff::tz::TimeZone;
use pawtrail_model::Moment;
use serde_json::json;

use crate::files::slice::{Refusal, Stamps};
use crate::folder::{Entry, main_checkout, modified};
use crate::json_file::{Fields, JsonFile};
use crate::key::Kind;
use crate::{Folder, Hooked, Result, SessionKey, Slice, State};
use event::Event;
use payload::Payload;
pub(crate) use slice_writer::Write;

const COUNTERS: &str = ".hook-counters.json";
/// For an agent that runs Claude Code's hooks beside its own, and so reports each read twice.
const BORROWED_COUNTERS: &str = ".borrowed-hook-counters.json";
const CRAMMING_FROM: u32 = 3;

/// One run of the hook.
pub struct Delivery<'a> {
    /// As the command names it. One agent can run another's hooks, so this is only a hint.
    pub agent: Hooked,
    /// For payloads that do not name their event.
    pub event: Option<&'a str>,
    pub payload: &'a [u8],
    pub is_copilot_cli: bool,
    pub terminal_bundle_id: Option<String>,
}

impl Delivery<'_> {
    fn sender(&self, payload: &Payload) -> Hooked {
        let copilot = if self.is_copilot_cli { Hooked::Copilot } else { Hooked::Vscode };
        match self.agent {
            _ if payload.has("cursor_version") => Hooked::Cursor,
            Hooked::Claude if payload.has("timestamp") => copilot,
            Hooked::Copilot | Hooked::Vscode => copilot,
            agent => agent,
        }
    }
}

impl Folder {
    /// `now` is taken before any wait, so that an event that lost the race for the lock cannot undo a later one.
    pub fn record(&self, delivery: &Delivery, now: Moment, zone: impl FnOnce() -> TimeZone) -> Result {
        let text = String::from_utf8_lossy(delivery.payload);
        let Some(payload) = Payload::parse(&text) else { return Ok(()) };
        let Some(name) = payload.event_name().or(delivery.event.map(Into::into)) else { return Ok(()) };
        let sender = delivery.sender(&payload);
        let (event, config) = (Event::named(&name, sender, &payload), self.config());
        if event.is_none() && !config.rpg_enabled {
            return Ok(());
        }
        let _lock = self.lock()?;
        let session = SessionKey::new(sender.origin(), &payload.session().unwrap_or_default());
        let written = event.map_or(Ok(()), |event| self.apply(event, name, &session, &payload, delivery, now));
        let credited = if config.rpg_enabled { self.credit_activity(&config, now, zone) } else { Ok(()) };
        written.and(credited)
    }

    fn apply(
        &self,
        event: Event,
        event_name: String,
        session: &SessionKey,
        payload: &Payload,
        delivery: &Delivery,
        now: Moment,
    ) -> Result {
        let path = self.state_dir().join(session.file_name());
        let entry = modified(&path).map(|modified| Entry {
            key: session.clone(),
            kind: Kind::Slice,
            path: path.clone(),
            modified,
        });
        let old = match entry.map(|entry| Slice::read(&entry, now)) {
            Some(Err(Refusal::TooNew(_))) => return Ok(()),
            old => old.and_then(|old| old.ok()),
        };
        match &event {
            Event::Deleted => return JsonFile::at(path).remove(),
            // A slice without its prompt is better than none.
            Event::Prompt(Some(prompt)) => drop(self.store_prompt(session, prompt, now)),
            _ => {}
        }
        // The parent that a subagent names may be a subagent too, and so no session.
        if old.as_ref().map_or(payload.parent().is_some(), |old| old.updated_at > Some(now)) {
            return Ok(());
        }
        let current = old.as_ref().filter(|old| !old.is_stale(now));
        let (wait, subagent) = (current.filter(|slice| slice.state == State::WaitingForInput), payload.subagent());
        let event = match (event, wait, &subagent) {
            (Event::CallsSettled, Some(wait), Some(subagent)) if self.was_last_to_ask(wait, subagent)? => {
                Event::Answered
            }
            (event, ..) => event,
        };
        let Some(mut write) = event.write(event_name, payload, current) else { return Ok(()) };
        if let Some(subagent) = subagent.filter(|_| write.state == State::WaitingForInput) {
            // Without it, the wait only lasts until the parent's next event.
            let _ = self.note_asker(session, wait, subagent, now);
        }
        let has_no_event_before = matches!(delivery.agent, Hooked::Cursor | Hooked::Antigravity);
        let is_borrowed = delivery.agent == Hooked::Claude && session.origin != Hooked::Claude.origin();
        let counters = self.file(if is_borrowed { BORROWED_COUNTERS } else { COUNTERS });
        write.state = count_reads(&counters, write.state, event == Event::BeforeTool || has_no_event_before);
        write.repo_root = payload.folder().or_else(|| old.as_ref()?.repo_root.clone());
        write.terminal_bundle_id = delivery.terminal_bundle_id.clone();
        let repo_root = write.repo_root.clone();
        let mut stamps = old.as_ref().map(|old| old.stamps).unwrap_or_default();
        // A turn can go on after it has ended once. A subagent's approval must not lead back to that end.
        if payload.is_subagent() && current.is_some_and(|slice| slice.state.is_in_flight()) {
            stamps = Stamps { errored_since: None, turn_ended: None, ..stamps };
        }
        self.write_slice(session, write, stamps, now)?;
        if let Some(title) = payload.text(&["session_title"]) {
            self.store_title(session, &crate::files::prompts::summary(&title))?;
        }
        repo_root.map_or(Ok(()), |folder| announce_to_delivery_tool(&folder, session, now))
    }
}

/// Many reads in a row are cramming. Codogotchi keeps one count for all sessions.
fn count_reads(file: &JsonFile, state: State, is_new_read: bool) -> State {
    let before = file.read_or_empty().number("read_run").unwrap_or(0.0) as u32;
    let run = if state == State::Reading { before.saturating_add(is_new_read.into()) } else { 0 };
    if run != before {
        let _ = file.write(&json!({"read_run": run}));
    }
    if run >= CRAMMING_FROM { State::Cramming } else { state }
}

/// A slice names its event where there is no tool.
pub(crate) fn is_event_of_waiting(name: &str) -> bool {
    ["notification", "permissionrequest", "permission.asked", "ui_prompt_start", "unknown"]
        .contains(&&*name.to_lowercase())
}

pub(crate) fn is_question(name: &str) -> bool {
    name == "question.asked" || tools::Class::of(name) == Some(tools::Class::Question)
}

/// son-of-anton names its sidecars for the session that this file gives, in a repository that uses it.
fn announce_to_delivery_tool(folder: &str, session: &SessionKey, now: Moment) -> Result {
    if uuid::Uuid::try_parse(&session.session).is_err() {
        return Ok(());
    }
    let checkout = main_checkout(folder);
    let checkout = Path::new(&checkout);
    let is_wanted = || {
        let config = JsonFile::at(checkout.join("orchestrator.config.json")).read_or_empty();
        config.object("codogotchi").and_then(|section| section.get("enabled")).is_none_or(|enabled| *enabled != false)
    };
    if !(checkout.join(".son-of-anton").is_dir() && is_wanted()) {
        return Ok(());
    }
    let active = json!({"origin": session.origin, "session_id": session.session, "updated_at": now.to_string()});
    JsonFile::at(checkout.join(".soa/active-session.json")).write(&active)
}
