use foldhash::HashMap;
use pawtrail_model::{Call, DropReason, Origin, SourceName};
use pawtrail_prices::{AppliedRates, Cost, Resolution};

use crate::{Filter, Usage};

/// One counted call, with where it and its price come from.
pub struct Explained<'a> {
    pub call: &'a Call,
    pub origin: &'a Origin,
    pub source: &'a SourceName,
    pub project: Option<&'a str>,
    /// These two are a team's.
    pub member: Option<&'a str>,
    pub is_shared: Option<bool>,
    /// Where else it was seen, as a copy or as a lesser record of the same work.
    pub dropped: Vec<&'a SourceName>,
    pub cost: Cost,
    pub resolution: Option<&'a Resolution>,
    pub rates: Option<AppliedRates<'a>>,
}

impl Usage {
    /// In order of time.
    pub fn explain(
        &self,
        filter: &Filter,
    ) -> impl DoubleEndedIterator<Item = Explained<'_>> + ExactSizeIterator + Clone {
        let mut dropped = HashMap::<_, Vec<_>>::default();
        for record in &self.settled.dropped {
            dropped.entry(record.reason).or_default().push(self.settled.source(record.origin));
        }
        self.calls(filter).into_iter().map(move |call| {
            let (origin, source) = (self.settled.origin(call.origin), self.settled.source(call.origin));
            let reasons = [Some(DropReason::CopyOf(call.key)), call.scope.map(DropReason::OutrankedIn)];
            let others = reasons.iter().flatten().filter_map(|reason| dropped.get(reason)).flatten().copied();
            let mut dropped: Vec<_> = others.filter(|other| *other != source).collect();
            dropped.sort();
            dropped.dedup();
            let tariff = self.tariff(call.origin);
            Explained {
                call,
                origin,
                source,
                project: self.project(call.origin),
                member: self.ownership.team.as_ref().and(self.user(call.origin)),
                is_shared: self.is_shared(call),
                dropped,
                cost: self.cost(call),
                resolution: tariff.resolution().ok(),
                rates: tariff.rates(call.at, call.tokens.prompt(), origin.grain).ok(),
            }
        })
    }
}
