//! The bare `pawtrail`: this month at a glance.

use std::io;

use anyhow::Result;
use itertools::Itertools;
use pawtrail_engine::report::{Part, Row, Sums};
use pawtrail_engine::{Detail, Limits, Overview};
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::gauges::{self, BAR_WIDTH, bar};
use super::{Context, usage_table};
use crate::output::{ACCENT, BOLD, CAUTION, Cell, Column, DIM, Format, Table, text};

const TOP: usize = 4;

pub fn run(context: &mut Context) -> Result<()> {
    let snapshot = context.ask(Detail::Overview)?;
    let overview = context.engine.overview(snapshot);
    if context.explains_emptiness(snapshot, overview.all_time.sums.span.is_none())? {
        return Ok(());
    }
    match context.out.format {
        Format::Json => context.out.json(&as_json(&overview, snapshot.warnings(&context.engine.filter)))?,
        Format::Csv | Format::Markdown | Format::Html | Format::Jsonl => context.out.table(periods(&overview))?,
        Format::Table => draw(context, &overview)?,
    }
    if let count @ 1.. = context.engine.conversations_at_risk(snapshot) {
        let conversations = text::counted(count as u64, "conversation");
        context
            .out
            .note(CAUTION, &format!("Your agents will soon delete {conversations}; `pawtrail sync` keeps them."))?;
    }
    Ok(context.footnotes(snapshot, &overview.all_time)?)
}

fn as_json(overview: &Overview, warnings: Vec<String>) -> Value {
    let top = |name: &str, key: for<'a> fn(&Part<'a>) -> Option<&'a str>| {
        let entry = |(key, row): (Option<&str>, Row)| {
            let mut entry = json!(row.figures());
            entry[name] = key.into();
            entry
        };
        overview.month.split_by(key).into_iter().map(entry).collect_vec()
    };
    let day = |(day, sums): &(String, Sums)| json!({ "day": day, "totalTokens": sums.tokens.total(), "totalCost": sums.cost, "unpricedTokens": sums.unpriced_tokens });
    json!({
        "today": overview.today.figures(),
        "week": overview.week.figures(),
        "month": overview.month.figures(),
        "totals": overview.all_time.figures(),
        "planCost": overview.plan.map(|plan| plan.price),
        "planListValue": overview.plan.and_then(|plan| plan.list_value.amount()),
        "days": overview.days.iter().map(day).collect_vec(),
        "agents": top("agent", |part| Some(part.agent.as_str())),
        "models": top("model", |part| part.model),
        "projects": top("project", |part| part.project),
        "quotas": overview.limits.quotas,
        "budgets": overview.limits.budgets,
        "warnings": warnings,
    })
}

fn periods(overview: &Overview) -> Table {
    let Overview { today, week, month, all_time, .. } = overview;
    let mut table = Table::new([Column::label("", "period")].into_iter().chain(usage_table::columns(&all_time.sums)));
    for (label, row) in [("Today", today), ("This week", week), ("This month", month), ("All time", all_time)] {
        table.row([Cell::text(label)].into_iter().chain(usage_table::cells(&row.sums)));
    }
    table
}

fn draw(context: &mut Context, overview: &Overview) -> io::Result<()> {
    context.out.table(periods(overview))?;
    let by_cost = context.out.shows_cost && overview.all_time.sums.list_value().is_some();
    let size = move |sums: &Sums| if by_cost { sums.cost.to_f64() } else { sums.tokens.total() as f64 };
    let figure = move |sums: &Sums| {
        if by_cost { usage_table::cost(sums).shown(false).into_owned() } else { text::short_count(sums.tokens.total()) }
    };

    let busy_days = overview.days.iter().filter(|(_, sums)| size(sums) > 0.0);
    if let Some((day, peak)) = busy_days.max_by(|(_, left), (_, right)| size(left).total_cmp(&size(right))) {
        let level =
            |(_, sums): &(String, Sums)| "·▁▂▃▄▅▆▇█".chars().nth((size(sums) / size(peak) * 8.0).ceil() as usize);
        let sparkline: String = overview.days.iter().filter_map(level).collect();
        let (days, peak) = (overview.days.len(), figure(peak));
        context.out.line(format_args!(
            "\nLast {days} days  {ACCENT}{sparkline}{ACCENT:#}  {DIM}peak {peak} on {day}{DIM:#}"
        ))?;
    }
    if let Some(plan) = overview.plan.filter(|_| context.out.shows_cost) {
        let value =
            plan.list_value.amount().map_or("have no known value".into(), |_| format!("list at {}", plan.list_value));
        let price = text::dollars(plan.price);
        context.out.line(format_args!("\nPlans cost {price} a month, and this month's calls on them {value}."))?;
    }

    let (when, row) = if overview.month.sums.span.is_some() {
        ("this month", &overview.month)
    } else {
        ("of all time", &overview.all_time)
    };
    let projects = text::ProjectNames::of(row);
    let lists = [
        ("agents", row.split_by(|part| part.agent.as_str())),
        ("models", row.split_by(|part| part.model_name())),
        ("projects", row.split_by(|part| part.project.map_or("unknown", |path| projects.shown(path)))),
    ];
    let has_room = context.out.width >= 60;
    let name_width = context.out.width.saturating_sub(24 + if has_room { BAR_WIDTH } else { 0 }).clamp(8, 28);
    for (title, entries) in lists {
        context.out.line(format_args!("\n{BOLD}Top {title} {when}{BOLD:#}"))?;
        for (name, entry) in entries.iter().take(TOP) {
            let name = text::shortened(&text::printable(name), name_width).into_owned();
            let padding = " ".repeat(name_width.saturating_sub(name.width()));
            let bar = if has_room { bar(size(&entry.sums) / size(&row.sums)) } else { String::new() };
            let (figure, tokens) = (figure(&entry.sums), text::short_count(entry.sums.tokens.total()));
            let (figure, tokens) = if entry.sums.tokens.is_zero() {
                (text::UNKNOWN.into(), text::UNKNOWN.into())
            } else {
                (figure, tokens)
            };
            let tokens = if by_cost { format!("  {DIM}{tokens:>6}{DIM:#}") } else { String::new() };
            context.out.line(format_args!("  {name}{padding}  {bar} {figure:>10}{tokens}"))?;
        }
    }
    draw_limits(context, &overview.limits)?;
    context.out.line("")?;
    context.out.note(DIM, text::ABOUT_COST)
}

fn draw_limits(context: &mut Context, Limits { quotas, budgets, .. }: &Limits) -> io::Result<()> {
    let mut running = quotas.iter().filter(|quota| !quota.expired).peekable();
    if running.peek().is_some() {
        context.out.line(format_args!("\n{BOLD}Quotas{BOLD:#}"))?;
        gauges::draw_quotas(context, running)?;
    }
    let mut pressing = budgets.iter().filter(|budget| budget.needs_attention()).peekable();
    if pressing.peek().is_some() {
        context.out.line(format_args!("\n{BOLD}Budgets{BOLD:#}"))?;
        gauges::draw_budgets(context, pressing)?;
    }
    Ok(())
}
