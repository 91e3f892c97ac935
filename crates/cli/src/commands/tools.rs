use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use pawtrail_engine::{Runs, ToolKey, ToolReport};
use serde_json::{Map, Value, json};

use super::Context;
use crate::args::one_of;
use crate::output::{Cell, Column, Format, Table};

#[derive(Args)]
pub struct Arguments {
    /// What to group by; a server is an MCP server
    #[arg(long, value_name = "KEY,…", value_delimiter = ',', ignore_case = true, default_value = "tool,server,agent", value_parser = one_of::<ToolKey>())]
    by: Vec<ToolKey>,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let (archive, by) = (context.archive()?, arguments.by.into_iter().unique().collect_vec());
    let report = context.engine.tools(archive, &by)?;
    Ok(match context.out.format {
        Format::Json => {
            let tools = report.rows.iter().map(|(keys, runs)| as_json(&by, keys, *runs)).collect_vec();
            context.out.json(&json!({ "tools": tools, "warnings": archive.warnings(&context.engine.filter) }))
        }
        Format::Table if report.rows.is_empty() => context.out.line("No tool calls match."),
        _ => context.out.table(table(&by, &report)),
    }?)
}

fn as_json(by: &[ToolKey], keys: &[Option<String>], runs: Runs) -> Map<String, Value> {
    let keys = by.iter().zip(keys).map(|(key, value)| (<&str>::from(key), json!(value)));
    let figures =
        [("calls", json!(runs.calls)), ("failures", json!(runs.failures)), ("failureRate", json!(runs.failure_rate()))];
    keys.chain(figures).map(|(name, value)| (name.into(), value)).collect()
}

fn table(by: &[ToolKey], ToolReport { rows, total }: &ToolReport) -> Table {
    let column = |(place, key): (usize, &ToolKey)| match key {
        ToolKey::Tool => Column::name("Tool", key.into()),
        ToolKey::Server => Column::name("MCP server", key.into())
            .drawn_if(by.len() == 1 || rows.iter().any(|(keys, _)| keys[place].is_some())),
        ToolKey::Agent => Column::name("Agent", key.into()),
    };
    let figures = [("Calls", "calls"), ("Failed", "failures"), ("Rate", "failureRate")]
        .map(|(title, key)| Column::number(title, key));
    let mut table = Table::new(by.iter().enumerate().map(column).chain(figures));
    let cells = |runs: &Runs| {
        let rate = runs.failure_rate();
        let rate = Cell::Short { shown: format!("{:.1}%", 100.0 * rate), whole: format!("{rate:.4}") };
        [Cell::Count(runs.calls), Cell::Count(runs.failures), rate]
    };
    for (keys, runs) in rows {
        table.row(keys.iter().map(|key| Cell::or_unknown(key.as_ref())).chain(cells(runs)));
    }
    if !rows.is_empty() {
        table.total([Cell::text("Total")].into_iter().pad_using(by.len(), |_| Cell::Blank).chain(cells(total)));
    }
    table
}
