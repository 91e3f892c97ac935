//! The counting rules.

use pawtrail_model::{Call, Content, Counts, Doubt, Extras, Key, Moment, Name, Origin, Reported, Tokens, Usd};
use serde::{Deserialize, Serialize};

use super::{Dialect, Entries, State};
use crate::formats::claude;
use crate::formats::pi::entry::{self, Entry, Said, Usage};
use crate::formats::pi::openclaw::relay::Relay;
use crate::formats::pi::{ANSWER_FIELDS, FAMILY};
use crate::read::json::{self, Count, Text, filled};
use crate::read::{Flaw, Sink};

#[derive(Serialize, Deserialize)]
pub struct Folded {
    key: Key,
    at: Moment,
    own_total: u64,
    provider: Option<Name>,
    model: Option<Name>,
}

impl Entries {
    /// Copies of one call must merge by one rule, so Prime's keys stay apart.
    fn family(&self) -> &'static str {
        if self.0 == Dialect::Prime { "prime-agent" } else { FAMILY }
    }

    pub(super) fn count(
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
