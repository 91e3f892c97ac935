//! Why some calls cost what they did.

use itertools::Itertools;
use pawtrail_model::{Call, Counts, Grain, Tokens, Usd};

use crate::{Sums, Usage};

/// Providers cache nothing shorter.
const SHORTEST_CACHED_PROMPT: u64 = 1024;

/// Prompts that were sent again at full price, after a pause or a change of model. It is an estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheMisses {
    pub calls: u64,
    pub tokens: u64,
    /// What they cost beyond reading them from the cache, or `None` if any of them is unpriced.
    pub lost: Option<Usd>,
}

impl Usage {
    /// The dearest first.
    pub fn by_subagent<'a>(&'a self, calls: &[&Call]) -> Vec<(&'a str, Sums)> {
        let own = calls.iter().filter_map(|call| Some((self.settled.origin(call.origin).subagent.as_deref()?, *call)));
        let sums = own.into_group_map().into_iter().map(|(subagent, calls)| (subagent, self.sums(calls)));
        sums.sorted_by_key(|(subagent, sums)| (std::cmp::Reverse((sums.cost, sums.tokens.total())), *subagent))
            .collect()
    }

    /// `calls` are one session's, in order of time.
    ///
    /// A call's prompt starts with the one before it in its thread. If it read less than half of that from the cache,
    /// it missed. A prompt that shrank was compacted, and is new text.
    pub fn cache_misses(&self, calls: &[&Call]) -> CacheMisses {
        let requests = calls
            .iter()
            .filter(|call| self.settled.origin(call.origin).grain == Grain::Request && !call.tokens.is_zero());
        let threads = requests.into_group_map_by(|call| &self.settled.origin(call.origin).subagent);
        let mut misses = CacheMisses { lost: Some(Usd::ZERO), ..CacheMisses::default() };
        for (before, call) in threads.values().flat_map(|thread| thread.iter().tuple_windows()) {
            let (known, tokens) = (before.tokens.prompt(), call.tokens);
            if known < SHORTEST_CACHED_PROMPT || tokens.prompt() < known || tokens.cache_read >= known / 2 {
                continue;
            }
            let missed = known - tokens.cache_read;
            let rewritten = missed.min(tokens.cache_write);
            let with_hit = Tokens::from(Counts {
                input: tokens.input - (missed - rewritten),
                cache_read: known,
                cache_write: tokens.cache_write - rewritten,
                ..*tokens
            });
            let cost = |tokens| self.tariff(call.origin).cost(call.at, tokens, 0, Grain::Request).usd();
            let lost = cost(tokens).zip(cost(with_hit)).map(|(paid, could_have)| paid.beyond(could_have));
            misses = CacheMisses {
                calls: misses.calls + 1,
                tokens: misses.tokens + missed,
                lost: misses.lost.zip(lost).map(|(so_far, lost)| so_far + lost),
            };
        }
        misses
    }
}
