//! Counts, dollars, shares and durations.

use itertools::Itertools;
use pawtrail_model::{Moment, Usd};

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
}
