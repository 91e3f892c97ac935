//! The tables that can answer for a day, from the sums of a month down to single calls.

use std::ops::Range;

use jiff::tz::TimeZone;
use pawtrail_model::Moment;

use crate::rows::moment;

pub const QUARTER: i64 = 15 * Moment::MINUTE;
pub const CALLS_AS_SUMS: &str =
    "(SELECT *, at AS last, 1::int8 AS calls, input + cache_read + cache_write AS prompt FROM pawtrail.call) call";

/// The coarsest table whose rows for this day none of the `cuts` goes through, and the `day` of those rows.
pub fn coarsest(day: i32, cuts: &[i64]) -> (&'static str, i32) {
    let within = |days: Range<i32>| {
        let later = &cuts[cuts.partition_point(|at| *at <= i64::from(days.start) * Moment::DAY)..];
        &later[..later.partition_point(|at| *at < i64::from(days.end) * Moment::DAY)]
    };
    let month = inner_days_of_month(day);
    match within(day..day + 1) {
        [] if month.contains(&day) && within(month.clone()).is_empty() => ("pawtrail.month_sum", month.start),
        [] => ("pawtrail.day_sum", day),
        inside if inside.iter().all(|at| at % QUARTER == 0) => ("pawtrail.quarter_sum", day),
        _ => (CALLS_AS_SUMS, day),
    }
}

/// All but the first and the last. These belong to the month in every time zone.
fn inner_days_of_month(day: i32) -> Range<i32> {
    let date = TimeZone::UTC.to_datetime(moment(i64::from(day) * Moment::DAY).timestamp()).date();
    let first = day + 1 - i32::from(date.day());
    first + 1..first + i32::from(date.days_in_month()) - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_in_any_zone_is_read_from_sums_of_a_month_but_for_its_edges() {
        let at = |time: &str| Moment::parse(&format!("2026-{time}:00Z")).unwrap();
        let cuts = ["11-30T18:30", "12-31T18:37"].map(|time| at(time).millis());
        let day = |date: &str| at(&format!("{date}T00:00")).day() as i32;
        assert_eq!(
            ["11-29", "11-30", "12-01", "12-02", "12-30", "12-31"].map(|date| coarsest(day(date), &cuts)),
            [
                ("pawtrail.month_sum", day("11-02")),
                ("pawtrail.quarter_sum", day("11-30")),
                ("pawtrail.day_sum", day("12-01")),
                ("pawtrail.month_sum", day("12-02")),
                ("pawtrail.month_sum", day("12-02")),
                (CALLS_AS_SUMS, day("12-31")),
            ]
        );
    }
}
