use std::num::{NonZeroU64, ParseIntError};

use anyhow::Result;
use clap::Args;
use pawtrail_engine::Detail;
use pawtrail_engine::model::{AgentId, Moment, Usd};
use pawtrail_engine::report::{Block, BurnRate, LimitStatus, Projection, Row};
use serde::Serialize;

use super::{Context, Order, usage_table};
use crate::output::{Cell, Column, DIM, Format, GOOD, Table, text};

const RECENT: i64 = 3 * Moment::DAY;

#[derive(Args)]
pub struct Arguments {
    /// Only the block that is running now
    #[arg(short, long)]
    active: bool,
    /// Only the last three days
    #[arg(short, long)]
    recent: bool,
    /// Hold the running block against this many tokens, or against the largest finished block
    #[arg(short, long, value_name = "N|max", value_parser = token_limit)]
    token_limit: Option<TokenLimit>,
    /// How long a block lasts
    #[arg(short = 'n', long, value_name = "HOURS", default_value = "5", value_parser = hours_as_millis)]
    session_length: i64,
    /// Oldest or newest first [default: asc]
    #[arg(short, long, ignore_case = true)]
    order: Option<Order>,
    /// Add a row for each model
    #[arg(short, long)]
    breakdown: bool,
}

#[derive(Clone, Copy)]
enum TokenLimit {
    Largest,
    Tokens(NonZeroU64),
}

fn token_limit(text: &str) -> Result<TokenLimit, ParseIntError> {
    if text.eq_ignore_ascii_case("max") { Ok(TokenLimit::Largest) } else { text.parse().map(TokenLimit::Tokens) }
}

fn hours_as_millis(text: &str) -> Result<i64, &'static str> {
    let hours = text.parse::<f64>().ok().filter(|hours| (0.01..=10_000.0).contains(hours));
    hours.map(|hours| (hours * Moment::HOUR as f64) as i64).ok_or("give a number of hours, such as 5 or 2.5")
}

#[derive(Serialize)]
struct Json<'a> {
    blocks: Vec<JsonBlock<'a>>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonBlock<'a> {
    id: String,
    start_time: String,
    end_time: String,
    actual_end_time: Option<String>,
    is_active: bool,
    is_gap: bool,
    entries: u64,
    models: Vec<&'a str>,
    token_counts: TokenCounts,
    total_tokens: u64,
    #[serde(rename = "costUSD")]
    cost_usd: Usd,
    unpriced_tokens: u64,
    burn_rate: Option<BurnRate>,
    projection: Option<Projection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    token_limit_status: Option<LimitStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage_limit_reset_time: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TokenCounts {
    input_tokens: u64,
    output_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_read_input_tokens: u64,
}

pub fn run(context: &mut Context, arguments: Arguments) -> Result<()> {
    let is_claude_by_default = context.engine.filter.agents.is_empty();
    if is_claude_by_default {
        context.engine.filter.agents.push(AgentId::new("claude"));
    }
    // Blocks are cut from all times.
    let time = std::mem::replace(&mut context.engine.filter.time, Moment::ALWAYS);
    let (snapshot, now) = (context.ask(Detail::Calls)?, context.engine.now);
    context.engine.filter.time = time;
    let mut blocks = snapshot.usage.blocks(&context.engine.filter, arguments.session_length, now);
    let limit = arguments.token_limit.and_then(|limit| match limit {
        TokenLimit::Tokens(tokens) => Some(tokens.get()),
        TokenLimit::Largest => {
            blocks.iter().filter(|block| !block.is_active).map(|block| block.row.sums.tokens.total()).max()
        }
    });
    let limit = limit.filter(|limit| *limit > 0);
    blocks
        .retain(|block| block.is_active || !(arguments.active || arguments.recent && block.start < now.plus(-RECENT)));
    if arguments.order == Some(Order::Desc) {
        blocks.reverse();
    }
    let totals = Row::joined(blocks.iter().map(|block| &block.row));
    let note_default = |context: &mut Context| match is_claude_by_default {
        true => context.out.note(DIM, "Only Claude Code is counted here, unless --agent names others."),
        false => Ok(()),
    };
    if arguments.active && blocks.is_empty() && !snapshot.is_empty() && context.out.format == Format::Table {
        context.out.line("No block is running.")?;
        return Ok(note_default(context)?);
    }
    if context.explains_emptiness(snapshot, blocks.is_empty())? {
        return Ok(note_default(context)?);
    }
    if context.out.format == Format::Json {
        let blocks = blocks.iter().map(|block| json(block, limit)).collect();
        context.out.json(&Json { blocks, warnings: snapshot.warnings(&context.engine.filter) })?;
    } else {
        context.out.table(table(context, &blocks, &totals, arguments.breakdown))?;
        blocks.iter().filter(|block| block.is_active).try_for_each(|block| describe_running(context, block, limit))?;
        context.out.note(DIM, "Blocks are estimated from the times of calls; the provider's own may differ.")?;
        note_default(context)?;
    }
    Ok(context.footnotes(snapshot, &totals)?)
}

fn json<'a>(block: &Block<'a>, limit: Option<u64>) -> JsonBlock<'a> {
    let sums = block.row.sums;
    JsonBlock {
        id: format!("{}{}", if block.is_gap { "gap-" } else { "" }, block.start),
        start_time: block.start.to_string(),
        end_time: block.end.to_string(),
        actual_end_time: sums.last().map(|last| last.to_string()),
        is_active: block.is_active,
        is_gap: block.is_gap,
        entries: sums.calls,
        models: block.row.distinct(|part| part.model_name()),
        token_counts: TokenCounts {
            input_tokens: sums.tokens.input,
            output_tokens: sums.tokens.output,
            cache_creation_input_tokens: sums.tokens.cache_write,
            cache_read_input_tokens: sums.tokens.cache_read,
        },
        total_tokens: sums.tokens.total(),
        cost_usd: sums.cost,
        unpriced_tokens: sums.unpriced_tokens,
        burn_rate: block.burn_rate,
        projection: block.projection,
        token_limit_status: limit.and_then(|limit| block.limit_status(limit)),
        usage_limit_reset_time: block.limit_resets_at.map(|at| at.to_string()),
    }
}

fn table(context: &Context, blocks: &[Block], totals: &Row, breakdown: bool) -> Table {
    let labels = [if breakdown { Column::name("Block", "startTime") } else { Column::label("Block", "startTime") }];
    let mut table =
        Table::new(labels.into_iter().chain(usage_table::columns(&totals.sums)).chain([usage_table::models_column()]));
    for block in blocks.iter().filter(|block| !block.is_gap) {
        let start = [context.time_cell(block.start, "%Y-%m-%d %H:%M")].into_iter();
        let cells = start.chain(usage_table::cells(&block.row.sums)).chain([usage_table::models(&block.row)]);
        if block.is_active {
            table.styled_row(GOOD, cells)
        } else {
            table.row(cells)
        }
        for (model, row) in block.row.split_by(|part| part.model_name()).iter().filter(|_| breakdown) {
            table.detail([Cell::Text(format!("  {model}"))].into_iter().chain(usage_table::cells(&row.sums)));
        }
    }
    table.total([Cell::text("Total")].into_iter().chain(usage_table::cells(&totals.sums)));
    table
}

fn describe_running(context: &mut Context, block: &Block, limit: Option<u64>) -> std::io::Result<()> {
    let (calendar, now) = (&context.engine.calendar, context.engine.now);
    let left = text::duration(block.end.millis() - now.millis());
    let mut sentences = vec![format!("The running block ends at {}, in {left}.", calendar.format(block.end, "%H:%M"))];
    if let Some((rate, projection)) = block.burn_rate.zip(block.projection) {
        let has_cost = context.out.shows_cost && block.row.sums.why_unpriced.is_none();
        let cost = if has_cost { format!(" and {}", text::dollars(projection.total_cost)) } else { String::new() };
        let (pace, tokens) =
            (text::short_count(rate.tokens_per_minute as u64), text::short_count(projection.total_tokens));
        sentences.push(format!("At {pace} tokens a minute, it would reach {tokens} tokens{cost}."));
    }
    if let Some(status) = limit.and_then(|limit| block.limit_status(limit)) {
        sentences.push(format!("That is {} of {}.", text::percent(status.percent_used), text::count(status.limit)));
    }
    sentences.extend(
        block
            .limit_resets_at
            .map(|at| format!("The provider says its limit resets at {}.", calendar.format(at, "%H:%M"))),
    );
    context.out.note(GOOD, &sentences.join(" "))
}
