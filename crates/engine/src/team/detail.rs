//! How finely the server must tell calls apart for each kind of question.

use std::ops::Range;

use itertools::Itertools;
use pawtrail_model::Moment;
use pawtrail_report::{Calendar, Dimension, PACE_DAYS, Unit};

use crate::Engine;

/// A chart draws under three days by the hour. They touch four days of UTC at most, and those five of the calendar.
const DAYS_BY_THE_HOUR: i64 = 7;

/// The finest thing that will be asked of a snapshot.
#[derive(Clone, Copy)]
pub enum Detail<'a> {
    /// Reports by any of these.
    By(&'a [Dimension]),
    Overview,
    OverviewAndProjection,
    /// Series and reports by agent, model or project, the period before, and the heat map.
    Charts,
    /// A series by member or machine, which multiplies each day's sums.
    ChartsByOwner,
    Calls,
}

/// A time, and what is told apart within it.
pub(super) struct Stretch {
    pub time: Range<Moment>,
    pub tells_owners: bool,
}

impl Detail<'_> {
    pub(super) fn has_any(self, dimensions: &[Dimension]) -> bool {
        matches!(self, Self::By(by) if dimensions.iter().any(|dimension| by.contains(dimension)))
    }

    pub(super) fn stretches(self, time: Range<Moment>) -> Vec<Stretch> {
        let around = [Moment::ALWAYS.start..time.start, time.end.max(time.start)..Moment::ALWAYS.end];
        let around = around.into_iter().filter(|time| matches!(self, Self::Charts) && !time.is_empty());
        let tells_owners = matches!(self, Self::ChartsByOwner) || self.has_any(&[Dimension::User, Dimension::Machine]);
        around.map(|time| Stretch { time, tells_owners: false }).chain([Stretch { time, tells_owners }]).collect()
    }

    /// Where periods begin and end, in order. Only the `days` with calls are looked at, so a wild date costs nothing.
    pub(super) fn edges(self, engine: &Engine, days: &[i32]) -> Vec<Moment> {
        let Engine { calendar, filter, now, .. } = engine;
        let starts = || days.iter().map(|day| Moment::default().plus(i64::from(*day) * Moment::DAY));
        let of = |unit, time: Range<Moment>| {
            let touches = move |start: &Moment| *start < time.end && time.start < start.plus(Moment::DAY);
            starts().filter(touches).flat_map(move |start| edges_on(start, unit, calendar)).collect_vec()
        };
        let edges = match self {
            Self::Calls => Vec::new(),
            Self::Overview => engine.overview_periods().collect(),
            Self::OverviewAndProjection => {
                engine.overview_periods().chain([now.plus(-PACE_DAYS * Moment::DAY), *now]).collect()
            }
            Self::By(by) => match by.iter().filter_map(|key| key.unit()).sorted().dedup().collect_vec()[..] {
                [] => Vec::new(),
                [only] => of(only, filter.time.clone()),
                [finest, ..] => of(finest.min(Unit::Day), filter.time.clone()),
            },
            Self::Charts | Self::ChartsByOwner => {
                let by_day = of(Unit::Day, filter.time.clone());
                let span = by_day.iter().minmax().into_option();
                let is_short = span.is_some_and(|(first, last)| *last <= first.plus(DAYS_BY_THE_HOUR * Moment::DAY));
                let by_hour = if is_short { of(Unit::Hour, filter.time.clone()) } else { Vec::new() };
                let times = calendar.time_before(&filter.time, *now).into_iter().chain([filter.time.clone()]);
                let ends = times.flat_map(|time| [time.start, time.end]).collect();
                [by_day, by_hour, ends, of(Unit::Day, calendar.time_of_heat_map(*now))].concat()
            }
        };
        edges.into_iter().sorted().dedup().collect()
    }
}

/// Of the periods that touch one day of UTC.
fn edges_on(start: Moment, unit: Unit, calendar: &Calendar) -> impl Iterator<Item = Moment> {
    let next =
        move |period: &Range<Moment>| (period.end < start.plus(Moment::DAY)).then(|| calendar.period(unit, period.end));
    std::iter::successors(Some(calendar.period(unit, start)), next).flat_map(|period| [period.start, period.end])
}
