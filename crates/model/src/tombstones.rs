use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Batch, Call, Key, Moment, OriginId, Scope, Settled};

/// Usage that the user had removed. It goes by keys, so it covers every copy, wherever one turns up later.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tombstones {
    calls: BTreeSet<Key>,
    /// With the rank that was removed. A lesser record of the same work must not step in for it.
    scopes: BTreeMap<Scope, u8>,
    /// The start and end of each gap in a series. A running total holds the removed calls, so it must not be held
    /// against those that are left.
    gaps: BTreeMap<Key, BTreeSet<(Moment, Moment)>>,
    /// For each series that goes on after a gap, the one that it was cut from.
    sequels: BTreeMap<Key, Key>,
}

fn sequel(series: Key, end_of_gap: Moment) -> Key {
    Key::of("after", (series, end_of_gap))
}

impl Tombstones {
    /// Adds the `calls`, and the running totals of the origins that `takes` picks, over `time`.
    pub fn add(&mut self, settled: &Settled, calls: &[&Call], time: Range<Moment>, takes: impl Fn(OriginId) -> bool) {
        for call in calls {
            self.calls.insert(call.key);
            call.scope.into_iter().for_each(|scope| self.add_scope(scope, settled.origin(call.origin).rank));
        }
        for total in settled.totals.iter().filter(|total| total.parts.iter().any(|part| takes(part.origin))) {
            self.add_gap(self.uncut(total.series), (time.start, time.end));
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = Key> {
        self.calls.iter().copied()
    }

    /// Takes in what another ledger has forgotten, and returns whether any of that is new.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.calls.extend(&other.calls);
        other.scopes.iter().for_each(|(scope, rank)| self.add_scope(*scope, *rank));
        for (series, gaps) in &other.gaps {
            gaps.iter().for_each(|gap| self.add_gap(*series, *gap));
        }
        *self != before
    }

    pub fn scopes(&self) -> impl Iterator<Item = (Scope, u8)> {
        self.scopes.iter().map(|(scope, rank)| (*scope, *rank))
    }

    pub fn gaps(&self) -> impl Iterator<Item = (Key, Range<Moment>)> {
        self.gaps.iter().flat_map(|(series, gaps)| gaps.iter().map(|(start, end)| (*series, *start..*end)))
    }

    fn add_scope(&mut self, scope: Scope, rank: u8) {
        self.scopes.entry(scope).and_modify(|known| *known = rank.min(*known)).or_insert(rank);
    }

    fn add_gap(&mut self, series: Key, (start, end): (Moment, Moment)) {
        if self.gaps.entry(series).or_default().insert((start, end)) {
            self.sequels.insert(sequel(series, end), series);
        }
    }

    fn uncut(&self, series: Key) -> Key {
        self.sequels.get(&series).copied().unwrap_or(series)
    }

    /// The outcome is the same whether or not the batch has been through some of these tombstones before.
    pub fn apply(&self, batch: &mut Batch) {
        if self.calls.is_empty() && self.gaps.is_empty() {
            return;
        }
        let Batch { origins, calls, totals, .. } = batch;
        let is_lesser = |call: &Call| {
            call.scope
                .and_then(|scope| self.scopes.get(&scope))
                .is_some_and(|rank| origins[call.origin.index()].rank > *rank)
        };
        calls.retain(|call| !self.calls.contains(&call.key) && !is_lesser(call));
        totals.retain_mut(|total| {
            let series = self.uncut(total.series);
            let Some(gaps) = self.gaps.get(&series) else { return true };
            // What comes after a gap is a new series, whose first observation is only a baseline.
            if let Some(end) = gaps.iter().map(|(_, end)| *end).filter(|end| *end <= total.at).max() {
                (total.series, total.inherited) = (sequel(series, end), true);
            }
            !gaps.iter().any(|(start, end)| (*start..*end).contains(&total.at))
        });
        batch.keep_used_origins_once();
    }
}
