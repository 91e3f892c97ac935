//! Times, as near to now as they can be said.

use std::ops::Range;

use pawtrail_model::Moment;
use pawtrail_report::Unit;

use crate::Engine;

impl Engine {
    /// Such as `Dec 1`, with the year if that is far off.
    pub fn day(&self, at: Moment) -> String {
        let is_near = (self.now.millis() - at.millis()).abs() < 180 * Moment::DAY;
        self.calendar.format(at, if is_near { "%b %-d" } else { "%b %-d, %Y" })
    }

    pub fn time(&self, at: Moment) -> String {
        let is_today = self.calendar.period(Unit::Day, self.now).contains(&at);
        format!("{}, {}", if is_today { "Today".into() } else { self.day(at) }, self.calendar.format(at, "%H:%M"))
    }

    pub fn days(&self, time: &Range<Moment>) -> String {
        let (first, last) = (self.day(time.start), self.day(time.end.plus(-1)));
        if first == last { first } else { format!("{first} – {last}") }
    }

    /// With the time of day at which they were cut, if they were.
    pub fn days_until(&self, time: &Range<Moment>) -> String {
        let is_cut = self.calendar.period(Unit::Day, time.end).start != time.end;
        self.days(time) + &if is_cut { self.calendar.format(time.end, " until %H:%M") } else { String::new() }
    }

    /// Either end may be open. It goes by days if it is whole days.
    pub fn span_of_time(&self, time: &Range<Moment>) -> String {
        let start = (time.start > Moment::ALWAYS.start).then_some(time.start);
        let end = (time.end < Moment::ALWAYS.end).then_some(time.end);
        let is_days = [start, end].into_iter().flatten().all(|end| self.calendar.period(Unit::Day, end).start == end);
        let name = |at| if is_days { self.day(at) } else { self.time(at) };
        match (start, end) {
            (Some(_), Some(_)) if is_days => self.days(time),
            (Some(start), Some(end)) => {
                let is_one_day = self.calendar.date(start) == self.calendar.date(end);
                format!("{} – {}", name(start), if is_one_day { self.calendar.format(end, "%H:%M") } else { name(end) })
            }
            (Some(start), None) => format!("Since {}", name(start)),
            (None, Some(end)) => format!("Until {}", name(end.plus(-1))),
            (None, None) => "All time".into(),
        }
    }

    /// A week or a month goes by its days, since a filter or a billing day may cut it.
    pub fn period_name(&self, unit: Unit, time: &Range<Moment>) -> String {
        match unit {
            Unit::Hour => self.time(time.start),
            Unit::Day => format!("{}, {}", self.calendar.format(time.start, "%a"), self.day(time.start)),
            Unit::Week | Unit::Month => self.days(time),
        }
    }

    pub fn axis_label(&self, unit: Unit, start: Moment) -> String {
        let pattern = match unit {
            Unit::Hour => "%H:%M",
            Unit::Day | Unit::Week => "%b %-d",
            Unit::Month => "%b %Y",
        };
        self.calendar.format(start, pattern)
    }
}
