//! Where one call and its price come from.

use itertools::Itertools;
use pawtrail_model::{Grain, Usd};
use pawtrail_prices::{AppliedRates, Bucket, Cost, Resolution};
use pawtrail_report::Explained;

use super::exact_dollars;
use crate::Engine;

pub fn bucket_name(bucket: Bucket) -> String {
    bucket.to_string().replace('_', " ")
}

pub fn rate(bucket: Bucket, rate: Usd) -> String {
    format!("{} a {}", exact_dollars(rate), if bucket == Bucket::WebSearch { "thousand" } else { "million" })
}

/// The cost first, and then whose rates gave it.
pub fn price_facts(
    cost: Cost,
    resolution: Option<&Resolution>,
    rates: Option<&AppliedRates>,
) -> Vec<(&'static str, String)> {
    let mut facts = vec![match cost {
        Cost::Exact(usd) => ("cost", exact_dollars(usd)),
        Cost::AtLeast(usd) => ("cost", format!("at least {}", exact_dollars(usd))),
        Cost::Unpriced(reason) => ("cost", format!("unpriced: {reason}")),
    }];
    facts.extend(resolution.map(|resolution| {
        let route = if resolution.is_makers_price { ", at its maker's list price" } else { "" };
        ("rates", format!("{resolution}, by {}{route}", resolution.matched))
    }));
    let is_long = rates.is_some_and(|rates| rates.is_long) && matches!(cost, Cost::Exact(_));
    facts.extend(is_long.then(|| ("tier", "long context, for the whole request".into())));
    facts.extend(rates.map(|rates| ("source", rates.source.into())));
    facts
}

impl Engine {
    pub fn call_facts(&self, explained: &Explained) -> Vec<(&'static str, String)> {
        let Explained { origin, source, machine, is_elsewhere, dropped, is_shared, .. } = explained;
        let path = |path: &str| if *is_elsewhere { path.into() } else { self.short_path(path) };
        let helper = origin.subagent.as_ref().map(|subagent| format!(", subagent {subagent}")).unwrap_or_default();
        let mut facts = vec![("session", format!("{}{helper}", origin.session))];
        facts.extend(machine.filter(|_| *is_elsewhere).map(|name| ("machine", name.into())));
        facts.push(("file", path(&source.path)));
        let copies = dropped.iter().map(|copy| copy.machine.map_or_else(|| path(copy.path), |_| copy.to_string()));
        facts.extend(copies.map(|copy| ("dropped", copy)));
        if *is_shared == Some(true) {
            facts.push(("shared", "another member holds this call too, and it counts for each".into()));
        }
        if origin.grain == Grain::Sum {
            facts.push(("kind", "a sum of requests that are not stored one by one; the time is approximate".into()));
        }
        facts.extend(origin.doubt.map(|doubt| ("doubt", super::doubt(doubt).into())));
        let modifiers = origin.borrowed().modifiers;
        let modifiers = [modifiers.speed, modifiers.service_tier, modifiers.region].into_iter().flatten().join(", ");
        facts.extend((!modifiers.is_empty()).then_some(("served", modifiers)));
        facts
    }
}
