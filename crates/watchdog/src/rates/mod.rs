//! The `rates` check: the rates that we hold against those that are published today.

mod compare;
mod disagreements;
mod page;
mod published;

use std::collections::BTreeSet;

pub use compare::{Difference, compare};
use itertools::Itertools;
pub use page::read as read_price_page;
use pawtrail_model::{Moment, Usd};
use pawtrail_prices::PriceList;
pub use published::{FetchedRate, Published, Sources};
use published::{Publication, Publisher};

use crate::wording::{code, counted, dollars, slug};
use crate::{Check, Checked, Finding, Observed, Subject, Wording};

pub fn check(held: &PriceList, published: &Published, observed: &[Observed], now: Moment) -> Checked {
    let mut checked = Checked { skipped: published.failures.clone(), ..Checked::new(Check::Rates) };
    let entry_of = |rate: &FetchedRate| Some(held.resolve(Some(rate.provider()), &rate.entry().id).ok()?.to_string());
    let page = published.publications.iter().find(|publication| publication.publisher == Publisher::Anthropic);
    let on_page: Option<BTreeSet<_>> = page.map(|page| page.rates.iter().filter_map(entry_of).collect());
    let mut listed = BTreeSet::new();
    for publication in &published.publications {
        // No catalogue answers for Anthropic's page, but one may know a model that the page no longer lists.
        let has_a_say = |rate: &&FetchedRate| match publication.publisher {
            _ if rate.provider() != "anthropic" => true,
            Publisher::Anthropic => true,
            Publisher::GenaiPrices => on_page.as_ref().zip(entry_of(rate)).is_some_and(|(all, it)| !all.contains(&it)),
            Publisher::Litellm => false,
        };
        let (mut compared, mut settled) = (0, 0);
        let ids = publication.rates.iter().unique_by(|rate| (rate.provider(), &rate.entry().id));
        for rate in ids.filter(has_a_say) {
            let comparison = compare(held, rate, publication.dated.as_ref(), now);
            listed.extend(entry_of(rate).filter(|_| comparison.compared > 0));
            let model = format!("{}/{}", rate.provider(), rate.entry().id);
            let (known, new): (Vec<_>, Vec<_>) = (comparison.differences.into_iter())
                .partition(|difference| disagreements::is_settled(publication.publisher, &model, difference));
            (compared, settled) = (compared + comparison.compared, settled + known.len() as u64);
            if !new.is_empty() {
                let at_stake = resting_on(entry_of(rate), observed);
                checked.findings.push(finding(publication, rate, new, at_stake));
            }
        }
        let label = publication.publisher.label();
        let known = (settled > 0).then(|| format!("{} set aside", counted(settled, "known disagreement")));
        let absent = publication.absent.iter().map(|heading| format!("{label} in part (no table {})", code(heading)));
        checked.skipped.extend(absent);
        let remarks = [counted(compared, "rate")].into_iter().chain(known).join(", ");
        match compared {
            0 => checked.skipped.push(format!("{label} (it lists no rate that we hold)")),
            _ => checked.examined.push(format!("{label} ({remarks})")),
        }
    }
    if published.failures.is_empty() {
        checked.examined.extend(unlisted(held, &listed, observed));
    }
    checked
}

/// What could be held against nothing, so that `clean` is not taken to cover it.
fn unlisted(held: &PriceList, listed: &BTreeSet<String>, observed: &[Observed]) -> Option<String> {
    let all = held.models().into_iter().map(|(provider, id)| format!("{provider}/{id}"));
    let unlisted: BTreeSet<_> = all.filter(|entry| !listed.contains(entry)).collect();
    let resolutions = observed.iter().flat_map(|model| &model.routes).flat_map(|route| &route.resolution);
    let in_use = resolutions.map(ToString::to_string).filter(|entry| unlisted.contains(entry)).sorted().dedup();
    let in_use = Some(in_use.map(|entry| code(&entry)).join(", ")).filter(|names| !names.is_empty());
    let count = counted(unlisted.len() as u64, "model");
    let sentence =
        format!("no source has rates for {count} that we hold, in use: {}", in_use.as_deref().unwrap_or("none"));
    (!unlisted.is_empty()).then_some(sentence)
}

fn resting_on(entry: Option<String>, observed: &[Observed]) -> Usd {
    let routes = observed.iter().flat_map(|model| &model.routes);
    let billed = routes.filter(|route| route.resolution.as_ref().ok().map(ToString::to_string) == entry);
    billed.map(|route| route.sums.cost).sum()
}

fn finding(publication: &Publication, rate: &FetchedRate, differences: Vec<Difference>, at_stake: Usd) -> Finding {
    let (provider, id, url) = (rate.provider(), &rate.entry().id, publication.url.clone());
    let (model, evidence) = (format!("{provider}/{id}"), differences.iter().join("; "));
    let wording = Wording {
        title: format!("The rates of {} differ from {}", code(&model), publication.publisher.label()),
        summary: format!("The rates of {} differ from {url}: {evidence}.", code(&model)),
        consequence: format!("{} in this ledger rests on that entry.", dollars(at_stake)),
    };
    let id = format!("{}/{}/{}/{}", Check::Rates, publication.publisher, slug(provider), slug(id));
    Finding::public(id, evidence, wording, Subject::Rates { model, url, differences })
}
