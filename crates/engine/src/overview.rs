//! This month at a glance.

use pawtrail_model::Moment;
use pawtrail_report::{Dimension, Filter, Row, Sums, Unit};

use crate::{Engine, Limits, PlanValue, Snapshot};

const RECENT_DAYS: u32 = 30;

pub struct Overview<'a> {
    pub today: Row<'a>,
    pub week: Row<'a>,
    pub month: Row<'a>,
    pub all_time: Row<'a>,
    /// The latest days in order, the idle ones too.
    pub days: Vec<(String, Sums)>,
    pub plan: Option<PlanValue>,
    /// Without the running block, which would take as long as all the rest.
    pub limits: Limits,
}

impl Engine {
    fn starts_of_recent_days(&self) -> impl Iterator<Item = Moment> {
        let first = self.calendar.start_of_last(RECENT_DAYS, Unit::Day, self.now);
        std::iter::successors(Some(first), |start| Some(self.calendar.period(Unit::Day, *start).end))
            .take(RECENT_DAYS as usize)
    }

    /// Where the periods of an overview begin and end.
    pub(crate) fn overview_periods(&self) -> impl Iterator<Item = Moment> {
        let periods = [Unit::Day, Unit::Week, Unit::Month].map(|unit| self.calendar.period(unit, self.now));
        periods.into_iter().flat_map(|period| [period.start, period.end]).chain(self.starts_of_recent_days())
    }

    pub fn overview<'a>(&self, snapshot: &'a Snapshot) -> Overview<'a> {
        let (usage, calendar) = (&snapshot.usage, &self.calendar);
        let totals = |filter: &Filter| usage.report(&[], filter, calendar).totals;
        let this = |unit| totals(&self.filter.within(calendar.period(unit, self.now)));
        let recent = calendar.start_of_last(RECENT_DAYS, Unit::Day, self.now)..calendar.period(Unit::Day, self.now).end;
        let busy_days = usage.report(&[Dimension::Day], &self.filter.within(recent), calendar).rows;
        let day = |start| {
            let label = calendar.label(Unit::Day, start);
            let sums = busy_days.iter().find(|row| row.key(0) == Some(&label)).map(|row| row.sums);
            (label, sums.unwrap_or_default())
        };
        let month = this(Unit::Month);
        Overview {
            today: this(Unit::Day),
            week: this(Unit::Week),
            plan: self.plan_value(&month, None),
            month,
            all_time: totals(&self.filter),
            days: self.starts_of_recent_days().map(day).collect(),
            limits: self.quotas_and_budgets(snapshot),
        }
    }
}
