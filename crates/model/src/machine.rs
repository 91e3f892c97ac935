use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Key, Name};

/// Random, so that two ledgers never have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LedgerId(pub Key);

impl fmt::Display for LedgerId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// One home, as one ledger reads it. Several can have one name, as a machine and its restored backup do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub name: Name,
    /// `None` if this ledger reads it.
    pub ledger: Option<LedgerId>,
    /// For a further home, its path on the machine that reads it.
    pub home: Option<String>,
}

/// A machine's place in [`Settled::machines`](crate::Settled::machines).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MachineId(pub u32);

impl MachineId {
    pub const THIS: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}
