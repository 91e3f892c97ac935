//! This period against the last, and where the month is heading.

use std::ops::Range;

use jiff::ToSpan;
use pawtrail_model::{Moment, Usd};

use crate::{Calendar, Filter, Sums, Unit, Usage};

/// Two whole weeks, so that weekends weigh what they should.
pub const PACE_DAYS: i64 = 14;
const FEWEST_PACE_DAYS: i64 = 3;

/// The period before another.
#[derive(Clone, Debug)]
pub struct Earlier {
    pub time: Range<Moment>,
    pub sums: Sums,
}

impl Calendar {
    /// As many days again, or for a month the one before. While a period runs, the earlier one is cut at the same point.
    pub fn time_before(&self, time: &Range<Moment>, now: Moment) -> Option<Range<Moment>> {
        let (start, end) = (time.start, time.end.min(self.period(Unit::Day, now).end));
        if start >= end {
            return None;
        }
        let earlier = match *time == self.period(Unit::Month, start) {
            true => self.period(Unit::Month, start.plus(-1)).start,
            false => {
                let days = (end.millis() - start.millis() + Moment::DAY / 2) / Moment::DAY;
                self.start_of(self.date(start).saturating_sub(days.days()))
            }
        };
        Some(earlier..if end > now { earlier.plus(now.millis() - start.millis()).min(start) } else { start })
    }
}

impl Usage {
    /// `None` if the ledger does not reach back that far.
    pub fn period_before(&self, filter: &Filter, calendar: &Calendar, now: Moment) -> Option<Earlier> {
        let time = calendar.time_before(&filter.time, now)?;
        let is_covered = calendar.period(Unit::Day, self.first_call()?).start <= time.start && !time.is_empty();
        is_covered
            .then(|| Earlier { sums: self.sums(self.records(&Filter { time: time.clone(), ..filter.clone() })), time })
    }

    /// The month so far, and the rest of it at the pace of the last [`PACE_DAYS`]. It is an estimate, and `None` if the
    /// ledger is only days old or none of those calls has a price. The filter's time does not count.
    pub fn month_projection(&self, filter: &Filter, calendar: &Calendar, now: Moment) -> Option<Usd> {
        let over = |time| self.sums(self.records(&Filter { time, ..filter.clone() })).list_value();
        let (month, since) =
            (calendar.period(Unit::Month, now), now.plus(-PACE_DAYS * Moment::DAY).max(self.first_call()?));
        let observed =
            Some(now.millis() - since.millis()).filter(|millis| *millis >= FEWEST_PACE_DAYS * Moment::DAY)?;
        let left = month.end.millis() - now.millis();
        Some(over(month)? + over(since..now)?.times(left.unsigned_abs()).divided_by(observed.unsigned_abs()))
    }

    fn first_call(&self) -> Option<Moment> {
        self.settled.calls.iter().map(|call| call.at).min()
    }
}
