//! Prints one or more of the familiar reports from one scan.

use anyhow::Result;
use clap::{Args, ValueEnum};
use pawtrail_engine::model::Usd;
use pawtrail_engine::report::{Dimension, Figures, Report, Row, Unit};
use pawtrail_engine::{Detail, EngineError, Snapshot};
use serde::Serialize;

use super::periods::{Period, View};
use super::{Context, Order, sessions, usage_table};
use crate::output::{Cell, Format, Table};

/// What the familiar reports have in common.
#[derive(Args)]
pub struct Layout {
    /// [default: oldest first, and for sessions dearest first]
    #[arg(short, long, ignore_case = true)]
    pub order: Option<Order>,
    /// Add a row for each model
    #[arg(short, long)]
    pub breakdown: bool,
    /// Add a row for each agent
    #[arg(long)]
    pub by_agent: bool,
    /// Print these reports too, from one scan
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', ignore_case = true)]
    pub sections: Vec<Section>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Section {
    Daily,
    Weekly,
    Monthly,
    Session,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    daily: Option<Vec<Period<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weekly: Option<Vec<Period<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    monthly: Option<Vec<Period<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<Vec<sessions::JsonSession<'a>>>,
    totals: Option<Figures<'a>>,
    warnings: Vec<String>,
    not_recorded: Vec<&'a str>,
}

impl Section {
    pub fn dimension(self) -> Dimension {
        match self {
            Self::Daily => Dimension::Day,
            Self::Weekly => Dimension::Week,
            Self::Monthly => Dimension::Month,
            Self::Session => Dimension::Session,
        }
    }
}

impl Layout {
    /// `labels` is how many columns come before the figures.
    pub fn add_details(&self, table: &mut Table, row: &Row, labels: usize) {
        let mut add = |label: String, row: &Row| {
            let labels = std::iter::once(Cell::Text(label)).chain(std::iter::repeat_n(Cell::Blank, labels - 1));
            table.detail(labels.chain(usage_table::cells(&row.sums)));
        };
        for (agent, row) in row.split_by(|part| self.by_agent.then_some(part.agent)) {
            agent.inspect(|agent| add(format!("  {agent}"), &row));
            let indent = if agent.is_some() { "    " } else { "  " };
            for (model, row) in row.split_by(|part| part.model_name()).iter().filter(|_| self.breakdown) {
                add(format!("{indent}{model}"), row);
            }
        }
    }
}

pub fn print(context: &mut Context, first: Section, layout: &Layout, plan: Option<Usd>) -> Result<()> {
    let mut sections = vec![first];
    sections.extend(layout.sections.iter().filter(|section| **section != first));
    if sections.len() > 1 && context.out.format == Format::Csv {
        return Err(EngineError::wrong_call("a CSV file holds one table, so --sections needs another format").into());
    }
    let by: Vec<_> = sections.iter().map(|section| section.dimension()).collect();
    let snapshot = context.ask(Detail::By(&by))?;
    let mut json = Json::default();
    let mut totals = Row::default();
    for (number, section) in sections.into_iter().enumerate() {
        let report = ordered_report(context, snapshot, section, layout.order);
        if number == 0 && context.explains_emptiness(snapshot, report.rows.is_empty())? {
            return Ok(());
        }
        let view = View { context, layout, plan, unit: section.dimension().unit().unwrap_or(Unit::Day) };
        if context.out.format == Format::Json {
            let periods = || Some(report.rows.iter().map(|row| view.json(row)).collect());
            match section {
                Section::Daily => json.daily = periods(),
                Section::Weekly => json.weekly = periods(),
                Section::Monthly => json.monthly = periods(),
                Section::Session => json.session = Some(sessions::json(context, &report)),
            }
        } else {
            let table = if section == Section::Session {
                sessions::table(context, &report, layout)
            } else {
                view.table(&report)
            };
            if number > 0 {
                context.out.line("")?;
            }
            context.out.table(table)?;
        }
        totals = report.totals;
    }
    if context.out.format == Format::Json {
        let filter = &context.engine.filter;
        let (warnings, not_recorded) = (snapshot.warnings(filter), snapshot.not_recorded(filter));
        context.out.json(&Json { totals: Some(totals.figures()), warnings, not_recorded, ..json })?;
    }
    Ok(context.footnotes(snapshot, &totals)?)
}

fn ordered_report<'a>(context: &Context, snapshot: &'a Snapshot, section: Section, order: Option<Order>) -> Report<'a> {
    let engine = &context.engine;
    let (by, reversed_by) = match section {
        Section::Session => (vec![Dimension::Session, Dimension::Agent], Order::Asc),
        _ => (vec![section.dimension()], Order::Desc),
    };
    let mut report = snapshot.usage.report(&by, &engine.filter, &engine.calendar);
    if section == Section::Session {
        report.rows.sort_by_key(Row::dearest_first);
    }
    if order == Some(reversed_by) {
        report.rows.reverse();
    }
    report
}
