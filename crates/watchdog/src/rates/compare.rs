//! Holds one fetched entry against what a report would charge.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use pawtrail_model::{Grain, Modifiers, Moment, Usd};
use pawtrail_prices::{Bucket, Entry, Period, PriceList, Rate};

use super::FetchedRate;
use crate::wording::{counted, date};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Its bucket, with any speed, tier, prompt size and time.
    pub rate: String,
    pub ours: Usd,
    pub theirs: Usd,
}

impl std::fmt::Display for Difference {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} is {} here and {} there", self.rate, self.ours, self.theirs)
    }
}

#[derive(Default)]
pub struct Comparison {
    /// How many rates both sides have.
    pub compared: u64,
    pub differences: Vec<Difference>,
}

/// `dated` prices the fetched side by date and hour. Without it, the entry states today's rates alone.
pub fn compare(held: &PriceList, fetched: &FetchedRate, dated: Option<&PriceList>, now: Moment) -> Comparison {
    let (provider, theirs) = (Some(fetched.provider()), fetched.entry());
    let mut comparison = Comparison::default();
    let Some(ours) = held.resolve(provider, &theirs.id).ok().filter(|_| !theirs.unsupported) else { return comparison };
    let all_periods = || periods(&ours.entry).chain(periods(theirs));
    let times = if dated.is_some() { times(all_periods(), now) } else { vec![(now, String::new())] };
    // A flat rate in an undated list says nothing of long prompts.
    let is_tiered = dated.is_some() || thresholds(periods(theirs)).len() > 1;
    let sizes = if is_tiered { thresholds(all_periods()) } else { BTreeSet::from([0]) };

    for when in periods(theirs).map(|period| period.when.as_deref()).unique() {
        let Some(modifiers) = modifiers(when) else { continue };
        let tariff = |prices: &PriceList| prices.tariff(provider, Some(&theirs.id), &modifiers);
        let (our_tariff, their_tariff) = (tariff(held), dated.map(tariff));
        let stated = periods(theirs).find(|period| period.when.as_deref() == when);
        let mut seen = BTreeSet::new();
        for ((at, time), &above, bucket) in iproduct!(&times, &sizes, Bucket::ALL) {
            // Publishers differ on whether a threshold itself is over it.
            let prompt = above + 2;
            let their_rate = match &their_tariff {
                Some(tariff) => tariff.rates(*at, prompt, Grain::Request).ok().and_then(|rates| rates.get(bucket)),
                None => stated.and_then(|period| period.rates.get(bucket)).map(|rate| rate.for_prompt(prompt)),
            };
            let our_rate = our_tariff.rates(*at, prompt, Grain::Request).ok().and_then(|rates| rates.get(bucket));
            let Some((ours, theirs)) = our_rate.zip(their_rate).filter(|pair| seen.insert((bucket, *pair))) else {
                continue;
            };
            comparison.compared += 1;
            if ours != theirs {
                let variant = when.map(|when| format!(" at {when}")).unwrap_or_default();
                let size = if above > 0 { format!(" over {}", counted(above, "token")) } else { String::new() };
                comparison.differences.push(Difference {
                    rate: format!("{bucket}{variant}{size}{time}"),
                    ours,
                    theirs,
                });
            }
        }
    }
    comparison
}

fn periods(entry: &Entry) -> impl Iterator<Item = &Period> {
    entry.prices.iter().chain(&entry.variants)
}

fn thresholds<'a>(periods: impl Iterator<Item = &'a Period>) -> BTreeSet<u64> {
    let rates = periods.flat_map(|period| Bucket::ALL.into_iter().filter_map(|bucket| period.rates.get(bucket)));
    rates.flat_map(Rate::thresholds).chain([0]).collect()
}

/// A moment in each stretch in which a rate can differ, with its name. No hour of this run changes them.
fn times<'a>(periods: impl Iterator<Item = &'a Period>, now: Moment) -> Vec<(Moment, String)> {
    let (mut changes, mut minutes) = (BTreeSet::new(), BTreeSet::from([0]));
    for period in periods {
        changes.extend(period.from.into_iter().chain(period.until).map(|day| day.start().day()));
        minutes.extend(period.minutes.into_iter().flat_map(|(start, end)| [start, end]));
    }
    let start_of = |day: i64| Moment::default().plus(day * Moment::DAY);
    let named = |day: i64, word: &str, change: i64| (day, format!(" {word} {}", date(start_of(change))));
    // Peak hours may not hold at a weekend. 1 January 1970 was a Thursday.
    let weekday = (now.day()..).find(|day| !matches!(day % 7, 2 | 3)).filter(|_| minutes.len() > 1);
    let today = weekday.into_iter().chain([now.day()]).map(|day| (day, String::new()));
    let around = changes.into_iter().rev().flat_map(|day| [named(day, "from", day), named(day - 1, "before", day)]);
    let at_minute = |((day, name), minute): ((i64, String), u16)| {
        let hour = if minute > 0 { format!(" at {:02}:{:02} UTC", minute / 60, minute % 60) } else { String::new() };
        (start_of(day).plus(i64::from(minute) * Moment::MINUTE), name + &hour)
    };
    today.chain(around).cartesian_product(minutes.iter().copied()).map(at_minute).collect()
}

/// `None` for a condition that no call can meet.
fn modifiers(when: Option<&str>) -> Option<Modifiers<&str>> {
    let mut modifiers = Modifiers::default();
    for condition in when.into_iter().flat_map(|when| when.split(',')) {
        match condition.split_once('=')? {
            ("speed", speed) => modifiers.speed = Some(speed),
            ("tier", tier) => modifiers.service_tier = Some(tier),
            _ => return None,
        }
    }
    Some(modifiers)
}
