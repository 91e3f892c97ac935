//! Copies of one call become one. Each step is commutative, associative and idempotent.

use std::cmp::Ordering;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::{Call, Merge, Origin, OriginId};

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
        (origin.rank, origin.precedence, call.at, origin.model.is_none(), origin.cwd.is_none())
    };
    let by_content = || if call.origin == copy.origin { Ordering::Equal } else { theirs.cmp(ours) };
    if standing(theirs, copy).cmp(&standing(ours, call)).then_with(by_content).is_lt() {
        call.at = copy.at;
        std::mem::replace(&mut call.origin, copy.origin)
    } else {
        copy.origin
    }
}

/// Leaves one call for each key, in order of first appearance. `on_copy` gets each merged call and the losing origin.
pub(crate) fn merge_copies(calls: &mut Vec<Call>, origins: &[Origin], mut on_copy: impl FnMut(&Call, OriginId)) {
    let mut places = HashTable::<u32>::with_capacity(calls.len());
    let mut kept = 0;
    for next in 0..calls.len() {
        let key = calls[next].key;
        let key_at = |place: &u32| calls[*place as usize].key;
        match places.entry(key.short(), |place| key_at(place) == key, |place| key_at(place).short()) {
            Entry::Occupied(place) => {
                let (earlier, rest) = calls.split_at_mut(next);
                let call = &mut earlier[*place.get() as usize];
                let loser = merge_into(call, &rest[0], origins);
                on_copy(call, loser);
            }
            Entry::Vacant(place) => {
                place.insert(kept as u32);
                calls.swap(kept, next);
                kept += 1;
            }
        }
    }
    calls.truncate(kept);
}
