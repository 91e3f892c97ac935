//! The rates that this run fetched. Nothing else can make a [`FetchedRate`], and only one of those is ever written.

use pawtrail_prices::{Entry, PriceList, Provenance, citable, fetch, genai, litellm};
use serde::Deserialize;

use super::page;

/// Mirrors, in place of the publishers' own addresses.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub anthropic: Option<String>,
    pub genai_prices: Option<String>,
    pub litellm: Option<String>,
}

/// In order of authority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Publisher {
    Anthropic,
    GenaiPrices,
    Litellm,
}

impl Publisher {
    pub fn label(self) -> &'static str {
        match self {
            Self::Anthropic => "Anthropic's page",
            Self::GenaiPrices => "genai-prices",
            Self::Litellm => "LiteLLM",
        }
    }
}

/// One model's entry, whose `source` is the URL that it came from.
#[derive(Debug)]
pub struct FetchedRate {
    publisher: Publisher,
    provider: String,
    entry: Entry,
}

impl FetchedRate {
    pub fn provider(&self) -> &str {
        &self.provider
    }

    pub fn entry(&self) -> &Entry {
        &self.entry
    }
}

pub struct Publication {
    pub publisher: Publisher,
    pub url: String,
    pub rates: Vec<FetchedRate>,
    /// For a catalogue with dates and hours, what applies them.
    pub dated: Option<PriceList>,
    /// The headings of tables that a page lacks.
    pub absent: Vec<&'static str>,
}

pub struct Published {
    pub(super) publications: Vec<Publication>,
    /// Each source that gave nothing, with why.
    pub(super) failures: Vec<String>,
}

impl Published {
    /// `None` is an offline run.
    pub fn fetch(sources: Option<&Sources>) -> Self {
        let Some(sources) = sources else {
            return Self { publications: Vec::new(), failures: vec!["any rate, because of --offline".into()] };
        };
        let wanted = [
            (Publisher::Anthropic, sources.anthropic.as_deref().unwrap_or(page::URL)),
            (Publisher::GenaiPrices, sources.genai_prices.as_deref().unwrap_or(genai::URL)),
            (Publisher::Litellm, sources.litellm.as_deref().unwrap_or(litellm::URL)),
        ];
        let outcomes = std::thread::scope(|scope| {
            let fetches = wanted.map(|(publisher, url)| scope.spawn(move || Publication::fetch(publisher, url)));
            fetches.map(|fetch| fetch.join().expect("a fetch returns its errors"))
        });
        let (publications, failures) = itertools::Itertools::partition_result(outcomes.into_iter());
        Self { publications, failures }
    }

    /// Entries whose own id this is, the best publisher's first.
    pub fn rates_of(&self, model: &str) -> impl Iterator<Item = &FetchedRate> {
        let all = self.publications.iter().flat_map(|publication| &publication.rates);
        all.filter(move |rate| rate.entry.id.eq_ignore_ascii_case(model))
    }

    /// What applies the dates and hours of the catalogue that a rate came from.
    pub fn dated_list_of(&self, rate: &FetchedRate) -> Option<&PriceList> {
        self.publications.iter().find(|publication| publication.publisher == rate.publisher)?.dated.as_ref()
    }

    pub fn lists(&self, model: &str) -> bool {
        self.rates_of(model).next().is_some()
    }
}

impl Publication {
    fn fetch(publisher: Publisher, address: &str) -> Result<Self, String> {
        let (label, url) = (publisher.label(), citable(address));
        let text = fetch(address).map_err(|error| format!("{label} ({error})"))?;
        Self::read(publisher, url.clone(), &text).map_err(|cause| format!("{label} (cannot read {url}: {cause})"))
    }

    fn read(publisher: Publisher, url: String, text: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let cited = |(provider, entry): (&str, Entry)| FetchedRate {
            publisher,
            provider: provider.into(),
            entry: Entry { source: url.clone(), ..entry },
        };
        let (mut dated, mut absent) = (None, Vec::new());
        let rates = match publisher {
            Publisher::Anthropic => {
                let entries;
                (entries, absent) = page::read(text)?;
                entries.into_iter().map(|entry| cited(("anthropic", entry))).collect()
            }
            Publisher::GenaiPrices => {
                let catalogue = genai::read(text)?.finish(&Provenance::default());
                dated.insert(PriceList::of(catalogue)).catalogue().entries().map(cited).collect()
            }
            Publisher::Litellm => litellm::read(text)?.into_iter().map(cited).collect(),
        };
        Ok(Self { publisher, url, rates, dated, absent })
    }
}
