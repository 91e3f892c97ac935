//! The counting rules.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::{Call, Extras, Includes, Key, Moment, Name, Origin, Quota, RunningTotal, Scope, Tokens};
use serde::{Deserialize, Serialize};

use super::identities::Identities;
use super::line::{ApiMessage, Attachment, Line, Usage};
use super::repeat::Repeat;
use super::{ANSWER_FIELDS, FAMILY, RESULT_FIELDS, conversation, desktop, hour_scope, session_scope};
use crate::read::head::Head;
use crate::read::json::{self, Count, Text, filled};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source, tools};

pub struct Transcript {
    /// A further line of a call may lack or change `message.id`, so its `requestId` decides.
    pub message_ids_waver: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// For lines that name no session.
    file_stem: Name,
    /// A desktop session works in a sandbox, on a folder that only its settings name.
    desktop_project: Option<Name>,
    is_side_calls: bool,
    /// The first time in the file. The oldest session that holds a call owns it.
    born: Option<Moment>,
    /// A fork, whose running total starts at its parent's.
    inherited: bool,
    claimed: bool,
    claimed_hours: [i64; 2],
    last: Last,
    identities: Identities,
    #[serde(skip)]
    repeat: Repeat,
}

/// What `cost-state` lines, side calls and tool results do not say themselves.
#[derive(Default, Serialize, Deserialize)]
struct Last {
    at: Option<Moment>,
    cwd: Option<Name>,
    branch: Option<Name>,
    version: Option<Name>,
    model: Option<Name>,
    call: Option<(Key, Moment)>,
}

impl LineFormat for Transcript {
    type State = State;

    fn start(&self, source: &Source, sink: &mut Sink) -> State {
        State {
            file_stem: source.stem().into(),
            desktop_project: desktop::read_settings(source, sink),
            is_side_calls: source.path.extension().is_some_and(|extension| extension == "record"),
            identities: Identities::new(self.message_ids_waver),
            ..State::default()
        }
    }

    fn passes_over(&self, state: &mut State, line: &[u8], sink: &mut Sink) -> bool {
        static SEARCH_COUNT: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"searchCount\":"));
        static RESULT_ID: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"tool_use_id\":"));
        /// Holds the end of `toolUseResult` and the few short fields after it.
        const TAIL: usize = 1500;
        let Some(at) = state.last.at.filter(|_| !state.is_side_calls) else { return false };
        let usage_only = !sink.wants_conversation();
        let head = Head::of(line);
        match head.kind() {
            Some(b"user") if usage_only => {
                let block = head.nested.strip_prefix(br#"{"role":"user","content":[{"#).unwrap_or_default();
                let is_result = block.starts_with(RESULT_ID.needle())
                    || (block.starts_with(br#""type":"tool_result","#) && RESULT_ID.find(block).is_some());
                let passes = is_result && SEARCH_COUNT.find(&line[line.len().saturating_sub(TAIL)..]).is_none();
                if passes {
                    sink.saw(&RESULT_FIELDS, at, state.last.version.as_deref(), &[true]);
                }
                passes
            }
            Some(b"custom-title" | b"ai-title") => usage_only,
            Some(b"assistant" | b"user" | b"system" | b"cost-state" | b"attachment") => false,
            Some(_) => true,
            None if head.flat.ends_with(b",\"message\":") => {
                usage_only && state.last.call.is_some_and(|(call, _)| state.repeat.takes(head, call, sink).is_some())
            }
            None if head.flat.ends_with(b",\"attachment\":") => {
                head.inner().kind().is_some_and(|kind| usage_only || kind != b"queued_command")
            }
            None => false,
        }
    }

    fn line(&self, state: &mut State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = match json::parse(text) {
            Ok(line) => line,
            Err(Flaw::BadValue(_)) if is_of_no_concern(text) => return Ok(()),
            Err(flaw) => return Err(flaw),
        };
        let at = json::moment(&line.timestamp);
        state.born = state.born.or(at);
        match line.kind.as_deref().unwrap_or_default() {
            "assistant" => {
                state.answer(&line, at, sink)?;
                if !sink.wants_conversation() {
                    state.repeat.expect(text, &line);
                }
            }
            "user" if !state.tool_results(&line, at, sink) => state.last.follow(&line, at),
            "system" => state.last.follow(&line, at),
            "attachment" => line.attachment.iter().try_for_each(|side| state.side_call(&line, side, at, sink))?,
            "cost-state" => state.running_total(&line, sink)?,
            _ => {}
        }
        if sink.wants_conversation() && !state.is_side_calls {
            conversation::read(&line, &state.origin(&line), at.or(state.last.at), sink);
        }
        Ok(())
    }
}

/// Other kinds of line may give our field names other types.
fn is_of_no_concern(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Kind {
        r#type: String,
    }
    json::parse::<Kind>(text).is_ok_and(|kind| !matches!(kind.r#type.as_str(), "assistant" | "cost-state"))
}

impl Last {
    fn follow(&mut self, line: &Line, at: Option<Moment>) {
        self.at = at.or(self.at);
        remember(&mut self.cwd, filled(&line.cwd));
        remember(&mut self.branch, filled(&line.git_branch));
        remember(&mut self.version, filled(&line.version));
    }
}

pub fn remember(known: &mut Option<Name>, seen: Option<&str>) {
    if seen.is_some() && known.as_deref() != seen {
        *known = seen.map(Name::new);
    }
}

impl State {
    fn origin<'a>(&'a self, line: &'a Line) -> Origin<&'a str> {
        let is_sidechain = line.is_sidechain == Some(true);
        Origin {
            session: filled(&line.request_session_id).or(filled(&line.session_id)).unwrap_or(&self.file_stem),
            subagent: is_sidechain.then(|| filled(&line.agent_id).unwrap_or("sidechain")),
            cwd: self.desktop_project.as_deref().or(filled(&line.cwd)).or(self.last.cwd.as_deref()),
            branch: filled(&line.git_branch).or(self.last.branch.as_deref()),
            precedence: self.born.map_or(i64::MAX, Moment::millis),
            ..Origin::default()
        }
    }

    fn answer(&mut self, line: &Line, at: Option<Moment>, sink: &mut Sink) -> Result<(), Flaw> {
        let at = at.or(self.last.at).ok_or(Flaw::Missing("timestamp"))?;
        let model = line.message.as_ref().and_then(|message| filled(&message.model));
        if model == Some("<synthetic>") {
            line.message.iter().for_each(|notice| note_usage_limit(notice, at, sink));
            return Ok(());
        }
        note_fields(line, at, sink);
        let message = line.message.as_ref().ok_or(Flaw::Missing("message"))?;
        let usage = message.usage.as_ref().ok_or(Flaw::Missing("message.usage"))?;
        usage.input_tokens.or(usage.output_tokens).ok_or(Flaw::Missing("message.usage.input_tokens"))?;
        let tokens = usage.tokens();
        let id = filled(&message.id).or(filled(&line.request_id)).or(filled(&line.uuid));
        let id = id.ok_or(Flaw::Missing("message.id"))?;
        let first_id = self.identities.first_id(id, line);
        let id = first_id.as_deref().unwrap_or(id);
        let key = match filled(&line.request_id) {
            Some(request) => Key::of(FAMILY, (id, request)),
            None => self.identities.unnumbered_key(id, line, message, tokens),
        };
        self.inherited |= filled(&line.request_session_id).is_some_and(|owner| Some(owner) != filled(&line.session_id));
        // Further blocks of a call may be passed over, so they must leave no trace either way.
        let first_block = self.last.call.filter(|(last, _)| *last == key);
        if first_block.is_none() {
            self.last.call = Some((key, at));
            self.last.follow(line, Some(at));
            remember(&mut self.last.model, model);
        }
        let at = first_block.map_or(at, |(_, at)| at);

        // A host writes its mirror when the call has ended, which can be in the next hour.
        let span = [at, at.plus(10 * Moment::MINUTE)];
        let hours = span.map(|at| at.millis() / Moment::HOUR);
        if std::mem::replace(&mut self.claimed_hours, hours) != hours {
            span.into_iter().for_each(|at| sink.claim(hour_scope(at), 0));
        }
        let must_claim = !std::mem::replace(&mut self.claimed, true);
        let origin = self.origin(line);
        if must_claim {
            sink.claim(session_scope(filled(&line.session_id).unwrap_or(origin.session)), 0);
        }
        // An old `/btw` log replays its parent's answer under a new request id, so a sidechain ranks below the main line.
        let origin = Origin { model, modifiers: usage.modifiers(), rank: origin.subagent.is_some().into(), ..origin };
        // A replay's counts can differ. But a gateway's id may stand for every answer, and there the prompt must match.
        let is_anthropics_id = id.starts_with("msg_") && filled(&line.request_id).is_some();
        let call = |key, usage: &Usage, place: usize| {
            let scope = Scope::of(FAMILY, (id, if is_anthropics_id { 0 } else { tokens.prompt() }, place));
            Call::new(key, at, usage.tokens()).with_extras(usage.extras()).with_scope(scope)
        };
        sink.call(&origin, call(key, usage, 0));

        let advice = usage.iterations.iter().flatten().filter(|step| step.kind.as_deref() == Some("advisor_message"));
        for (place, step) in (1..).zip(advice) {
            let origin = Origin { model: filled(&step.model), modifiers: step.modifiers(), ..origin.clone() };
            sink.call(&origin, call(Key::of(FAMILY, (key, place)), step, place));
        }
        Ok(())
    }

    /// Returns whether the line holds any. A web search is billed apart, and only its result says how many ran.
    fn tool_results(&self, line: &Line, at: Option<Moment>, sink: &mut Sink) -> bool {
        #[derive(Deserialize)]
        struct Outline<'a> {
            #[serde(borrow)]
            r#type: Text<'a>,
            tool_use_id: Option<Text<'a>>,
        }
        #[derive(Deserialize)]
        struct WebSearch {
            #[serde(rename = "searchCount")]
            count: Count,
        }
        let content = line.message.as_ref().and_then(|message| message.content.as_ref());
        let blocks = json::items::<Outline>(content);
        let Some(result) = blocks.iter().find(|block| &*block.r#type == "tool_result") else { return false };
        let Some(at) = at.or(self.last.at) else { return true };
        sink.saw(&RESULT_FIELDS, at, filled(&line.version), &[result.tool_use_id.is_some()]);
        let details = line.tool_use_result.as_ref().filter(|details| details.get().contains("\"searchCount\""));
        if let Some((search, id)) = json::loosely::<WebSearch>(details).zip(filled(&result.tool_use_id)) {
            let call = Call::new(Key::of(FAMILY, ("search", id)), at, Tokens::default());
            let origin = Origin { model: self.last.model.as_deref(), ..self.origin(line) };
            sink.call(&origin, call.with_extras(Extras { web_searches: search.count.0, ..Extras::default() }));
        }
        true
    }

    /// A compaction and the like: one line says what was sent, and a later one what came.
    fn side_call(&mut self, line: &Line, side: &Attachment, at: Option<Moment>, sink: &mut Sink) -> Result<(), Flaw> {
        if side.kind.as_deref() != Some("model_call") || !self.is_side_calls {
            return Ok(());
        }
        if let Some(sent) = &side.sent {
            self.last.model = filled(&sent.model).map(|model| without_window(model).into());
        }
        let Some((came, usage)) = side.came.as_ref().and_then(|came| Some((came, came.usage.as_ref()?))) else {
            return Ok(());
        };
        let id = filled(&came.request_id).or(filled(&line.uuid)).ok_or(Flaw::Missing("came.requestId"))?;
        let call = Call::new(Key::of(FAMILY, ("side", id)), at.ok_or(Flaw::Missing("timestamp"))?, usage.tokens());
        let origin = Origin { model: self.last.model.as_deref(), modifiers: usage.modifiers(), ..self.origin(line) };
        sink.call(&origin, call.with_extras(usage.extras()));
        Ok(())
    }

    fn running_total(&self, line: &Line, sink: &mut Sink) -> Result<(), Flaw> {
        let models = line.model_usage.as_ref().ok_or(Flaw::Missing("modelUsage"))?;
        let at = self.last.at.or(line.start_time.and_then(Moment::from_millis)).ok_or(Flaw::Missing("startTime"))?;
        let mut sums = BTreeMap::<&str, (Tokens, Extras)>::new();
        for (model, usage) in models {
            let sum = sums.entry(without_window(model)).or_default();
            *sum = (sum.0 + usage.tokens(), sum.1.plus(usage.extras()));
        }
        let origin = self.origin(line);
        let part =
            |(model, (tokens, extras))| sink.part(Origin { model: Some(model), ..origin.clone() }, tokens, extras);
        let parts = sums.into_iter().map(part).collect();
        let series = Key::of(FAMILY, ("cost-state", origin.session));
        sink.total(RunningTotal {
            series,
            at,
            includes: Includes::SessionCalls,
            inherited: self.inherited,
            scope: None,
            parts,
        });
        Ok(())
    }
}

/// `[1m]` picks a context window, and the answers do not carry it.
fn without_window(model: &str) -> &str {
    model.strip_suffix("[1m]").unwrap_or(model)
}

fn note_fields(line: &Line, at: Moment, sink: &mut Sink) {
    let message = line.message.as_ref();
    let watched = message.and_then(|message| message.usage.as_ref());
    let has = |field: fn(&Usage) -> bool| watched.is_some_and(|usage| field(usage));
    let present = [
        message.is_some_and(|message| message.id.is_some()),
        message.is_some_and(|message| message.model.is_some()),
        line.cwd.is_some(),
        has(|usage| usage.input_tokens.is_some()),
        has(|usage| usage.cache_read_input_tokens.is_some()),
        has(|usage| usage.cache_creation_input_tokens.is_some()),
        has(|usage| usage.output_tokens.is_some()),
        has(|usage| usage.one_hour_writes().is_some()),
        has(|usage| usage.speed.is_some()),
    ];
    let sighting = sink.saw(&ANSWER_FIELDS, at, filled(&line.version), &present);
    if let Some(usage) = watched {
        usage.report_to(sighting);
        usage.cache_creation.iter().for_each(|part| part.report_to(sighting));
        usage.output_tokens_details.iter().for_each(|part| part.report_to(sighting));
        usage.server_tool_use.iter().for_each(|part| part.report_to(sighting));
    }
}

fn note_usage_limit(notice: &ApiMessage, at: Moment, sink: &mut Sink) {
    let text = tools::text_of_content(&notice.content);
    let seconds = text.split_once("Claude AI usage limit reached|").and_then(|(_, end)| end.trim().parse().ok());
    if let Some(resets_at) = seconds.and_then(Moment::from_seconds) {
        sink.quota(Quota { at, window_minutes: None, used_percent: 100.0, resets_at: Some(resets_at), plan: None });
    }
}
