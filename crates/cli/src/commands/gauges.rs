//! Quotas and budgets as bars.

use std::io;

use anstyle::Style;
use itertools::Itertools;
use pawtrail_engine::{BudgetStatus, Level, QuotaStatus};
use unicode_width::UnicodeWidthStr;

use super::Context;
use crate::output::{ACCENT, BAD, CAUTION, DIM, text};

pub const BAR_WIDTH: usize = 20;

struct Gauge<'a> {
    label: &'a str,
    percent: Option<f64>,
    level: Level,
    remark: String,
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

pub fn bar(share: f64) -> String {
    let filled = ((share * BAR_WIDTH as f64).ceil() as usize).min(BAR_WIDTH);
    format!("{ACCENT}{}{ACCENT:#}{DIM}{}{DIM:#}", "█".repeat(filled), "·".repeat(BAR_WIDTH - filled))
}
