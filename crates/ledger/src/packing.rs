//! The bytes of a segment or a bookmark: a format number, then `postcard`.

use pawtrail_model::{Batch, Bookmark};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::LedgerError;

/// A change to a stored type takes a new number, a way to read the old one, and a migration to fence off old programs.
const FORMAT: u8 = 1;

pub fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(value, vec![FORMAT]).expect("stored types have a known length")
}

fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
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
