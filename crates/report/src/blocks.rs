//! Billing windows as ccusage infers them from the times of calls. They are estimates, not the provider's own.

use itertools::Itertools;
use pawtrail_model::{Call, Moment, Usd};
use serde::Serialize;

use crate::{Filter, Row, Sums, Usage};

#[derive(Debug)]
pub struct Block<'a> {
    pub start: Moment,
    pub end: Moment,
    /// A stretch with no calls, between two blocks.
    pub is_gap: bool,
    pub is_active: bool,
    pub row: Row<'a>,
    /// The provider's own word, where it refused a call in this block.
    pub limit_resets_at: Option<Moment>,
    pub burn_rate: Option<BurnRate>,
    pub projection: Option<Projection>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BurnRate {
    pub tokens_per_minute: f64,
    /// Input and output only.
    pub tokens_per_minute_for_indicator: f64,
    pub cost_per_hour: f64,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Projection {
    pub total_tokens: u64,
    pub total_cost: Usd,
    pub remaining_minutes: u64,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LimitStatus {
    pub limit: u64,
    pub projected_usage: u64,
    pub percent_used: f64,
    pub status: &'static str,
}

impl BurnRate {
    /// `None` if nothing in the block's `sums` has a price.
    pub fn hourly_cost(&self, sums: &Sums) -> Option<Usd> {
        sums.list_value().and(Usd::from_f64(self.cost_per_hour).ok())
    }
}

impl Block<'_> {
    pub fn limit_status(&self, limit: u64) -> Option<LimitStatus> {
        let projected_usage = self.projection?.total_tokens;
        let percent_used = projected_usage as f64 / limit as f64 * 100.0;
        let status = match percent_used {
            ..=80.0 => "ok",
            ..=100.0 => "warning",
            _ => "exceeds",
        };
        Some(LimitStatus { limit, projected_usage, percent_used, status })
    }
}

impl Usage {
    /// Blocks are cut from all times, and the filter's times then keep whole ones by their start.
    pub fn blocks(&self, filter: &Filter, length_millis: i64, now: Moment) -> Vec<Block<'_>> {
        let calls = self.calls(&Filter { time: Filter::default().time, ..filter.clone() });
        let mut blocks = Vec::new();
        let mut cut = cut(&calls, length_millis).peekable();
        while let Some((start, own)) = cut.next() {
            let end = start.plus(length_millis);
            if filter.time.contains(&start) {
                blocks.push(self.block(own, start, end, filter, now));
            }
            let quiet_from = own[own.len() - 1].at.plus(length_millis);
            if let Some(next) = cut
                .peek()
                .map(|(_, later)| later[0])
                .filter(|next| next.at > quiet_from && filter.time.contains(&quiet_from))
            {
                blocks.push(Block {
                    is_gap: true,
                    is_active: false,
                    limit_resets_at: None,
                    ..self.block(&[], quiet_from, next.at, filter, now)
                });
            }
        }
        blocks.sort_by_key(|block| block.start);
        blocks
    }

    /// Of the latest block to have one by `at`. The calls from then on are cut into the same blocks as all calls are.
    pub fn first_call_of_block(&self, filter: &Filter, length_millis: i64, at: Moment) -> Option<Moment> {
        let calls = self.calls(&Filter { time: Moment::default()..at.plus(1), ..filter.clone() });
        cut(&calls, length_millis).last().map(|(_, own)| own[0].at)
    }

    fn block(&self, calls: &[&Call], start: Moment, end: Moment, filter: &Filter, now: Moment) -> Block<'_> {
        let mut row = Row::default();
        // Sessions that ran side by side would else make a part of each call.
        let by_origin = calls.iter().copied().sorted_by_key(|call| call.origin).collect_vec();
        for run in by_origin.chunk_by(|left, right| left.origin == right.origin) {
            row.take(self.part(run[0].origin), self.sums(run.iter().copied()));
        }
        let refusals = self.settled.quotas.iter().filter(|(source, quota)| {
            let is_refusal = quota.window_minutes.is_none() && (start..=end).contains(&quota.at);
            is_refusal && filter.takes_agent(&self.settled.sources[source.index()].agent)
        });
        let limit_resets_at = refusals.filter_map(|(_, quota)| quota.resets_at).max();
        let is_active = (start..end).contains(&now);
        let burn_rate = burn_rate(&row.sums).filter(|_| is_active);
        let projection = burn_rate.map(|rate| projection(&row.sums, rate, end.millis() - now.millis()));
        Block { start, end, is_gap: false, is_active, row, limit_resets_at, burn_rate, projection }
    }
}

/// Each block's start and calls, from calls in order of time.
fn cut<'a, 'c>(mut rest: &'a [&'c Call], length_millis: i64) -> impl Iterator<Item = (Moment, &'a [&'c Call])> {
    std::iter::from_fn(move || {
        let (first, others) = rest.split_first()?;
        let start = first.at.plus(-(first.at.millis() % Moment::HOUR));
        let own = rest.split_off(..1 + others.partition_point(|call| call.at <= start.plus(length_millis)))?;
        Some((start, own))
    })
}

fn burn_rate(sums: &Sums) -> Option<BurnRate> {
    let (first, last) = sums.span.filter(|(first, last)| first < last)?;
    let minutes = (last.millis() - first.millis()) as f64 / Moment::MINUTE as f64;
    Some(BurnRate {
        tokens_per_minute: sums.tokens.total() as f64 / minutes,
        tokens_per_minute_for_indicator: sums.tokens.input.saturating_add(sums.tokens.output) as f64 / minutes,
        cost_per_hour: sums.cost.to_f64() / minutes * 60.0,
    })
}

fn projection(sums: &Sums, rate: BurnRate, remaining_millis: i64) -> Projection {
    let minutes = (remaining_millis as f64 / Moment::MINUTE as f64).round();
    let cents = ((sums.cost.to_f64() + rate.cost_per_hour / 60.0 * minutes) * 100.0).round();
    Projection {
        total_tokens: (sums.tokens.total() as f64 + rate.tokens_per_minute * minutes).round() as u64,
        total_cost: Usd::from_f64(cents / 100.0).unwrap_or(sums.cost),
        remaining_minutes: minutes as u64,
    }
}
