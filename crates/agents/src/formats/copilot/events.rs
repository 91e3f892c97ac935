//! The counting rules of a session's log.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pawtrail_model::{Call, Counts, Doubt, Extras, Grain, Key, Moment, Name, Origin, Tokens};
use serde::{Deserialize, Serialize};

use super::event::{Compaction, Event, ModelCall, ModelMetrics, Record, Shutdown, Start, Usage};
use super::legs::{LONGEST_CHAIN, Leg, each_line_of, earlier_log, session_scope};
use super::{FAMILY, RECORD_FIELDS, Rank, SHUTDOWN_FIELDS, compaction_key, conversation, credits, tokens};
use crate::read::head::Head;
use crate::read::json::{self, filled};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source};

#[derive(Serialize, Deserialize)]
pub struct Session {
    log: String,
    id: Name,
    /// Puts a fork after its source.
    born: Option<Moment>,
    version: Option<Name>,
    model: Option<Name>,
    cwd: Option<Name>,
    branch: Option<Name>,
    leg: Leg,
    /// The totals of the last shutdown, from which the next one runs on.
    shut_down_at: BTreeMap<Name, (Tokens, Extras)>,
    has_calls_since_shutdown: bool,
    /// Records outrank the output counts of answers in their leg.
    leg_has_records: bool,
    /// A fork's next totals hold calls of its source that no shutdown in this log sets apart.
    inherits_unknown_calls: bool,
    /// The prompt, output and reasoning of the last call that was logged in full.
    last_response: Option<[u64; 3]>,
}

pub struct Events;

impl LineFormat for Events {
    type State = Session;

    fn start(&self, source: &Source, _: &mut Sink) -> Session {
        let id = Name::new(source.folder_name(1).filter(|_| source.stem() == "events").unwrap_or(source.stem()));
        Session {
            log: source.path.to_string_lossy().into(),
            leg: Leg(id.clone()),
            id,
            born: None,
            version: None,
            model: None,
            cwd: None,
            branch: None,
            shut_down_at: BTreeMap::new(),
            has_calls_since_shutdown: false,
            leg_has_records: false,
            inherits_unknown_calls: false,
            last_response: None,
        }
    }

    fn passes_over(&self, session: &mut Session, line: &[u8], sink: &mut Sink) -> bool {
        Head::of(line).kind().is_some_and(|kind| match kind {
            b"assistant.message" => {
                session.leg_has_records && session.has_calls_since_shutdown && !sink.wants_conversation()
            }
            b"model.model_call_success" => false,
            _ if kind.starts_with(b"session.") => false,
            _ => !sink.wants_conversation() || kind.starts_with(b"model.") || kind.starts_with(b"hook."),
        })
    }

    fn line(&self, session: &mut Session, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        session.take(line, &mut 0, sink)
    }

    fn pause(&self, session: &mut Session, sink: &mut Sink) {
        if sink.wants_conversation()
            && let Some(title) = session.workspace("name")
        {
            sink.title(&session.id, &title, session.workspace("user_named").as_deref() == Some("true"));
        }
    }
}

impl Session {
    /// A value of `workspace.yaml`, whose keys are flat.
    fn workspace(&self, key: &str) -> Option<Name> {
        let text = json::read_document(&Path::new(&self.log).with_file_name("workspace.yaml")).ok()?;
        let value = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))?;
        Some(value.trim().trim_matches(['"', '\'']).into()).filter(|_| !value.starts_with(['|', '>']))
    }

    fn take(&mut self, line: &str, links: &mut usize, sink: &mut Sink) -> Result<(), Flaw> {
        let event: Event = json::parse(line)?;
        if event.is_replay() {
            return Ok(());
        }
        if let Some(earlier) = earlier_log(&event, self.log.as_ref()) {
            return self.take_earlier(earlier, links, sink);
        }
        let id = filled(&event.id).ok_or(Flaw::Missing("id"))?;
        let at = json::moment(&event.timestamp).ok_or(Flaw::Missing("timestamp"))?;
        if sink.wants_conversation() {
            conversation::read(&event, id, at, &self.origin(&event, None, Rank::Row), sink);
        }
        match &*event.kind {
            _ if event.starts_leg() => {
                (self.leg, self.leg_has_records) = (Leg(id.into()), false);
                self.begin(event.start()?, at);
            }
            "session.model_change" if event.agent_id.is_none() => self.model = event.start()?.selected_model,
            "session.info" => {
                self.inherits_unknown_calls |= self.has_calls_since_shutdown && event.ends_inherited_events();
            }
            "session.usage_record" => {
                let usage = event.data::<Record>()?.usage;
                sink.saw(&RECORD_FIELDS, at, self.version.as_deref(), &usage.counts().map(|n| n.is_some())[..4]);
                let call = Call::new(Key::of(FAMILY, id), at, tokens(usage.counts()));
                self.leg_has_records |= !call.is_empty();
                self.push(&self.origin(&event, usage.model.as_deref(), Rank::Record), call, sink);
            }
            "assistant.message" => {
                self.has_calls_since_shutdown = true;
                let usage: Usage = event.data()?;
                let call = Call::new(Key::of(FAMILY, id), at, tokens([None, usage.output_tokens, None, None, None]));
                self.push(&self.origin(&event, usage.model.as_deref(), Rank::OutputOnly), call, sink);
            }
            "model.model_call_success" => {
                self.last_response = event.data().ok().map(|ModelCall { response_usage: usage }| {
                    let reasoning = usage.completion_tokens_details.reasoning_tokens;
                    [usage.prompt_tokens.0, usage.completion_tokens.0, reasoning.0]
                });
            }
            "session.compaction_complete" => self.compaction(&event, at, sink)?,
            "session.shutdown" => self.shutdown(&event, id, at, sink)?,
            _ => {}
        }
        Ok(())
    }

    fn take_earlier(&mut self, log: PathBuf, links: &mut usize, sink: &mut Sink) -> Result<(), Flaw> {
        *links += 1;
        if *links > LONGEST_CHAIN {
            return Err(Flaw::Missing("previousFile"));
        }
        let name = log.file_name().unwrap_or_default().display();
        Ok(each_line_of(&log, |line| {
            if !Events.passes_over(self, line.bytes, sink) {
                let outcome = line.text().and_then(|text| self.take(&text, links, sink));
                sink.unless_flawed(format_args!("{name}, line {}", line.number), outcome);
            }
        })?)
    }

    fn begin(&mut self, start: Start, at: Moment) {
        self.born.get_or_insert(start.start_time.as_deref().and_then(Moment::parse).unwrap_or(at));
        if let Some(id) = start.session_id {
            self.id = id;
        }
        self.version = start.copilot_version.or(self.version.take());
        self.model = start.selected_model.or(self.model.take());
        if let Some(place) = start.context {
            (self.cwd, self.branch) = (place.cwd, place.branch);
        }
        self.cwd = self.cwd.take().or_else(|| self.workspace("cwd"));
    }

    fn origin<'a>(&'a self, event: &'a Event, model: Option<&'a str>, rank: Rank) -> Origin<&'a str> {
        Origin {
            session: &self.id,
            subagent: filled(&event.agent_id),
            model: model.or(self.model.as_deref()),
            cwd: self.cwd.as_deref(),
            branch: self.branch.as_deref(),
            precedence: self.born.map_or(i64::MAX, Moment::millis),
            rank: rank as u8,
            doubt: matches!(rank, Rank::OutputOnly).then_some(Doubt::Partial),
            ..Origin::default()
        }
    }

    fn push(&self, origin: &Origin<&str>, call: Call, sink: &mut Sink) {
        if !call.is_empty() {
            sink.claim(session_scope(&self.id), origin.rank);
            sink.call(origin, call.with_scope(self.leg.calls()));
        }
    }

    fn compaction(&self, event: &Event, at: Moment, sink: &mut Sink) -> Result<(), Flaw> {
        let Some(usage) = event.data::<Compaction>()?.compaction_tokens_used else { return Ok(()) };
        let mut spent = tokens(usage.counts());
        if let Some([prompt, output, reasoning]) = self.last_response
            && (prompt, output) == (spent.prompt(), spent.output)
        {
            spent = Counts { reasoning, ..*spent }.into();
        }
        let call = Call::new(compaction_key(at, spent), at, spent).with_scope(self.leg.compactions());
        sink.call(&self.origin(event, usage.model.as_deref(), Rank::Record), call);
        Ok(())
    }

    fn shutdown(&mut self, event: &Event, id: &str, at: Moment, sink: &mut Sink) -> Result<(), Flaw> {
        for (model, ModelMetrics { usage, total_nano_aiu }) in event.data::<Shutdown>()?.model_metrics {
            let present = usage.counts().map(|count| count.is_some());
            usage.report_to(sink.saw(&SHUTDOWN_FIELDS, at, self.version.as_deref(), &present[..4]));
            let now = (tokens(usage.counts()), credits(total_nano_aiu));
            // A total that fell has started afresh.
            let before = self.shut_down_at.insert(model.clone(), now).filter(|old| old.0.total() <= now.0.total());
            let before = before.unwrap_or_default();
            if !self.inherits_unknown_calls {
                let call = Call::new(Key::of(FAMILY, (id, &model)), at, now.0.beyond(before.0));
                let origin = Origin { grain: Grain::Sum, ..self.origin(event, Some(model.as_str()), Rank::Shutdown) };
                self.push(&origin, call.with_extras(now.1.beyond(before.1)), sink);
            }
        }
        (self.has_calls_since_shutdown, self.inherits_unknown_calls) = (false, false);
        Ok(())
    }
}
