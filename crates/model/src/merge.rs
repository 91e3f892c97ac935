//! Copies of one call become one. Each step is commutative, associative and idempotent.

use std::cmp::Ordering;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::{Call, Merge, Modifiers, Origin, OriginId};

/// Merges `copy` into `call`, and returns the origin that lost.
pub(crate) fn merge_into(call: &mut Call, copy: &Call, origins: &[Origin]) -> OriginId {
    let (ours, theirs) = (&origins[call.origin.index()], &origins[copy.origin.index()]);
    call.tokens = match ours.merge {
        Merge::Largest => call.tokens.max_each(copy.tokens),
        Merge::Smallest => call.tokens.min_each(copy.tokens),
        Merge::Latest => (call.revision, call.tokens).max((copy.revision, copy.tokens)).1,
    };
    call.revision = call.revision.max(copy.revision);
    call.scope = call.scope.max(copy.scope);
    if let Some(extras) = copy.extras() {
        call.set_extras(extras.max_each(call.extras().copied().unwrap_or_default()));
    }

    // Rank comes first, or a fallback's copy could drag a well-attested call down with it.
    let standing = |origin: &Origin, call: &Call| {
        (
            origin.rank,
            origin.precedence,
            call.at,
            [origin.model.is_none(), origin.cwd.is_none(), origin.modifiers == Modifiers::default()],
        )
    };
    let by_content = || if call.origin == copy.origin { Ordering::Equal } else { theirs.cmp(ours) };
    if standing(theirs, copy).cmp(&standing(ours, call)).then_with(by_content).is_lt() {
        call.at = copy.at;
        std::mem::replace(&mut call.origin, copy.origin)
    } else {
        copy.origin
    }
}

/// One call for each key, in order of first appearance.
#[derive(Debug, Default)]
pub(crate) struct Distinct {
    pub calls: Vec<Call>,
    places: HashTable<u32>,
}

impl Distinct {
    pub fn with_capacity(calls: usize) -> Self {
        Self { calls: Vec::with_capacity(calls), places: HashTable::with_capacity(calls) }
    }

    /// If the call is a copy, returns what it was merged into, and the origin that lost.
    pub fn add(&mut self, call: Call, origins: &[Origin]) -> Option<(&Call, OriginId)> {
        let key_at = |place: &u32| self.calls[*place as usize].key;
        match self.places.entry(call.key.short(), |place| key_at(place) == call.key, |place| key_at(place).short()) {
            Entry::Occupied(place) => {
                let known = &mut self.calls[*place.get() as usize];
                let loser = merge_into(known, &call, origins);
                Some((known, loser))
            }
            Entry::Vacant(place) => {
                place.insert(self.calls.len() as u32);
                self.calls.push(call);
                None
            }
        }
    }
}
