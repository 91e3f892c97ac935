//! Prices calls of one model at one speed, tier and region.

use std::collections::BTreeSet;

use pawtrail_model::{Grain, Modifiers, Moment, Tokens, Usd};

use crate::overlay::OVERLAY;
use crate::{Bucket, Period, Rate, Resolution};

/// Before GPT-5.6, which lists a rate for them, a write to OpenAI's cache cost what input did.
const WRITES_ARE_INPUT: &[&str] = &["openai", "azure"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    Exact(Usd),
    /// A sum of requests, of which some may have been in a long-context tier.
    AtLeast(Usd),
    Unpriced(Unpriced),
}

impl Cost {
    pub fn usd(self) -> Option<Usd> {
        match self {
            Self::Exact(usd) | Self::AtLeast(usd) => Some(usd),
            Self::Unpriced(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Unpriced {
    #[error("the record names no model")]
    NoModel,
    #[error("no rate is listed for this model id")]
    UnknownModel,
    #[error("it ran on a local server")]
    Local,
    #[error("this id picks a model at run time, and the record does not say which")]
    Router,
    #[error("the agent does not say which model this is")]
    Undisclosed,
    #[error("its price has a rule that token counts cannot settle")]
    Unsupported,
    #[error("no rate is known for this speed or service tier on this date")]
    Variant,
    #[error("its rate depends on a region that is unknown")]
    Region,
    #[error("no rate is known for a prompt of this size")]
    LongPrompt,
    #[error("no {0} rate is known for this date")]
    MissingRate(Bucket),
}

pub struct Tariff {
    resolution: Result<Resolution, Unpriced>,
    /// Places in the entry's variants, if the calls are not standard ones.
    variants: Option<Vec<usize>>,
    writes_are_input: bool,
    varies_by_hour: bool,
    /// Every prompt size at which any rate changes.
    thresholds: Vec<u64>,
}

/// The rates that one call is charged at.
#[derive(Debug)]
pub struct AppliedRates<'a> {
    rates: [Option<Usd>; 6],
    pub source: &'a str,
    /// The prompt is over a long-context threshold.
    pub is_long: bool,
}

impl AppliedRates<'_> {
    pub fn get(&self, bucket: Bucket) -> Option<Usd> {
        self.rates[bucket as usize]
    }

    pub fn listed(&self) -> impl Iterator<Item = (Bucket, Usd)> {
        Bucket::ALL.into_iter().filter_map(|bucket| Some((bucket, self.get(bucket)?)))
    }
}

impl Tariff {
    pub(crate) fn new(resolution: Result<Resolution, Unpriced>, modifiers: &Modifiers<&str>) -> Self {
        let unusual = |value: Option<&str>, usual: &[&str]| {
            value.map(str::to_lowercase).filter(|value| !usual.contains(&&**value))
        };
        let speed = unusual(modifiers.speed, &["", "standard"]).map(|speed| format!("speed={speed}"));
        let tier = unusual(modifiers.service_tier, &["", "standard", "default"]).map(|tier| format!("tier={tier}"));
        let when = [speed, tier].into_iter().flatten().collect::<Vec<_>>().join(",");
        let region = unusual(modifiers.region, &["", "global", "not_available"]);

        let mut tariff =
            Self { resolution, variants: None, writes_are_input: false, varies_by_hour: false, thresholds: Vec::new() };
        // The user's own price is the last word, at any speed and anywhere.
        let Ok(Resolution { provider: Some(provider), entry, percent, .. }) = &mut tariff.resolution else {
            return tariff;
        };
        tariff.writes_are_input = WRITES_ARE_INPUT.contains(&provider.as_str());
        let periods = || entry.prices.iter().chain(&entry.variants);
        let rates = periods().flat_map(|period| Bucket::ALL.into_iter().filter_map(|bucket| period.rates.get(bucket)));
        let thresholds: BTreeSet<_> = rates.flat_map(Rate::thresholds).chain(entry.longest_prompt).collect();
        tariff.thresholds = thresholds.into_iter().collect();
        tariff.varies_by_hour = periods().any(|period| period.minutes.is_some());
        let is_wanted = |place: &usize| entry.variants[*place].when.as_ref() == Some(&when);
        tariff.variants = (!when.is_empty()).then(|| (0..entry.variants.len()).filter(is_wanted).collect());
        match region.map(|region| OVERLAY.region_percent(provider, &region)) {
            Some(Some(regional)) => *percent = regional,
            Some(None) => tariff.resolution = Err(Unpriced::Region),
            None => {}
        }
        tariff
    }

    pub fn resolution(&self) -> Result<&Resolution, Unpriced> {
        self.resolution.as_ref().map_err(|reason| *reason)
    }

    /// One tier, chosen by the whole prompt, prices the whole request. A sum cannot choose, and takes base rates.
    pub fn rates(&self, at: Moment, prompt: u64, grain: Grain) -> Result<AppliedRates<'_>, Unpriced> {
        let Resolution { entry, percent, off_peak, .. } = self.resolution()?;
        if entry.unsupported {
            return Err(Unpriced::Unsupported);
        }
        if entry.longest_prompt.is_some_and(|longest| prompt > longest) {
            return Err(Unpriced::LongPrompt);
        }
        let is_off_peak = off_peak.iter().any(|period| period.is_in_force(at));
        let applies = |period: &&Period| period.is_in_force(at) && !(is_off_peak && period.minutes.is_some());
        let standard = entry.prices.iter().rfind(applies).ok_or(Unpriced::MissingRate(Bucket::Input))?;
        let chosen = match &self.variants {
            Some(places) => {
                places.iter().map(|place| &entry.variants[*place]).find(applies).ok_or(Unpriced::Variant)?
            }
            None => standard,
        };
        let is_long =
            |period: &Period| period.rates.input.iter().flat_map(|rate| rate.thresholds()).any(|above| prompt > above);
        if grain == Grain::Request && is_long(standard) && !is_long(chosen) {
            return Err(Unpriced::LongPrompt);
        }

        let rates = Bucket::ALL.map(|bucket| {
            let listed = |bucket| chosen.rates.get(bucket).or(standard.rates.get(bucket));
            let as_input = || listed(Bucket::Input).filter(|_| self.writes_are_input && bucket == Bucket::CacheWrite);
            let rate = listed(bucket).or_else(as_input)?.for_prompt(if grain == Grain::Request { prompt } else { 0 });
            Some(if *percent == 100 || bucket == Bucket::WebSearch {
                rate
            } else {
                rate.times(*percent).divided_by(100)
            })
        });
        Ok(AppliedRates { rates, source: chosen.source.as_ref().unwrap_or(&entry.source), is_long: is_long(standard) })
    }

    pub fn cost(&self, at: Moment, tokens: Tokens, web_searches: u64, grain: Grain) -> Cost {
        self.pricer(grain).cost(at, tokens, web_searches)
    }

    /// Rates may differ between a prompt of one of these sizes and a larger one.
    pub fn thresholds(&self) -> &[u64] {
        &self.thresholds
    }

    pub fn varies_by_hour(&self) -> bool {
        self.varies_by_hour
    }

    /// In no order. Two calls on these `days` since 1970 have the same rates unless one of these comes between them.
    pub fn changes(&self, days: &[i64]) -> Vec<Moment> {
        let Ok(Resolution { entry, off_peak, .. }) = &self.resolution else { return Vec::new() };
        let periods = entry.prices.iter().chain(&entry.variants).chain(off_peak.iter().copied());
        periods.flat_map(|period| period.edges(days)).collect()
    }

    pub fn pricer(&self, grain: Grain) -> Pricer<'_> {
        Pricer { tariff: self, grain, last: None }
    }
}

/// Prices a run of calls, and looks rates up again only when they may have changed.
pub struct Pricer<'a> {
    tariff: &'a Tariff,
    grain: Grain,
    last: Option<((i64, usize), Result<AppliedRates<'a>, Unpriced>)>,
}

impl Pricer<'_> {
    pub fn cost(&mut self, at: Moment, tokens: Tokens, web_searches: u64) -> Cost {
        self.cost_at_tier_of(tokens.prompt(), at, tokens, web_searches)
    }

    /// For several calls that are charged alike, where `prompt` is that of one of them.
    pub fn cost_at_tier_of(&mut self, prompt: u64, at: Moment, tokens: Tokens, web_searches: u64) -> Cost {
        let tariff = self.tariff;
        let stretch = if tariff.varies_by_hour { at.millis() / Moment::MINUTE } else { at.day() };
        let band = (stretch, tariff.thresholds.iter().filter(|above| prompt > **above).count());
        self.last.take_if(|(last, _)| *last != band);
        let applied = match &self.last.get_or_insert_with(|| (band, tariff.rates(at, prompt, self.grain))).1 {
            Ok(applied) => applied,
            Err(reason) => return Cost::Unpriced(*reason),
        };
        let mut per_million = Usd::ZERO;
        // A search rate is for a thousand, so this puts searches on the scale of tokens.
        for (bucket, count) in Bucket::counts(tokens, web_searches.saturating_mul(1000)) {
            let Some(rate) = applied.get(bucket) else { return Cost::Unpriced(Unpriced::MissingRate(bucket)) };
            per_million += rate.times(count);
        }
        let usd = per_million.divided_by(1_000_000);
        if self.grain == Grain::Sum && applied.is_long { Cost::AtLeast(usd) } else { Cost::Exact(usd) }
    }
}
