//! Usage over time, in the shapes that charts draw.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use pawtrail_model::Moment;

use crate::{Calendar, Dimension, Filter, Measure, Row, Sums, Unit, Usage};

/// The rest are joined into one more.
const MOST_LAYERS: usize = 7;
/// A call with a wild date must not bring thousands of idle periods with it.
const MOST_IDLE_PERIODS: usize = 400;
const HEAT_MAP_WEEKS: u32 = 53;
const HEAT_LEVELS: usize = 4;

/// An hour, day, week or month, as far as the filter takes it.
#[derive(Clone, Debug)]
pub struct Period {
    pub time: Range<Moment>,
    /// Its key in a report.
    pub label: String,
    pub sums: Sums,
}

pub struct Series {
    pub unit: Unit,
    /// The largest first.
    pub layers: Vec<Layer>,
    pub bars: Vec<Bar>,
}

pub struct Layer {
    pub key: LayerKey,
    pub sums: Sums,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LayerKey {
    Named(String),
    /// The records do not say.
    Unknown,
    /// So many of the smallest together.
    Others(usize),
}

pub struct Bar {
    pub period: Period,
    /// One for each of the series' layers.
    pub layers: Vec<Sums>,
}

impl Calendar {
    pub fn time_of_heat_map(&self, now: Moment) -> Range<Moment> {
        self.start_of_last(HEAT_MAP_WEEKS, Unit::Week, now)..self.period(Unit::Day, now).end
    }
}

impl Usage {
    /// Each period of the filter's time in order, the idle ones too.
    pub fn periods(&self, unit: Unit, filter: &Filter, calendar: &Calendar) -> Vec<Period> {
        periods(unit, &filter.time, filter.time.start, &self.report(&[unit.into()], filter, calendar).rows, calendar)
    }

    /// Up to the end of today, in the finest unit that gives no more than about a hundred bars.
    pub fn series(&self, by: Dimension, measure: Measure, filter: &Filter, calendar: &Calendar, now: Moment) -> Series {
        let (first, last) = self.records(filter).map(|call| call.at).minmax().into_option().unwrap_or((now, now));
        let day = |at| calendar.period(Unit::Day, at);
        let start = if filter.time.start == Moment::default() { day(first).start } else { filter.time.start };
        let filter = filter.within(start..day(last.max(now)).end);
        let unit = match (filter.time.end.millis() - start.millis()) / Moment::DAY {
            ..=2 => Unit::Hour,
            3..=100 => Unit::Day,
            101..=700 => Unit::Week,
            _ => Unit::Month,
        };

        let cells = self.report(&[unit.into(), by], &filter, calendar).rows;
        let whole = sums_by_key(&cells, 1);
        let whole = whole
            .into_iter()
            .sorted_by(|left, right| measure.largest_first(&left.1, &right.1).then(left.0.cmp(&right.0)))
            .collect_vec();
        let (named, others) = whole.split_at(if whole.len() > MOST_LAYERS + 1 { MOST_LAYERS } else { whole.len() });
        let layer = |&(key, sums): &(Option<&str>, Sums)| Layer {
            key: key.map_or(LayerKey::Unknown, |key| LayerKey::Named(key.into())),
            sums,
        };
        let joined = Layer { key: LayerKey::Others(others.len()), sums: others.iter().map(|(_, sums)| *sums).sum() };
        let layers = named.iter().map(layer).chain((!others.is_empty()).then_some(joined)).collect_vec();

        let by_period = cells.iter().into_group_map_by(|cell| cell.key(0));
        let bar = |period: Period| {
            let mut stacked = vec![Sums::default(); layers.len()];
            for cell in by_period.get(&Some(period.label.as_str())).into_iter().flatten() {
                stacked[named.iter().position(|(key, _)| *key == cell.key(1)).unwrap_or(named.len())] += cell.sums;
            }
            Bar { period, layers: stacked }
        };
        let recent = calendar.start_of_last(MOST_IDLE_PERIODS as u32, unit, now.min(filter.time.end.plus(-1)));
        let bars = periods(unit, &filter.time, recent.max(start), &cells, calendar).into_iter().map(bar).collect();
        Series { unit, layers, bars }
    }

    /// A year of days from a week's start to today, whatever the filter's time. Each has its quarter among the busy
    /// ones, from 1 to 4, or 0.
    pub fn heat_map(&self, measure: Measure, filter: &Filter, calendar: &Calendar, now: Moment) -> Vec<(Period, u8)> {
        let time = calendar.time_of_heat_map(now);
        let days = self.periods(Unit::Day, &Filter { time, ..filter.clone() }, calendar);
        let sizes = days.iter().map(|day| measure.of(&day.sums));
        let busy = sizes.filter(|size| *size > 0.0).sorted_by(f64::total_cmp).collect_vec();
        let level = |day: Period| {
            let rank = busy.partition_point(|size| *size <= measure.of(&day.sums));
            (day, (rank * HEAT_LEVELS).div_ceil(busy.len().max(1)) as u8)
        };
        days.into_iter().map(level).collect()
    }
}

fn sums_by_key<'a>(rows: &'a [Row], place: usize) -> HashMap<Option<&'a str>, Sums> {
    let mut sums = HashMap::<_, Sums>::default();
    rows.iter().for_each(|row| *sums.entry(row.key(place)).or_default() += row.sums);
    sums
}

/// The first key of `rows` is of this unit. Idle periods start at `idle_from`.
fn periods(unit: Unit, time: &Range<Moment>, idle_from: Moment, rows: &[Row], calendar: &Calendar) -> Vec<Period> {
    let busy = sums_by_key(rows, 0);
    let next = |period: &Range<Moment>| Some(calendar.period(unit, period.end));
    let all = std::iter::successors(Some(calendar.period(unit, idle_from)), next);
    let early = all.take_while(|period| period.start < time.end).take(MOST_IDLE_PERIODS);
    let with_calls = busy.values().filter_map(|sums| Some(calendar.period(unit, sums.last()?)));
    let period = |whole: Range<Moment>| {
        let label = calendar.label(unit, whole.start);
        let sums = busy.get(&Some(label.as_str())).copied().unwrap_or_default();
        Period { time: whole.start.max(time.start)..whole.end.min(time.end), label, sums }
    };
    early.chain(with_calls).sorted_by_key(|period| period.start).dedup().map(period).collect()
}
