//! `limits`: quotas and budgets.

use std::io;
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use clap::Args;
use pawtrail_engine::model::Moment;
use pawtrail_engine::{EngineError, Limits};

use super::Context;
use super::gauges::{draw_budgets, draw_quotas};
use crate::output::{self, BOLD, Cell, Column, DIM, Format, Table, text};

const OVER_BUDGET: u8 = 3;

#[derive(Args)]
pub struct Arguments {
    /// Exit with status 3 if a budget is exceeded
    #[arg(long)]
    check: bool,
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
