//! How much compressed bytes may unpack to.

use std::io::Read;

use pawtrail_model::read_at_most;

use super::Flaw;

/// One cell or file that is held whole.
pub fn unpack(decoder: impl Read) -> Result<Vec<u8>, Flaw> {
    const LARGEST_MIB: u64 = 256;
    Ok(read_at_most(decoder, LARGEST_MIB)?)
}

/// A log, which is read as a stream. Real ones shrink tenfold, so a small file cannot hold up a scan for long.
pub fn most_mib_of_log(packed_bytes: u64) -> usize {
    const ALWAYS_MIB: u64 = 128;
    const BEST_RATIO: u64 = 1000;
    (ALWAYS_MIB + (packed_bytes.saturating_mul(BEST_RATIO) >> 20)) as usize
}
