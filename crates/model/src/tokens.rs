use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// Counts as a store gives them, on their way to becoming [`Tokens`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Counts {
    /// Prompt tokens that were neither read from a cache nor written to one.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// A part of `cache_write`.
    pub cache_write_1h: u64,
    pub output: u64,
    /// A part of `output`.
    pub reasoning: u64,
}

/// Four disjoint buckets, and two parts that never exceed the bucket that holds them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Counts")]
pub struct Tokens(Counts);

impl From<Counts> for Tokens {
    fn from(counts: Counts) -> Self {
        Self(Counts {
            cache_write_1h: counts.cache_write_1h.min(counts.cache_write),
            reasoning: counts.reasoning.min(counts.output),
            ..counts
        })
    }
}

/// Read-only, so that the parts stay within their buckets.
impl std::ops::Deref for Tokens {
    type Target = Counts;

    fn deref(&self) -> &Counts {
        &self.0
    }
}

impl Tokens {
    pub fn prompt(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output)
    }

    pub fn is_zero(&self) -> bool {
        self.total() == 0
    }

    pub fn max_each(self, other: Self) -> Self {
        self.zip(other, u64::max)
    }

    pub fn min_each(self, other: Self) -> Self {
        self.zip(other, u64::min)
    }

    /// What `self` has beyond `other`, bucket by bucket.
    pub fn beyond(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub)
    }

    /// `None` if any of the four buckets would be negative.
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        let holds = self.input >= other.input
            && self.cache_read >= other.cache_read
            && self.cache_write >= other.cache_write
            && self.output >= other.output;
        holds.then(|| self.beyond(other))
    }

    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self::from(Counts {
            input: combine(self.input, other.input),
            cache_read: combine(self.cache_read, other.cache_read),
            cache_write: combine(self.cache_write, other.cache_write),
            cache_write_1h: combine(self.cache_write_1h, other.cache_write_1h),
            output: combine(self.output, other.output),
            reasoning: combine(self.reasoning, other.reasoning),
        })
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_never_exceed_their_buckets_or_add_to_the_total() {
        let tokens =
            Tokens::from(Counts { cache_write: 5, cache_write_1h: 9, output: 7, reasoning: 8, ..Counts::default() });
        assert_eq!((tokens.cache_write_1h, tokens.reasoning, tokens.total()), (5, 7, 12));
    }

    #[test]
    fn huge_sums_do_not_wrap() {
        let huge = Tokens::from(Counts { input: u64::MAX - 1, output: 5, ..Counts::default() });
        assert_eq!((huge + huge).total(), u64::MAX);
    }
}
