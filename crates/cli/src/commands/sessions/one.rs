//! `session --id`: one session, call by call.

use anyhow::Result;
use pawtrail_engine::Detail;
use pawtrail_engine::model::{Call, Usd};
use pawtrail_engine::prices::Cost;
use pawtrail_engine::report::{Dimension, Figures, Usage};
use serde::Serialize;

use super::why_dear::WhyDear;
use crate::commands::{Context, usage_table};
use crate::output::{BOLD, Cell, Column, Format, Table};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OneSession<'a> {
    session_id: &'a str,
    #[serde(flatten)]
    figures: Figures<'a>,
    #[serde(flatten)]
    why: serde_json::Value,
    entries: Vec<Entry<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    timestamp: String,
    model: &'a str,
    subagent: Option<&'a str>,
    input_tokens: u64,
    output_tokens: u64,
    cache_creation_tokens: u64,
    cache_read_tokens: u64,
    #[serde(rename = "costUSD")]
    cost_usd: Usd,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    missing_pricing: bool,
}

fn entry<'a>(usage: &'a Usage, call: &Call) -> Entry<'a> {
    let (origin, cost) = (usage.settled.origin(call.origin), usage.cost(call));
    Entry {
        timestamp: call.at.to_string(),
        model: origin.model.as_deref().unwrap_or("unknown"),
        subagent: origin.subagent.as_deref(),
        input_tokens: call.tokens().input,
        output_tokens: call.tokens().output,
        cache_creation_tokens: call.tokens().cache_write,
        cache_read_tokens: call.tokens().cache_read,
        cost_usd: cost.usd().unwrap_or_default(),
        missing_pricing: matches!(cost, Cost::Unpriced(_)),
    }
}

pub fn run(context: &mut Context, start_of_id: &str) -> Result<()> {
    if context.engine.is_team() {
        context.engine.filter.sessions = vec![start_of_id.into()];
    }
    let snapshot = context.ask(Detail::Calls)?;
    let (usage, id) = (&snapshot.usage, snapshot.session_named(start_of_id, &context.engine.filter)?);
    context.engine.filter.only_session(id);
    let filter = &context.engine.filter;
    let (calls, totals) =
        (usage.calls(filter), usage.report(&[Dimension::Session], filter, &context.engine.calendar).totals);
    let why = WhyDear::of(context, usage, &calls)?;
    if context.out.format == Format::Json {
        let entries = calls.iter().map(|call| entry(usage, call)).collect();
        context.out.json(&OneSession { session_id: id, figures: totals.figures(), why: why.json(), entries })?;
    } else {
        let labels = [Column::label("Time", "timestamp"), Column::name("Model", "model")];
        let subagent = Column::name("Subagent", "subagent").dispensable(9);
        let mut table = Table::new(
            labels.into_iter().chain(usage_table::columns(&totals.sums).into_iter().skip(1)).chain([subagent]),
        );
        for call in calls {
            let (origin, sums) = (usage.settled.origin(call.origin), usage.sums([call]));
            let labels = [context.time_cell(call.at, "%m-%d %H:%M"), Cell::or_unknown(origin.model.as_ref())];
            let subagent = origin.subagent.as_ref().map_or(Cell::Blank, Cell::text);
            table.row(labels.into_iter().chain(usage_table::cells(&sums).into_iter().skip(1)).chain([subagent]));
        }
        table.total(
            [Cell::text("Total"), Cell::Blank].into_iter().chain(usage_table::cells(&totals.sums).into_iter().skip(1)),
        );
        let is_drawn = context.out.format == Format::Table;
        if let Some(title) = why.title.as_ref().filter(|_| is_drawn) {
            context.out.note(BOLD, title)?;
        }
        context.out.table(table)?;
        if is_drawn {
            why.draw(context)?;
        }
    }
    Ok(context.footnotes(snapshot, &totals)?)
}
