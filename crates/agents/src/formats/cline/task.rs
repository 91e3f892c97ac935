//! The counting rules of a task's `ui_messages.json`.

use std::collections::BTreeMap;

use pawtrail_model::{
    Call, Content, Doubt, Extras, Grain, Includes, Key, Moment, Name, Origin, Reported, RunningTotal, Tokens,
};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::context::Context;
use super::reads::Reads;
use super::task_conversation::Conversation;
use super::{REQUEST_FIELDS, task_scope, tokens};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source};

pub struct Tasks {
    pub family: &'static str,
    /// When a fork began to count the cache in `tokensIn` for every protocol. No field says so.
    pub cache_in_input_since: Option<&'static str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    ts: i64,
    #[serde(borrow)]
    pub say: Option<Text<'a>>,
    pub ask: Option<Text<'a>>,
    pub text: Option<Raw<'a>>,
    pub partial: Option<bool>,
    model_info: Option<ModelInfo<'a>>,
    context_condense: Option<Condensing>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ModelInfo<'a> {
    #[serde(borrow)]
    model_id: Option<Text<'a>>,
    provider_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Condensing {
    cost: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    tokens_in: Option<Count>,
    tokens_out: Option<Count>,
    cache_reads: Option<Count>,
    cache_writes: Option<Count>,
    cost: Option<f64>,
    api_protocol: Option<Name>,
    inference_provider: Option<Name>,
    usage_missing: Option<bool>,
    #[serde(rename = "request")]
    _request: Option<IgnoredAny>,
    #[serde(rename = "retryStatus")]
    _retry_status: Option<IgnoredAny>,
}

impl Reader for Tasks {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let id = source.folder_name(1).unwrap_or_default();
        let context = Context::of(source, id);
        let origin = Origin { session: id, cwd: context.cwd(), ..Origin::default() };
        let mut conversation =
            Conversation::new(self.family, &origin, context.is_subtask(), Reads::beside(source.path));
        let mut task = Task {
            family: self.family,
            cache_in_input_since: self.cache_in_input_since.and_then(Moment::parse),
            context: &context,
            origin: &origin,
            spent: BTreeMap::new(),
            previous: Moment::default(),
        };
        for (number, entry) in (1..).zip(json::parse::<Vec<Raw>>(&text)?) {
            let outcome = json::parse(entry.get()).and_then(|entry: Entry| {
                let at = Moment::from_millis(entry.ts).ok_or(Flaw::Missing("ts"))?;
                if sink.wants_conversation() {
                    conversation.take(&entry, at, sink);
                }
                task.take(&entry, at, sink)
            });
            sink.unless_flawed(format_args!("message {number}"), outcome);
        }
        if sink.batch.has_usage() {
            sink.claim(task_scope(self.family, id), 0);
        }
        Ok(Progress::WHOLE)
    }
}

struct Task<'a> {
    family: &'static str,
    cache_in_input_since: Option<Moment>,
    context: &'a Context<'a>,
    origin: &'a Origin<&'a str>,
    /// So far, for each model.
    spent: BTreeMap<Option<Name>, Tokens>,
    /// The time of the last message.
    previous: Moment,
}

impl Task<'_> {
    fn take(&mut self, entry: &Entry, at: Moment, sink: &mut Sink) -> Result<(), Flaw> {
        let kind = filled(&entry.say).unwrap_or_default();
        let previous = std::mem::replace(&mut self.previous, at);
        let key = || Key::of(self.family, (self.origin.session, at, kind));
        let is_rollback = matches!(kind, "deleted_api_reqs" | "api_req_deleted");
        if let Some(condensing) = entry.context_condense.as_ref().filter(|_| kind == "condense_context") {
            let origin = Origin { model: self.context.model_at(at).0, ..self.origin.clone() };
            sink.call(&origin, call(key(), at, Tokens::default(), condensing.cost));
            sink.content = Content::Uncounted;
        }
        if !is_rollback && !matches!(kind, "api_req_started" | "api_req_finished" | "subagent_usage") {
            return Ok(());
        }
        let Some(text) = json::string(&entry.text).filter(|text| !text.is_empty()) else { return Ok(()) };
        let usage: Watched<Usage> = json::parse(&text)?;
        if usage.usage_missing == Some(true) {
            sink.content = Content::Uncounted;
            return Ok(());
        }
        let counts = [usage.tokens_in, usage.tokens_out, usage.cache_reads, usage.cache_writes];
        usage.report_to(sink.saw(&REQUEST_FIELDS, at, None, &counts.map(|count| count.is_some())));

        let named = entry.model_info.as_ref().filter(|info| filled(&info.model_id).is_some());
        let (model, provider) =
            named.map_or_else(|| self.context.model_at(at), |info| (filled(&info.model_id), filled(&info.provider_id)));
        let input_holds_cache = match self.cache_in_input_since {
            Some(since) => at >= since || usage.api_protocol.as_deref() != Some("anthropic"),
            None => provider == Some("openai"),
        };
        let tokens = tokens(counts.map(Count::or_zero), input_holds_cache);
        if kind == "api_req_deleted" {
            let origin = Origin { model, ..self.origin.clone() };
            push_rollback(key(), [previous.min(at.plus(-1)), at], &origin, tokens, sink);
            sink.doubt(origin, Doubt::MayBeShort, key(), at);
            return Ok(());
        }
        *self.spent.entry(model.map(Name::new)).or_default() += tokens;
        if is_rollback {
            self.push_total(at, sink);
            return Ok(());
        }
        let grain = if kind == "subagent_usage" { Grain::Sum } else { Grain::Request };
        let provider = provider.or(usage.inference_provider.as_deref());
        sink.call(&Origin { model, provider, grain, ..self.origin.clone() }, call(key(), at, tokens, usage.cost));
        Ok(())
    }

    /// Cline's rollback puts one sum in the place of calls that the ledger may hold already, so it is told as a total.
    fn push_total(&self, at: Moment, sink: &mut Sink) {
        let series = Key::of(self.family, ("total", self.origin.session));
        let total = |at, parts| RunningTotal {
            series,
            at,
            includes: Includes::SessionCalls,
            inherited: false,
            scope: None,
            parts,
        };
        // Says that the task began at zero, which is otherwise doubted once it has a fork.
        let nothing = sink.part(self.origin.clone(), Tokens::default(), Extras::default());
        sink.total(total(Moment::default(), vec![nothing]));
        let part = |(model, tokens): (&Option<Name>, &Tokens)| {
            sink.part(Origin { model: model.as_deref(), ..self.origin.clone() }, *tokens, Extras::default())
        };
        let parts = self.spent.iter().map(part).collect();
        sink.total(total(at, parts));
    }
}

/// Roo Code's sum leaves out the sums of earlier rollbacks that it removes, which only the ledger can then still hold.
/// So each is a series of its own, which includes the calls between the message before it and itself.
fn push_rollback(series: Key, [from, to]: [Moment; 2], origin: &Origin<&str>, sum: Tokens, sink: &mut Sink) {
    for (at, tokens) in [(from, Tokens::default()), (to, sum)] {
        let parts = vec![sink.part(origin.clone(), tokens, Extras::default())];
        sink.total(RunningTotal { series, at, includes: Includes::SessionCalls, inherited: true, scope: None, parts });
    }
}

pub fn call(key: Key, at: Moment, tokens: Tokens, cost: Option<f64>) -> Call {
    let reported = Reported::new(json::dollars(cost), tokens);
    Call::new(key, at, tokens).with_extras(Extras { reported, ..Extras::default() })
}
