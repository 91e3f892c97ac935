use std::cmp::Reverse;

use anyhow::Result;
use clap::{Args, ValueEnum};
use itertools::Itertools;
use pawtrail_engine::history::ToolCount;
use serde_json::{Map, Value, json};

use super::Context;
use crate::output::{Cell, Column, Format, Table};

#[derive(Args)]
pub struct Arguments {
    /// What to group by; a server is an MCP server
    #[arg(long, value_name = "KEY,…", value_delimiter = ',', ignore_case = true, default_value = "tool,server,agent")]
    by: Vec<Key>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, ValueEnum)]
enum Key {
    Tool,
    Server,
    Agent,
}

impl Key {
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Tool => ("Tool", "tool"),
            Self::Server => ("MCP server", "server"),
            Self::Agent => ("Agent", "agent"),
        }
    }

    fn of<'a>(self, count: &'a ToolCount) -> Option<&'a str> {
        match self {
            Self::Tool => Some(&count.tool),
            Self::Server => count.server(),
            Self::Agent => Some(count.agent.as_str()),
        }
    }
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let (archive, by) = (context.archive()?, arguments.by.into_iter().unique().collect_vec());
    let counts = archive.checked(archive.history.tools(&context.engine.within(archive, &context.engine.filter)))?;
    let add = |(calls, failures), count: &ToolCount| (calls + count.calls, failures + count.failures);
    let groups = counts.iter().into_grouping_map_by(|count| by.iter().map(|key| key.of(count)).collect_vec());
    let rows = groups.fold((0, 0), |sum, _, count| add(sum, count)).into_iter();
    let rows =
        rows.sorted_by(|left, right| (Reverse(left.1), &left.0).cmp(&(Reverse(right.1), &right.0))).collect_vec();
    let rate = |(calls, failures): (u64, u64)| failures as f64 / calls as f64;

    if context.out.format == Format::Json {
        let row = |(keys, sum): &(Vec<Option<&str>>, (u64, u64))| {
            let keys = by.iter().zip(keys).map(|(key, value)| (key.names().1, json!(value)));
            let figures = [("calls", json!(sum.0)), ("failures", json!(sum.1)), ("failureRate", json!(rate(*sum)))];
            keys.chain(figures).map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, Value>>()
        };
        let warnings = archive.warnings(&context.engine.filter);
        return Ok(context.out.json(&json!({ "tools": rows.iter().map(row).collect_vec(), "warnings": warnings }))?);
    }
    if rows.is_empty() && context.out.format == Format::Table {
        return Ok(context.out.line("No tool calls match.")?);
    }
    let has_servers = by.len() == 1 || counts.iter().any(|count| count.server().is_some());
    let keys =
        by.iter().map(|key| Column::name(key.names().0, key.names().1).drawn_if(*key != Key::Server || has_servers));
    let figures = [("Calls", "calls"), ("Failed", "failures"), ("Rate", "failureRate")]
        .map(|(title, key)| Column::number(title, key));
    let mut table = Table::new(keys.chain(figures));
    let cells = |sum: (u64, u64)| {
        let rate = Cell::Short { shown: format!("{:.1}%", 100.0 * rate(sum)), whole: format!("{:.4}", rate(sum)) };
        [Cell::Count(sum.0), Cell::Count(sum.1), rate]
    };
    rows.iter().for_each(|(keys, sum)| table.row(keys.iter().copied().map(Cell::or_unknown).chain(cells(*sum))));
    if !rows.is_empty() {
        let labels = [Cell::text("Total")].into_iter().pad_using(by.len(), |_| Cell::Blank);
        table.total(labels.chain(cells(counts.iter().fold((0, 0), add))));
    }
    Ok(context.out.table(table)?)
}
