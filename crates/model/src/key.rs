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
pub struct Scope(pub(crate) NonZeroU64);

impl Scope {
    pub fn of(family: &str, identity: impl Serialize) -> Self {
        Self(NonZeroU64::new(Key::of(family, identity).short()).unwrap_or(NonZeroU64::MIN))
    }

    pub fn bits(self) -> u64 {
        self.0.get()
    }
}
