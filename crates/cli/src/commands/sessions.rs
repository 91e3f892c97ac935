//! `session`: all of them, or one call by call.

use anyhow::Result;
use clap::Args;
use pawtrail_engine::Detail;
use pawtrail_engine::history::Titles;
use pawtrail_engine::model::{Call, Moment, Usd};
use pawtrail_engine::prices::Cost;
use pawtrail_engine::report::{Dimension, Figures, Report, Row, Usage};
use serde::Serialize;

use super::Context;
use super::ccusage_json::JsonRow;
use super::periods::{self, Layout, Section};
use super::usage_table;
use super::why_dear::WhyDear;
use crate::output::{BOLD, Cell, Column, Format, Table, text};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    layout: Layout,
    /// One session, call by call; the start of its id is enough
    #[arg(short, long)]
    id: Option<String>,
}

#[derive(Serialize)]
pub struct JsonSession<'a> {
    period: String,
    agent: String,
    #[serde(flatten)]
    row: JsonRow<'a>,
    metadata: Metadata<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    first_activity: Option<String>,
    last_activity: Option<String>,
    title: Option<String>,
    project_path: Option<&'a str>,
    reasoning_output_tokens: u64,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    match arguments.id {
        Some(id) => one_session(context, &id),
        None => periods::print_sections(context, Section::Session, &arguments.layout, None),
    }
}

fn title<'a>(titles: &'a Titles, session: &Row) -> Option<&'a str> {
    titles.get(session.key(1)?, session.key(0)?)
}

fn main_project<'a>(session: &Row<'a>) -> Option<&'a str> {
    session.split_by(|part| part.project).into_iter().find_map(|(project, _)| project)
}

/// The report is by session and then agent.
pub fn json<'a>(context: &Context, report: &Report<'a>) -> Vec<JsonSession<'a>> {
    let titles = context.engine.titles().unwrap_or_default();
    let session = |row: &Row<'a>| {
        let (first_activity, last_activity) =
            row.sums.span.map(|(first, last)| (first.to_string(), last.to_string())).unzip();
        let (project_path, reasoning_output_tokens) = (main_project(row), row.sums.tokens.reasoning);
        JsonSession {
            period: row.key(0).unwrap_or_default().into(),
            agent: row.key(1).unwrap_or_default().into(),
            row: JsonRow::new(row),
            metadata: Metadata {
                title: title(&titles, row).map(Into::into),
                first_activity,
                last_activity,
                project_path,
                reasoning_output_tokens,
            },
        }
    };
    report.rows.iter().map(session).collect()
}

pub fn table(context: &Context, report: &Report, layout: &Layout) -> Table {
    let titles = context.engine.titles();
    let labels = [
        if layout.breakdown { Column::name("Session", "session") } else { Column::label("Session", "session") },
        Column::label("Agent", "agent"),
        Column::name("Project", "project"),
        Column::name("Title", "title").drawn_if(titles.is_some()),
        Column::label("Last call", "lastActivity").dispensable(1),
    ];
    let count = labels.len();
    let mut table = Table::new(
        labels.into_iter().chain(usage_table::columns(&report.totals.sums)).chain([usage_table::models_column()]),
    );
    let (projects, ids) =
        (text::ProjectNames::of(&report.totals), text::ShortIds::of(report.rows.iter().filter_map(|row| row.key(0))));
    for row in &report.rows {
        let last_call = row.sums.last().map_or(Cell::Unknown, |at| time_cell(context, at, "%Y-%m-%d"));
        let labels = [
            Cell::short(|whole| ids.shown(whole), row.key(0)),
            Cell::or_unknown(row.key(1)),
            Cell::short(|whole| projects.shown(whole), main_project(row)),
            Cell::or_unknown(titles.as_ref().and_then(|titles| title(titles, row))),
            last_call,
        ];
        table.row(labels.into_iter().chain(usage_table::cells(&row.sums)).chain([usage_table::models(row)]));
        layout.add_details(&mut table, row, count);
    }
    table.total(
        [Cell::text("Total"), Cell::Blank, Cell::Blank, Cell::Blank, Cell::Blank]
            .into_iter()
            .chain(usage_table::cells(&report.totals.sums)),
    );
    table
}

pub fn time_cell(context: &Context, at: Moment, pattern: &str) -> Cell {
    Cell::Short { shown: context.engine.calendar.format(at, pattern), whole: at.to_string() }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OneSession<'a> {
    session_id: &'a str,
    #[serde(flatten)]
    figures: Figures<'a>,
    #[serde(flatten)]
    why: serde_json::Value,
    entries: Vec<Entry<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    timestamp: String,
    model: &'a str,
    subagent: Option<&'a str>,
    input_tokens: u64,
    output_tokens: u64,
    cache_creation_tokens: u64,
    cache_read_tokens: u64,
    #[serde(rename = "costUSD")]
    cost_usd: Usd,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    missing_pricing: bool,
}

fn entry<'a>(usage: &'a Usage, call: &Call) -> Entry<'a> {
    let (origin, cost) = (usage.settled.origin(call.origin), usage.cost(call));
    Entry {
        timestamp: call.at.to_string(),
        model: origin.model.as_deref().unwrap_or("unknown"),
        subagent: origin.subagent.as_deref(),
        input_tokens: call.tokens().input,
        output_tokens: call.tokens().output,
        cache_creation_tokens: call.tokens().cache_write,
        cache_read_tokens: call.tokens().cache_read,
        cost_usd: cost.usd().unwrap_or_default(),
        missing_pricing: matches!(cost, Cost::Unpriced(_)),
    }
}

fn one_session(context: &mut Context, start_of_id: &str) -> Result<()> {
    if context.engine.is_team() {
        context.engine.filter.sessions = vec![start_of_id.into()];
    }
    let snapshot = context.ask(Detail::Calls)?;
    let (usage, id) = (&snapshot.usage, snapshot.session_named(start_of_id, &context.engine.filter)?);
    context.engine.filter.only_session(id);
    let filter = &context.engine.filter;
    let (calls, totals) =
        (usage.calls(filter), usage.report(&[Dimension::Session], filter, &context.engine.calendar).totals);
    let why = WhyDear::of(context, usage, &calls)?;
    if context.out.format == Format::Json {
        let entries = calls.iter().map(|call| entry(usage, call)).collect();
        context.out.json(&OneSession { session_id: id, figures: totals.figures(), why: why.json(), entries })?;
    } else {
        let labels = [Column::label("Time", "timestamp"), Column::name("Model", "model")];
        let subagent = Column::name("Subagent", "subagent").dispensable(9);
        let mut table = Table::new(
            labels.into_iter().chain(usage_table::columns(&totals.sums).into_iter().skip(1)).chain([subagent]),
        );
        for call in calls {
            let (origin, sums) = (usage.settled.origin(call.origin), usage.sums([call]));
            let labels = [time_cell(context, call.at, "%m-%d %H:%M"), Cell::or_unknown(origin.model.as_ref())];
            let subagent = origin.subagent.as_ref().map_or(Cell::Blank, Cell::text);
            table.row(labels.into_iter().chain(usage_table::cells(&sums).into_iter().skip(1)).chain([subagent]));
        }
        table.total(
            [Cell::text("Total"), Cell::Blank].into_iter().chain(usage_table::cells(&totals.sums).into_iter().skip(1)),
        );
        let is_drawn = context.out.format == Format::Table;
        if let Some(title) = why.title.as_ref().filter(|_| is_drawn) {
            context.out.note(BOLD, title)?;
        }
        context.out.table(table)?;
        if is_drawn {
            why.draw(context)?;
        }
    }
    Ok(context.footnotes(snapshot, &totals)?)
}
