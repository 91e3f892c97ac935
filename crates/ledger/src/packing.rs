//! The bytes of a segment or a bookmark: a format number, then `postcard`, then a checksum of both.

use pawtrail_model::{Batch, Bookmark};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::LedgerError;

/// A change to a stored type takes a new number, a way to read the old one, and a migration to fence off old programs.
const FORMAT: u8 = 1;

pub fn pack(value: &impl Serialize) -> Vec<u8> {
    let grown = postcard::to_extend(value, vec![FORMAT]).expect("stored types have a known length");
    // A scan holds many at once, and growing has left up to as many bytes again to spare.
    [&grown[..], &xxh3_64(&grown).to_le_bytes()].concat()
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (bytes, _) = bytes.split_last_chunk().filter(|(bytes, sum)| xxh3_64(bytes).to_le_bytes() == **sum)?;
    postcard::from_bytes(bytes.strip_prefix(&[FORMAT])?).ok()
}

pub fn batch(bytes: &[u8]) -> Result<Batch, LedgerError> {
    let mut batch: Batch = unpack(bytes).ok_or(LedgerError::Damaged)?;
    batch.is_whole().then_some(batch).ok_or(LedgerError::Damaged)
}

/// Without one, the source is simply read again.
pub fn bookmark(bytes: &[u8]) -> Option<Bookmark> {
    unpack(bytes)
}

#[cfg(test)]
mod tests {
    use pawtrail_model::*;

    use super::*;

    /// Ledgers on disk hold these bytes, so they must read the same for ever.
    #[test]
    fn a_stored_batch_keeps_its_layout() {
        let at = Moment::from_millis(1).unwrap();
        let counts = Counts { input: 1, cache_read: 2, cache_write: 4, cache_write_1h: 3, output: 6, reasoning: 5 };
        let reported = Reported { cost: "1".parse().unwrap(), tokens: 8 };
        let extras = Extras { web_searches: 7, reported, microcredits: 9, unsplit_tokens: 10, microyuan: 11 };
        let origin = Origin {
            session: "s",
            subagent: Some("a"),
            model: Some("m"),
            provider: Some("p"),
            cwd: Some("c"),
            branch: Some("b"),
            modifiers: Modifiers { speed: Some("f"), service_tier: Some("t"), region: Some("r") },
            grain: Grain::Sum,
            merge: Merge::Latest,
            precedence: 2,
            rank: 3,
            doubt: Some(Doubt::MixedModels),
        };
        let (key, scope) = (Key::from_bits(0xaa << 64 | 0xbb), postcard::from_bytes(&[0x55]).unwrap());
        let call = Call::new(key, at, counts.into()).with_scope(scope).with_revision(7).with_extras(extras);
        let parts = vec![TotalPart { tokens: counts.into(), extras: Extras::default(), origin: OriginId(0) }];
        let total =
            RunningTotal { series: key, at, includes: Includes::SessionCalls, inherited: false, scope: None, parts };
        let sighting = Sighting {
            kind: "k".into(),
            day: 3,
            version: Some("v".into()),
            records: 4,
            fields_seen: 5,
            disagreeing: 6,
            unknown_counts: vec!["u".into()],
        };
        let expected = Batch {
            origins: vec![origin.owned()],
            calls: vec![call],
            totals: vec![total],
            claims: vec![Claim { scope, rank: 1 }],
            quotas: vec![Quota {
                at,
                window_minutes: Some(60),
                used_percent: 2.0,
                resets_at: None,
                plan: Some("q".into()),
            }],
            sightings: vec![sighting],
        };

        let origins =
            b"\x01\x01s\x01\x01a\x01\x01m\x01\x01p\x01\x01c\x01\x01b\x01\x01f\x01\x01t\x01\x01r\x01\x02\x04\x03\x01\x02";
        let row = [0xbb, 0, 0xaa, 0, 1, 0, 0x55, 0, 0, 7, 1, 2, 4, 3, 6, 5].map(u32::to_le_bytes);
        // A dollar is 10^15 units, in groups of seven bits.
        let beside_rows = b"\0\x01\0\x07\x80\x80\x9a\xa6\xea\xaf\xe3\x01\x08\x09\x0a\x0b";
        let series = [0xaa, 0xbb].map(u64::to_le_bytes);
        let total = [2, 1, 0, 0, 1, 1, 2, 4, 3, 6, 5, 0, 0, 0, 0, 0, 0, 0];
        let (claims, quotas) = ([1, 0x55, 1], b"\x01\x02\x01\x3c\0\0\0\0\0\0\0\x40\0\x01\x01q");
        let sightings = b"\x01\x01k\x06\x01\x01v\x04\x05\x06\x01\x01u";
        let (calls, totals) =
            ([&[64], row.as_flattened(), beside_rows].concat(), [&[1], series.as_flattened(), &total].concat());
        let stored = [&[1][..], origins, &calls, &totals, &claims, quotas, sightings].concat();
        let stored = [&stored[..], &xxh3_64(&stored).to_le_bytes()].concat();
        assert_eq!(batch(&stored).unwrap(), expected);
        assert_eq!(pack(&expected), stored);
    }
}
