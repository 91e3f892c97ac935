//! How a batch's calls are stored: a row of fixed width each, which unpacks several times faster than field by field.
//!
//! The few calls with extras, or with a count past 32 bits, have those in lists beside the rows.

use std::num::NonZeroU64;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Call, Counts, Extras, Key, Moment, OriginId, Scope, Tokens};

/// Eight little-endian words: key, key, time, scope, then pairs of origin and revision, and of the six counts.
const ROW: usize = 64;

#[derive(Serialize, Deserialize)]
struct Packed<'a> {
    #[serde(with = "serde_bytes")]
    rows: &'a [u8],
    large: Vec<(usize, Tokens)>,
    extras: Vec<(usize, Extras)>,
}

pub fn serialize<S: Serializer>(calls: &[Call], serializer: S) -> Result<S::Ok, S::Error> {
    let pair = |low: u64, high: u64| low & u64::from(u32::MAX) | high << 32;
    let row = |call: &Call| {
        let (key, tokens) = (call.key.bits(), call.tokens());
        [
            key as u64,
            (key >> 64) as u64,
            call.at.millis() as u64,
            call.scope.map_or(0, |scope| scope.0.get()),
            pair(call.origin.0.into(), call.revision.into()),
            pair(tokens.input, tokens.cache_read),
            pair(tokens.cache_write, tokens.cache_write_1h),
            pair(tokens.output, tokens.reasoning),
        ]
        .map(u64::to_le_bytes)
    };
    let rows: Vec<_> = calls.iter().map(row).collect();
    let tokens = calls.iter().map(|call| call.tokens()).enumerate();
    Packed {
        rows: rows.as_flattened().as_flattened(),
        large: tokens.filter(|(_, tokens)| tokens.total() > u32::MAX.into()).collect(),
        extras: calls.iter().enumerate().filter_map(|(place, call)| Some((place, *call.extras()?))).collect(),
    }
    .serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Call>, D::Error> {
    let call = |row: &[u8; ROW]| {
        let word = |place: usize| u64::from_le_bytes(row.as_chunks().0[place]);
        let [[origin, revision], [input, cache_read], [cache_write, cache_write_1h], [output, reasoning]] =
            [4, 5, 6, 7].map(|place| [word(place) & u64::from(u32::MAX), word(place) >> 32]);
        let key = Key::from_bits(u128::from(word(0)) | u128::from(word(1)) << 64);
        let tokens = Counts { input, cache_read, cache_write, cache_write_1h, output, reasoning }.into();
        let mut call = Call::new(key, Moment::default().plus(word(2) as i64), tokens).with_revision(revision as u32);
        (call.origin, call.scope) = (OriginId(origin as u32), NonZeroU64::new(word(3)).map(Scope));
        call
    };
    let Packed { rows, large, extras } = Packed::deserialize(deserializer)?;
    let mut calls: Vec<_> = rows.as_chunks().0.iter().map(call).collect();
    let missing = || de::Error::custom("no such call");
    for (place, tokens) in large {
        calls.get_mut(place).ok_or_else(missing)?.set_tokens(tokens);
    }
    for (place, extras) in extras {
        calls.get_mut(place).ok_or_else(missing)?.set_extras(extras);
    }
    Ok(calls)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Batch, Origin};

    #[test]
    fn calls_of_every_size_come_back_whole() {
        let mut batch = Batch::default();
        for (number, size) in [1, u64::from(u32::MAX) / 40, 1 << 40].into_iter().enumerate() {
            let [cache_write_1h, reasoning, input, cache_read, cache_write, output] =
                [1, 2, 3, 4, 5, 6].map(|n| n * size);
            let tokens = Counts { input, cache_read, cache_write, cache_write_1h, output, reasoning }.into();
            let call = Call::new(Key::of("test", size), Moment::from_millis(1 << 41).unwrap(), tokens)
                .with_revision(7)
                .with_scope(Scope::of("test", size))
                .with_extras(Extras { web_searches: number as u64, ..Extras::default() });
            batch.push_call(&Origin { precedence: number as i64, ..Origin::default() }, call);
        }
        assert_eq!(postcard::from_bytes::<Batch>(&postcard::to_stdvec(&batch).unwrap()).unwrap(), batch);
    }
}
