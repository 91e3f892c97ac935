//! The counting rules.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::{Call, Content, Counts, Doubt, Extras, Key, Merge, Moment, Name, Origin, Reported, Tokens, Usd};
use serde::{Deserialize, Serialize};

use super::conversation::Talk;
use super::entry::{self, Entry, Said, Usage};
use super::openclaw::relay::Relay;
use super::{ANSWER_FIELDS, FAMILY, lineage, openclaw};
use crate::formats::claude;
use crate::read::head::Head;
use crate::read::json::{self, Count, Text, filled};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Plain,
    /// Leaves alone what Oh My Pi and Kimchi keep in a folder that Pi's variables name.
    Pi,
    /// Takes only Oh My Pi's files from such a folder.
    OmpAmongPi,
    /// A session that copies none of its parent's entries is a subagent, if that parent can have started it.
    Kimchi,
    /// A child agent's usage gets folded into the answer that started it.
    Prime,
    OpenClaw,
}

pub struct Entries(pub Dialect);

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    stage: Stage,
    pub id: Name,
    pub parent: Option<Name>,
    /// Kept only where the parent's file must be found beside it.
    file: Option<String>,
    /// The file of a parent or of a fork's source, until the first entry shows which.
    forebear: Option<Name>,
    /// The oldest session that holds a call owns it.
    born: Option<Moment>,
    cwd: Option<Name>,
    /// Where the session was moved to, which holds for all of it, and how often it was moved.
    pub moved: Option<(Name, u32)>,
    provider: Option<Name>,
    model: Option<Name>,
    has_title_line: bool,
    /// By entry id, the answers that hold a child's usage as well as their own.
    folded: BTreeMap<Name, Folded>,
    talk: Talk,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Stage {
    /// A file without a header is no session.
    #[default]
    BeforeHeader,
    Entries,
    AnotherAgents,
}

#[derive(Serialize, Deserialize)]
struct Folded {
    key: Key,
    at: Moment,
    own_total: u64,
    provider: Option<Name>,
    model: Option<Name>,
}

/// The types of entry that counting needs.
const COUNTED: &[&str] = &[
    "session",
    "header_patch",
    "message",
    "model_change",
    "compaction",
    "branch_summary",
    "usage",
    "model_usage",
    "child_usage_attributed",
];

impl LineFormat for Entries {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        let is_kimchis = self.0 == Dialect::Pi && source.root.ends_with("kimchi/harness/sessions");
        let enclosing = lineage::enclosing_session(source);
        let id = Name::new(lineage::session_named_by(&source.path.to_string_lossy()));
        let spawner = || (self.0 == Dialect::OpenClaw).then(|| openclaw::spawner_of(&id, source)).flatten();
        State {
            stage: if is_kimchis { Stage::AnotherAgents } else { Stage::BeforeHeader },
            parent: enclosing.map(|(_, id)| id.into()).or_else(spawner),
            id,
            file: (self.0 == Dialect::Kimchi).then(|| source.path.to_string_lossy().into()),
            // A fork copies its subagents' files, headers and all, so only the folder tells the copy.
            born: enclosing.map(|(born, _)| born),
            ..State::default()
        }
    }

    fn passes_over(&self, state: &mut State, line: &[u8], sink: &mut Sink) -> bool {
        static USAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"usage\""));
        static PING: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"cache-keepalive"));
        if state.stage != Stage::Entries || state.forebear.is_some() {
            return state.stage == Stage::AnotherAgents;
        }
        let head = Head::of(line);
        match head.kind() {
            Some(b"custom") => PING.find(line).is_none(),
            Some(b"entry_patch" | b"session_init") => true,
            _ if sink.wants_conversation() => false,
            Some(b"message") => {
                head.nested.starts_with(br#"{"role":"user","#)
                    || (head.nested.starts_with(br#"{"role":"toolResult","#) && USAGE.find(line).is_none())
            }
            Some(kind) => !COUNTED.iter().any(|counted| counted.as_bytes() == kind),
            None => false,
        }
    }

    fn line(&self, state: &mut State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let entry: Entry = match json::parse(text) {
            Ok(entry) => entry,
            Err(Flaw::BadValue(_)) if is_of_no_concern(text) => return Ok(()),
            Err(flaw) => {
                // It may have been the header, which must not cost the session its calls.
                state.stage = self.stage_after_header(state);
                return Err(flaw);
            }
        };
        let at = entry::moment(&entry.timestamp);
        match entry.kind.as_deref().unwrap_or_default() {
            "title" if self.0 == Dialect::Pi => state.stage = Stage::AnotherAgents,
            "title" => state.has_title_line = true,
            "session" => self.header(state, &entry, at),
            _ if state.stage != Stage::Entries => return Ok(()),
            kind => {
                if let Some(forebear) = state.forebear.take() {
                    let is_subagent = at >= state.born
                        && state.file.as_ref().is_some_and(|own| lineage::may_have_started(&forebear, own.as_ref()));
                    state.parent = is_subagent.then(|| lineage::session_named_by(&forebear).into());
                }
                self.count(state, kind, &entry, at, sink)?;
            }
        }
        if sink.wants_conversation() && state.stage != Stage::AnotherAgents {
            let mut talk = std::mem::take(&mut state.talk);
            talk.read(self.0, &entry, at, &self.origin(state), sink);
            state.talk = talk;
        }
        Ok(())
    }

    fn pause(&self, state: &mut State, sink: &mut Sink) {
        if state.stage == Stage::AnotherAgents {
            sink.content = Content::AnotherAgents;
        }
    }
}

/// Other kinds of entry may give our field names other types.
fn is_of_no_concern(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Kind {
        r#type: Option<String>,
    }
    json::parse::<Kind>(text).is_ok_and(|kind| kind.r#type.is_none_or(|kind| !COUNTED.contains(&kind.as_str())))
}

impl State {
    /// For entries that are known to be a session's, header or not.
    pub fn of_session(id: &str, parent: Option<Name>) -> Self {
        Self { stage: Stage::Entries, id: id.into(), parent, ..Self::default() }
    }

    fn switch_model(&mut self, provider: Option<&str>, model: Option<&str>) {
        if model.is_some() {
            (self.provider, self.model) = (provider.map(Name::new), model.map(Name::new));
        }
    }
}

impl Entries {
    fn origin<'a>(&self, state: &'a State) -> Origin<&'a str> {
        // What was read after a move takes the place of what was read before it.
        let moves = state.moved.as_ref().map_or(0, |(_, moves)| *moves);
        Origin {
            session: state.parent.as_ref().unwrap_or(&state.id),
            subagent: state.parent.as_ref().map(|_| state.id.as_str()),
            model: state.model.as_deref(),
            provider: state.provider.as_deref(),
            cwd: state.moved.as_ref().map(|(cwd, _)| cwd).or(state.cwd.as_ref()).map(Name::as_str),
            merge: if self.0 == Dialect::Prime { Merge::Smallest } else { Merge::Largest },
            precedence: state.born.map_or(i64::MAX, Moment::millis) - i64::from(moves),
            ..Origin::default()
        }
    }

    /// Copies of one call must merge by one rule, so Prime's keys stay apart.
    fn family(&self) -> &'static str {
        if self.0 == Dialect::Prime { "prime-agent" } else { FAMILY }
    }

    fn stage_after_header(&self, state: &State) -> Stage {
        if self.0 == Dialect::OmpAmongPi && !state.has_title_line { Stage::AnotherAgents } else { Stage::Entries }
    }

    fn header(&self, state: &mut State, header: &Entry, at: Option<Moment>) {
        state.stage = self.stage_after_header(state);
        state.id = filled(&header.id).unwrap_or(&state.id).into();
        state.cwd = filled(&header.cwd).map(Name::new);
        state.born = state.born.or(at);
        let forebear = filled(&header.parent_session);
        match self.0 {
            Dialect::Kimchi => state.forebear = forebear.map(Name::new),
            Dialect::Prime if header.rlm_depth.is_some_and(|depth| depth > 0) => {
                state.parent = forebear.map(lineage::session_named_by).map(Name::new)
            }
            _ => {}
        }
    }

    fn count(
        &self,
        state: &mut State,
        kind: &str,
        entry: &Entry,
        at: Option<Moment>,
        sink: &mut Sink,
    ) -> Result<(), Flaw> {
        // Oh My Pi imports Claude Code's sessions, counts included.
        if entry.id.as_deref().is_some_and(|id| id.starts_with("claude-")) {
            return Ok(());
        }
        match kind {
            "message" => {
                let said = entry.message.as_ref().ok_or(Flaw::Missing("message"))?;
                match (&*said.role, &said.usage) {
                    ("assistant", _) => self.answer(state, entry, said, at, sink)?,
                    ("toolResult", Some(usage)) => {
                        let origin = Origin { model: Some("unknown"), provider: None, ..self.origin(state) };
                        self.side_call(&origin, entry, at, spent(usage)?, sink)?;
                    }
                    _ => {}
                }
            }
            "model_change" => match filled(&entry.model).and_then(|route| route.split_once('/')) {
                Some((provider, model)) => state.switch_model(Some(provider), Some(model)),
                None => state.switch_model(filled(&entry.provider), filled(&entry.model_id).or(filled(&entry.model))),
            },
            "compaction" | "branch_summary" => match &entry.usage {
                Some(usage) => self.side_call(&self.origin(state), entry, at, spent(usage)?, sink)?,
                None => sink.content = Content::Uncounted,
            },
            "usage" | "model_usage" => {
                let usage = entry.usage.as_ref().ok_or(Flaw::Missing("usage"))?;
                let origin =
                    Origin { model: filled(&entry.model), provider: filled(&entry.provider), ..self.origin(state) };
                self.side_call(&origin, entry, at, spent(usage)?, sink)?;
            }
            "custom" if entry.custom_type.as_deref() == Some("cache-keepalive") => {
                if let Some(spent) = ping(entry)? {
                    self.side_call(&self.origin(state), entry, at, spent, sink)?;
                }
            }
            "child_usage_attributed" => self.unfold(state, entry, sink)?,
            "header_patch" => {
                let moved = entry.patch.as_ref().and_then(|patch| filled(&patch.cwd));
                state.cwd = moved.map(Name::new).or(state.cwd.take());
            }
            _ => {}
        }
        Ok(())
    }

    fn answer(
        &self,
        state: &mut State,
        entry: &Entry,
        said: &Said,
        at: Option<Moment>,
        sink: &mut Sink,
    ) -> Result<(), Flaw> {
        let relay = Relay::of(said).filter(|_| self.0 == Dialect::OpenClaw);
        let started = entry::moment(&said.timestamp);
        let at = at.or(started).ok_or(Flaw::Missing("timestamp"));
        let (scope, at) = match relay {
            None | Some(Relay::OtherProgram) => (None, at?),
            Some(Relay::CodexTurn(scope)) => (Some(scope), at?),
            // A rewrite changes an entry's time, and keeps its message's.
            Some(Relay::ClaudeCode) => at.map(|at| (Some(claude::hour_scope(started.unwrap_or(at))), at))?,
            Some(Relay::Bookkeeping | Relay::CodexDetail) => return Ok(()),
        };
        state.switch_model(filled(&said.provider), filled(&said.response_model).or(filled(&said.model)));

        let usage = said.usage.as_ref();
        let counts = usage.map_or([None; 4], |usage| [usage.input, usage.output, usage.cache_read, usage.cache_write]);
        let [input, output, cache_read, cache_write] = counts.map(|count| count.is_some());
        let present = [said.model.is_some(), started.is_some(), input, output, cache_read, cache_write];
        let sighting = sink.saw(&ANSWER_FIELDS, at, None, &present);
        let usage = usage.ok_or(Flaw::Missing("message.usage"))?;
        usage.report_to(sighting);
        let (tokens, cost) = spent(usage)?;
        let own_total = usage.total_tokens.map_or(tokens.total(), |total| total.0);
        let is_folded = self.0 == Dialect::Prime && tokens.total() > own_total;
        sighting.disagreeing += u32::from(own_total != tokens.total() && !is_folded);

        // Forks and rewrites change an entry's id and time, and keep its message.
        let request = (started.unwrap_or(at), filled(&said.model));
        let key = match filled(&said.response_id) {
            Some(response) => Key::of(self.family(), ("response", request, response)),
            None if self.0 == Dialect::Prime => Key::of(self.family(), ("total", request, own_total)),
            None => Key::of(self.family(), ("counts", request, counts.map(Count::or_zero))),
        };
        let (provider, model) = (filled(&said.provider), filled(&said.response_model).or(filled(&said.model)));
        if let Some(id) = filled(&entry.id).filter(|_| is_folded) {
            let (provider, model) = (provider.map(Name::new), model.map(Name::new));
            state.folded.insert(id.into(), Folded { key, at, own_total, provider, model });
        }
        // Senpi runs Claude Code under this name, which may keep a transcript of its own.
        let may_repeat = is_folded || provider == Some("claude-sdk-oauth");
        let doubt = relay.map(|_| Doubt::Partial).or(may_repeat.then_some(Doubt::MayRepeat));
        let origin = Origin { rank: scope.is_some().into(), provider, model, doubt, ..self.origin(state) };
        if let Some(mut call) = billed(key, at, (tokens, cost.filter(|_| !is_folded))) {
            call.scope = scope;
            sink.call(&origin, call);
        }
        Ok(())
    }

    /// A call that is no answer. An entry's id is unique only in its file.
    fn side_call(
        &self,
        origin: &Origin<&str>,
        entry: &Entry,
        at: Option<Moment>,
        spent: Spent,
        sink: &mut Sink,
    ) -> Result<(), Flaw> {
        let at = at.ok_or(Flaw::Missing("timestamp"))?;
        let key = Key::of(self.family(), ("entry", filled(&entry.id), at));
        billed(key, at, spent).into_iter().for_each(|call| sink.call(origin, call));
        Ok(())
    }

    /// The sum before a child's call is a smaller copy of the answer. Before the first, it is the answer's own.
    fn unfold(&self, state: &State, entry: &Entry, sink: &mut Sink) -> Result<(), Flaw> {
        let Some(target) = filled(&entry.target_id).and_then(|id| state.folded.get(id)) else { return Ok(()) };
        let (sum, sum_cost) = spent(entry.aggregate_usage.as_ref().ok_or(Flaw::Missing("aggregateUsage"))?)?;
        let (child, child_cost) = spent(entry.child_usage.as_ref().ok_or(Flaw::Missing("childUsage"))?)?;
        let tokens = sum.beyond(child);
        let cost = sum_cost.zip(child_cost).filter(|_| tokens.total() == target.own_total);
        let origin =
            Origin { model: target.model.as_deref(), provider: target.provider.as_deref(), ..self.origin(state) };
        let call = billed(target.key, target.at, (tokens, cost.map(|(sum, child)| sum.beyond(child))));
        call.into_iter().for_each(|call| sink.call(&origin, call));
        Ok(())
    }
}

/// Counts, and what the agent thinks that they cost.
type Spent = (Tokens, Option<Usd>);

fn spent(usage: &Usage) -> Result<Spent, Flaw> {
    usage.has_counts().then(|| (usage.tokens(), usage.cost())).ok_or(Flaw::Missing("usage.input"))
}

fn billed(key: Key, at: Moment, (tokens, cost): Spent) -> Option<Call> {
    let extras = Extras { reported: Reported::new(cost, tokens), ..Extras::default() };
    (!tokens.is_zero()).then(|| Call::new(key, at, tokens).with_extras(extras))
}

/// Senpi's call that keeps the cache warm.
fn ping(entry: &Entry) -> Result<Option<Spent>, Flaw> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct KeepAlive<'a> {
        #[serde(borrow)]
        phase: Text<'a>,
        cache_read: Option<Count>,
        cache_write: Option<Count>,
        estimated_cost_usd: Option<f64>,
    }
    let data: KeepAlive = json::parse(entry.data.as_ref().ok_or(Flaw::Missing("data"))?.get())?;
    if &*data.phase != "ping" {
        return Ok(None);
    }
    let cache_read = data.cache_read.ok_or(Flaw::Missing("data.cacheRead"))?.0;
    let cache_write = data.cache_write.ok_or(Flaw::Missing("data.cacheWrite"))?.0;
    Ok(Some((Counts { cache_read, cache_write, ..Counts::default() }.into(), json::dollars(data.estimated_cost_usd))))
}
