//! A parcel is what one push added to one source. These tell what two states of a source have in common.

use std::io::ErrorKind;

use foldhash::HashSet;
use itertools::{Itertools, chain};
use pawtrail_model::{Batch, Call, Key, OriginId, RunningTotal, read_at_most};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::TeamError;

pub fn pack(value: &impl Serialize) -> Vec<u8> {
    let bytes = postcard::to_stdvec(value).expect("stored types have a known length");
    zstd::bulk::compress(&bytes, 1).expect("there is room for the worst case")
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, TeamError> {
    const LARGEST_MIB: u64 = 256;
    match zstd::Decoder::with_buffer(bytes).and_then(|plain| read_at_most(plain, LARGEST_MIB)) {
        Err(error) if error.kind() == ErrorKind::FileTooLarge => Err(TeamError::TooLarge(LARGEST_MIB)),
        plain => plain.ok().and_then(|plain| postcard::from_bytes(&plain).ok()).ok_or(TeamError::Damaged),
    }
}

pub fn open(bytes: &[u8]) -> Result<Batch, TeamError> {
    let mut batch: Batch = unpack(bytes)?;
    batch.is_whole().then_some(batch).ok_or(TeamError::Damaged)
}

/// With each record once, and no origin that none uses.
pub fn folded(batch: Batch) -> Batch {
    Batch::default().reread_as(batch)
}

/// The same for the same records, in any order.
pub fn digest(batch: &Batch) -> i64 {
    Marks::of(batch).all().fold(0, u64::wrapping_add) as i64
}

/// The records of `wanted` that are not in `held` just so.
pub fn beyond(wanted: &Batch, held: &Batch) -> Batch {
    let (known, marks): (HashSet<_>, _) = (Marks::of(held).all().collect(), Marks::of(wanted));
    let mut rest = wanted.clone();
    rest.calls.retain(|call| !known.contains(&marks.of_call(call)));
    rest.totals.retain(|total| !known.contains(&marks.of_total(total)));
    rest.claims.retain(|claim| !known.contains(&mark(claim)));
    folded(rest)
}

pub fn mark(value: impl Serialize) -> u64 {
    Key::of("team", value).short()
}

/// A hash of each record's whole content, which does not depend on how its batch numbers origins.
struct Marks<'a> {
    batch: &'a Batch,
    origins: Vec<u64>,
}

impl<'a> Marks<'a> {
    fn of(batch: &'a Batch) -> Self {
        Self { batch, origins: batch.origins.iter().map(mark).collect() }
    }

    fn origin(&self, id: OriginId) -> [u8; 8] {
        self.origins[id.index()].to_le_bytes()
    }

    fn of_call(&self, call: &Call) -> u64 {
        mark((call.key, call.at, call.tokens(), call.revision, call.scope, call.extras(), self.origin(call.origin)))
    }

    fn of_total(&self, total: &RunningTotal) -> u64 {
        let RunningTotal { series, at, includes, inherited, scope, parts } = total;
        let parts = parts.iter().map(|part| (part.tokens, part.extras, self.origin(part.origin))).collect_vec();
        mark((series, at, includes, inherited, scope, parts))
    }

    fn all(&self) -> impl Iterator<Item = u64> {
        let Batch { calls, totals, claims, .. } = self.batch;
        let (calls, totals) =
            (calls.iter().map(|call| self.of_call(call)), totals.iter().map(|total| self.of_total(total)));
        chain!(calls, totals, claims.iter().map(mark))
    }
}
