use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::merge::{Distinct, merge_into, of_one_source};
use crate::{Call, Claim, Origin, OriginId, Quota, RunningTotal, Sighting};

/// What reading one source gave. It stands alone: its records point only at its own origins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub origins: Vec<Origin>,
    #[serde(with = "crate::rows")]
    pub calls: Vec<Call>,
    pub totals: Vec<RunningTotal>,
    pub claims: Vec<Claim>,
    pub quotas: Vec<Quota>,
    pub sightings: Vec<Sighting>,
}

impl Batch {
    pub fn has_usage(&self) -> bool {
        !self.calls.is_empty() || !self.totals.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_usage() && self.claims.is_empty() && self.quotas.is_empty() && self.sightings.is_empty()
    }

    /// Looks only among the latest origins: logs stay on a few for long, and a repeat costs nothing but space.
    pub fn intern(&mut self, origin: &Origin<&str>) -> OriginId {
        const LOOK_BACK: usize = 16;
        let mut latest = self.origins.iter().enumerate().rev().take(LOOK_BACK);
        let place = latest.find(|(_, known)| known.borrowed() == *origin).map(|(place, _)| place);
        OriginId(place.unwrap_or_else(|| {
            self.origins.push(origin.owned());
            self.origins.len() - 1
        }) as u32)
    }

    /// Agents write one call on several lines in a row, so a repeat of the last is merged at once.
    pub fn push_call(&mut self, origin: &Origin<&str>, mut call: Call) {
        call.origin = self.intern(origin);
        match self.calls.last_mut() {
            Some(last) if last.key == call.key => _ = merge_into(last, &call, &self.origins, of_one_source),
            _ => self.calls.push(call),
        }
    }

    /// Joins a read that went on where this one ended.
    pub fn extended_by(self, later: Self) -> Self {
        self.joined(later, u32::saturating_add)
    }

    /// Joins a read of the same bytes, or of what took their place.
    pub fn reread_as(self, later: Self) -> Self {
        self.joined(later, u32::max)
    }

    /// Joins a better reader's read, whose records take the place of those with the same keys.
    pub fn corrected_by(mut self, better: Self) -> Self {
        let keys: HashSet<_> = better.calls.iter().map(|call| call.key).collect();
        let observations: HashSet<_> = better.totals.iter().map(|total| (total.series, total.at)).collect();
        self.calls.retain(|call| !keys.contains(&call.key));
        self.totals.retain(|total| !observations.contains(&(total.series, total.at)));
        self.reread_as(better)
    }

    /// Makes its records fit for a list of origins in which `others` come before its own.
    pub(crate) fn shift_origins(&mut self, others: usize) {
        self.origin_ids().for_each(|origin| origin.0 += others as u32);
    }

    /// Whether every record points at an origin that is there, which damaged bytes need not.
    pub fn is_whole(&mut self) -> bool {
        let origins = self.origins.len();
        self.origin_ids().all(|origin| origin.index() < origins)
    }

    /// Takes in another share of the same read, as it is.
    pub fn append(&mut self, later: Self) {
        self.take_in(later, u32::saturating_add);
    }

    fn take_in(&mut self, mut later: Self, combine_counts: fn(u32, u32) -> u32) {
        for sighting in std::mem::take(&mut later.sightings) {
            let Sighting { kind, day, version, .. } = &sighting;
            match self.sightings.iter_mut().rfind(|known| known.is_about(kind, *day, version.as_deref())) {
                Some(known) => known.absorb(&sighting, combine_counts),
                None => self.sightings.push(sighting),
            }
        }
        later.shift_origins(self.origins.len());
        self.origins.extend(later.origins);
        self.totals.extend(later.totals);
        self.claims.extend(later.claims);
        self.quotas.extend(later.quotas);
        self.calls.extend(later.calls);
    }

    fn joined(mut self, later: Self, combine_counts: fn(u32, u32) -> u32) -> Self {
        self.take_in(later, combine_counts);
        let mut distinct = Distinct::with_capacity(self.calls.len());
        self.calls.into_iter().for_each(|call| distinct.add_within_session(call, &self.origins));
        self.calls = distinct.into_calls();
        self.keep_used_origins_once();
        self.totals.sort();
        self.totals.dedup();
        self.claims.sort();
        self.claims.dedup();
        self.keep_telling_quotas();
        self
    }

    pub(crate) fn keep_used_origins_once(&mut self) {
        let all = std::mem::take(&mut self.origins);
        let mut places = HashMap::default();
        let mut used = Vec::new();
        for id in self.origin_ids() {
            let origin = &all[id.index()];
            *id = *places.entry(origin).or_insert_with(|| {
                used.push(origin.clone());
                OriginId(used.len() as u32 - 1)
            });
        }
        self.origins = used;
    }

    /// Within one window, only the highest reading says anything.
    fn keep_telling_quotas(&mut self) {
        let window = |quota: &Quota| (quota.window_minutes, quota.resets_at);
        self.quotas.sort_by(|left, right| {
            let highest_first = right.used_percent.total_cmp(&left.used_percent).then(right.at.cmp(&left.at));
            window(left).cmp(&window(right)).then(highest_first)
        });
        self.quotas.dedup_by_key(|quota| window(quota));
    }

    fn origin_ids(&mut self) -> impl Iterator<Item = &mut OriginId> {
        let parts = self.totals.iter_mut().flat_map(|total| &mut total.parts);
        self.calls.iter_mut().map(|call| &mut call.origin).chain(parts.map(|part| &mut part.origin))
    }
}
