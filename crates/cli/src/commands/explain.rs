use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use pawtrail_engine::Detail;
use pawtrail_engine::model::{AgentId, Usd};
use pawtrail_engine::prices::Cost;
use pawtrail_engine::report::{Explained, Figures, Sums};
use serde::Serialize;

use super::price::{self, JsonPricing};
use super::{Context, usage_table};
use crate::output::{BOLD, Cell, Column, DIM, Format, OneByOne, Shown, Table, text};

const SHOWN_BY_DEFAULT: usize = 20;

#[derive(Args)]
pub struct Arguments {
    /// Only the latest N calls, or all for 0 [default: 20 in a table, else all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Serialize)]
struct Json<'a, Calls> {
    calls: Calls,
    totals: Shown<Figures<'a>>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonCall<'a> {
    key: String,
    at: String,
    agent: &'a AgentId,
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shared: Option<bool>,
    session: &'a str,
    subagent: Option<&'a str>,
    project: Option<&'a str>,
    provider: Option<&'a str>,
    model: Option<&'a str>,
    speed: Option<&'a str>,
    service_tier: Option<&'a str>,
    region: Option<&'a str>,
    #[serde(flatten)]
    figures: Figures<'a>,
    machine: Option<&'a str>,
    file: &'a str,
    dropped_copies: Vec<String>,
    pricing: JsonPricing,
}

fn sums(explained: &Explained) -> Sums {
    let mut sums = Sums::default();
    sums.add(explained.call, explained.origin, explained.cost);
    sums
}

impl<'a> JsonCall<'a> {
    fn new(explained: Explained<'a>) -> Self {
        let origin = explained.origin.borrowed();
        let unpriced_models = explained.cost.usd().is_none().then(|| origin.model.unwrap_or("unknown"));
        Self {
            key: explained.call.key.to_string(),
            at: explained.call.at.to_string(),
            agent: &explained.source.agent,
            user: explained.member,
            shared: explained.is_shared,
            session: origin.session,
            subagent: origin.subagent,
            project: explained.project,
            provider: origin.provider,
            model: origin.model,
            speed: origin.modifiers.speed,
            service_tier: origin.modifiers.service_tier,
            region: origin.modifiers.region,
            figures: Figures::new(&sums(&explained), unpriced_models.into_iter().collect()),
            machine: explained.machine,
            file: &explained.source.path,
            dropped_copies: explained.dropped.iter().map(ToString::to_string).collect(),
            pricing: JsonPricing::new(explained.cost, explained.resolution, explained.rates.as_ref()),
        }
    }
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let snapshot = context.ask(Detail::Calls)?;
    let filter = context.engine.filter.clone();
    let totals = snapshot.usage.report(&[], &filter, &context.engine.calendar).totals;
    let calls = snapshot.usage.explain(&filter);
    if context.explains_emptiness(snapshot, calls.len() == 0)? {
        return Ok(());
    }
    let limit = arguments.limit.or((context.out.format == Format::Table).then_some(SHOWN_BY_DEFAULT));
    let left_out = limit.filter(|limit| *limit > 0).map_or(0, |limit| calls.len().saturating_sub(limit));
    let calls = calls.skip(left_out);
    match context.out.format {
        Format::Json => {
            let shows_cost = context.out.shows_cost;
            let calls = calls.map(|call| anyhow::Ok(Shown { value: JsonCall::new(call), shows_cost }));
            context.out.json_as_given(&Json {
                calls: OneByOne(calls.into()),
                totals: Shown { value: totals.figures(), shows_cost },
                warnings: snapshot.warnings(&filter),
            })?
        }
        Format::Csv | Format::Markdown | Format::Html | Format::Jsonl => {
            context.out.long_table(&columns(&totals.sums), calls.map(cells))?
        }
        Format::Table => {
            calls.into_iter().try_for_each(|call| describe(context, &call))?;
            let mut table = Table::new(usage_table::columns(&totals.sums));
            table.styled_row(BOLD, usage_table::cells(&totals.sums));
            context.out.table(table)?;
        }
    }
    if left_out > 0 {
        let earlier = text::counted(left_out as u64, "earlier call");
        context.out.note(DIM, &format!("The total also holds {earlier}; --limit 0 shows all."))?;
    }
    Ok(context.footnotes(snapshot, &totals)?)
}

fn describe(context: &mut Context, explained: &Explained) -> std::io::Result<()> {
    let Explained { call, origin, source, .. } = explained;
    let time = context.engine.calendar.format(call.at, "%Y-%m-%d %H:%M:%S");
    let model = text::printable(origin.model.as_deref().unwrap_or("unknown model"));
    context.out.line(format_args!("{BOLD}{time}  {}  {model}{BOLD:#}", source.agent))?;
    let mut facts = context.engine.call_facts(explained);
    let rates = explained.rates.as_ref().filter(|_| context.out.shows_cost);
    facts.extend(
        price::charges(origin.priced(call.tokens()), call.web_searches(), rates).into_iter().map(|charge| ("", charge)),
    );
    if context.out.shows_cost {
        facts.extend(text::price_facts(explained.cost, explained.resolution, rates));
    }
    price::print_facts(context, &facts)?;
    context.out.line("")
}

fn columns(totals: &Sums) -> Vec<Column> {
    let labels = [("Time", "at"), ("Agent", "agent"), ("Session", "session"), ("Model", "model")];
    let sources = [
        ("Machine", "machine"),
        ("File", "file"),
        ("Dropped copies", "droppedCopies"),
        ("Rates", "rates"),
        ("Rates from", "ratesSource"),
    ];
    let column = |(title, key)| Column::label(title, key);
    let (labels, sources) = (labels.map(column), sources.map(column));
    labels.into_iter().chain(usage_table::columns(totals)).chain(sources).collect()
}

fn cells(explained: Explained) -> Vec<Cell> {
    let Explained { call, origin, source, dropped, rates, .. } = &explained;
    let labels = [
        Cell::text(call.at),
        Cell::text(&source.agent),
        Cell::text(&origin.session),
        Cell::or_unknown(origin.model.as_ref()),
    ];
    let applied = |(bucket, rate): (_, Usd)| format!("{bucket} {rate}");
    let (rates, why) = match (explained.cost, rates) {
        (Cost::Unpriced(reason), _) => (Cell::text(reason), Cell::Unknown),
        (_, rates) => (
            Cell::or_unknown(rates.as_ref().map(|rates| rates.listed().map(applied).join("; "))),
            Cell::or_unknown(rates.as_ref().map(|rates| rates.source)),
        ),
    };
    let sources = [
        Cell::or_unknown(explained.machine),
        Cell::text(&source.path),
        Cell::Text(dropped.iter().join("; ")),
        rates,
        why,
    ];
    labels.into_iter().chain(usage_table::cells(&sums(&explained))).chain(sources).collect()
}
