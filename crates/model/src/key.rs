use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

/// The identity of a record, which holds across files, moved homes and machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(#[serde(with = "postcard::fixint::le")] u64, #[serde(with = "postcard::fixint::le")] u64);

impl Key {
    /// Hashes a format family's name with the fields, usually a tuple, that identify a record in it.
    ///
    /// A recipe is a stored format: changing one counts archived calls again.
    pub fn of(family: &str, identity: impl Serialize) -> Self {
        let bytes = postcard::to_extend(&(family, identity), Vec::with_capacity(160));
        Self::from_bits(xxh3_128(&bytes.expect("identity fields have a known length")))
    }

    pub fn from_bits(bits: u128) -> Self {
        Self((bits >> 64) as u64, bits as u64)
    }

    pub fn bits(self) -> u128 {
        u128::from(self.0) << 64 | u128::from(self.1)
    }

    /// Already well mixed, so a table can use it as it is.
    pub fn short(self) -> u64 {
        self.1
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.short());
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.bits())
    }
}

/// A stretch of work that several stores may describe. Only the best-ranked description of it counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[u8; 8]", into = "[u8; 8]")]
pub struct Scope(NonZeroU64);

impl From<[u8; 8]> for Scope {
    fn from(bytes: [u8; 8]) -> Self {
        Self(NonZeroU64::new(u64::from_le_bytes(bytes)).unwrap_or(NonZeroU64::MIN))
    }
}

impl From<Scope> for [u8; 8] {
    fn from(scope: Scope) -> Self {
        scope.0.get().to_le_bytes()
    }
}

impl Scope {
    pub fn of(family: &str, identity: impl Serialize) -> Self {
        Key::of(family, identity).short().to_le_bytes().into()
    }
}
