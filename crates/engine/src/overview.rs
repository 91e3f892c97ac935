//! This month at a glance.

use std::collections::BTreeMap;

use pawtrail_model::{AgentId, Quota};
use pawtrail_report::{Dimension, Filter, Row, Sums, Unit};

use crate::{Engine, PlanValue, Snapshot};

const RECENT_DAYS: u32 = 30;

pub struct Overview<'a> {
    pub today: Row<'a>,
    pub week: Row<'a>,
    pub month: Row<'a>,
    pub all_time: Row<'a>,
    /// The latest days in order, the idle ones too.
    pub days: Vec<(String, Sums)>,
    pub plan: Option<PlanValue>,
    pub quotas: Vec<QuotaReading<'a>>,
}

/// The provider's latest word on one window.
pub struct QuotaReading<'a> {
    pub agent: &'a AgentId,
    pub quota: &'a Quota,
    /// Its reset time has passed, so it says nothing about now.
    pub is_expired: bool,
}

impl Engine {
    pub fn overview<'a>(&self, snapshot: &'a Snapshot) -> Overview<'a> {
        let (usage, calendar) = (&snapshot.usage, &self.calendar);
        let totals = |filter: &Filter| usage.report(&[], filter, calendar).totals;
        let this = |unit| totals(&self.filter.within(calendar.period(unit, self.now)));
        let recent = calendar.start_of_last(RECENT_DAYS, Unit::Day, self.now)..calendar.period(Unit::Day, self.now).end;
        let busy_days = usage.report(&[Dimension::Day], &self.filter.within(recent.clone()), calendar).rows;
        let starts = std::iter::successors(Some(recent.start), |start| Some(calendar.period(Unit::Day, *start).end));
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
            days: starts.take(RECENT_DAYS as usize).map(day).collect(),
            quotas: self.quotas(snapshot),
        }
    }

    /// An idle session can repeat an old reading, so the latest window wins, and within it the highest reading.
    fn quotas<'a>(&self, snapshot: &'a Snapshot) -> Vec<QuotaReading<'a>> {
        let settled = &snapshot.usage.settled;
        let standing = |quota: &Quota| (quota.resets_at.unwrap_or(quota.at), quota.used_percent, quota.at);
        let mut latest = BTreeMap::<_, &Quota>::new();
        for (source, quota) in &settled.quotas {
            let known = latest.entry((&settled.sources[source.index()].agent, quota.window_minutes)).or_insert(quota);
            if standing(quota) > standing(known) {
                *known = quota;
            }
        }
        let reading = |((agent, _), quota): (_, &'a Quota)| {
            let window_end = quota.window_minutes.map(|minutes| quota.at.plus(i64::from(minutes) * 60_000));
            QuotaReading { agent, quota, is_expired: quota.resets_at.or(window_end).is_none_or(|end| end <= self.now) }
        };
        latest.into_iter().filter(|((agent, _), _)| self.filter.takes_agent(agent)).map(reading).collect()
    }
}
