//! Days as people type them.

use std::ops::Range;

use itertools::Itertools;
use jiff::ToSpan;
use jiff::civil::Date;
use pawtrail_model::Moment;

use crate::Calendar;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadDate {
    #[error("{0} `{1}` is not a date; write it like 2026-12-01, 20261201, 2026-12, today, yesterday or 7d")]
    Unreadable(&'static str, String),
    #[error("{0} `{1}` could have the day or the month first; write the year first, like 2026-12-01")]
    Ambiguous(&'static str, String),
    #[error("{0} `{1}` has a time of day; give only the day, like 2026-12-01")]
    WithTime(&'static str, String),
    #[error("{0} `{1}` is not on the calendar")]
    Impossible(&'static str, String),
    #[error("--since {0} is after --until {1}")]
    Reversed(Date, Date),
}

/// Inclusive days.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DateRange {
    pub since: Option<Date>,
    pub until: Option<Date>,
}

impl DateRange {
    pub fn parse(since: Option<&str>, until: Option<&str>, today: Date) -> Result<Self, BadDate> {
        let since = since.map(|text| days("--since", text, today)).transpose()?.map(|(first, _)| first);
        let until = until.map(|text| days("--until", text, today)).transpose()?.map(|(_, last)| last);
        match since.zip(until) {
            Some((since, until)) if since > until => Err(BadDate::Reversed(since, until)),
            _ => Ok(Self { since, until }),
        }
    }

    pub fn moments(self, calendar: &Calendar) -> Range<Moment> {
        let start = self.since.map_or(Moment::default(), |day| calendar.start_of(day));
        start..calendar.start_of(self.until.unwrap_or(Date::MAX).saturating_add(1.day()))
    }
}

/// The first and the last day that a text stands for.
fn days(option: &'static str, typed: &str, today: Date) -> Result<(Date, Date), BadDate> {
    let text = typed.trim().to_lowercase();
    if let Some(back) = days_back(&text) {
        let day = today.saturating_sub(i32::from(back).days());
        return Ok((day, day));
    }
    if text.contains(':') {
        return Err(BadDate::WithTime(option, typed.into()));
    }
    if let Some(days) = with_month_name(&text) {
        return Ok(days);
    }
    let unreadable = || BadDate::Unreadable(option, typed.into());
    let parts: Vec<_> = match text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit()) {
        true => vec![&text[..4], &text[4..6], &text[6..]],
        false => text.split(['-', '/', '.']).collect(),
    };
    let numbers =
        parts.iter().map(|part| part.parse::<u16>()).collect::<Result<Vec<_>, _>>().map_err(|_| unreadable())?;
    let date = |year: u16, month: u16, day: u16| {
        let date = || Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok();
        date().filter(|_| year >= 1970).ok_or_else(|| BadDate::Impossible(option, typed.into()))
    };
    match numbers[..] {
        [year @ 1000..=9999] => date(year, 1, 1).map(|first| (first, first.last_of_year())),
        [year @ 1000..=9999, month] => date(year, month, 1).map(|first| (first, first.last_of_month())),
        [year @ 1000..=9999, month, day] => date(year, month, day).map(|day| (day, day)),
        [_, _, _] => Err(BadDate::Ambiguous(option, typed.into())),
        _ => Err(unreadable()),
    }
}

/// A span such as `7d` or `2 weeks` includes today.
fn days_back(text: &str) -> Option<u16> {
    let (count, unit) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit())?);
    let length = match unit.trim_start() {
        "today" if count.is_empty() => return Some(0),
        "yesterday" if count.is_empty() => return Some(1),
        "d" | "day" | "days" => 1,
        "w" | "week" | "weeks" => 7,
        _ => return None,
    };
    count.parse::<u16>().ok()?.checked_mul(length)?.checked_sub(1)
}

/// `1 Dec 2026`, `December 1, 2026` or `Dec 2026`.
fn with_month_name(text: &str) -> Option<(Date, Date)> {
    let words = text.split([' ', ',', '.', '-']).filter(|word| !word.is_empty()).join(" ");
    let day = |words: &str| {
        let forms = ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"];
        forms.into_iter().filter_map(|form| Date::strptime(form, words).ok()).find(|day| day.year() >= 1970)
    };
    day(&words).map(|day| (day, day)).or_else(|| day(&format!("1 {words}")).map(|first| (first, first.last_of_month())))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    fn range(since: &str, until: &str) -> Result<[Date; 2], BadDate> {
        let range = DateRange::parse(Some(since), Some(until), date(2027, 1, 2))?;
        Ok([range.since.unwrap(), range.until.unwrap()])
    }

    #[test]
    fn every_spelling_of_a_day_is_that_day() {
        for text in ["2027-01-01", "20270101", "2027/01/01", "2027.1.1", " Yesterday ", "2d", "2 days", "Jan 1, 2027"] {
            assert_eq!(range(text, text), Ok([date(2027, 1, 1); 2]), "{text}");
        }
    }

    #[test]
    fn a_span_of_weeks_includes_today() {
        assert_eq!(range("2w", "1 week"), Ok([date(2026, 12, 20), date(2026, 12, 27)]));
    }

    #[test]
    fn a_month_runs_from_its_first_day_to_its_last() {
        assert_eq!(range("2026-02", "2026-02"), Ok([date(2026, 2, 1), date(2026, 2, 28)]));
    }

    #[test]
    fn bad_ambiguous_and_reversed_dates_are_refused() {
        assert!(matches!(range("2026-02-30", "today"), Err(BadDate::Impossible("--since", _))));
        assert!(matches!(range("today", "01/02/2027"), Err(BadDate::Ambiguous("--until", _))));
        assert!(matches!(range("soon", "today"), Err(BadDate::Unreadable(..))));
        assert!(matches!(range("today", "yesterday"), Err(BadDate::Reversed(..))));
    }
}
