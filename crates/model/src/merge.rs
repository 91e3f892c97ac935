//! Copies of one call become one. Each step is commutative, associative and idempotent.

use std::cmp::Ordering;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::{Call, Merge, Modifiers, Origin, OriginId};

/// Merges `copy` into `call`, and returns the origin that lost. `by_source` orders origins that are alike in all else.
pub(crate) fn merge_into(
    call: &mut Call,
    copy: &Call,
    origins: &[Origin],
    by_source: impl Fn(OriginId, OriginId) -> Ordering,
) -> OriginId {
    let (ours, theirs) = (&origins[call.origin.index()], &origins[copy.origin.index()]);
    let tokens = match ours.merge {
        Merge::Largest => call.tokens().max_each(copy.tokens()),
        Merge::Smallest => call.tokens().min_each(copy.tokens()),
        Merge::Latest => (call.revision, call.tokens()).max((copy.revision, copy.tokens())).1,
    };
    call.set_tokens(tokens);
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
    let by_content = || match call.origin == copy.origin {
        true => Ordering::Equal,
        false => theirs.cmp(ours).then_with(|| by_source(copy.origin, call.origin)),
    };
    if standing(theirs, copy).cmp(&standing(ours, call)).then_with(by_content).is_lt() {
        call.at = copy.at;
        std::mem::replace(&mut call.origin, copy.origin)
    } else {
        copy.origin
    }
}

pub(crate) fn of_one_source(_: OriginId, _: OriginId) -> Ordering {
    Ordering::Equal
}

/// One call for each key, in order of first appearance.
#[derive(Debug, Default)]
pub(crate) struct Distinct {
    calls: Vec<Call>,
    places: HashTable<u32>,
}

impl Distinct {
    pub fn with_capacity(calls: usize) -> Self {
        Self { calls: Vec::with_capacity(calls), places: HashTable::with_capacity(calls) }
    }

    pub fn into_calls(self) -> Vec<Call> {
        self.calls
    }

    /// If the call is a copy, returns what it was merged into, and the origin that lost.
    pub fn add(
        &mut self,
        call: Call,
        origins: &[Origin],
        by_source: impl Fn(OriginId, OriginId) -> Ordering,
    ) -> Option<(&Call, OriginId)> {
        self.add_among(call, origins, |_, _| true, by_source)
    }

    /// Leaves other sessions' copies apart, since settling must see that sessions share calls.
    pub fn add_within_session(&mut self, call: Call, origins: &[Origin]) {
        let session = |call: &Call| &origins[call.origin.index()].session;
        self.add_among(call, origins, |known, call| session(known) == session(call), of_one_source);
    }

    fn add_among(
        &mut self,
        call: Call,
        origins: &[Origin],
        may_merge: impl Fn(&Call, &Call) -> bool,
        by_source: impl Fn(OriginId, OriginId) -> Ordering,
    ) -> Option<(&Call, OriginId)> {
        let at = |place: &u32| &self.calls[*place as usize];
        let is_copy = |place: &u32| at(place).key == call.key && may_merge(at(place), &call);
        match self.places.entry(call.key.short(), is_copy, |place| at(place).key.short()) {
            Entry::Occupied(place) => {
                let known = &mut self.calls[*place.get() as usize];
                let loser = merge_into(known, &call, origins, by_source);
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
