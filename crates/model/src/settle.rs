use foldhash::{HashMap, HashSet};

use crate::merge::merge_copies;
use crate::{AgentId, Batch, Call, Claim, Key, Name, Origin, OriginId, Quota, Scope, Sighting, SourceName, growth};

/// A source's place in [`Records`] and in [`Settled`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(pub u32);

impl SourceId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Everything that every source ever gave, copies and all.
#[derive(Debug, Default)]
pub struct Records {
    sources: Vec<SourceName>,
    all: Batch,
    origin_sources: Vec<SourceId>,
    claims: Vec<(SourceId, Claim)>,
    quotas: Vec<(SourceId, Quota)>,
    sightings: Vec<(SourceId, Sighting)>,
}

impl Records {
    pub fn reserve_calls(&mut self, calls: usize) {
        self.all.calls.reserve(calls);
    }

    pub fn add_source(&mut self, name: SourceName) -> SourceId {
        self.sources.push(name);
        SourceId(self.sources.len() as u32 - 1)
    }

    pub fn sources(&self) -> &[SourceName] {
        &self.sources
    }

    pub fn add(&mut self, source: SourceId, mut batch: Batch) {
        self.claims.extend(batch.claims.drain(..).map(|claim| (source, claim)));
        self.quotas.extend(batch.quotas.drain(..).map(|quota| (source, quota)));
        self.sightings.extend(batch.sightings.drain(..).map(|sighting| (source, sighting)));
        self.all.append(batch);
        self.origin_sources.resize(self.all.origins.len(), source);
    }

    /// Takes out all that these sources have given so far.
    pub fn clear(&mut self, sources: &HashSet<SourceId>) {
        let stays = |origin: OriginId| !sources.contains(&self.origin_sources[origin.index()]);
        self.all.calls.retain(|call| stays(call.origin));
        self.all.totals.retain(|total| total.parts.iter().all(|part| stays(part.origin)));
        self.claims.retain(|(source, _)| !sources.contains(source));
        self.quotas.retain(|(source, _)| !sources.contains(source));
        self.sightings.retain(|(source, _)| !sources.contains(source));
    }
}

/// The calls that count, each once.
#[derive(Debug, Default)]
pub struct Settled {
    pub calls: Vec<Call>,
    pub origins: Vec<Origin>,
    pub sources: Vec<SourceName>,
    pub dropped: Vec<Dropped>,
    pub quotas: Vec<(SourceId, Quota)>,
    pub sightings: Vec<(SourceId, Sighting)>,
    origin_sources: Vec<SourceId>,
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

    pub fn source_id(&self, origin: OriginId) -> SourceId {
        self.origin_sources[origin.index()]
    }

    pub fn source(&self, origin: OriginId) -> &SourceName {
        &self.sources[self.source_id(origin).index()]
    }

    pub fn agent(&self, origin: OriginId) -> &AgentId {
        &self.source(origin).agent
    }

    pub fn origin_ids(&self) -> impl Iterator<Item = OriginId> + use<> {
        (0..self.origins.len() as u32).map(OriginId)
    }
}

/// Decides what counts. Run it on the whole ledger and filter afterwards, or a filter could change which copy wins.
pub fn settle(records: Records) -> Settled {
    let Records { sources, all, origin_sources, claims, quotas, sightings } = records;
    let Batch { origins, calls, mut totals, .. } = all;
    let mut settled = Settled { calls, origins, sources, dropped: Vec::new(), quotas, sightings, origin_sources };
    let Settled { calls, origins, dropped, .. } = &mut settled;

    let mut shares_calls = vec![false; origins.len()];
    merge_copies(calls, origins, |call, loser| {
        dropped.push(Dropped { origin: loser, reason: DropReason::CopyOf(call.key) });
        if origins[loser.index()].session != origins[call.origin.index()].session {
            shares_calls[loser.index()] = true;
            shares_calls[call.origin.index()] = true;
        }
    });

    let rank = |origin: OriginId| origins[origin.index()].rank;
    let of_calls = calls.iter().filter_map(|call| Some((call.scope?, rank(call.origin))));
    let of_totals = totals.iter().filter_map(|total| Some((total.scope?, rank(total.parts.first()?.origin))));
    let best = best_ranks(of_calls.chain(of_totals).chain(claims.iter().map(|(_, claim)| (claim.scope, claim.rank))));
    let mut stands = |scope: Option<Scope>, origin: OriginId| match scope {
        Some(scope) if rank(origin) > 0 && best[&scope] < rank(origin) => {
            dropped.push(Dropped { origin, reason: DropReason::OutrankedIn(scope) });
            false
        }
        _ => true,
    };
    calls.retain(|call| stands(call.scope, call.origin));
    totals.retain(|total| total.parts.first().is_some_and(|part| stands(total.scope, part.origin)));

    let grown = growth::calls_behind(totals, &settled, &shares_calls);
    settled.calls.extend(grown);
    lift_nested_subagents(&mut settled);
    settled
}

/// The best rank of each scope that has a fallback. Most scopes have none, and stay out of the table.
fn best_ranks(ranks: impl Iterator<Item = (Scope, u8)> + Clone) -> HashMap<Scope, u8> {
    let mut best: HashMap<_, _> = ranks.clone().filter(|(_, rank)| *rank > 0).collect();
    if !best.is_empty() {
        for (scope, rank) in ranks {
            if let Some(known) = best.get_mut(&scope) {
                *known = rank.min(*known);
            }
        }
    }
    best
}

/// A reader knows only a subagent's parent. Where that is a subagent too, the calls go to the session above both.
fn lift_nested_subagents(settled: &mut Settled) {
    /// Ends a chain that loops.
    const DEEPEST: usize = 32;
    let subagents = || settled.origin_ids().filter_map(|id| Some((id, settled.origin(id).subagent.as_deref()?)));
    let mut parents = HashMap::<(&AgentId, &str), &str>::default();
    for (id, subagent) in subagents() {
        let session = settled.origin(id).session.as_str();
        parents.entry((settled.agent(id), subagent)).and_modify(|known| *known = session.min(known)).or_insert(session);
    }
    let lifted: Vec<_> = subagents()
        .filter_map(|(id, _)| {
            let parent = |session: &&str| parents.get(&(settled.agent(id), *session)).copied();
            let ancestors = std::iter::successors(parent(&settled.origin(id).session.as_str()), parent);
            Some((id, Name::new(ancestors.take(DEEPEST).last()?)))
        })
        .collect();
    for (id, session) in lifted {
        settled.origins[id.index()].session = session;
    }
}
