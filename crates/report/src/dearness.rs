//! Why some calls cost what they did.

use foldhash::HashMap;
use itertools::Itertools;
use pawtrail_model::{Call, Counts, Doubt, Grain, Tokens, Usd};

use crate::{Filter, Sums, Usage};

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

/// What the providers' caches did for some calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct CacheUse {
    /// The share of prompt tokens that was read from a cache, or `None` without any.
    pub hit_rate: Option<f64>,
    /// What the priced calls would have cost with every prompt at the input rate, and what they did cost.
    uncached: Usd,
    paid: Usd,
    pub misses: CacheMisses,
}

impl CacheUse {
    /// After paying for writes. `None` if no call has a price.
    pub fn saved(&self) -> Option<Usd> {
        (self.paid > Usd::ZERO).then(|| self.uncached.beyond(self.paid))
    }

    /// If the writes cost more than the reads saved.
    pub fn overpaid(&self) -> Option<Usd> {
        (self.paid > self.uncached).then(|| self.paid.beyond(self.uncached))
    }
}

impl Usage {
    pub fn cache_use(&self, filter: &Filter) -> CacheUse {
        let calls = self.records(filter).collect_vec();
        let (savings, misses) = rayon::join(|| self.cache_savings(&calls), || self.cache_misses(&calls));
        CacheUse { misses, ..savings }
    }

    fn cache_savings(&self, calls: &[&Call]) -> CacheUse {
        let (mut cache, mut all) = (CacheUse::default(), Tokens::default());
        let calls = calls.iter().copied().filter(|call| self.tells_its_cache(call));
        for (origin, run) in &calls.chunk_by(|call| call.origin) {
            let mut pricer = self.tariff(origin).pricer(self.settled.origin(origin).grain);
            for (at, tokens) in run.map(|call| (call.at, call.tokens())) {
                let plain = Tokens::from(Counts { input: tokens.prompt(), output: tokens.output, ..Counts::default() });
                if let Some((paid, uncached)) = pricer.cost(at, tokens, 0).usd().zip(pricer.cost(at, plain, 0).usd()) {
                    cache.paid += paid;
                    cache.uncached += uncached;
                }
                all += tokens;
            }
        }
        let hit_rate = (all.prompt() > 0).then(|| all.cache_read as f64 / all.prompt() as f64);
        CacheUse { hit_rate, ..cache }
    }

    fn tells_its_cache(&self, call: &Call) -> bool {
        self.settled.origin(call.origin).doubt != Some(Doubt::LastPrompt)
    }

    /// The dearest first.
    pub fn by_subagent<'a>(&'a self, calls: &[&Call]) -> Vec<(&'a str, Sums)> {
        let own = calls.iter().filter_map(|call| Some((self.settled.origin(call.origin).subagent.as_deref()?, *call)));
        let sums = own.into_group_map().into_iter().map(|(subagent, calls)| (subagent, self.sums(calls)));
        sums.sorted_by_key(|(subagent, sums)| (std::cmp::Reverse((sums.cost, sums.tokens.total())), *subagent))
            .collect()
    }

    /// A call's prompt starts with the one before it in its thread. If it read less than half of that from the cache,
    /// it missed. A prompt that shrank was compacted, and is new text.
    pub fn cache_misses(&self, calls: &[&Call]) -> CacheMisses {
        let requests = calls
            .iter()
            .filter(|call| self.settled.origin(call.origin).grain == Grain::Request && !call.tokens().is_zero())
            .filter(|call| self.tells_its_cache(call));
        let mut threads = HashMap::default();
        let mut in_order = Vec::new();
        for (id, run) in &requests.chunk_by(|call| call.origin) {
            let (origin, next) = (self.settled.origin(id), threads.len());
            let thread = *threads.entry((self.settled.agent(id), &origin.session, &origin.subagent)).or_insert(next);
            in_order.extend(run.map(|call| (thread, call.at, *call)));
        }
        // The ledger has them nearly in this order, which a stable sort makes use of.
        in_order.sort_by(|left, right| {
            (left.0, left.1).cmp(&(right.0, right.1)).then_with(|| left.2.key.cmp(&right.2.key))
        });
        let with_predecessor = in_order.iter().tuple_windows().filter(|(left, right)| left.0 == right.0);
        let mut misses = CacheMisses { lost: Some(Usd::ZERO), ..CacheMisses::default() };
        for ((.., before), (.., call)) in with_predecessor {
            let (known, tokens) = (before.tokens().prompt(), call.tokens());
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
