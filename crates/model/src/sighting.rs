use serde::{Deserialize, Serialize};

use crate::Name;

/// What one kind of record looked like in one source, on one day, under one version of the agent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sighting {
    pub kind: Name,
    /// Days since 1970, in UTC.
    pub day: i64,
    pub version: Option<Name>,
    pub records: u32,
    /// Bit `n` is set if any record had the `n`th field that the reader declares for this kind.
    pub fields_seen: u32,
    /// Records whose buckets do not add up to the agent's own total.
    pub disagreeing: u32,
    /// Keys in a usage object that hold a count and that the reader does not know.
    pub unknown_counts: Vec<Name>,
}

impl Sighting {
    pub fn is_about(&self, kind: &str, day: i64, version: Option<&str>) -> bool {
        self.day == day && self.kind == kind && self.version.as_deref() == version
    }

    /// A store that invents a key for every record must not grow the ledger with each.
    pub fn note_unknown_count(&mut self, key: &str) {
        const MOST_KEYS: usize = 16;
        if self.unknown_counts.len() < MOST_KEYS && !self.unknown_counts.iter().any(|known| known == key) {
            self.unknown_counts.push(key.into());
        }
    }

    pub(crate) fn absorb(&mut self, other: &Self, combine: fn(u32, u32) -> u32) {
        self.records = combine(self.records, other.records);
        self.disagreeing = combine(self.disagreeing, other.disagreeing);
        self.fields_seen |= other.fields_seen;
        other.unknown_counts.iter().for_each(|key| self.note_unknown_count(key));
    }
}
