//! Numbers and names, as people read them in every front end.

mod calls;
mod dashboards;
mod names;
mod sums;
mod times;

use std::borrow::Cow;

pub use calls::{bucket_name, price_facts, rate};
pub use dashboards::*;
use itertools::Itertools;
pub use names::{ProjectNames, ShortIds, speaker};
use pawtrail_model::{Moment, Usd};
pub use sums::{
    LeftOut, UNKNOWN, Worth, cache_misses, calls, coarse_note, cost, doubt, doubt_notes, figures_apart, hourly,
    lacks_calls, lacks_counts, lower_bound_note, spent, tokens,
};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Text from a store, without what a terminal would obey or what would turn a line around.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |letter: char| letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let stand_in = |letter: char| if letter.is_whitespace() { ' ' } else { '\u{fffd}' };
    match text.contains(is_unsafe) {
        true => text.chars().map(|letter| if is_unsafe(letter) { stand_in(letter) } else { letter }).collect(),
        false => text.into(),
    }
}

/// The same, but it keeps its lines and tabs.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(|line| line.trim_end_matches('\r').split('\t').map(printable).join("\t")).join("\n")
}

/// One line of code or output, whose width can be counted.
pub fn code_line(line: &str) -> String {
    printable(&line.replace('\t', "    ")).into_owned()
}

fn grouped(digits: &str) -> String {
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

pub fn count(number: u64) -> String {
    grouped(&number.to_string())
}

/// Three figures and a letter, such as 12.3M.
pub fn short_count(number: u64) -> String {
    if number < 10_000 {
        return count(number);
    }
    let mut value = number as f64;
    for letter in "KMBTQ".chars() {
        value /= 1000.0;
        let decimals = match value {
            ..9.995 => 2,
            ..99.95 => 1,
            ..999.5 => 0,
            _ => continue,
        };
        return format!("{value:.decimals$}{letter}");
    }
    count(number)
}

/// In cents, but never $0.00 for what is not free.
pub fn dollars(amount: Usd) -> String {
    match amount.rounded(2).split_once('.') {
        Some(("0", "00")) if amount > Usd::ZERO => "<$0.01".into(),
        Some((whole, cents)) => format!("${}.{cents}", grouped(whole)),
        None => format!("${amount}"),
    }
}

/// For an estimate, whose cents would say nothing.
pub fn about_dollars(amount: Usd) -> String {
    if amount.to_f64() < 10.0 { dollars(amount) } else { format!("${}", grouped(&amount.rounded(0))) }
}

/// With every digit, and never half a number of cents.
pub fn exact_dollars(amount: Usd) -> String {
    let digits = amount.to_string();
    format!("${digits}{}", if digits.split_once('.').is_some_and(|(_, cents)| cents.len() == 1) { "0" } else { "" })
}

pub fn counted(number: u64, thing: &str) -> String {
    format!("{} {thing}{}", count(number), if number == 1 { "" } else { "s" })
}

/// Whole, but never 100% for what is not used up.
pub fn percent(percent: f64) -> String {
    format!("{:.0}%", if percent < 100.0 { percent.round().min(99.0) } else { percent.round() })
}

pub fn duration(millis: i64) -> String {
    let minutes = millis.max(0) / Moment::MINUTE;
    match (minutes / 1440, minutes / 60 % 24, minutes % 60) {
        (0, 0, minutes) => format!("{minutes}m"),
        (0, hours, minutes) => format!("{hours}h {minutes}m"),
        (days, hours, _) => format!("{days}d {hours}h"),
    }
}

pub fn shortened(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let mut room = width.saturating_sub(1) as isize;
    let fits = |letter: &char| {
        room -= letter.width().unwrap_or_default() as isize;
        room >= 0
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

pub fn ending(text: &str, width: usize) -> String {
    shortened(&text.chars().rev().collect::<String>(), width).chars().rev().collect()
}

/// Later lines keep the first one's indent.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let indent = &text[..text.len() - text.trim_start().len()];
    let options = textwrap::Options::new(width).break_words(false).subsequent_indent(indent);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).into_iter().map(Cow::into_owned).collect()
}

pub fn as_markdown(text: &str) -> String {
    let escape = |letter| [r"\`*_[]<>|&~".contains(letter).then_some('\\'), Some(letter)];
    text.chars().flat_map(escape).flatten().collect()
}

/// A word for a command that the user will paste into a shell.
pub fn quoted(word: &str) -> String {
    let word = printable(word);
    shlex::try_quote(&word).map(Cow::into_owned).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_counts_round_into_the_next_letter() {
        let shown = [9999, 12_345, 999_499, 999_500, 1_234_000_000].map(short_count);
        assert_eq!(shown, ["9,999", "12.3K", "999K", "1.00M", "1.23B"]);
    }

    #[test]
    fn a_fraction_of_a_cent_is_not_shown_as_free() {
        let shown = ["0", "0.004", "1234.565"].map(|amount| dollars(amount.parse().unwrap()));
        assert_eq!(shown, ["$0.00", "<$0.01", "$1,234.57"]);
    }

    #[test]
    fn wide_letters_take_two_columns() {
        assert_eq!(shortened("数据仓库", 6), "数据…");
    }
}
