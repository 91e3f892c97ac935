use serde::{Deserialize, Serialize};

use crate::{Counts, Extras, Key, Moment, OriginId, Scope, Tokens};

/// One billed request, or with [`Grain::Sum`](crate::Grain::Sum) several. A report holds every call at once, so it is
/// kept small.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Plain", into = "Plain")]
pub struct Call {
    pub key: Key,
    pub at: Moment,
    pub origin: OriginId,
    pub revision: u32,
    /// Makes the call a fallback wherever the ledger holds a better rank for this scope.
    pub scope: Option<Scope>,
    /// The low 32 bits of each count.
    counts: [u32; 6],
    rare: Option<Box<Rare>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Rare {
    high_bits: [u32; 6],
    extras: Extras,
}

impl Call {
    #[inline]
    pub fn new(key: Key, at: Moment, tokens: Tokens) -> Self {
        let mut call =
            Self { key, at, origin: OriginId::default(), revision: 0, scope: None, counts: [0; 6], rare: None };
        call.set_tokens(tokens);
        call
    }

    pub fn with_extras(mut self, extras: Extras) -> Self {
        self.set_extras(extras);
        self
    }

    pub fn with_scope(self, scope: Scope) -> Self {
        Self { scope: Some(scope), ..self }
    }

    pub fn with_revision(self, revision: u32) -> Self {
        Self { revision, ..self }
    }

    #[inline]
    pub fn tokens(&self) -> Tokens {
        let high = self.rare.as_ref().map_or([0; 6], |rare| rare.high_bits);
        let [input, cache_read, cache_write, cache_write_1h, output, reasoning] =
            std::array::from_fn(|place| u64::from(high[place]) << 32 | u64::from(self.counts[place]));
        Counts { input, cache_read, cache_write, cache_write_1h, output, reasoning }.into()
    }

    #[inline]
    pub fn extras(&self) -> Option<&Extras> {
        self.rare.as_deref().map(|rare| &rare.extras).filter(|extras| **extras != Extras::default())
    }

    pub fn web_searches(&self) -> u64 {
        self.extras().map_or(0, |extras| extras.web_searches)
    }

    /// Whether it holds anything that has a list value.
    pub fn has_usage(&self) -> bool {
        !self.tokens().is_zero() || self.web_searches() > 0
    }

    pub fn is_empty(&self) -> bool {
        self.counts == [0; 6] && self.rare.is_none()
    }

    #[inline]
    pub fn set_tokens(&mut self, tokens: Tokens) {
        let Counts { input, cache_read, cache_write, cache_write_1h, output, reasoning } = *tokens;
        let counts = [input, cache_read, cache_write, cache_write_1h, output, reasoning];
        self.counts = counts.map(|count| count as u32);
        let high_bits = counts.map(|count| (count >> 32) as u32);
        if high_bits != [0; 6] || self.rare.is_some() {
            self.change_rare(|rare| rare.high_bits = high_bits);
        }
    }

    pub(crate) fn set_extras(&mut self, extras: Extras) {
        self.change_rare(|rare| rare.extras = extras);
    }

    #[cold]
    fn change_rare(&mut self, change: impl FnOnce(&mut Rare)) {
        let mut rare = self.rare.as_deref().copied().unwrap_or_default();
        change(&mut rare);
        self.rare = (rare != Rare::default()).then(|| Box::new(rare));
    }
}

/// A call by itself. A batch stores its calls as [`rows`](crate::rows).
#[derive(Serialize, Deserialize)]
struct Plain {
    key: Key,
    at: Moment,
    tokens: Tokens,
    origin: OriginId,
    revision: u32,
    scope: Option<Scope>,
    extras: Option<Extras>,
}

impl From<Call> for Plain {
    fn from(call: Call) -> Self {
        let Call { key, at, origin, revision, scope, .. } = call;
        Self { key, at, tokens: call.tokens(), origin, revision, scope, extras: call.extras().copied() }
    }
}

impl From<Plain> for Call {
    fn from(Plain { key, at, tokens, origin, revision, scope, extras }: Plain) -> Self {
        Self { origin, revision, scope, ..Self::new(key, at, tokens) }.with_extras(extras.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_past_32_bits_and_extras_do_not_disturb_each_other() {
        let tokens = |output| Tokens::from(Counts { input: 7, output, reasoning: output / 2, ..Counts::default() });
        let extras = Extras { web_searches: 3, ..Extras::default() };
        let call = |output| Call::new(Key::from_bits(1), Moment::default(), tokens(output));
        assert_eq!((call(u64::MAX).tokens(), call(u64::MAX).extras()), (tokens(u64::MAX), None));
        assert!(
            !Call::new(Key::from_bits(1), Moment::default(), Counts { input: 1 << 32, ..Counts::default() }.into())
                .is_empty()
        );

        let mut large = call(1 << 40).with_extras(extras);
        assert_eq!((large.tokens(), large.extras()), (tokens(1 << 40), Some(&extras)));
        large.set_tokens(tokens(9));
        assert_eq!(large, call(9).with_extras(extras));
    }
}
