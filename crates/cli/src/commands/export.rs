//! `export`: every call and message, in one shape for all agents.

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use pawtrail_engine::history::{Entry, Text, Titles, masked};
use pawtrail_engine::model::{Call, Doubt, Edit, Grain, Role, Usd};
use pawtrail_engine::report::Usage;
use pawtrail_engine::{BundleOptions, EngineError};
use serde::Serialize;

use super::{Context, bundle};
use crate::output::{Format, as_csv_text, text};

#[derive(Args)]
pub struct Arguments {
    /// [default: both]
    #[arg(long, ignore_case = true)]
    only: Option<Kind>,
    /// Write a bundle instead, which `import` reads: for another machine, or as a backup; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with = "only")]
    bundle: Option<PathBuf>,
    /// Put the conversations in the bundle too
    #[arg(long, requires = "bundle")]
    conversations: bool,
    /// Leave keys, tokens and passwords in the text
    #[arg(long)]
    show_secrets: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    #[value(name = "calls")]
    Call,
    #[value(name = "messages", alias = "conversations")]
    Message,
}

/// A field that does not apply, or is not known, is null in JSON and empty in CSV.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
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

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    if let Some(file) = &arguments.bundle {
        if context.engine.is_team() {
            return Err(EngineError::wrong_call("a bundle holds one person's ledger, so it takes no --team").into());
        }
        let options = BundleOptions { conversations: arguments.conversations, shows_secrets: arguments.show_secrets };
        return bundle::run(context, file, options);
    }
    let engine = &context.engine;
    let wants_messages =
        arguments.only.map_or(engine.history_is_on() && !engine.is_team(), |only| only == Kind::Message);
    if wants_messages && engine.is_team() {
        return Err(EngineError::wrong_call("the team's server holds only usage, and no messages").into());
    }
    let mut sheet = match context.out.format {
        Format::Csv => Some(sheet_with_header()?),
        Format::Table | Format::Json | Format::Jsonl => None,
        _ => return Err(EngineError::wrong_call("export writes --format jsonl or csv").into()),
    };
    let usage = (arguments.only != Some(Kind::Message) && !engine.is_team()).then(|| &context.refresh().usage);
    let archive = wants_messages.then(|| context.archive()).transpose()?;
    let (engine, shows_cost) = (&context.engine, context.out.shows_cost);
    let mut lines = crate::output::json_writer();
    let mut write = |record: Record| -> Result<()> {
        match &mut sheet {
            Some(sheet) => sheet.serialize(record.for_a_spreadsheet()?).map_err(io_cause)?,
            None => serde_json::to_writer(&mut lines, &record)
                .map_err(std::io::Error::from)
                .and_then(|()| writeln!(lines))?,
        }
        Ok(())
    };
    let mut write_calls = |usage: &Usage| {
        usage
            .records_in_order(&engine.filter)
            .into_iter()
            .try_for_each(|call| write(Record::of_call(usage, call, shows_cost)))
    };
    usage.map(&mut write_calls).transpose()?;
    if engine.is_team() {
        let mut warned = Vec::new();
        engine.team_pages(|page| {
            crate::output::new_warnings(page.warnings(&engine.filter), &mut warned);
            write_calls(&page.usage)
        })?;
    }
    if let Some(archive) = archive {
        let (titles, mut text_of) = (archive.checked(archive.history.titles())?, archive.history.texts());
        for session in engine.within(archive, &engine.filter).by_session() {
            for entry in archive.checked(archive.history.entries(&session))? {
                let record =
                    Record::of_message(&entry, archive.checked(text_of(&entry))?, &titles, arguments.show_secrets);
                write(Record { machine: borrowed(archive.machine(entry.thread)), ..record })?;
            }
        }
    }
    sheet.as_mut().map_or(Ok(()), csv::Writer::flush)?;
    Ok(lines.flush()?)
}

/// The `csv` crate takes a header from the first record, and an export can have none.
fn sheet_with_header() -> Result<csv::Writer<impl Write + use<>>> {
    let mut sheet =
        csv::WriterBuilder::new().has_headers(false).buffer_capacity(64 << 10).from_writer(std::io::stdout().lock());
    let blank = serde_json::to_value(Record::default())?;
    sheet.write_record(blank.as_object().into_iter().flat_map(|keys| keys.keys())).map_err(io_cause)?;
    Ok(sheet)
}

/// Keeps a closed pipe recognisable.
fn io_cause(error: csv::Error) -> std::io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => cause.kind().into(),
        _ => error.into(),
    }
}

fn borrowed(text: Option<&str>) -> Option<Cow<'_, str>> {
    text.map(Cow::Borrowed)
}

impl<'a> Record<'a> {
    fn of_call(usage: &'a Usage, call: &Call, shows_cost: bool) -> Self {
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

    fn of_message(entry: &'a Entry, text: Text, titles: &'a Titles, shows_secrets: bool) -> Self {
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

    fn for_a_spreadsheet(mut self) -> Result<Self> {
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
