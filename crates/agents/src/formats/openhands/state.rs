//! The calls in `base_state.json`. The file can hold secrets, so nothing else of it is decoded.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use pawtrail_model::{Call, Extras, Key, Moment, Name, Origin, Reported};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::folder::{self, Workspace};
use super::{FAMILY, USAGE_FIELDS, response_key, tokens, with_model};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, any_time, local_time};

pub struct BaseState;

#[derive(Deserialize)]
struct State<'a> {
    workspace: Option<Workspace>,
    #[serde(borrow)]
    stats: Stats<'a>,
}

#[derive(Deserialize)]
struct Stats<'a> {
    #[serde(borrow)]
    usage_to_metrics: BTreeMap<Name, Metrics<'a>>,
}

#[derive(Deserialize)]
struct Metrics<'a> {
    #[serde(borrow)]
    token_usages: Vec<Raw<'a>>,
    #[serde(default)]
    costs: Vec<Cost>,
}

#[derive(Deserialize)]
struct Cost {
    cost: Option<f64>,
    timestamp: Option<f64>,
}

#[derive(Deserialize)]
struct Usage<'a> {
    #[serde(borrow)]
    model: Option<Text<'a>>,
    response_id: Option<Text<'a>>,
    prompt_tokens: Option<Count>,
    cache_read_tokens: Option<Count>,
    cache_write_tokens: Option<Count>,
    completion_tokens: Option<Count>,
    reasoning_tokens: Option<Count>,
    #[serde(rename = "context_window")]
    _window: Option<IgnoredAny>,
    #[serde(rename = "per_turn_token")]
    _context: Option<IgnoredAny>,
}

/// For calls that have no time of their own.
#[derive(Default)]
struct EventTimes {
    by_response: HashMap<Name, Moment>,
    last: Option<Moment>,
}

impl EventTimes {
    fn of(events: &Path) -> Self {
        #[derive(Deserialize)]
        struct Event {
            timestamp: Name,
            llm_response_id: Option<Name>,
        }
        let mut times = Self::default();
        for path in folder::events_in(events).unwrap_or_default() {
            let Ok(event) = json::read_document(&path).and_then(|text| json::parse::<Event>(&text)) else { continue };
            let Some(at) = local_time::parse(&event.timestamp) else { continue };
            times.last = Some(at);
            event.llm_response_id.map(|id| times.by_response.entry(id).or_insert(at));
        }
        times
    }

    fn of_call(&self, id: Option<&str>) -> Option<Moment> {
        id.and_then(|id| self.by_response.get(id).copied()).or(self.last)
    }
}

impl Reader for BaseState {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let state: State = json::parse(&text)?;
        let times = LazyCell::new(|| EventTimes::of(&source.path.with_file_name("events")));
        for (purpose, Metrics { token_usages, costs }) in &state.stats.usage_to_metrics {
            let own = folder::origin(source, &state.workspace);
            // A parent repeats its subagents' calls, which their own files describe better.
            let origin = match purpose.strip_prefix("task:").or(purpose.strip_prefix("delegate:")) {
                Some(subagent) => Origin { subagent: Some(subagent), precedence: 1, ..own },
                None => own,
            };
            for (place, usage) in token_usages.iter().enumerate() {
                // A call that has no price is left out of the costs.
                let cost = costs.get(place).filter(|_| costs.len() == token_usages.len());
                let outcome = json::parse(usage.get())
                    .and_then(|usage| count(&usage, place, cost, |id| times.of_call(id), &origin, sink));
                // The events that date it may be still to come, as in the middle of a restore.
                sink.has_held_back |= matches!(outcome, Err(Flaw::Missing("timestamp")));
                sink.unless_flawed(format_args!("call {}", place + 1), outcome);
            }
        }
        Ok(Progress::WHOLE)
    }
}

fn count(
    usage: &Watched<Usage>,
    place: usize,
    cost: Option<&Cost>,
    time_of_event: impl Fn(Option<&str>) -> Option<Moment>,
    origin: &Origin<&str>,
    sink: &mut Sink,
) -> Result<(), Flaw> {
    let (id, model) = (filled(&usage.response_id), filled(&usage.model));
    let stamp = cost.and_then(|cost| any_time::from_number(cost.timestamp?));
    let at = stamp.or_else(|| time_of_event(id)).ok_or(Flaw::Missing("timestamp"))?;
    let Usage { prompt_tokens, cache_read_tokens, cache_write_tokens, completion_tokens, reasoning_tokens, .. } =
        **usage;
    let counts = [prompt_tokens, cache_read_tokens, cache_write_tokens, completion_tokens, reasoning_tokens];
    let seen = [&[model.is_some()][..], &counts.map(|count| count.is_some())].concat();
    usage.report_to(sink.saw(&USAGE_FIELDS, at, None, &seen));
    prompt_tokens.or(completion_tokens).ok_or(Flaw::Missing("prompt_tokens"))?;
    let tokens = tokens(counts);
    let key = id.map_or_else(|| Key::of(FAMILY, (origin.session, place, model, tokens)), |id| response_key(id, tokens));
    let reported = Reported::new(cost.and_then(|cost| json::dollars(cost.cost)), tokens);
    let call = Call::new(key, at, tokens).with_extras(Extras { reported, ..Extras::default() });
    sink.call(&with_model(model, origin.clone()), call);
    Ok(())
}
