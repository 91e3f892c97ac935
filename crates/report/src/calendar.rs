use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use pawtrail_model::Moment;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    Hour,
    Day,
    Week,
    Month,
}

/// Where days, weeks and months begin.
#[derive(Clone, Debug)]
pub struct Calendar {
    pub zone: TimeZone,
    pub week_start: Weekday,
    /// From 1 to 31. In a shorter month, its last day.
    pub billing_day: i8,
}

impl Calendar {
    pub fn date(&self, at: Moment) -> Date {
        self.zone.to_datetime(at.timestamp()).date()
    }

    pub fn start_of(&self, date: Date) -> Moment {
        let start = date.to_zoned_datetime(self.zone.clone()).and_then(|midnight| midnight.start_of_day());
        start.map_or(Moment::default().plus(i64::MAX), |start| start.timestamp().into())
    }

    /// The hour, day, week or month that holds `at`.
    pub fn period(&self, unit: Unit, at: Moment) -> Range<Moment> {
        let date = self.date(at);
        let (first, next) = match unit {
            Unit::Hour => {
                let offset = i64::from(self.zone.to_offset(at.timestamp()).seconds()) * 1000;
                let past_the_hour = (at.millis() + offset).rem_euclid(Moment::HOUR);
                return at.plus(-past_the_hour)..at.plus(Moment::HOUR - past_the_hour);
            }
            Unit::Day => (date, date.saturating_add(1.day())),
            Unit::Week => {
                let first = date.saturating_sub(date.weekday().since(self.week_start).days());
                (first, first.saturating_add(1.week()))
            }
            Unit::Month if date >= self.billing_date(date, 0) => {
                (self.billing_date(date, 0), self.billing_date(date, 1))
            }
            Unit::Month => (self.billing_date(date, -1), self.billing_date(date, 0)),
        };
        self.start_of(first)..self.start_of(next)
    }

    fn billing_date(&self, in_month_of: Date, months_later: i32) -> Date {
        let first = in_month_of.first_of_month().saturating_add(months_later.months());
        first.saturating_add((self.billing_day.min(first.days_in_month()) - 1).days())
    }

    /// The start of the latest `count` periods, of which the last holds `now`.
    pub fn start_of_last(&self, count: u32, unit: Unit, now: Moment) -> Moment {
        let earlier = |start: &Moment| (start.millis() > 0).then(|| self.period(unit, start.plus(-1)).start);
        let starts = std::iter::successors(Some(self.period(unit, now).start), earlier);
        starts.take(count as usize).last().unwrap_or(now)
    }

    /// A week goes by its first day, and a month by the one that it starts in.
    pub fn label(&self, unit: Unit, start: Moment) -> String {
        let pattern = match unit {
            // The offset tells apart the two hours that a night has when summer time ends.
            Unit::Hour => "%Y-%m-%dT%H:%M%:z",
            Unit::Day | Unit::Week => "%Y-%m-%d",
            Unit::Month => "%Y-%m",
        };
        self.format(start, pattern)
    }

    pub fn format(&self, at: Moment, pattern: &str) -> String {
        at.timestamp().to_zoned_datetime(self.zone.clone()).strftime(pattern).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period(zone: &str, billing_day: i8, unit: Unit, at: &str) -> [String; 2] {
        let calendar = Calendar { zone: TimeZone::get(zone).unwrap(), week_start: Weekday::Monday, billing_day };
        let period = calendar.period(unit, Moment::parse(at).unwrap());
        [period.start, period.end].map(|end| end.timestamp().strftime("%m-%d %H:%M").to_string())
    }

    #[test]
    fn a_day_has_25_hours_when_summer_time_ends() {
        assert_eq!(period("Europe/Paris", 1, Unit::Day, "2026-10-25T12:00:00Z"), ["10-24 22:00", "10-25 23:00"]);
    }

    #[test]
    fn an_hour_follows_a_half_hour_zone() {
        assert_eq!(period("Asia/Kolkata", 1, Unit::Hour, "2026-10-25T12:10:00Z"), ["10-25 11:30", "10-25 12:30"]);
    }

    #[test]
    fn a_billing_day_that_a_month_lacks_is_its_last() {
        assert_eq!(period("UTC", 31, Unit::Month, "2026-03-30T00:00:00Z"), ["02-28 00:00", "03-31 00:00"]);
        assert_eq!(period("UTC", 14, Unit::Month, "2026-12-14T00:00:00Z"), ["12-14 00:00", "01-14 00:00"]);
    }
}
