//! The counting rules. A fork copies its parent's exchanges with their ids.

use foldhash::HashSet;
use pawtrail_model::{
    Call, Counts, Doubt, Extras, Includes, Key, Moment, Name, Origin, Reported, RunningTotal, Tokens, Usd,
};
use serde::Deserialize;

use super::{EXCHANGE_FIELDS, FAMILY, conversation};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source};

pub struct Sessions;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session<'a> {
    #[serde(borrow)]
    session_id: Option<Text<'a>>,
    created: Option<Text<'a>>,
    modified: Option<Text<'a>>,
    custom_title: Option<Text<'a>>,
    title: Option<Text<'a>>,
    agent_state: Option<AgentState>,
    chat_history: Vec<Raw<'a>>,
    sub_agents: Option<Vec<Subagent<'a>>>,
    sub_agent_credits_used: Option<f64>,
    sub_agent_cost_usd: Option<f64>,
    summarizations: Option<Vec<Raw<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AgentState {
    model_id: Option<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Subagent<'a> {
    #[serde(borrow)]
    name: Option<Text<'a>>,
    model: Option<Text<'a>>,
    finished_at: Option<Text<'a>>,
    chat_history: Option<Vec<Raw<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    #[serde(borrow)]
    pub exchange: Exchange<'a>,
    completed: Option<bool>,
    finished_at: Option<Text<'a>>,
    pub is_history_summary: Option<bool>,
}

#[derive(Deserialize)]
pub struct Exchange<'a> {
    #[serde(borrow)]
    request_id: Option<Text<'a>>,
    model_id: Option<Text<'a>>,
    pub request_message: Option<Raw<'a>>,
    pub response_text: Option<Raw<'a>>,
    pub request_nodes: Option<Vec<Node<'a>>>,
    pub response_nodes: Option<Vec<Node<'a>>>,
}

/// Told apart by their payloads, since the same type number means two things in the two lists.
#[derive(Deserialize)]
pub struct Node<'a> {
    #[serde(borrow)]
    pub tool_result_node: Option<Raw<'a>>,
    ide_state_node: Option<Raw<'a>>,
    pub tool_use: Option<Raw<'a>>,
    pub thinking: Option<Raw<'a>>,
    billing_metadata: Option<Bill<'a>>,
    token_usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<Count>,
    cache_read_input_tokens: Option<Count>,
    cache_creation_input_tokens: Option<Count>,
    output_tokens: Option<Count>,
}

#[derive(Deserialize)]
struct Bill<'a> {
    transaction_id: Option<Name>,
    credits_consumed: Option<f64>,
    #[serde(borrow)]
    cost_usd: Option<Raw<'a>>,
    effective_model_name: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Summarization<'a> {
    #[serde(borrow)]
    request_id: Text<'a>,
    model: Option<Text<'a>>,
    #[serde(rename = "finishedAt")]
    finished_at: Option<Text<'a>>,
}

impl Usage {
    fn counts(&self) -> [Option<Count>; 4] {
        [self.input_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens, self.output_tokens]
    }

    fn tokens(&self) -> Tokens {
        let [input, cache_read, cache_write, output] = self.counts().map(Count::or_zero);
        Counts { input, cache_read, cache_write, output, ..Counts::default() }.into()
    }
}

fn billed(call: Call, bills: &[&Bill]) -> Call {
    let cost = |bill: &&Bill| json::dollars(bill.cost_usd.as_ref()?.get().trim_matches('"').parse().ok());
    let reported =
        Reported::new(Some(bills.iter().filter_map(cost).fold(Usd::ZERO, |sum, cost| sum + cost)), call.tokens());
    let credits = bills.iter().filter_map(|bill| bill.credits_consumed).sum();
    call.with_extras(Extras { reported, microcredits: json::millionths(Some(credits)), ..Extras::default() })
}

fn directory(entry: &Entry) -> Option<Name> {
    #[derive(Deserialize)]
    struct Editor {
        workspace_folders: Vec<Folder>,
    }
    #[derive(Deserialize)]
    struct Folder {
        repository_root: Option<Name>,
        folder_root: Option<Name>,
    }
    let mut nodes = entry.exchange.request_nodes.iter().flatten();
    let editor: Editor = nodes.find_map(|node| json::loosely(&node.ide_state_node))?;
    let Folder { repository_root, folder_root } = editor.workspace_folders.into_iter().next()?;
    [folder_root, repository_root].into_iter().flatten().find(|path| !path.is_empty())
}

impl Reader for Sessions {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let session: Session = json::parse(&text)?;
        let created = json::moment(&session.created);
        let title = filled(&session.custom_title).or(filled(&session.title)).unwrap_or_default();
        let own = Origin {
            session: filled(&session.session_id).unwrap_or(source.stem()),
            model: session.agent_state.as_ref().and_then(|state| state.model_id.as_deref()).filter(|id| !id.is_empty()),
            precedence: created.map_or(i64::MAX, |created| created.millis() * 2 + i64::from(title.ends_with("(fork)"))),
            ..Origin::default()
        };
        sink.title(own.session, title, filled(&session.custom_title).is_some());

        let mut reading = Reading { cwd: None, at: created, transactions: HashSet::default() };
        reading.history(&session.chat_history, &own, sink);
        for (number, subagent) in (1..).zip(session.sub_agents.iter().flatten()) {
            let name = format!("{}-{number}", filled(&subagent.name).unwrap_or("subagent"));
            let origin = Origin { subagent: Some(name.as_str()), model: filled(&subagent.model), ..own.clone() };
            reading.at = json::moment(&subagent.finished_at).or(reading.at);
            reading.history(subagent.chat_history.as_deref().unwrap_or_default(), &origin, sink);
        }
        for (number, summarization) in (1..).zip(session.summarizations.iter().flatten()) {
            let outcome = reading.summarization(summarization.get(), &own, sink);
            sink.unless_flawed(format_args!("summarization {number}"), outcome);
        }
        if let Some(at) = json::moment(&session.modified).or(reading.at) {
            session.bill_subagents(at, Origin { cwd: reading.cwd.as_deref(), ..own }, sink);
        }
        Ok(Progress::WHOLE)
    }
}

impl Session<'_> {
    /// The session's sums of its subagents' bills, which are all that they leave unless their exchanges are stored.
    fn bill_subagents(&self, at: Moment, origin: Origin<&str>, sink: &mut Sink) {
        /// In millionths. The sums are of floating-point numbers, so this much beyond the exchanges is noise.
        const NOISE: u64 = 100;
        let reported = Reported::new(json::dollars(self.sub_agent_cost_usd), Tokens::default());
        let stated =
            Extras { reported, microcredits: json::millionths(self.sub_agent_credits_used), ..Extras::default() };
        let stored = sink.batch.calls.iter().filter(|call| sink.batch.origins[call.origin.index()].subagent.is_some());
        let rest = stored.filter_map(Call::extras).fold(stated, |rest, billed| rest.beyond(*billed));
        if rest.microcredits <= NOISE && rest.reported.cost.to_f64() * 1e6 <= NOISE as f64 {
            return;
        }
        let series = Key::of(FAMILY, ("subagents", origin.session));
        let origin = Origin { subagent: Some("subagents"), model: None, doubt: Some(Doubt::Partial), ..origin };
        let parts = vec![sink.part(origin, Tokens::default(), stated)];
        sink.total(RunningTotal { series, at, includes: Includes::WholeSession, inherited: false, scope: None, parts });
    }
}

/// What an exchange takes from those before it.
struct Reading {
    cwd: Option<Name>,
    at: Option<Moment>,
    transactions: HashSet<Name>,
}

impl Reading {
    fn history(&mut self, entries: &[Raw], origin: &Origin<&str>, sink: &mut Sink) {
        for (number, entry) in (1..).zip(entries) {
            let is_last = number == entries.len();
            let outcome = json::parse(entry.get()).and_then(|entry| self.entry(&entry, is_last, origin, sink));
            sink.unless_flawed(format_args!("exchange {number}"), outcome);
        }
    }

    fn entry(&mut self, entry: &Entry, is_last: bool, origin: &Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
        self.cwd = directory(entry).or(self.cwd.take());
        self.at = json::moment(&entry.finished_at).or(self.at);
        let (at, id) = (self.at.ok_or(Flaw::Missing("finishedAt"))?, filled(&entry.exchange.request_id));
        let nodes = || entry.exchange.response_nodes.iter().flatten().rev();
        let mut bills: Vec<_> = nodes().filter_map(|node| node.billing_metadata.as_ref()).collect();
        let model = bills.iter().find_map(|bill| filled(&bill.effective_model_name));
        let model = model.or(filled(&entry.exchange.model_id)).or(origin.model);
        let origin = Origin { model, cwd: self.cwd.as_deref(), ..origin.clone() };
        let is_complete = entry.completed != Some(false);
        if sink.wants_conversation() {
            let said = Utterance { origin: &origin, at, identity: Key::of(FAMILY, (id, id.is_none().then_some(at))) };
            conversation::request(entry, &said, sink);
            if is_complete || !is_last {
                conversation::response(entry, &said, sink);
            }
        }

        let usage = nodes().find_map(|node| node.token_usage.as_ref());
        if usage.is_some() || (is_complete && entry.is_history_summary != Some(true)) {
            let [input, read, created, output] = usage.map_or([false; 4], |usage| usage.counts().map(|n| n.is_some()));
            sink.saw(&EXCHANGE_FIELDS, at, None, &[model.is_some(), input, read, created, output]);
        }
        bills.retain(|bill| bill.transaction_id.clone().is_none_or(|id| self.transactions.insert(id)));
        if usage.is_some() || !bills.is_empty() {
            let key = Key::of(FAMILY, id.ok_or(Flaw::Missing("request_id"))?);
            sink.call(&origin, billed(Call::new(key, at, usage.map(Usage::tokens).unwrap_or_default()), &bills));
        }
        Ok(())
    }

    /// Its counts and its bill stand beside its other fields.
    fn summarization(&self, text: &str, origin: &Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
        let (summary, usage, bill): (Summarization, Usage, Bill) =
            (json::parse(text)?, json::parse(text)?, json::parse(text)?);
        let at = json::moment(&summary.finished_at).or(self.at).ok_or(Flaw::Missing("finishedAt"))?;
        usage.input_tokens.or(usage.output_tokens).ok_or(Flaw::Missing("input_tokens"))?;
        let origin = Origin { model: filled(&summary.model), cwd: self.cwd.as_deref(), ..origin.clone() };
        sink.call(&origin, billed(Call::new(Key::of(FAMILY, &*summary.request_id), at, usage.tokens()), &[&bill]));
        Ok(())
    }
}
