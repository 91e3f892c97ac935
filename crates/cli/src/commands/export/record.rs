//! A call or a message, as one line of an export.

use std::borrow::Cow;

use anyhow::Result;
use clap::ValueEnum;
use pawtrail_engine::history::{Entry, Text, Titles, masked};
use pawtrail_engine::model::{Call, Doubt, Edit, Grain, Role, Usd};
use pawtrail_engine::report::Usage;
use serde::Serialize;

use crate::output::{as_csv_text, text};

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    #[value(name = "calls")]
    Call,
    #[value(name = "messages", alias = "conversations")]
    Message,
}

/// A field that does not apply, or is not known, is null in JSON and empty in CSV.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record<'a> {
    r#type: Kind,
    key: String,
    at: String,
    agent: Cow<'a, str>,
    /// These two are a team's.
    user: Option<Cow<'a, str>>,
    shared: Option<bool>,
    session: Cow<'a, str>,
    subagent: Option<Cow<'a, str>>,
    project: Option<Cow<'a, str>>,
    branch: Option<Cow<'a, str>>,
    machine: Option<Cow<'a, str>>,
    provider: Option<Cow<'a, str>>,
    model: Option<Cow<'a, str>>,
    input_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    cache_creation_tokens: Option<u64>,
    #[serde(rename = "cacheCreation1hTokens")]
    cache_creation_1h_tokens: Option<u64>,
    output_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
    total_tokens: Option<u64>,
    web_searches: Option<u64>,
    cost: Option<Usd>,
    reported_cost: Option<Usd>,
    reported_cost_yuan: Option<f64>,
    credits: Option<f64>,
    unsplit_tokens: Option<u64>,
    coarse: Option<bool>,
    doubt: Option<Doubt>,
    title: Option<Cow<'a, str>>,
    role: Option<Role>,
    tool: Option<Cow<'a, str>>,
    tool_call: Option<String>,
    failed: Option<bool>,
    text: Option<Cow<'a, str>>,
    cut_bytes: Option<u64>,
    edits: Option<Edits>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Edits {
    List(Vec<Edit>),
    /// The same as JSON, for a cell.
    Cell(String),
}

impl<'a> Record<'a> {
    pub fn of_call(usage: &'a Usage, call: &Call, shows_cost: bool) -> Self {
        let (origin, tokens) = (usage.settled.origin(call.origin).borrowed(), call.tokens());
        let extras = call.extras().copied().unwrap_or_default();
        let known = |count| call.has_usage().then_some(count);
        Self {
            key: call.key.to_string(),
            at: call.at.to_string(),
            agent: usage.settled.agent(call.origin).as_str().into(),
            user: borrowed(usage.ownership.team.as_ref().and(usage.user(call.origin))),
            shared: usage.is_shared(call),
            session: origin.session.into(),
            subagent: borrowed(origin.subagent),
            project: borrowed(usage.project(call.origin)),
            branch: borrowed(origin.branch),
            machine: borrowed(usage.settled.machine(call.origin)),
            provider: borrowed(origin.provider),
            model: borrowed(origin.model),
            input_tokens: known(tokens.input),
            cache_read_tokens: known(tokens.cache_read),
            cache_creation_tokens: known(tokens.cache_write),
            cache_creation_1h_tokens: known(tokens.cache_write_1h),
            output_tokens: known(tokens.output),
            reasoning_tokens: known(tokens.reasoning),
            total_tokens: known(tokens.total()),
            web_searches: known(call.web_searches()),
            cost: usage.cost(call).usd().filter(|_| shows_cost && call.has_usage()),
            reported_cost: Some(extras.reported.cost).filter(|cost| shows_cost && *cost > Usd::ZERO),
            reported_cost_yuan: extras.yuan().filter(|_| shows_cost),
            credits: extras.credits(),
            unsplit_tokens: Some(extras.unsplit_tokens).filter(|count| *count > 0),
            coarse: Some(origin.grain == Grain::Sum),
            doubt: origin.doubt,
            ..Self::default()
        }
    }

    pub fn of_message(
        entry: &'a Entry,
        machine: Option<&'a str>,
        text: Text,
        titles: &'a Titles,
        shows_secrets: bool,
    ) -> Self {
        let (thread, key) = (entry.thread, |key: u64| format!("{key:016x}"));
        let Text { body, edits, cut_bytes } = if shows_secrets { text } else { text.masked() };
        let title = titles.get(thread.agent.as_str(), &thread.session);
        Self {
            r#type: Kind::Message,
            key: key(entry.key),
            at: entry.at.to_string(),
            agent: thread.agent.as_str().into(),
            session: thread.session.as_str().into(),
            subagent: borrowed(thread.subagent.as_deref()),
            project: borrowed(thread.project.as_deref()),
            branch: borrowed(thread.branch.as_deref()),
            machine: borrowed(machine),
            title: title.map(|title| if shows_secrets { title.into() } else { masked(title) }),
            role: Some(entry.role),
            tool: borrowed(entry.tool.as_deref()),
            tool_call: entry.call.map(key),
            failed: matches!(entry.role, Role::ToolCall | Role::ToolResult).then_some(entry.failed),
            text: Some(body.into()),
            cut_bytes: Some(cut_bytes),
            edits: (!edits.is_empty()).then_some(Edits::List(edits)),
            ..Self::default()
        }
    }

    pub fn for_a_spreadsheet(mut self) -> Result<Self> {
        let Self {
            agent, user, session, subagent, project, branch, machine, provider, model, title, tool, text, ..
        } = &mut self;
        let optional =
            [user, subagent, project, branch, machine, provider, model, title, tool, text].into_iter().flatten();
        for cell in optional.chain([agent, session]) {
            *cell = as_csv_text(&text::printable_lines(cell)).into();
        }
        if let Some(Edits::List(edits)) = &self.edits {
            self.edits = Some(Edits::Cell(text::printable(&serde_json::to_string(edits)?).into_owned()));
        }
        Ok(self)
    }
}

fn borrowed(text: Option<&str>) -> Option<Cow<'_, str>> {
    text.map(Cow::Borrowed)
}
