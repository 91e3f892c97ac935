//! `daily`, `weekly` and `monthly`.

use anyhow::Result;
use clap::{Args, ValueEnum, value_parser};
use jiff::ToSpan;
use pawtrail_engine::Detail;
use pawtrail_engine::model::{AgentId, Usd};
use pawtrail_engine::report::{Dimension, Figures, Report, Row, Unit};
use pawtrail_engine::{EngineError, PlanValue, Snapshot};
use serde::Serialize;

use super::ccusage_json::{self, AgentRow, JsonRow};
use super::{Context, Order, sessions, usage_table};
use crate::output::{Cell, Column, Format, Table};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    layout: Layout,
    /// Only the latest N periods; 1 is the current one
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    last: Option<u32>,
    /// What your plan costs a month, to set beside the list value of each month
    #[arg(long, value_name = "USD")]
    plan: Option<Usd>,
}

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
    by_agent: bool,
    /// Print these reports too, from one scan
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', ignore_case = true)]
    sections: Vec<Section>,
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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Period<'a> {
    period: String,
    agent: &'static str,
    #[serde(flatten)]
    row: JsonRow<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agents: Option<Vec<AgentRow<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan_cost: Option<Usd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan_list_value: Option<Usd>,
    metadata: Metadata<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    agents: Vec<&'a AgentId>,
    first_day: Option<String>,
    last_day: Option<String>,
}

pub fn run(context: &mut Context, section: Section, arguments: Arguments) -> Result<()> {
    if arguments.plan.is_some() && section != Section::Monthly && !arguments.layout.sections.contains(&Section::Monthly)
    {
        return Err(EngineError::wrong_call("--plan is a monthly price, so it goes with `pawtrail monthly`").into());
    }
    if let Some((count, unit)) = arguments.last.zip(section.dimension().unit()) {
        context.engine.keep_last(count, unit);
    }
    print_sections(context, section, &arguments.layout, arguments.plan)
}

impl Section {
    fn dimension(self) -> Dimension {
        match self {
            Self::Daily => Dimension::Day,
            Self::Weekly => Dimension::Week,
            Self::Monthly => Dimension::Month,
            Self::Session => Dimension::Session,
        }
    }
}

pub fn print_sections(context: &mut Context, first: Section, layout: &Layout, plan: Option<Usd>) -> Result<()> {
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

struct View<'a> {
    context: &'a Context,
    layout: &'a Layout,
    plan: Option<Usd>,
    unit: Unit,
}

impl View<'_> {
    fn plan_value(&self, row: &Row) -> Option<PlanValue> {
        (self.unit == Unit::Month).then(|| self.context.engine.plan_value(row, self.plan)).flatten()
    }

    /// Its first day and its last.
    fn days(&self, row: &Row) -> Option<(String, String)> {
        let calendar = &self.context.engine.calendar;
        let period = calendar.period(self.unit, row.sums.last()?);
        Some((calendar.date(period.start).to_string(), calendar.date(period.end).saturating_sub(1.day()).to_string()))
    }

    fn json<'a>(&self, row: &Row<'a>) -> Period<'a> {
        let (plan, (first_day, last_day)) = (self.plan_value(row), self.days(row).unzip());
        Period {
            period: row.key(0).unwrap_or_default().into(),
            agent: "all",
            row: JsonRow::new(row),
            agents: self.layout.by_agent.then(|| ccusage_json::by_agent(row)),
            plan_cost: plan.map(|plan| plan.price),
            plan_list_value: plan.map(|plan| plan.list_value),
            metadata: Metadata { agents: row.distinct(|part| part.agent), first_day, last_day },
        }
    }

    fn table(&self, report: &Report) -> Table {
        let has_billing_day = self.context.engine.calendar.billing_day != 1;
        let (title, key) = match self.unit {
            Unit::Month if has_billing_day => ("Month from", "month"),
            Unit::Month => ("Month", "month"),
            Unit::Week => ("Week of", "week"),
            _ => ("Date", "day"),
        };
        let has_details = self.layout.breakdown || self.layout.by_agent;
        let mut columns = vec![if has_details { Column::name(title, key) } else { Column::label(title, key) }];
        columns.extend(usage_table::columns(&report.totals.sums));
        let has_plan = self.plan_value(&report.totals).is_some();
        if has_plan {
            columns.extend([Column::money("Plan", "planCost"), Column::money("Value", "planMultiple")]);
        }
        let mut table = Table::new(columns.into_iter().chain([usage_table::models_column()]));
        for row in &report.rows {
            let first_day =
                self.days(row).filter(|_| self.unit == Unit::Month && has_billing_day).map(|(first, _)| first);
            let label = Cell::or_unknown(first_day.as_deref().or(row.key(0)));
            let plan = self.plan_value(row).map(|plan| {
                let multiple =
                    |times: f64| Cell::Short { shown: format!("{times:.1}×"), whole: format!("{times:.4}") };
                [Cell::Dollars(plan.price), plan.multiple().map_or(Cell::Unknown, multiple)]
            });
            let figures = usage_table::cells(&row.sums).into_iter().chain(plan.into_iter().flatten());
            table.row([label].into_iter().chain(figures).chain([usage_table::models(row)]));
            self.layout.add_details(&mut table, row, 1);
        }
        table.total([Cell::text("Total")].into_iter().chain(usage_table::cells(&report.totals.sums)));
        table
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
