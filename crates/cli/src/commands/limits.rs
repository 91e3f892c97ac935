//! `limits`: quotas and budgets.

use std::io;
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use pawtrail_engine::model::Moment;
use pawtrail_engine::{BudgetStatus, EngineError, Level, Limits, QuotaStatus};
use unicode_width::UnicodeWidthStr;

use super::Context;
use super::overview::{BAR_WIDTH, bar};
use crate::output::{self, BAD, BOLD, CAUTION, Cell, Column, DIM, Format, Table, text};

const OVER_BUDGET: u8 = 3;

#[derive(Args)]
pub struct Arguments {
    /// Exit with status 3 if a budget is exceeded
    #[arg(long)]
    check: bool,
}

struct Gauge<'a> {
    label: &'a str,
    percent: Option<f64>,
    level: Level,
    remark: String,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<ExitCode> {
    if context.engine.filter.narrows_beyond_agent_and_project() {
        return Err(
            EngineError::wrong_call("limits are as of now; their only filters are --agent and --project").into()
        );
    }
    let snapshot = context.refresh();
    let mut limits = context.engine.limits(snapshot);
    if arguments.check && limits.budgets.is_empty() {
        limits.warnings.push("there is no budget to check; add [[budgets]] to the config".into());
    }
    limits.warnings.iter().for_each(|warning| output::warning(warning));
    limits.warnings.extend(snapshot.warnings(&context.engine.filter));
    let written = match context.out.format {
        Format::Json => context.out.json(&limits),
        Format::Table => draw(context, &limits),
        _ => context.out.table(table(&limits)),
    };
    let written = written.and_then(|()| context.out.flush());
    if let Err(error) = context.engine.notify(&limits) {
        output::warning(&error.to_string());
    }
    // A closed pipe must not turn a failed check into a success.
    if arguments.check && limits.is_over_budget() {
        return Ok(OVER_BUDGET.into());
    }
    Ok(written.map(|()| ExitCode::SUCCESS)?)
}

fn draw(context: &mut Context, limits: &Limits) -> io::Result<()> {
    context.out.line(format_args!("{BOLD}Quotas{BOLD:#}"))?;
    draw_quotas(context, limits.quotas.iter())?;
    if limits.quotas.is_empty() {
        context.out.note(DIM, "  None is known. Codex leaves them in its logs.")?;
    }
    let has_claudes = limits.quotas.iter().any(|quota| quota.agent.as_str() == "claude");
    if !has_claudes && (limits.quotas.is_empty() || limits.block.is_some()) {
        context.out.note(DIM, "  Claude Code sends its own only to a status line: `pawtrail statusline --install`.")?;
    }
    if let Some(block) = &limits.block {
        let cost = if context.out.shows_cost { format!("{}, ", block.cost_summary) } else { String::new() };
        context.out.line(format_args!("\n{BOLD}Claude Code's 5-hour block{BOLD:#}"))?;
        let tokens = text::short_count(block.total_tokens);
        context.out.note(Style::new(), &format!("  {cost}{tokens} tokens; {}", block.detail))?;
    }
    context.out.line(format_args!("\n{BOLD}Budgets{BOLD:#}"))?;
    if limits.budgets.is_empty() {
        context
            .out
            .note(DIM, "  None is set. In the config, write [[budgets]] and below it per = \"day\" and usd = 20.")?;
    }
    draw_budgets(context, limits.budgets.iter())
}

pub fn draw_quotas<'a>(context: &mut Context, quotas: impl Iterator<Item = &'a QuotaStatus>) -> io::Result<()> {
    let gauge = |quota: &'a QuotaStatus| Gauge {
        label: &quota.label,
        percent: quota.used_percent,
        level: quota.level,
        remark: quota.detail.clone(),
    };
    draw_gauges(context, &quotas.map(gauge).collect_vec())
}

pub fn draw_budgets<'a>(context: &mut Context, budgets: impl Iterator<Item = &'a BudgetStatus>) -> io::Result<()> {
    let gauge = |budget: &'a BudgetStatus| {
        let over = (budget.level == Level::Over).then_some("over budget");
        let cost = context.out.shows_cost.then_some(budget.cost_summary.as_str());
        let remark = [over, cost, Some(&budget.detail)].into_iter().flatten().join(", ");
        Gauge { label: &budget.label, percent: budget.used_percent, level: budget.level, remark }
    };
    let gauges = budgets.map(gauge).collect_vec();
    draw_gauges(context, &gauges)
}

/// Remarks go beside the bars if all fit there, and else below them.
fn draw_gauges(context: &mut Context, gauges: &[Gauge]) -> io::Result<()> {
    let bar_width = if context.out.width >= 50 { BAR_WIDTH } else { 0 };
    let room = context.out.width.saturating_sub(bar_width + 11).max(8);
    let label_width = gauges.iter().map(|gauge| gauge.label.width()).max().unwrap_or_default().min(room);
    let all_fit = gauges.iter().all(|gauge| label_width + gauge.remark.width() <= room);
    for Gauge { label, percent, level, remark } in gauges {
        let label = text::shortened(&text::printable(label), label_width).into_owned();
        let padding = " ".repeat(label_width.saturating_sub(label.width()));
        let bar = percent.filter(|_| bar_width > 0).map_or(" ".repeat(bar_width), |percent| bar(percent / 100.0));
        let (used, style) = (percent.map_or(text::UNKNOWN.into(), text::percent), style_of(*level));
        let beside = if all_fit { format!("  {DIM}{remark}{DIM:#}") } else { String::new() };
        context.out.line(format_args!("  {label}{padding}  {bar} {style}{used:>4}{style:#}{beside}"))?;
        if !all_fit {
            context.out.note(DIM, &format!("    {remark}"))?;
        }
    }
    Ok(())
}

pub fn style_of(level: Level) -> Style {
    match level {
        Level::Ok => Style::new(),
        Level::Warning => CAUTION,
        Level::Over => BAD,
    }
}

fn table(limits: &Limits) -> Table {
    let mut table = Table::new([
        Column::label("Kind", "kind"),
        Column::name("Name", "label"),
        Column::number("Used %", "usedPercent"),
        Column::money("Spent", "spentCost"),
        Column::money("Budget", "limitCost"),
        Column::label("As of", "at"),
        Column::label("Resets", "resetsAt"),
        Column::label("Runs out (estimate)", "estimatedRunOut"),
    ]);
    let time = |at: Option<Moment>| at.map_or(Cell::Blank, Cell::text);
    for quota in &limits.quotas {
        let head = [Cell::text("quota"), Cell::text(&quota.label), Cell::or_unknown(quota.used_percent)];
        let times = [Some(quota.at), quota.resets_at, quota.estimated_run_out].map(time);
        table.row(head.into_iter().chain([Cell::Blank, Cell::Blank]).chain(times));
    }
    for budget in &limits.budgets {
        let head = [Cell::text("budget"), Cell::text(&budget.label), Cell::or_unknown(budget.used_percent)];
        let spent = budget.spent_cost.map(if budget.cost_is_lower_bound { Cell::AtLeast } else { Cell::Dollars });
        let costs = [spent.unwrap_or(Cell::Unknown), Cell::Dollars(budget.limit_cost)];
        let times = [None, Some(budget.resets_at), budget.estimated_run_out].map(time);
        table.row(head.into_iter().chain(costs).chain(times));
    }
    table
}
