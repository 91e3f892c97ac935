use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_model::{AgentId, Call, Moment, OriginId};
use rayon::prelude::*;

use crate::{Calendar, Figures, Filter, Sums, Unit, Usage};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Dimension {
    Hour,
    Day,
    Week,
    Month,
    Agent,
    Provider,
    Model,
    Project,
    Branch,
    Session,
    Subagent,
    Machine,
    User,
}

impl Dimension {
    pub fn unit(self) -> Option<Unit> {
        match self {
            Self::Hour => Some(Unit::Hour),
            Self::Day => Some(Unit::Day),
            Self::Week => Some(Unit::Week),
            Self::Month => Some(Unit::Month),
            _ => None,
        }
    }
}

impl From<Unit> for Dimension {
    fn from(unit: Unit) -> Self {
        match unit {
            Unit::Hour => Self::Hour,
            Unit::Day => Self::Day,
            Unit::Week => Self::Week,
            Unit::Month => Self::Month,
        }
    }
}

#[derive(Debug, Default)]
pub struct Report<'a> {
    /// In order of their keys.
    pub rows: Vec<Row<'a>>,
    pub totals: Row<'a>,
}

#[derive(Clone, Debug, Default)]
pub struct Row<'a> {
    /// One for each dimension; `None` where the records do not say.
    pub keys: Vec<Option<Cow<'a, str>>>,
    pub sums: Sums,
    parts: Vec<(Part<'a>, Sums)>,
}

/// What a row can be broken down by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Part<'a> {
    pub agent: &'a AgentId,
    pub model: Option<&'a str>,
    pub project: Option<&'a str>,
}

impl<'a> Part<'a> {
    pub fn model_name(&self) -> &'a str {
        self.model.unwrap_or("unknown")
    }
}

impl<'a> Row<'a> {
    pub fn joined<'r>(rows: impl Iterator<Item = &'r Self>) -> Self
    where
        'a: 'r,
    {
        let mut joined = Self::default();
        rows.flat_map(|row| &row.parts).for_each(|(part, sums)| joined.take(*part, *sums));
        joined
    }

    pub fn key(&self, place: usize) -> Option<&str> {
        self.keys[place].as_deref()
    }

    /// The dearest first.
    pub fn split_by<Key: Ord>(&self, key: impl Fn(&Part<'a>) -> Key) -> Vec<(Key, Row<'a>)> {
        let mut rows = BTreeMap::<Key, Row>::new();
        for (part, sums) in &self.parts {
            rows.entry(key(part)).or_default().take(*part, *sums);
        }
        rows.into_iter().sorted_by_key(|(_, row)| row.dearest_first()).collect()
    }

    pub fn dearest_first(&self) -> impl Ord + use<> {
        std::cmp::Reverse((self.sums.cost, self.sums.tokens.total()))
    }

    /// In order, each once.
    pub fn distinct<Key: Ord>(&self, key: impl Fn(&Part<'a>) -> Key) -> Vec<Key> {
        self.parts.iter().map(|(part, _)| key(part)).sorted().dedup().collect()
    }

    pub fn figures(&self) -> Figures<'a> {
        let unpriced = self.parts.iter().filter(|(_, sums)| sums.why_unpriced.is_some());
        Figures::new(&self.sums, unpriced.map(|(part, _)| part.model_name()).sorted().dedup().collect())
    }

    pub(crate) fn take(&mut self, part: Part<'a>, sums: Sums) {
        self.sums += sums;
        self.parts.push((part, sums));
    }
}

/// Origins that no dimension and no breakdown tells apart, by the place of one of them.
type Class = u32;

impl Usage {
    pub fn report(&self, by: &[Dimension], filter: &Filter, calendar: &Calendar) -> Report<'_> {
        let mut known = HashMap::default();
        let mut class_of = |origin: OriginId| -> Class {
            let keys: Vec<_> = by.iter().filter_map(|dimension| self.key(*dimension, origin)).collect();
            *known.entry((keys, self.part(origin))).or_insert(origin.0)
        };
        // A short time leaves out most origins, and a look at each call costs less than classing those.
        let mut is_in_time = vec![filter.time == Moment::ALWAYS; self.settled.origins.len()];
        if filter.time != Moment::ALWAYS {
            let in_time = self.settled.calls.iter().filter(|call| filter.time.contains(&call.at));
            in_time.for_each(|call| is_in_time[call.origin.index()] = true);
        }
        let class = |id: OriginId| (is_in_time[id.index()] && self.takes(filter, id)).then(|| class_of(id));
        let classes: Vec<_> = self.settled.origin_ids().map(class).collect();
        // Weeks and months are made of days.
        let finest = by.iter().filter_map(|dimension| dimension.unit()).min().map(|unit| unit.min(Unit::Day));
        let chunk = (self.settled.calls.len() / rayon::current_num_threads() + 1).max(10_000);
        let cells =
            self.settled.calls.par_chunks(chunk).map(|calls| self.cells(calls, &classes, filter, finest, calendar));

        let mut periods = HashMap::default();
        let mut rows = BTreeMap::<_, Row>::new();
        let mut totals = BTreeMap::<Part, Sums>::new();
        for ((class, start), sums) in cells.collect::<Vec<_>>().into_iter().flatten() {
            let mut key = |dimension: &Dimension| match dimension.unit() {
                Some(unit) => {
                    (*periods.entry((unit as u8, start)).or_insert_with(|| calendar.period(unit, start).start), None)
                }
                None => (Moment::default(), self.key(*dimension, OriginId(class)).flatten()),
            };
            let part = self.part(OriginId(class));
            rows.entry(by.iter().map(&mut key).collect::<Vec<_>>()).or_default().take(part, sums);
            *totals.entry(part).or_default() += sums;
        }
        let mut report = Report::default();
        totals.into_iter().for_each(|(part, sums)| report.totals.take(part, sums));
        for (keys, row) in rows {
            let label = |(dimension, (start, name)): (&Dimension, (Moment, Option<_>))| match dimension.unit() {
                Some(unit) => Some(Cow::Owned(calendar.label(unit, start))),
                None => name.map(Cow::Borrowed),
            };
            report.rows.push(Row { keys: by.iter().zip(keys).map(label).collect(), ..row });
        }
        report
    }

    /// The rows of a report by one dimension. The filter's `totals` already hold most of those, and spare a pass.
    pub fn split<'a>(
        &self,
        totals: &Row<'a>,
        by: Dimension,
        filter: &Filter,
        calendar: &Calendar,
    ) -> Vec<(Option<String>, Sums)> {
        let key: fn(&Part<'a>) -> Option<&'a str> = match by {
            Dimension::Agent => |part| Some(part.agent.as_str()),
            Dimension::Model => |part| part.model,
            Dimension::Project => |part| part.project,
            _ => {
                let rows = self.report(&[by], filter, calendar).rows;
                return rows.iter().map(|row| (row.key(0).map(Into::into), row.sums)).collect();
            }
        };
        totals.split_by(key).into_iter().map(|(key, row)| (key.map(Into::into), row.sums)).collect()
    }

    /// Every known key of a dimension that is no time, in order.
    pub fn keys(&self, dimension: Dimension) -> Vec<&str> {
        let keys = self.settled.origin_ids().filter_map(|origin| self.key(dimension, origin).flatten());
        keys.dedup().collect::<HashSet<_>>().into_iter().sorted_unstable().collect()
    }

    /// What a dashboard filters, stacks and breaks down by: machines and users only once there are several.
    pub fn dimensions(&self, filter: &Filter) -> Vec<Dimension> {
        let optional = [(Dimension::Machine, &filter.machines), (Dimension::User, &filter.users)].into_iter();
        let optional = optional.filter(|(dimension, named)| !named.is_empty() || self.keys(*dimension).len() > 1);
        [Dimension::Agent, Dimension::Model, Dimension::Project].into_iter().chain(optional.map(|(it, _)| it)).collect()
    }

    /// Where a filter names sessions by a report's own keys, it then gives just those rows' figures.
    pub fn narrowed_to_whole_ids(&self, filter: Filter) -> Filter {
        let ids = if filter.sessions.is_empty() { Vec::new() } else { self.keys(Dimension::Session) };
        let whole_ids = !ids.is_empty() && filter.sessions.iter().all(|id| ids.binary_search(&id.as_str()).is_ok());
        Filter { whole_ids, ..filter }
    }

    /// Calls come in runs of one origin and day, so a run is added up before any table is asked.
    fn cells(
        &self,
        mut calls: &[Call],
        classes: &[Option<Class>],
        filter: &Filter,
        unit: Option<Unit>,
        calendar: &Calendar,
    ) -> HashMap<(Class, Moment), Sums> {
        let mut cells = HashMap::<_, Sums>::default();
        let mut period: Range<Moment> = Moment::default()..Moment::default();
        let mut periods = BTreeMap::new();
        while let [first, rest @ ..] = calls {
            let Some(class) = classes[first.origin.index()].filter(|_| filter.time.contains(&first.at)) else {
                calls = rest;
                continue;
            };
            if !period.contains(&first.at) {
                let known = periods.range(..=first.at).next_back().map(|(start, end)| *start..*end);
                period = known.filter(|known| known.contains(&first.at)).unwrap_or_else(|| {
                    let period = unit.map_or(filter.time.clone(), |unit| calendar.period(unit, first.at));
                    periods.insert(period.start, period.end);
                    period
                });
            }
            let is_alike = |call: &&Call| {
                call.origin == first.origin && period.contains(&call.at) && filter.time.contains(&call.at)
            };
            let (run, later) = calls.split_at(1 + rest.iter().take_while(is_alike).count());
            let sums = cells.entry((class, period.start)).or_default();
            self.add_run(sums, first.origin, run);
            calls = later;
        }
        cells
    }

    pub(crate) fn part(&self, origin: OriginId) -> Part<'_> {
        let model = self.settled.origin(origin).model.as_deref();
        Part { agent: self.settled.agent(origin), model, project: self.project(origin) }
    }

    /// `None` for a dimension of time.
    fn key(&self, dimension: Dimension, id: OriginId) -> Option<Option<&str>> {
        let origin = self.settled.origin(id);
        let maker = || self.tariff(id).resolution().ok()?.provider.as_deref();
        Some(match dimension {
            Dimension::Hour | Dimension::Day | Dimension::Week | Dimension::Month => return None,
            Dimension::Agent => Some(self.settled.agent(id).as_str()),
            Dimension::Provider => origin.provider.as_deref().or_else(maker),
            Dimension::Model => origin.model.as_deref(),
            Dimension::Project => self.project(id),
            Dimension::Branch => origin.branch.as_deref(),
            Dimension::Session => Some(origin.session.as_str()),
            Dimension::Subagent => origin.subagent.as_deref(),
            Dimension::Machine => self.settled.machine(id),
            Dimension::User => self.user(id),
        })
    }
}
