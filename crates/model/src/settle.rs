use std::cmp::Ordering;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::merge::Distinct;
use crate::{
    AgentId, Batch, Call, Claim, Doubt, Key, Lineage, Machine, MachineId, Name, Origin, OriginId, Quota, RunningTotal,
    Scope, Sighting, SourceName, growth,
};

/// A source's place in [`Records`] and in [`Settled`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(pub u32);

impl SourceId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Everything that every source ever gave. Copies are merged as they come in, which no order changes.
#[derive(Debug, Default)]
pub struct Records {
    settled: Settled,
    calls: Distinct,
    totals: Vec<RunningTotal>,
    claims: Vec<Claim>,
    /// The scopes in which any record is a fallback. Most scopes have none.
    contested: HashMap<Scope, u8>,
    /// For each origin, whether it holds a call that another session holds too.
    shares_calls: Vec<bool>,
}

impl Records {
    /// Room that is never used costs no memory, while a list that must grow is held twice.
    pub fn with_capacity(sources: usize, calls: usize) -> Self {
        let (origins, sightings) = (Vec::with_capacity(3 * sources), Vec::with_capacity(3 * sources));
        let settled = Settled { sources: Vec::with_capacity(sources), origins, sightings, ..Settled::default() };
        Self {
            settled,
            calls: Distinct::with_capacity(calls),
            totals: Vec::with_capacity(3 * sources),
            claims: Vec::with_capacity(8 * sources),
            ..Self::default()
        }
    }

    /// Comes before any batch, since ties between copies break on their machines' names.
    pub fn set_machines(&mut self, machines: Vec<Machine>) {
        self.settled.machines = machines;
    }

    pub fn add_source(&mut self, name: SourceName) -> SourceId {
        self.add_source_on(name, MachineId::THIS)
    }

    pub fn add_source_on(&mut self, name: SourceName, machine: MachineId) -> SourceId {
        self.settled.source_machines.push(machine);
        self.settled.sources.push(name);
        SourceId(self.settled.sources.len() as u32 - 1)
    }

    pub fn sources(&self) -> &[SourceName] {
        &self.settled.sources
    }

    pub fn add(&mut self, source: SourceId, mut batch: Batch) {
        let Settled { origins, origin_sources, quotas, sightings, .. } = &mut self.settled;
        batch.shift_origins(origins.len());
        origins.extend(batch.origins);
        origin_sources.resize(origins.len(), source);
        self.shares_calls.resize(origins.len(), false);
        quotas.extend(batch.quotas.into_iter().map(|quota| (source, quota)));
        sightings.extend(batch.sightings.into_iter().map(|sighting| (source, sighting)));
        self.claims.extend(batch.claims);
        self.contested.extend(batch.totals.iter().filter_map(|total| Some((total.scope?, u8::MAX))));
        self.totals.extend(batch.totals);
        let settled = &mut self.settled;
        let (mut dropped, origins) = (std::mem::take(&mut settled.dropped), &settled.origins);
        let by_source = |left, right| settled.by_source(left, right);
        for call in batch.calls {
            let is_fallback = |call: &Call| origins[call.origin.index()].rank > 0;
            self.contested.extend(call.scope.filter(|_| is_fallback(&call)).map(|scope| (scope, u8::MAX)));
            let Some((call, loser)) = self.calls.add(call, origins, by_source) else { continue };
            self.contested.extend(call.scope.filter(|_| is_fallback(call)).map(|scope| (scope, u8::MAX)));
            dropped.push(Dropped { origin: loser, reason: DropReason::CopyOf(call.key) });
            if origins[loser.index()].session != origins[call.origin.index()].session {
                self.shares_calls[loser.index()] = true;
                self.shares_calls[call.origin.index()] = true;
            }
        }
        settled.dropped = dropped;
    }
}

/// The calls that count, each once.
#[derive(Debug, Default)]
pub struct Settled {
    pub calls: Vec<Call>,
    pub origins: Vec<Origin>,
    pub sources: Vec<SourceName>,
    pub machines: Vec<Machine>,
    pub dropped: Vec<Dropped>,
    /// The observations that the calls of [`Grain::Sum`](crate::Grain::Sum) were derived from.
    pub totals: Vec<RunningTotal>,
    pub quotas: Vec<(SourceId, Quota)>,
    pub sightings: Vec<(SourceId, Sighting)>,
    origin_sources: Vec<SourceId>,
    source_machines: Vec<MachineId>,
}

/// A record that was seen and does not count.
#[derive(Clone, Copy, Debug)]
pub struct Dropped {
    pub origin: OriginId,
    pub reason: DropReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DropReason {
    CopyOf(Key),
    OutrankedIn(Scope),
}

impl Settled {
    pub fn origin(&self, id: OriginId) -> &Origin {
        &self.origins[id.index()]
    }

    /// For calls that were settled elsewhere.
    pub fn add_origin(&mut self, source: SourceId, origin: Origin) -> OriginId {
        self.origins.push(origin);
        self.origin_sources.push(source);
        OriginId(self.origins.len() as u32 - 1)
    }

    pub fn source_id(&self, origin: OriginId) -> SourceId {
        self.origin_sources[origin.index()]
    }

    pub fn source(&self, origin: OriginId) -> &SourceName {
        &self.sources[self.source_id(origin).index()]
    }

    pub fn agent(&self, origin: OriginId) -> &AgentId {
        &self.source(origin).agent
    }

    pub fn machine_id(&self, origin: OriginId) -> MachineId {
        self.source_machines[self.source_id(origin).index()]
    }

    /// Its name.
    pub fn machine(&self, origin: OriginId) -> Option<&str> {
        Some(&self.machine_of(self.source_id(origin))?.name)
    }

    pub fn machine_of(&self, source: SourceId) -> Option<&Machine> {
        self.machines.get(self.source_machines[source.index()].index())
    }

    /// The last word on which of two copies owns a record. Every ledger that holds both comes to the same.
    pub(crate) fn by_source(&self, left: OriginId, right: OriginId) -> Ordering {
        (self.machine(left), self.source(left)).cmp(&(self.machine(right), self.source(right)))
    }

    pub fn origin_ids(&self) -> impl Iterator<Item = OriginId> + use<> {
        (0..self.origins.len() as u32).map(OriginId)
    }
}

/// Decides what counts. Run it on the whole ledger and filter afterwards, or a filter could change which copy wins.
pub fn settle(records: Records) -> Settled {
    let Records { mut settled, calls, mut totals, claims, contested, shares_calls } = records;
    settled.calls = calls.into_calls();
    drop_outranked(&mut settled, &mut totals, claims, contested);
    let (mut grown, lifted) =
        rayon::join(|| growth::calls_behind(&totals, &settled, &shares_calls), || nested_subagents(&settled));
    for (origin, session) in lifted {
        settled.origins[origin.index()].session = session;
    }
    for unclear in grown.iter_mut().filter(|call| call.is_empty()) {
        let origin = Origin { doubt: Some(Doubt::UnclearFork), ..settled.origin(unclear.origin).clone() };
        unclear.origin = settled.add_origin(settled.source_id(unclear.origin), origin);
    }
    settled.calls.extend(grown);
    settled.totals = totals;
    settled
}

/// `best` comes with every scope that has a fallback.
fn drop_outranked(
    settled: &mut Settled,
    totals: &mut Vec<RunningTotal>,
    claims: Vec<Claim>,
    mut best: HashMap<Scope, u8>,
) {
    let Settled { calls, origins, dropped, .. } = settled;
    let rank = |origin: OriginId| origins[origin.index()].rank;
    let is_contested = |place: &usize| calls[*place].scope.is_some_and(|scope| best.contains_key(&scope));
    let contenders: Vec<_> = (0..calls.len()).into_par_iter().with_min_len(10_000).filter(is_contested).collect();
    let of_calls = contenders.iter().filter_map(|place| Some((calls[*place].scope?, rank(calls[*place].origin))));
    let of_totals = totals.iter().filter_map(|total| Some((total.scope?, rank(total.parts.first()?.origin))));
    for (scope, rank) in of_calls.chain(of_totals).chain(claims.iter().map(|claim| (claim.scope, claim.rank))) {
        best.get_mut(&scope).into_iter().for_each(|best| *best = rank.min(*best));
    }

    let mut is_outranked = |scope: Option<Scope>, origin: OriginId| {
        let lost = scope.filter(|scope| best[scope] < rank(origin));
        dropped.extend(lost.map(|scope| Dropped { origin, reason: DropReason::OutrankedIn(scope) }));
        lost.is_some()
    };
    for place in contenders.into_iter().rev() {
        if is_outranked(calls[place].scope, calls[place].origin) {
            calls.swap_remove(place);
        }
    }
    totals.retain(|total| total.parts.first().is_some_and(|part| !is_outranked(total.scope, part.origin)));
}

/// Each origin whose session is itself a subagent, with the session above both.
fn nested_subagents(settled: &Settled) -> Vec<(OriginId, Name)> {
    let subagents = || settled.origin_ids().filter_map(|id| Some((id, settled.origin(id).subagent.as_deref()?)));
    let session = |id| settled.origin(id).session.as_str();
    let lineage = Lineage::of(subagents().map(|(id, subagent)| (settled.agent(id), subagent, session(id))));
    subagents()
        .filter_map(|(id, _)| Some((id, Name::new(lineage.top_above(settled.agent(id), session(id))?))))
        .collect()
}
