use std::iter::Sum;
use std::ops::AddAssign;

use pawtrail_model::{Call, Doubt, Extras, Grain, Moment, Origin, Tokens, Usd};
use pawtrail_prices::{Cost, Unpriced};
use serde::Serialize;
use strum::VariantArray;

/// What some calls add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sums {
    /// Requests that were stored one by one. Sums of an unknown number add none.
    pub calls: u64,
    pub tokens: Tokens,
    /// List value of the priced calls.
    pub cost: Usd,
    pub is_lower_bound: bool,
    pub unpriced_tokens: u64,
    pub why_unpriced: Option<Unpriced>,
    pub coarse_tokens: u64,
    pub extras: Extras,
    /// Some of the agents' own cost is for no known tokens, so list value says nothing of it.
    pub has_bare_cost: bool,
    /// The first call's time and the last's.
    pub span: Option<(Moment, Moment)>,
    /// A bit for each [`Doubt`].
    pub doubt_bits: u16,
}

impl Sums {
    pub fn add(&mut self, call: &Call, origin: &Origin, cost: Cost) {
        let total = call.tokens().total();
        self.tokens += call.tokens();
        self.doubt_bits |= origin.doubt.map_or(0, |doubt| 1 << doubt as u8);
        match origin.grain {
            Grain::Request => self.calls += u64::from(total > 0),
            Grain::Sum => self.coarse_tokens = self.coarse_tokens.saturating_add(total),
        }
        match cost {
            Cost::Exact(usd) => self.cost += usd,
            Cost::AtLeast(usd) => (self.cost, self.is_lower_bound) = (self.cost + usd, true),
            Cost::Unpriced(reason) => {
                self.unpriced_tokens = self.unpriced_tokens.saturating_add(total);
                self.why_unpriced = self.why_unpriced.max(Some(reason));
            }
        }
        if let Some(extras) = call.extras() {
            self.extras = self.extras.plus(*extras);
            self.has_bare_cost |= extras.reported.cost > Usd::ZERO && extras.reported.tokens == 0 && total == 0;
        }
        self.cover((call.at, call.at));
    }

    fn cover(&mut self, (first, last): (Moment, Moment)) {
        self.span = Some(self.span.map_or((first, last), |known| (known.0.min(first), known.1.max(last))));
    }

    /// `None` if nothing in it has a price, which is not the same as free.
    pub fn list_value(&self) -> Option<Usd> {
        let nothing_is_priced = self.unpriced_tokens == self.tokens.total() && self.cost == Usd::ZERO;
        let has_usage = self.why_unpriced.is_some() || self.extras != Extras::default();
        (!(nothing_is_priced && has_usage)).then_some(self.cost)
    }

    /// What the stores cannot tell about any of these calls.
    pub fn doubts(&self) -> impl Iterator<Item = Doubt> + use<> {
        let bits = self.doubt_bits;
        Doubt::VARIANTS.iter().copied().filter(move |doubt| bits & 1 << *doubt as u8 != 0)
    }

    pub fn last(&self) -> Option<Moment> {
        self.span.map(|(_, last)| last)
    }
}

impl AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.tokens += other.tokens;
        self.cost += other.cost;
        self.is_lower_bound |= other.is_lower_bound;
        self.unpriced_tokens = self.unpriced_tokens.saturating_add(other.unpriced_tokens);
        self.why_unpriced = self.why_unpriced.max(other.why_unpriced);
        self.coarse_tokens = self.coarse_tokens.saturating_add(other.coarse_tokens);
        self.extras = self.extras.plus(other.extras);
        self.has_bare_cost |= other.has_bare_cost;
        self.doubt_bits |= other.doubt_bits;
        other.span.into_iter().for_each(|span| self.cover(span));
    }
}

impl Sum for Sums {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut total = Self::default();
        all.for_each(|sums| total += sums);
        total
    }
}

/// The keys that every row and total has in JSON.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures<'a> {
    input_tokens: u64,
    output_tokens: u64,
    cache_creation_tokens: u64,
    cache_read_tokens: u64,
    total_tokens: u64,
    #[serde(rename = "cacheCreation1hTokens")]
    cache_creation_1h_tokens: u64,
    reasoning_tokens: u64,
    calls: u64,
    total_cost: Usd,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cost_is_lower_bound: bool,
    unpriced_tokens: u64,
    unpriced_models: Vec<&'a str>,
    coarse_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    web_searches: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reported_cost: Option<Usd>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reported_cost_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reported_cost_yuan: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    credits: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unsplit_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    doubts: Vec<Doubt>,
}

impl<'a> Figures<'a> {
    pub fn new(sums: &Sums, unpriced_models: Vec<&'a str>) -> Self {
        let Sums { tokens, extras, .. } = sums;
        let if_any = |count: u64| (count > 0).then_some(count);
        let reported = Some(extras.reported).filter(|reported| reported.cost > Usd::ZERO);
        Self {
            input_tokens: tokens.input,
            output_tokens: tokens.output,
            cache_creation_tokens: tokens.cache_write,
            cache_read_tokens: tokens.cache_read,
            total_tokens: tokens.total(),
            cache_creation_1h_tokens: tokens.cache_write_1h,
            reasoning_tokens: tokens.reasoning,
            calls: sums.calls,
            total_cost: sums.cost,
            cost_is_lower_bound: sums.is_lower_bound,
            unpriced_tokens: sums.unpriced_tokens,
            unpriced_models,
            coarse_tokens: sums.coarse_tokens,
            web_searches: if_any(extras.web_searches),
            reported_cost: reported.map(|reported| reported.cost),
            reported_cost_tokens: reported.map(|reported| reported.tokens),
            reported_cost_yuan: extras.yuan(),
            credits: extras.credits(),
            unsplit_tokens: if_any(extras.unsplit_tokens),
            doubts: sums.doubts().collect(),
        }
    }
}
