//! `report --by`.

use anyhow::Result;
use clap::{Args, ValueEnum, value_parser};
use itertools::Itertools;
use pawtrail_engine::Detail;
use pawtrail_engine::EngineError;
use pawtrail_engine::report::{Dimension, Figures, Report, Row, Unit};
use serde::{Serialize, Serializer};

use super::usage_table;
use super::{Context, Order};
use crate::args::one_of;
use crate::output::{Cell, Column, Format, Table, text};

#[derive(Args)]
pub struct Arguments {
    /// What to group by
    #[arg(long, value_name = "KEY,…", value_delimiter = ',', required = true, ignore_case = true, value_parser = one_of::<Dimension>())]
    by: Vec<Dimension>,
    /// What to sort by [default: key if the first key is a time, else cost]
    #[arg(long, ignore_case = true)]
    sort: Option<Sort>,
    /// Which way [default: asc by key, else desc]
    #[arg(short, long, ignore_case = true)]
    order: Option<Order>,
    /// Only the latest N periods of the first key that is a time
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    last: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Sort {
    Key,
    Cost,
    Tokens,
}

impl Sort {
    fn default_for(by: &[Dimension]) -> Self {
        if by[0].unit().is_some() { Self::Key } else { Self::Cost }
    }

    fn apply(self, rows: &mut [Row]) {
        match self {
            Self::Key => {}
            Self::Cost => rows.sort_by_key(Row::dearest_first),
            Self::Tokens => rows.sort_by_key(|row| std::cmp::Reverse(row.sums.tokens.total())),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    rows: Vec<JsonRow<'a>>,
    totals: Figures<'a>,
    warnings: Vec<String>,
    not_recorded: Vec<&'a str>,
}

#[derive(Serialize)]
struct JsonRow<'a> {
    #[serde(flatten, serialize_with = "as_map")]
    keys: Vec<(&'static str, Option<&'a str>)>,
    #[serde(flatten)]
    figures: Figures<'a>,
}

fn as_map<S: Serializer>(keys: &[(&str, Option<&str>)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(keys.iter().copied())
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let by: Vec<_> = arguments.by.into_iter().unique().collect();
    if let Some(count) = arguments.last {
        let unit = by.iter().find_map(|dimension| dimension.unit());
        context.engine.keep_last(
            count,
            unit.ok_or_else(|| EngineError::wrong_call("--last needs hour, day, week or month in --by"))?,
        );
    }
    let snapshot = context.ask(Detail::By(&by))?;
    let mut report = snapshot.usage.report(&by, &context.engine.filter, &context.engine.calendar);
    let sort = arguments.sort.unwrap_or(Sort::default_for(&by));
    sort.apply(&mut report.rows);
    if arguments.order == Some(if sort == Sort::Key { Order::Desc } else { Order::Asc }) {
        report.rows.reverse();
    }
    if context.explains_emptiness(snapshot, report.rows.is_empty())? {
        return Ok(());
    }
    if context.out.format == Format::Json {
        let keys = |row| by.iter().enumerate().map(|(place, key)| (key.into(), Row::key(row, place))).collect();
        let rows = report.rows.iter().map(|row| JsonRow { keys: keys(row), figures: row.figures() }).collect();
        let filter = &context.engine.filter;
        let (warnings, not_recorded) = (snapshot.warnings(filter), snapshot.not_recorded(filter));
        context.out.json(&Json { rows, totals: report.totals.figures(), warnings, not_recorded })?;
    } else {
        context.out.table(table(&by, &report))?;
    }
    Ok(context.footnotes(snapshot, &report.totals)?)
}

/// What `--format csv` writes, in the default order.
pub fn as_csv(by: &[Dimension], mut report: Report) -> std::io::Result<Vec<u8>> {
    Sort::default_for(by).apply(&mut report.rows);
    table(by, &report).into_csv()
}

pub fn table(by: &[Dimension], report: &Report) -> Table {
    let column = |dimension: &Dimension| match (dimension.unit(), dimension) {
        (Some(_), _) | (_, Dimension::Session) => Column::label(title(*dimension), dimension.into()),
        _ => Column::name(title(*dimension), dimension.into()),
    };
    let mut table = Table::new(by.iter().map(column).chain(usage_table::columns(&report.totals.sums)));
    let session = by.iter().position(|dimension| *dimension == Dimension::Session);
    let (projects, ids) = (
        text::ProjectNames::of(&report.totals),
        text::ShortIds::of(report.rows.iter().filter_map(|row| row.key(session?))),
    );
    for row in &report.rows {
        let cell = |(place, dimension): (usize, &Dimension)| match (dimension, row.key(place)) {
            (Dimension::Project, path) => Cell::short(|whole| projects.shown(whole), path),
            (Dimension::Session, id) => Cell::short(|whole| ids.shown(whole), id),
            (_, Some(hour)) if dimension.unit() == Some(Unit::Hour) => Cell::Short {
                shown: hour.chars().take("2026-12-01T10:00".len()).collect::<String>().replace('T', " "),
                whole: hour.into(),
            },
            (_, key) => Cell::or_unknown(key),
        };
        table.row(by.iter().enumerate().map(cell).chain(usage_table::cells(&row.sums)));
    }
    let labels = std::iter::once(Cell::text("Total")).chain(std::iter::repeat_n(Cell::Blank, by.len() - 1));
    table.total(labels.chain(usage_table::cells(&report.totals.sums)));
    table
}

fn title(dimension: Dimension) -> &'static str {
    match dimension {
        Dimension::Hour => "Hour",
        Dimension::Day => "Date",
        Dimension::Week => "Week of",
        Dimension::Month => "Month",
        Dimension::Agent => "Agent",
        Dimension::Provider => "Provider",
        Dimension::Model => "Model",
        Dimension::Project => "Project",
        Dimension::Branch => "Branch",
        Dimension::Session => "Session",
        Dimension::Subagent => "Subagent",
        Dimension::Machine => "Machine",
        Dimension::User => "User",
    }
}
