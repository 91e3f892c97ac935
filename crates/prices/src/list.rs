//! Resolves a model id to an entry.

use std::collections::BTreeMap;

use pawtrail_model::{Modifiers, Usd};
use serde::Deserialize;

use crate::overlay::OVERLAY;
use crate::{Catalogue, Entry, Period, Rate, Rates, Tariff, Unpriced, ids};

/// The user's own rates and aliases, by exact model id in any letter case.
#[derive(Clone, Debug, Default)]
pub struct OwnPrices {
    pub prices: BTreeMap<String, OwnPrice>,
    pub aliases: BTreeMap<String, Alias>,
}

/// Dollars for a million tokens, or for a thousand searches.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnPrice {
    pub input: Usd,
    pub output: Usd,
    pub cache_read: Option<Usd>,
    pub cache_write: Option<Usd>,
    pub cache_write_1h: Option<Usd>,
    pub web_search: Option<Usd>,
}

impl OwnPrice {
    pub fn rates(&self) -> Rates {
        let all = [
            Some(self.input),
            self.cache_read,
            self.cache_write,
            self.cache_write_1h,
            Some(self.output),
            self.web_search,
        ];
        Rates::from_fn(|bucket| all[bucket as usize].map(Rate::Flat))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "a model id, or a table with `model` and `provider`")]
pub enum Alias {
    Model(String),
    AtProvider { model: String, provider: String },
}

impl Alias {
    pub fn target(&self) -> (Option<&str>, &str) {
        match self {
            Self::Model(model) => (None, model),
            Self::AtProvider { model, provider } => (Some(provider), model),
        }
    }
}

/// The entry that an id is billed by, and how it got there.
#[derive(Clone, Debug)]
pub struct Resolution {
    /// `None` for the user's own price.
    pub provider: Option<String>,
    pub entry: Entry,
    pub matched: Matched,
    /// Who served the call is unknown, so these are its maker's list prices.
    pub is_makers_price: bool,
    pub(crate) percent: u64,
    pub(crate) off_peak: Vec<&'static Period>,
}

impl std::fmt::Display for Resolution {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.provider.iter().try_for_each(|provider| write!(formatter, "{provider}/"))?;
        formatter.write_str(&self.entry.id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Matched {
    #[strum(to_string = "its own id")]
    OwnId,
    #[strum(to_string = "a listed alias")]
    ListedAlias,
    #[strum(to_string = "its id without a suffix")]
    Suffix,
    #[strum(to_string = "your own price")]
    UsersPrice,
    #[strum(to_string = "your own alias")]
    UsersAlias,
}

pub struct PriceList {
    own: OwnPrices,
    catalogue: Catalogue,
    /// Asked for what a refreshed catalogue lacks.
    embedded: Option<Catalogue>,
}

impl PriceList {
    pub fn new(own: OwnPrices, refreshed: Option<Catalogue>) -> Self {
        match refreshed {
            Some(catalogue) => Self { own, catalogue, embedded: Some(Catalogue::embedded()) },
            None => Self { own, catalogue: Catalogue::embedded(), embedded: None },
        }
    }

    /// A catalogue by itself, under the overlay.
    pub fn of(catalogue: Catalogue) -> Self {
        Self { own: OwnPrices::default(), catalogue, embedded: None }
    }

    pub fn own(&self) -> &OwnPrices {
        &self.own
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// Each provider and id that has an entry of its own.
    pub fn models(&self) -> Vec<(String, String)> {
        let listed = self.catalogues().flat_map(Catalogue::entries).map(|(provider, entry)| (provider, entry.id));
        let added = OVERLAY.additions().map(|(provider, entry)| (provider, entry.id.clone()));
        let mut models: Vec<_> = listed.chain(added).map(|(provider, id)| (provider.to_owned(), id)).collect();
        models.sort();
        models.dedup();
        models
    }

    /// The catalogue's name for a provider as an agent names it, or `None` for one that it does not know.
    pub fn provider_named(&self, name: &str) -> Option<String> {
        let name = ids::catalogue_name(&name.to_lowercase()).to_owned();
        self.catalogues().find_map(|catalogue| catalogue.fallbacks(&name)).map(|_| name)
    }

    pub fn tariff(&self, provider: Option<&str>, model: Option<&str>, modifiers: &Modifiers<&str>) -> Tariff {
        Tariff::new(model.ok_or(Unpriced::NoModel).and_then(|model| self.resolve(provider, model)), modifiers)
    }

    pub fn resolve(&self, provider: Option<&str>, model: &str) -> Result<Resolution, Unpriced> {
        if let Some(own) = self.users_price(model) {
            return Ok(own);
        }
        match by_id(&self.own.aliases, model).map(Alias::target) {
            Some((provider, model)) => {
                let resolution = self.users_price(model).map_or_else(|| self.listed(provider, model), Ok)?;
                Ok(Resolution { matched: Matched::UsersAlias, ..resolution })
            }
            None => self.listed(provider, model),
        }
    }

    fn users_price(&self, model: &str) -> Option<Resolution> {
        let prices = vec![Period { rates: by_id(&self.own.prices, model)?.rates(), ..Period::default() }];
        let entry = Entry { id: model.into(), source: "your config".into(), prices, ..Entry::default() };
        let matched = Matched::UsersPrice;
        Some(Resolution { provider: None, entry, matched, is_makers_price: false, percent: 100, off_peak: Vec::new() })
    }

    fn listed(&self, provider: Option<&str>, model: &str) -> Result<Resolution, Unpriced> {
        let (provider, model) = (provider.map(str::to_lowercase), model.to_lowercase());
        if provider.as_deref().is_some_and(ids::is_local) {
            return Err(Unpriced::Local);
        }
        if ids::is_router(&model) {
            return Err(Unpriced::Router);
        }
        if provider.as_deref().is_some_and(|provider| provider.starts_with("unpriced:")) {
            return Err(Unpriced::Undisclosed);
        }
        let with_fallbacks = |name| Some((name, self.catalogues().find_map(|catalogue| catalogue.fallbacks(name))?));
        let route = provider.as_deref().map(ids::catalogue_name).and_then(with_fallbacks);
        let is_makers_price = route.is_none();
        let (provider, fallbacks) =
            route.or(ids::maker_of(&model).map(|maker| (maker, Vec::new()))).ok_or(Unpriced::UnknownModel)?;
        let mut sellers = std::iter::once(provider).chain(fallbacks.iter().map(String::as_str));
        let resolution = match provider {
            "aws" => self.on_bedrock(&model)?,
            _ => sellers.find_map(|seller| self.sold_by(seller, &model)).ok_or(Unpriced::UnknownModel)?,
        };
        Ok(Resolution { is_makers_price, ..resolution })
    }

    /// Bedrock's rate depends on the profile that an id starts with.
    fn on_bedrock(&self, model: &str) -> Result<Resolution, Unpriced> {
        let find = |id: &str| self.sold_by("aws", id).ok_or(Unpriced::UnknownModel);
        if let Some(rest) = model.strip_prefix("us-gov.") {
            let percent = OVERLAY.region_percent("aws", "us-gov").ok_or(Unpriced::Region)?;
            return Ok(Resolution { percent, matched: Matched::ListedAlias, ..find(&format!("global.{rest}"))? });
        }
        if let Some(rest) = ids::without_bedrock_region(model) {
            return find(model).or_else(|_| find(&format!("us.{rest}")));
        }
        let found = find(model)?;
        let global = found.entry.id.strip_prefix("regional.").and_then(|rest| find(&format!("global.{rest}")).ok());
        let names_no_profile = !model.starts_with("regional.");
        match global {
            Some(global) if names_no_profile && global.entry.prices != found.entry.prices => Err(Unpriced::Region),
            _ => Ok(found),
        }
    }

    fn sold_by(&self, provider: &str, model: &str) -> Option<Resolution> {
        let look_up = |id| {
            let id = OVERLAY.alias(provider, id).unwrap_or(id);
            let listed = self.catalogues().find_map(|catalogue| catalogue.entry(provider, id));
            listed.or_else(|| OVERLAY.addition(provider, id))
        };
        let (id, mut entry) = ids::shortenings(model, provider).into_iter().find_map(|id| Some((id, look_up(id)?)))?;
        let matched = match id == model {
            false => Matched::Suffix,
            true if entry.id.eq_ignore_ascii_case(model) => Matched::OwnId,
            true => Matched::ListedAlias,
        };
        let off_peak = OVERLAY.correct(provider, &mut entry);
        Some(Resolution {
            provider: Some(provider.into()),
            entry,
            matched,
            is_makers_price: false,
            percent: 100,
            off_peak,
        })
    }

    fn catalogues(&self) -> impl Iterator<Item = &Catalogue> {
        std::iter::once(&self.catalogue).chain(&self.embedded)
    }
}

fn by_id<'a, T>(table: &'a BTreeMap<String, T>, model: &str) -> Option<&'a T> {
    table.get(model).or_else(|| table.iter().find(|(id, _)| id.eq_ignore_ascii_case(model)).map(|(_, value)| value))
}
