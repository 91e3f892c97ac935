use std::fmt;

use foldhash::HashMap;
use pawtrail_model::{Call, DropReason, Origin, SourceName};
use pawtrail_prices::{AppliedRates, Cost, Resolution};

use crate::{Filter, Usage};

/// One counted call, with where it and its price come from.
pub struct Explained<'a> {
    pub call: &'a Call,
    pub origin: &'a Origin,
    pub source: &'a SourceName,
    pub machine: Option<&'a str>,
    /// Its machine is not known to be this one.
    pub is_elsewhere: bool,
    pub project: Option<&'a str>,
    /// These two are a team's.
    pub member: Option<&'a str>,
    pub is_shared: Option<bool>,
    /// Where else it was seen, as a copy or as a lesser record of the same work.
    pub dropped: Vec<DroppedCopy<'a>>,
    pub cost: Cost,
    pub resolution: Option<&'a Resolution>,
    pub rates: Option<AppliedRates<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct DroppedCopy<'a> {
    /// Only if it is another than the call's.
    pub machine: Option<&'a str>,
    pub path: &'a str,
}

/// As `scp` names a file.
impl fmt::Display for DroppedCopy<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.machine.map_or(Ok(()), |machine| write!(formatter, "{machine}:"))?;
        formatter.write_str(self.path)
    }
}

impl Usage {
    /// In order of time.
    pub fn explain(
        &self,
        filter: &Filter,
    ) -> impl DoubleEndedIterator<Item = Explained<'_>> + ExactSizeIterator + Clone {
        let mut dropped = HashMap::<_, Vec<_>>::default();
        for record in &self.settled.dropped {
            dropped.entry(record.reason).or_default().push(record.origin);
        }
        self.calls(filter).into_iter().map(move |call| {
            let (origin, source) = (self.settled.origin(call.origin), self.settled.source(call.origin));
            let reasons = [Some(DropReason::CopyOf(call.key)), call.scope.map(DropReason::OutrankedIn)];
            let others = reasons.iter().flatten().filter_map(|reason| dropped.get(reason)).flatten().copied();
            let machine = self.settled.machine(call.origin);
            let copies = others.map(|other| DroppedCopy {
                machine: self.settled.machine(other).filter(|name| Some(*name) != machine),
                path: &self.settled.source(other).path,
            });
            let mut dropped: Vec<_> =
                copies.filter(|copy| copy.machine.is_some() || copy.path != source.path).collect();
            dropped.sort();
            dropped.dedup();
            let tariff = self.tariff(call.origin);
            Explained {
                call,
                origin,
                source,
                machine,
                is_elsewhere: self.ownership.team.is_some()
                    || self.settled.machines.first().is_some_and(|this| machine != Some(&this.name)),
                project: self.project(call.origin),
                member: self.ownership.team.as_ref().and(self.user(call.origin)),
                is_shared: self.is_shared(call),
                dropped,
                cost: self.cost(call),
                resolution: tariff.resolution().ok(),
                rates: tariff.rates(call.at, call.tokens().prompt(), origin.grain).ok(),
            }
        })
    }
}
