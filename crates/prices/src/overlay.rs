//! Corrections that hold over any catalogue. `data/overlay.toml` cites a source for each.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::{Day, Entry, Period};

pub static OVERLAY: LazyLock<Overlay> =
    LazyLock::new(|| toml::from_str(include_str!("../data/overlay.toml")).expect("a test parses the overlay"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overlay {
    alias: Vec<Alias>,
    region: Vec<Region>,
    correction: Vec<Correction>,
    #[serde(default)]
    addition: Vec<Addition>,
}

#[derive(Deserialize)]
struct Alias {
    provider: String,
    from: String,
    to: String,
}

#[derive(Deserialize)]
struct Region {
    provider: String,
    names: Vec<String>,
    percent: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Correction {
    provider: String,
    ids: Vec<String>,
    source: String,
    #[serde(default)]
    prices: Vec<Period>,
    #[serde(default)]
    variants: Vec<Period>,
    /// Times at which peak rates do not apply, whatever the hour.
    #[serde(default)]
    off_peak: Vec<Period>,
    unknown_from: Option<Day>,
}

/// A model that no catalogue has yet.
#[derive(Deserialize)]
struct Addition {
    provider: String,
    #[serde(flatten)]
    entry: Entry,
}

impl Overlay {
    pub fn alias(&self, provider: &str, id: &str) -> Option<&str> {
        self.alias.iter().find(|alias| alias.provider == provider && alias.from == id).map(|alias| alias.to.as_str())
    }

    pub fn addition(&self, provider: &str, id: &str) -> Option<Entry> {
        self.additions().find(|(whose, entry)| *whose == provider && entry.id == id).map(|(_, entry)| entry.clone())
    }

    pub fn additions(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.addition.iter().map(|addition| (addition.provider.as_str(), &addition.entry))
    }

    /// What token rates come to in a region, in percent of the list price.
    pub fn region_percent(&self, provider: &str, region: &str) -> Option<u64> {
        let is_it = |known: &&Region| known.provider == provider && known.names.iter().any(|name| name == region);
        self.region.iter().find(is_it).map(|known| known.percent)
    }

    /// Corrects an entry, and returns the times at which its peak rates do not apply.
    pub fn correct(&'static self, provider: &str, entry: &mut Entry) -> Vec<&'static Period> {
        let id = entry.id.clone();
        let mut off_peak = Vec::new();
        for correction in self.correction.iter().filter(|known| known.provider == provider && known.ids.contains(&id)) {
            let cited = |period: &Period| Period { source: Some(correction.source.clone()), ..period.clone() };
            entry.prices.extend(correction.prices.iter().map(cited));
            entry.prices.extend(correction.unknown_from.map(|day| Period { from: Some(day), ..Period::default() }));
            entry.variants.splice(..0, correction.variants.iter().map(cited));
            off_peak.extend(&correction.off_peak);
        }
        off_peak
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Catalogue;

    #[test]
    fn everything_that_the_overlay_corrects_is_in_the_catalogue() {
        let catalogue = Catalogue::embedded();
        let corrected = OVERLAY.correction.iter().flat_map(|known| known.ids.iter().map(|id| (&known.provider, id)));
        for (provider, id) in corrected.chain(OVERLAY.alias.iter().map(|alias| (&alias.provider, &alias.to))) {
            assert_eq!(catalogue.entry(provider, id).map(|entry| entry.id).as_ref(), Some(id));
        }
    }
}
