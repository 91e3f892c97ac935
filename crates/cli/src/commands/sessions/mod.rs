//! `session`: usage by session.

mod one;
mod why_dear;

use anyhow::Result;
use clap::Args;
use pawtrail_engine::history::Titles;
use pawtrail_engine::main_project;
use pawtrail_engine::report::{Report, Row};
use serde::Serialize;

use super::ccusage_json::JsonRow;
use super::sections::{self, Layout, Section};
use super::{Context, usage_table};
use crate::output::{Cell, Column, Table, text};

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
        Some(id) => one::run(context, &id),
        None => sections::print(context, Section::Session, &arguments.layout, None),
    }
}

fn title<'a>(titles: &'a Titles, session: &Row) -> Option<&'a str> {
    titles.get(session.key(1)?, session.key(0)?)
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
        let last_call = row.sums.last().map_or(Cell::Unknown, |at| context.time_cell(at, "%Y-%m-%d"));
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
