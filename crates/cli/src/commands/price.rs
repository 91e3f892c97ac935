//! `price`: what one call costs, and why.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use jiff::civil::DateTime;
use pawtrail_engine::EngineError;
use pawtrail_engine::model::{Counts, Grain, Modifiers, Moment, Tokens};
use pawtrail_engine::prices::{AppliedRates, Bucket, Cost, Resolution};
use serde::Serialize;

use super::Context;
use crate::output::{BOLD, Cell, Column, DIM, Format, Table, text};

#[derive(Args)]
pub struct Arguments {
    /// The model's id, as the agent logs it
    #[arg(id = "id", value_name = "MODEL")]
    model: String,
    /// Who bills it [default: the model's maker]
    #[arg(long)]
    provider: Option<String>,
    /// When the call was made, such as 2026-12-01T10:00:00Z [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Uncached input tokens
    #[arg(long, value_name = "N", default_value_t)]
    input: u32,
    /// Tokens read from the cache
    #[arg(long, value_name = "N", default_value_t)]
    cache_read: u32,
    /// All cache writes, the one-hour ones too
    #[arg(long, value_name = "N", default_value_t)]
    cache_write: u32,
    /// The part of those writes that is kept for an hour
    #[arg(long = "cache-write-1h", value_name = "N", default_value_t)]
    cache_write_1h: u32,
    /// Output tokens, reasoning too
    #[arg(long, value_name = "N", default_value_t)]
    output: u32,
    /// Searches that the provider ran
    #[arg(long, value_name = "N", default_value_t)]
    web_searches: u32,
    /// Such as fast
    #[arg(long)]
    speed: Option<String>,
    /// Such as batch, flex or priority
    #[arg(long, value_name = "TIER")]
    service_tier: Option<String>,
    /// Where inference had to run, such as us
    #[arg(long)]
    region: Option<String>,
}

/// Amounts are strings, so that they stay exact.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JsonPricing {
    usd: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    billed_as: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    matched_by: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    rates: BTreeMap<&'static str, String>,
}

impl JsonPricing {
    pub fn new(cost: Cost, resolution: Option<&Resolution>, rates: Option<&AppliedRates>) -> Self {
        Self {
            usd: cost.usd().map(|usd| usd.to_string()),
            reason: if let Cost::Unpriced(reason) = cost { Some(reason.to_string()) } else { None },
            source: rates.map(|rates| rates.source.into()),
            billed_as: resolution.map(Resolution::to_string),
            matched_by: resolution.map(|resolution| resolution.matched.to_string()),
            rates: rates
                .iter()
                .flat_map(|rates| rates.listed())
                .map(|(bucket, rate)| (bucket.into(), rate.to_string()))
                .collect(),
        }
    }
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let Arguments { model, provider, input, cache_read, cache_write, cache_write_1h, output, .. } = &arguments;
    if cache_write_1h > cache_write {
        return Err(
            EngineError::wrong_call("--cache-write-1h is a part of --cache-write, so it cannot be larger").into()
        );
    }
    let at = arguments.at.as_deref().map_or(Ok(context.engine.now), |time| moment(context, time))?;
    let [input, cache_read, cache_write, cache_write_1h, output] =
        [input, cache_read, cache_write, cache_write_1h, output].map(|count| u64::from(*count));
    let tokens = Tokens::from(Counts { input, cache_read, cache_write, cache_write_1h, output, reasoning: 0 });
    let searches = arguments.web_searches.into();
    let modifiers = Modifiers {
        speed: arguments.speed.as_deref(),
        service_tier: arguments.service_tier.as_deref(),
        region: arguments.region.as_deref(),
    };
    let tariff = context.engine.price_list().tariff(provider.as_deref(), Some(model), &modifiers);
    let (cost, rates) =
        (tariff.cost(at, tokens, searches, Grain::Request), tariff.rates(at, tokens.prompt(), Grain::Request).ok());
    let (resolution, rates) = (tariff.resolution().ok(), rates.as_ref());

    match context.out.format {
        Format::Json => context.out.json(&JsonPricing::new(cost, resolution, rates))?,
        Format::Csv | Format::Markdown | Format::Html | Format::Jsonl => {
            let mut table = Table::new([
                Column::label("Model", "model"),
                Column::money("Cost", "usd"),
                Column::label("Source", "source"),
            ]);
            table.row([
                Cell::text(model),
                cost.usd().map_or(Cell::Unpriced, Cell::Exactly),
                Cell::or_unknown(rates.map(|rates| rates.source)),
            ]);
            context.out.table(table)?;
        }
        Format::Table => {
            context.out.line(format_args!("{BOLD}{}{BOLD:#}", text::printable(model)))?;
            let mut lines: Vec<_> = charges(tokens, searches, rates).into_iter().map(|charge| ("", charge)).collect();
            let only_rates = lines.is_empty() && rates.is_some();
            let listed = rates.iter().filter(|_| only_rates).flat_map(|rates| rates.listed());
            lines.extend(
                listed.map(|(bucket, rate)| {
                    ("", format!("{:<14} {}", text::bucket_name(bucket), text::rate(bucket, rate)))
                }),
            );
            lines.extend(text::price_facts(cost, resolution, rates).into_iter().skip(only_rates.into()));
            print_facts(context, &lines)?;
        }
    }
    Ok(())
}

/// A time with no offset is in the report's zone.
fn moment(context: &Context, text: &str) -> Result<Moment, EngineError> {
    let local = |_| context.engine.calendar.zone.to_timestamp(text.parse::<DateTime>()?);
    let unreadable =
        |_| EngineError::WrongCall(format!("--at `{text}` is not a time; write it like 2026-12-01T10:00:00Z"));
    text.parse::<Timestamp>().or_else(local).map(Moment::from).map_err(unreadable)
}

/// A line for each bucket that has anything in it.
pub fn charges(tokens: Tokens, searches: u64, rates: Option<&AppliedRates>) -> Vec<String> {
    let line = |(bucket, count): (Bucket, u64)| {
        let rate = rates.and_then(|rates| rates.get(bucket)).map(|rate| format!(" at {}", text::rate(bucket, rate)));
        format!("{:>11} {:<14}{}", text::count(count), text::bucket_name(bucket), rate.unwrap_or_default())
            .trim_end()
            .to_owned()
    };
    Bucket::counts(tokens, searches).map(line).collect()
}

pub fn print_facts(context: &mut Context, facts: &[(&str, String)]) -> std::io::Result<()> {
    facts.iter().try_for_each(|(label, fact)| {
        context.out.line(format_args!("  {DIM}{label:<8}{DIM:#} {}", text::printable(fact)))
    })
}
