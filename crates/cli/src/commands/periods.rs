//! `daily`, `weekly` and `monthly`.

use anyhow::Result;
use clap::{Args, value_parser};
use jiff::ToSpan;
use pawtrail_engine::model::{AgentId, Usd};
use pawtrail_engine::report::{Report, Row, Unit};
use pawtrail_engine::text::Worth;
use pawtrail_engine::{EngineError, PlanValue};
use serde::Serialize;

use super::ccusage_json::{self, AgentRow, JsonRow};
use super::sections::{self, Layout, Section};
use super::{Context, usage_table};
use crate::output::{Cell, Column, Table};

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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Period<'a> {
    period: String,
    agent: &'static str,
    #[serde(flatten)]
    row: JsonRow<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agents: Option<Vec<AgentRow<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan_cost: Option<Usd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan_list_value: Option<Option<Usd>>,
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
    sections::print(context, section, &arguments.layout, arguments.plan)
}

pub struct View<'a> {
    pub context: &'a Context,
    pub layout: &'a Layout,
    pub plan: Option<Usd>,
    pub unit: Unit,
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

    pub fn json<'a>(&self, row: &Row<'a>) -> Period<'a> {
        let (plan, (first_day, last_day)) = (self.plan_value(row), self.days(row).unzip());
        Period {
            period: row.key(0).unwrap_or_default().into(),
            agent: "all",
            row: JsonRow::new(row),
            agents: self.layout.by_agent.then(|| ccusage_json::by_agent(row)),
            plan_cost: plan.map(|plan| plan.price),
            plan_list_value: plan.map(|plan| plan.list_value.amount()),
            metadata: Metadata { agents: row.distinct(|part| part.agent), first_day, last_day },
        }
    }

    pub fn table(&self, report: &Report) -> Table {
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
                let sign = if matches!(plan.list_value, Worth::AtLeast(_)) { "≥" } else { "" };
                let multiple =
                    |times: f64| Cell::Short { shown: format!("{sign}{times:.1}×"), whole: format!("{times:.4}") };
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
