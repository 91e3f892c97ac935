//! Wording that the dashboards share.

use itertools::Itertools;
use pawtrail_model::{Tokens, Usd};
use pawtrail_report::Measure;

use super::{count, exact_dollars, short_count, shortened};

pub const ABOUT_COST: &str = "Cost is list value: what the API would charge, not your bill.";
pub const ABOUT_HOOKS: &str =
    "After `pawtrail hooks install`, agents say here what they are doing and when they need you.";
/// Quotes and lists nested deeper are drawn flat, since each level costs a pass over all that it holds.
pub const DEEPEST_MARKDOWN: isize = 32;

pub const NO_LIMITS: &str = "No quota is known and no budget is set. Codex logs its own quota, and Claude Code's comes with \
                             `pawtrail statusline --install`. Budgets go under `[[budgets]]` in the config.";
pub const NO_CONVERSATION: &str = "Its agent stores no text, or it was deleted, forgotten or excluded.";
pub const BUCKETS: [&str; 4] = ["Input", "Cache read", "Cache write", "Output"];

const PREVIEW_WIDTH: usize = 160;

/// In the order of [`BUCKETS`].
pub fn bucket_counts(tokens: Tokens) -> [u64; 4] {
    [tokens.input, tokens.cache_read, tokens.cache_write, tokens.output]
}

pub fn capitalised(word: impl ToString) -> String {
    let mut word = word.to_string();
    word.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    word
}

/// A warning or an error, to stand on its own.
pub fn sentence(words: &str) -> String {
    capitalised(words.trim_end_matches('.')) + "."
}

pub fn session_title(title: Option<&str>, id: &str) -> String {
    title.map_or_else(|| format!("Session {}", shortened(id, 14)), Into::into)
}

/// The start of a message, on one line.
pub fn preview(content: &str) -> String {
    let start = &content[..content.floor_char_boundary(4 * PREVIEW_WIDTH)];
    shortened(&start.split_whitespace().join(" "), PREVIEW_WIDTH).into()
}

/// `▲ 25%` for 0.25.
pub fn change(change: f64) -> String {
    format!("{} {:.0}%", if change < 0.0 { '▼' } else { '▲' }, change.abs() * 100.0)
}

/// A chart's ticks are round, so their zeros after the point say nothing.
pub fn tick(measure: Measure, tick: f64) -> String {
    match measure {
        Measure::Cost if tick.fract() == 0.0 => format!("${}", count(tick as u64)),
        // A multiple of a tenth is not quite round in binary.
        Measure::Cost => Usd::from_f64((tick * 1e9).round() / 1e9).map(exact_dollars).unwrap_or_default(),
        Measure::Tokens => {
            let short = short_count(tick.round() as u64);
            let digits = short.trim_end_matches(char::is_alphabetic);
            let round = if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits };
            format!("{round}{}", &short[digits.len()..])
        }
    }
}
