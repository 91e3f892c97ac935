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
    /// A running total holds the removed calls, so it must not be held against those that are left.
    series: BTreeMap<Key, Vec<Range<Moment>>>,
}

impl Tombstones {
    /// Adds the `calls`, and the running totals of the origins that `takes` picks, over `time`.
    pub fn add(&mut self, settled: &Settled, calls: &[&Call], time: Range<Moment>, takes: impl Fn(OriginId) -> bool) {
        for call in calls {
            self.calls.insert(call.key);
            self.scopes.extend(call.scope.map(|scope| (scope, settled.origin(call.origin).rank)));
        }
        let totals = settled.totals.iter().filter(|total| total.parts.iter().any(|part| takes(part.origin)));
        for series in totals.map(|total| total.series).collect::<BTreeSet<_>>() {
            self.series.entry(series).or_default().push(time.clone());
        }
    }

    pub fn apply(&self, batch: &mut Batch) {
        if self.calls.is_empty() && self.series.is_empty() {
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
            while let Some(gaps) = self.series.get(&total.series) {
                if gaps.iter().any(|gap| gap.contains(&total.at)) {
                    return false;
                }
                // What comes after a gap is a new series, whose first observation is only a baseline.
                let Some(gap) = gaps.iter().find(|gap| gap.end <= total.at) else { break };
                (total.series, total.inherited) = (Key::of("after", (total.series, gap.end)), true);
            }
            true
        });
        batch.keep_used_origins_once();
    }
}
