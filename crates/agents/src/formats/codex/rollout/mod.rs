//! Follows a rollout line by line: whose thread it is, and in which turn and model.

mod calls;

use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::{Call, Modifiers, Moment, Name, Origin};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::line::{self, Line, Payload};
use super::totals::Totals;
use super::{META_FIELDS, conversation, every_code, turn_scope};
use crate::read::head::Head;
use crate::read::json::{self, Text, filled};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source};

pub struct Rollout {
    /// Takes each file as Every Code's, even one that does not say so.
    pub is_every_code: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    thread: Name,
    has_meta: bool,
    pub parent: Option<Name>,
    /// The start of the chain of forks, which names the calls of files without turn ids.
    pub fork_root: Name,
    version: Option<Name>,
    provider: Option<Name>,
    cwd: Option<Name>,
    branch: Option<Name>,
    model: Option<Name>,
    service_tier: Option<Name>,
    pub turn: Option<Name>,
    /// Messages so far in the turn, which tells legacy ones apart.
    pub said: u32,
    /// Lines below this ordinal are a parent's.
    own_from: u64,
    /// A paginated fork, before its first model output: any count is the parent's.
    awaits_output: bool,
    /// The file has usage records, which its `token_count` events only repeat.
    last_record: Option<Record>,
    totals: Totals,
    /// Calls made before the file named a model.
    modelless: Vec<Call>,
    pub is_every_code: bool,
    /// Every Code's file, read as another agent's. Where Every Code's own reader has it too, that one owns it.
    is_stray: bool,
    /// Only the last reading of a read is parsed.
    #[serde(skip)]
    quota_line: Vec<u8>,
    /// The last running total, as it was written.
    #[serde(skip)]
    written_total: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    call: Call,
    turn: Option<Name>,
}

impl LineFormat for Rollout {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        const BEFORE_THE_ID: usize = "rollout-2027-01-02T08-56-51-".len();
        let stem = source.stem();
        let thread = Name::new(stem.get(BEFORE_THE_ID..).and_then(|ids| ids.split('_').next()).unwrap_or(stem));
        State { fork_root: thread.clone(), thread, is_every_code: self.is_every_code, ..State::default() }
    }

    fn passes_over(&self, state: &mut State, line: &[u8], sink: &mut Sink) -> bool {
        static TOKEN_COUNT: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"token_count\""));
        let usage_only = !sink.wants_conversation();
        let head = Head::of(line);
        match head.kind() {
            Some(b"response_item") => usage_only && !state.awaits_output,
            Some(b"event_msg") => match head.inner().kind() {
                Some(b"token_count") if state.last_record.is_some() || state.repeats_total(head.inner().inner()) => {
                    state.keep_quota_line(line);
                    true
                }
                Some(b"token_count" | b"thread_settings_applied") | None => false,
                Some(_) => usage_only,
            },
            Some(b"event") => TOKEN_COUNT.find(line).is_none(),
            Some(b"world_state" | b"inter_agent_communication_metadata") => true,
            _ => false,
        }
    }

    fn line(&self, state: &mut State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let head = Head::of(if sink.wants_conversation() { text.as_bytes() } else { &[] });
        let (counts, talks) = match head.kind() {
            Some(b"response_item") => (state.awaits_output, true),
            Some(b"event_msg") => head.inner().kind().map_or((true, true), |kind| (counts(kind), !counts(kind))),
            kind => (true, kind.is_none() && sink.wants_conversation()),
        };
        if counts {
            // A flawed event's repeat may be the only whole record of its call.
            state.count(text, sink).inspect_err(|_| state.written_total.clear())?;
        }
        if talks { conversation::read(state, text, sink) } else { Ok(()) }
    }

    fn pause(&self, state: &mut State, sink: &mut Sink) {
        line::quotas(&json::text_of(&state.quota_line)).into_iter().flatten().for_each(|quota| sink.quota(quota));
    }
}

/// Whether counting needs lines or events of this type.
fn counts(kind: &[u8]) -> bool {
    let lines: [&[u8]; 5] = [b"session_meta", b"turn_context", b"token_usage_record", b"compacted", b"event"];
    let events: [&[u8]; 2] = [b"token_count", b"thread_settings_applied"];
    lines.contains(&kind) || events.contains(&kind)
}

/// Other kinds of payload may give our field names other types.
fn is_of_no_concern(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Kind {
        r#type: Option<String>,
    }
    match json::parse::<Line<Kind>>(text) {
        Ok(Line { kind, payload, .. }) => {
            let event = payload.and_then(|payload| payload.r#type);
            !kind.as_deref().into_iter().chain(event.as_deref()).any(|kind| counts(kind.as_bytes()))
        }
        Err(_) => json::parse::<IgnoredAny>(text).is_ok(),
    }
}

impl State {
    pub fn origin(&self) -> Origin<&str> {
        Origin {
            session: self.parent.as_ref().unwrap_or(&self.thread),
            subagent: self.parent.as_ref().map(|_| self.thread.as_str()),
            model: self.model.as_deref(),
            provider: self.provider.as_deref(),
            cwd: self.cwd.as_deref(),
            branch: self.branch.as_deref(),
            modifiers: Modifiers { service_tier: self.service_tier.as_deref(), ..Modifiers::default() },
            precedence: self.is_stray.into(),
            ..Origin::default()
        }
    }

    pub fn is_inherited(&self, ordinal: Option<u64>) -> bool {
        ordinal.is_some_and(|ordinal| ordinal < self.own_from)
    }

    /// A rate limit update repeats the last counts. `info` is the event's first nested value.
    fn repeats_total(&mut self, info: Head) -> bool {
        let total = Some(info.nested).filter(|_| info.flat == b"{\"total_token_usage\":");
        let Some(total) = total.and_then(|total| total.get(..memchr::memchr(b'}', total)?)) else { return false };
        let is_repeat = total == self.written_total;
        total.clone_into(&mut self.written_total);
        is_repeat
    }

    fn keep_quota_line(&mut self, line: &[u8]) {
        if line::has_account_reading(line) {
            line.clone_into(&mut self.quota_line);
        }
    }

    fn count(&mut self, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line<Box<Payload>> = match json::parse(text) {
            Ok(line) => line,
            Err(Flaw::BadValue(_)) if is_of_no_concern(text) => return Ok(()),
            Err(flaw) => return Err(flaw),
        };
        let Some(payload) = &line.payload else { return Ok(()) };
        let at = || json::moment(&line.timestamp).ok_or(Flaw::Missing("timestamp"));
        match (line.kind.as_deref().unwrap_or_default(), payload.kind.as_deref().unwrap_or_default()) {
            ("session_meta", _) => self.meta(payload, at().ok(), sink),
            ("turn_context", _) => self.turn_context(payload, sink),
            ("event_msg", "thread_settings_applied") => {
                if let Some(settings) = &payload.thread_settings {
                    self.service_tier = filled(&settings.service_tier).filter(|tier| *tier != "default").map(Name::new);
                    self.switch_model(filled(&settings.model), sink);
                }
            }
            _ if self.is_inherited(line.ordinal) => {}
            ("token_usage_record", _) => self.usage_record(payload, at()?, sink)?,
            ("event_msg", "token_count") => {
                self.keep_quota_line(text.as_bytes());
                if self.last_record.is_none() {
                    self.token_count(payload, at()?, sink)?;
                }
            }
            ("event", _) => {
                if let Some(event) = payload.msg.as_ref().filter(|event| event.kind.as_deref() == Some("token_count")) {
                    self.token_count(event, at()?, sink)?;
                }
            }
            ("compacted", _) => _ = self.compacted(payload, sink),
            ("response_item", kind) => {
                let is_output =
                    kind == "reasoning" || kind.ends_with("_call") || filled(&payload.role) == Some("assistant");
                self.awaits_output &= !is_output;
            }
            _ => {}
        }
        Ok(())
    }

    /// Only the first describes the file. A later one is an ancestor's, copied by a fork.
    fn meta(&mut self, meta: &Payload, at: Option<Moment>, sink: &mut Sink) {
        let name = |text: &Option<Text>| filled(text).map(Name::new);
        let is_first = !std::mem::replace(&mut self.has_meta, true);
        if is_first || filled(&meta.id) == Some(&self.fork_root) {
            self.fork_root = name(&meta.forked_from_id).or(name(&meta.id)).unwrap_or(self.thread.clone());
        }
        if !is_first {
            return;
        }
        self.thread = name(&meta.id).unwrap_or(self.thread.clone());
        self.parent = meta.parent();
        self.is_stray = !self.is_every_code && filled(&meta.originator) == Some(every_code::ORIGINATOR);
        self.is_every_code |= self.is_stray;
        self.version = name(&meta.cli_version);
        self.provider = name(&meta.model_provider);
        self.cwd = json::loosely(&meta.cwd);
        self.branch = meta.git.as_ref().and_then(|git| name(&git.branch));
        self.own_from = meta.subagent_history_start_ordinal.unwrap_or_default();
        self.awaits_output = meta.history_base.is_some();
        if let Some(at) = at {
            sink.saw(&META_FIELDS, at, self.version.as_deref(), &[meta.id.is_some(), meta.cwd.is_some()]);
        }
    }

    fn turn_context(&mut self, context: &Payload, sink: &mut Sink) {
        if let Some(turn) = filled(&context.turn_id).filter(|turn| self.turn.as_deref() != Some(turn)) {
            (self.turn, self.said) = (Some(turn.into()), 0);
            sink.claim(turn_scope(&self.thread, turn), 0);
        }
        self.cwd = json::loosely(&context.cwd).or(self.cwd.take());
        self.switch_model(filled(&context.model), sink);
    }

    fn switch_model(&mut self, model: Option<&str>, sink: &mut Sink) {
        if let Some(model) = model {
            self.model = Some(model.into());
            std::mem::take(&mut self.modelless).into_iter().for_each(|call| sink.call(&self.origin(), call));
        }
    }
}
