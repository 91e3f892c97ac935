use serde::{Deserialize, Serialize};

use crate::{Counts, Origin, Tokens};

/// What a store cannot tell about a record. Whatever shows the record says so.
///
/// The ledger stores a doubt by its place here, so add one only at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "camelCase")]
pub enum Doubt {
    /// It holds only some of what was billed.
    Partial,
    /// Its input is the last prompt of several, with cached tokens in it.
    LastPrompt,
    /// It sums the calls of several models under one name.
    MixedModels,
    /// It is a fork's total, which may or may not have begun at that of its source.
    UnclearFork,
    /// It may hold usage that another record holds too.
    MayRepeat,
    /// Its store can drop some of what was billed, and leave no sign of that.
    MayBeShort,
}

impl Doubt {
    pub fn is_lower_bound(self) -> bool {
        matches!(self, Self::Partial | Self::LastPrompt)
    }
}

impl<Text> Origin<Text> {
    /// The buckets to price by. Input that may all have come from a cache costs at least that.
    pub fn priced(&self, tokens: Tokens) -> Tokens {
        match self.doubt {
            Some(Doubt::LastPrompt) => {
                Counts { input: 0, cache_read: tokens.input + tokens.cache_read, ..*tokens }.into()
            }
            _ => tokens,
        }
    }
}
