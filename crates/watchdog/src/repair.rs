//! Decides what a machine can safely put right, and edits the data files.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use pawtrail_model::{Grain, Modifiers, Moment, Usd};
use pawtrail_prices::{Bucket, Draft, Entry, OwnPrices, PriceList, Provenance, Unpriced};
use serde::Serialize;

use crate::allowlist::{self, List};
use crate::models::Route;
use crate::rates::{FetchedRate, Published, compare};
use crate::wording::code;
use crate::{Allowlist, Finding, Observed, Subject, WatchdogError, log};

const OVERLAY: &str = "crates/prices/data/overlay.toml";
const PINNED: &str = "crates/prices/tests/pinned.toml";

/// Each way to `priced` holds the fetched rate that justifies it.
pub enum Repair<'a> {
    ListAsUnpriced { model: &'a str },
    ListAsPriced { model: &'a str, rate: &'a FetchedRate },
    AddRate { model: &'a str, rate: &'a FetchedRate, case: Case },
}

/// The rates that a test of `pawtrail-prices` holds an entry to.
#[derive(Serialize)]
pub struct Case {
    provider: String,
    model: String,
    at: String,
    input: Usd,
    output: Usd,
    source: String,
}

pub struct Workshop<'a> {
    /// Without the user's own prices, which are not the repository's.
    pub held: &'a PriceList,
    pub published: &'a Published,
    pub observed: &'a [Observed],
    pub allowlist: &'a Allowlist,
    pub now: Moment,
}

impl<'a> Workshop<'a> {
    /// The error says why it stops there, and holds nothing private.
    pub fn repair(&self, finding: &'a Finding) -> Result<Repair<'a>, &'static str> {
        let observed = match &finding.subject {
            Subject::Model(observed) if !observed.may_be_private => observed,
            Subject::Model(_) => return Err("the id may be private, so it cannot be committed"),
            Subject::Rates { .. } => return Err("a person must find out which rate is right, and from which day"),
            Subject::Schema { .. } => return Err("a change of format needs a person to change the reader"),
        };
        let model = observed.model.as_str();
        let resolve = |route: &Route| self.held.resolve(route.provider.as_deref(), model);
        let resolutions = observed.routes.iter().map(resolve).collect_vec();
        if resolutions.iter().all(|resolution| matches!(resolution, Err(Unpriced::Router))) {
            return Ok(Repair::ListAsUnpriced { model });
        }
        let mut rates = self.published.rates_of(model).filter(|rate| !rate.entry().unsupported);
        if resolutions.iter().all(|resolution| matches!(resolution, Err(Unpriced::UnknownModel))) {
            let (rate, after) = rates.find_map(|rate| Some((rate, with_entry(rate, observed)?))).ok_or(NOT_FETCHED)?;
            if self.moves_other_ids(model, &after) {
                return Err("an entry for it would change how other ids resolve");
            }
            return Ok(Repair::AddRate { model, rate, case: Case::of(rate, &after, self.now).ok_or(NOT_FETCHED)? });
        }
        let seller =
            resolutions.iter().map(|resolution| resolution.as_ref().ok()?.provider.as_deref()).all_equal_value();
        let seller = seller.ok().flatten().ok_or("it is billed differently through different providers")?;
        let rate = rates.find(|rate| rate.provider() == seller).ok_or(NOT_FETCHED)?;
        let comparison = compare(self.held, rate, self.published.dated_list_of(rate), self.now);
        match (comparison.compared, comparison.differences.len()) {
            (0, _) => Err(NOT_FETCHED),
            (_, 0) => Ok(Repair::ListAsPriced { model, rate }),
            _ => Err("its published rates are not those that it is billed at"),
        }
    }

    fn moves_other_ids(&self, model: &str, after: &PriceList) -> bool {
        let used = self.observed.iter().flat_map(|observed| {
            observed.routes.iter().map(|route| (route.provider.as_deref(), observed.model.as_str()))
        });
        let listed = self.allowlist.ids().map(|id| (None, id));
        used.chain(listed).filter(|(_, id)| !id.eq_ignore_ascii_case(model)).any(|(provider, id)| {
            let entry_in = |prices: &PriceList| prices.resolve(provider, id).map(|resolution| resolution.to_string());
            entry_in(self.held) != entry_in(after)
        })
    }
}

const NOT_FETCHED: &str = "this run fetched no rate for this exact id";

/// The prices with one more entry, if that entry then prices every call of the model.
fn with_entry(rate: &FetchedRate, observed: &Observed) -> Option<PriceList> {
    let mut draft = Draft::default();
    draft.add(rate.provider(), rate.entry().clone(), &[]);
    let after = PriceList::new(OwnPrices::default(), Some(draft.finish(&Provenance::default())));
    let is_priced = |route: &Route| after.resolve(route.provider.as_deref(), &observed.model).is_ok();
    observed.routes.iter().all(is_priced).then_some(after)
}

impl Case {
    fn of(rate: &FetchedRate, prices: &PriceList, now: Moment) -> Option<Self> {
        let Entry { id, source, .. } = rate.entry();
        let tariff = prices.tariff(Some(rate.provider()), Some(id), &Modifiers::default());
        let rates = tariff.rates(now, 0, Grain::Request).ok()?;
        Some(Self {
            provider: rate.provider().into(),
            model: id.clone(),
            at: now.to_string(),
            input: rates.get(Bucket::Input)?,
            output: rates.get(Bucket::Output)?,
            source: source.clone(),
        })
    }
}

impl Repair<'_> {
    pub fn title(&self) -> String {
        match self {
            Self::ListAsUnpriced { model } => format!("List {} as intentionally unpriced", code(model)),
            Self::ListAsPriced { model, .. } => format!("List {} as priced", code(model)),
            Self::AddRate { model, .. } => format!("Add the rates of {}", code(model)),
        }
    }

    pub fn acceptance_criteria(&self) -> Vec<String> {
        let (model, list) = self.listing();
        let listed = format!("{} is in `{list}` in `{}`.", code(model), allowlist::PATH);
        let basis = match self {
            Self::ListAsUnpriced { .. } => "It picks a model at run time, so reports leave it unpriced.".into(),
            Self::ListAsPriced { rate, .. } => format!("It is billed at the rates at {}.", rate.entry().source),
            Self::AddRate { case, .. } => format!(
                "`{OVERLAY}` has its rates from {}, and `{PINNED}` pins {} in and {} out for a million tokens.",
                case.source, case.input, case.output
            ),
        };
        vec![listed, basis, "`cargo test --workspace` passes.".into()]
    }

    fn listing(&self) -> (&str, List) {
        match self {
            Self::ListAsUnpriced { model } => (model, List::IntentionallyUnpriced),
            Self::ListAsPriced { model, .. } | Self::AddRate { model, .. } => (model, List::Priced),
        }
    }

    /// Returns the files that it changed.
    pub fn apply(&self, top: &Path) -> Result<Vec<&'static str>, WatchdogError> {
        let ((model, list), path) = (self.listing(), top.join(allowlist::PATH));
        let failure = |cause: &dyn std::fmt::Display| WatchdogError::at(allowlist::PATH, cause);
        let text = fs::read_to_string(&path).map_err(|error| failure(&error))?;
        let text = allowlist::with_id(&text, list, model).map_err(|cause| failure(&cause))?;
        fs::write(&path, text).map_err(|error| failure(&error))?;
        let Self::AddRate { rate, case, .. } = self else { return Ok(vec![allowlist::PATH]) };

        #[derive(Serialize)]
        struct Addition<'a> {
            provider: &'a str,
            #[serde(flatten)]
            entry: Entry,
        }
        let entry = Entry { id: rate.entry().id.to_lowercase(), ..rate.entry().clone() };
        append_table(&top.join(OVERLAY), "addition", Addition { provider: rate.provider(), entry })?;
        append_table(&top.join(PINNED), "case", case)?;
        Ok(vec![allowlist::PATH, OVERLAY, PINNED])
    }
}

fn append_table(path: &Path, array: &str, table: impl Serialize) -> Result<(), WatchdogError> {
    let text = toml::to_string(&std::collections::BTreeMap::from([(array, [table])]));
    log::append(path, &text.map_err(|error| WatchdogError::at(path, error))?)
}
