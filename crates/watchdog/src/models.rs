//! The `models` check: ids in the ledger that nobody has vouched for.

use std::collections::BTreeMap;

use itertools::Itertools;
use pawtrail_model::Usd;
use pawtrail_prices::{Matched, Resolution, Unpriced};
use pawtrail_report::{Filter, Sums, Usage};

use crate::privacy::PublicIds;
use crate::rates::Published;
use crate::wording::{code, counted, digest, dollars, slug};
use crate::{Allowlist, Check, Checked, Finding, Subject, Wording};

/// What makes an id known.
#[derive(Clone, Copy)]
pub enum Known<'a> {
    /// A repository's allowlist, and nothing else.
    Listed(&'a Allowlist),
    /// The embedded allowlist, these lists of the user's, their prices, and an entry's own id.
    ToUser(&'a Allowlist),
}

impl Known<'_> {
    pub fn holds(self, model: &str, matched: Option<Matched>) -> bool {
        match self {
            Self::Listed(allowlist) => allowlist.holds(model),
            Self::ToUser(own) => {
                matches!(matched, Some(Matched::OwnId | Matched::UsersPrice | Matched::UsersAlias))
                    || own.holds(model)
                    || Allowlist::embedded().holds(model)
            }
        }
    }
}

/// The calls of one model id through one provider.
#[derive(Clone, Debug)]
pub struct Route {
    pub provider: Option<String>,
    pub resolution: Result<Resolution, Unpriced>,
    pub sums: Sums,
}

#[derive(Clone, Debug)]
pub struct Observed {
    pub model: String,
    pub(crate) routes: Vec<Route>,
    pub(crate) may_be_private: bool,
}

impl Observed {
    pub fn sums(&self) -> Sums {
        self.routes.iter().map(|route| route.sums).sum()
    }

    /// The entry that most of its dollars rest on.
    pub fn resolution(&self) -> Option<&Resolution> {
        let resolved = self.routes.iter().filter_map(|route| Some((route.sums.cost, route.resolution.as_ref().ok()?)));
        resolved.max_by_key(|(cost, _)| *cost).map(|(_, resolution)| resolution)
    }
}

/// Every id with a call, and how reports price it.
pub fn observe(usage: &Usage, filter: &Filter) -> Vec<Observed> {
    let mut models = BTreeMap::<&str, BTreeMap<Option<&str>, Route>>::new();
    for run in usage.settled.calls.chunk_by(|left, right| left.origin == right.origin) {
        let (id, origin) = (run[0].origin, usage.settled.origin(run[0].origin).borrowed());
        // A store that says `unknown` names no model, so there is none to look for.
        let named = origin.model.filter(|model| *model != "unknown");
        let Some(model) = named.filter(|_| filter.takes_agent(usage.settled.agent(id))) else { continue };
        let route = models.entry(model).or_default().entry(origin.provider).or_insert_with(|| Route {
            provider: origin.provider.map(Into::into),
            resolution: Err(Unpriced::UnknownModel),
            sums: Sums::default(),
        });
        // An unknown region costs only its own calls their entry.
        if route.resolution.is_err() {
            route.resolution = usage.tariff(id).resolution().cloned();
        }
        route.sums += usage.sums(run);
    }
    let observed = |(model, routes): (&str, BTreeMap<_, _>)| Observed {
        model: model.into(),
        routes: routes.into_values().collect(),
        may_be_private: true,
    };
    models.into_iter().map(observed).collect()
}

pub fn check(all: &[Observed], known: Known, published: &Published) -> Checked {
    let mut checked = Checked::new(Check::Models);
    match all.len() {
        0 => checked.skipped.push("the ledger holds no call that names a model".into()),
        count => checked.examined.push(counted(count as u64, "model id")),
    }
    let public_ids = std::cell::LazyCell::new(PublicIds::new);
    for observed in all {
        let mut unknown = observed.clone();
        let matched = |route: &Route| route.resolution.as_ref().ok().map(|resolution| resolution.matched);
        unknown.routes.retain(|route| !known.holds(&observed.model, matched(route)));
        if !unknown.routes.is_empty() {
            checked.findings.push(finding(unknown, &public_ids, published));
        }
    }
    checked
}

fn finding(mut observed: Observed, public_ids: &PublicIds, published: &Published) -> Finding {
    let model = observed.model.clone();
    let providers = || observed.routes.iter().map(|route| route.provider.as_deref());
    let looks_public = providers().all(|provider| public_ids.holds(provider, &model));
    let is_published = providers().all(|provider| public_ids.knows_provider(provider)) && published.lists(&model);
    observed.may_be_private = !looks_public && !is_published;
    // What was fetched has no say in the id, or an offline run would give another.
    let masked = format!("masked-{}", digest(&model));
    let id = format!("{}/{}", Check::Models, if looks_public { slug(&model) } else { masked.clone() });
    let billing = observed.routes.iter().map(|route| billing(&route.resolution)).sorted().dedup().join(", and ");
    let sums = observed.sums();
    let worded = |name: &str| Wording {
        title: format!(
            "{name} {}",
            if observed.resolution().is_some() { "is not vouched for" } else { "has no price" }
        ),
        summary: format!(
            "{name} ({}, {}) is not in the allowlist. It {billing}.",
            counted(sums.calls, "call"),
            counted(sums.tokens.total(), "token")
        ),
        consequence: consequence(&sums),
    };
    let shared_name = if observed.may_be_private { format!("A model id ({masked})") } else { code(&model) };
    Finding {
        id,
        evidence: format!("it {billing}; under {}", counted(scale(sums.tokens.total()), "token")),
        wording: worded(&code(&model)),
        shareable: worded(&shared_name),
        subject: Subject::Model(Box::new(observed)),
    }
}

fn billing(resolution: &Result<Resolution, Unpriced>) -> String {
    match resolution {
        // The entry of a user's own price bears the id, which may be private.
        Ok(Resolution { provider: None, .. }) => "is billed at a price from the user's config".into(),
        Ok(resolution) => {
            format!("is billed at the rates of {}, through {}", code(&resolution.to_string()), resolution.matched)
        }
        Err(reason) => format!("resolves to no entry ({reason})"),
    }
}

fn consequence(sums: &Sums) -> String {
    let rests = (sums.cost > Usd::ZERO || sums.unpriced_tokens == 0)
        .then(|| format!("{} rests on those rates.", dollars(sums.cost)));
    let left_out =
        (sums.unpriced_tokens > 0).then(|| format!("Costs leave out {}.", counted(sums.unpriced_tokens, "token")));
    rests.into_iter().chain(left_out).join(" ")
}

/// The next power of ten, so that a decision on a little use is asked for again when there is a lot.
fn scale(tokens: u64) -> u64 {
    const LEAST_DIGITS: u32 = 7;
    10u64.saturating_pow((tokens.max(1).ilog10() + 1).max(LEAST_DIGITS))
}
