//! The columns of tokens and cost that every report ends with.

use itertools::Itertools;
use pawtrail_engine::model::Usd;
use pawtrail_engine::report::{Row, Sums};
use pawtrail_engine::text::Worth;

use crate::output::{Cell, Column, text};

/// Those that would hold only zeros are left to CSV.
pub fn columns(totals: &Sums) -> [Column; 16] {
    let extras = totals.extras;
    [
        Column::number("Calls", "calls").dispensable(10),
        Column::roundable("Input", "inputTokens").dispensable(2),
        Column::roundable("Output", "outputTokens").dispensable(2),
        Column::roundable("Cache write", "cacheCreationTokens").dispensable(2),
        Column::roundable("Cache read", "cacheReadTokens").dispensable(2),
        Column::number("Tokens", "totalTokens"),
        Column::money("Cost", "totalCost"),
        Column::roundable("Unpriced", "unpricedTokens").about_money().drawn_if(totals.unpriced_tokens > 0),
        Column::number("", "cacheCreation1hTokens").drawn_if(false),
        Column::number("", "reasoningTokens").drawn_if(false),
        Column::number("", "coarseTokens").drawn_if(false),
        Column::number("", "webSearches").drawn_if(false),
        Column::money("Reported", "reportedCost").drawn_if(totals.has_bare_cost),
        Column::money("Yuan", "reportedCostYuan").drawn_if(totals.has_bare_cost && extras.microyuan > 0),
        Column::number("Credits", "credits").drawn_if(extras.microcredits > 0),
        Column::roundable("Unsplit", "unsplitTokens").drawn_if(extras.unsplit_tokens > 0),
    ]
}

pub fn cells(sums: &Sums) -> [Cell; 16] {
    let Sums { tokens, extras, .. } = sums;
    let known = |count| if text::lacks_counts(sums) { Cell::Unknown } else { Cell::Count(count) };
    [
        calls(sums),
        known(tokens.input),
        known(tokens.output),
        known(tokens.cache_write),
        known(tokens.cache_read),
        self::tokens(sums),
        cost(sums),
        known(sums.unpriced_tokens),
        known(tokens.cache_write_1h),
        known(tokens.reasoning),
        Cell::Count(sums.coarse_tokens),
        Cell::Count(extras.web_searches),
        if extras.reported.cost > Usd::ZERO { Cell::Dollars(extras.reported.cost) } else { Cell::Blank },
        extras.yuan().map_or(Cell::Blank, Cell::text),
        extras.credits().map_or(Cell::Blank, Cell::text),
        if extras.unsplit_tokens > 0 { Cell::Count(extras.unsplit_tokens) } else { Cell::Blank },
    ]
}

pub fn calls(sums: &Sums) -> Cell {
    if text::lacks_calls(sums) { Cell::Unknown } else { Cell::Count(sums.calls) }
}

pub fn tokens(sums: &Sums) -> Cell {
    if text::lacks_counts(sums) { Cell::Unknown } else { Cell::Count(sums.tokens.total()) }
}

pub fn cost(sums: &Sums) -> Cell {
    Worth::of(sums).into()
}

pub fn models_column() -> Column {
    Column::name("Models", "models").dispensable(9).not_in_csv()
}

pub fn models(row: &Row) -> Cell {
    let names =
        row.split_by(|part| part.model_name()).into_iter().map(|(model, _)| model.trim_start_matches("claude-"));
    Cell::Text(names.into_iter().join(", "))
}
