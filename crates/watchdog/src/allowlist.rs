//! The model ids that someone has looked at.

use std::sync::LazyLock;

use serde::Deserialize;
use toml_edit::{DocumentMut, Item};

/// Its place in pawtrail's repository.
pub const PATH: &str = "crates/watchdog/data/allowlist.toml";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Allowlist {
    priced: Vec<String>,
    #[serde(alias = "intentionally_unpriced")]
    intentionally_unpriced: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "camelCase")]
pub enum List {
    Priced,
    IntentionallyUnpriced,
}

impl Allowlist {
    pub(crate) fn embedded() -> &'static Self {
        static EMBEDDED: LazyLock<Allowlist> =
            LazyLock::new(|| toml::from_str(include_str!("../data/allowlist.toml")).expect("a test parses it"));
        &EMBEDDED
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.priced.iter().chain(&self.intentionally_unpriced).map(|id| id.trim())
    }

    pub(crate) fn holds(&self, model: &str) -> bool {
        self.ids().any(|id| id.eq_ignore_ascii_case(model))
    }
}

/// Adds an id in order, so that two additions seldom conflict, and keeps the comments.
pub fn with_id(text: &str, list: List, id: &str) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error| format!("{error}"))?;
    let ids = document.get_mut(&list.to_string()).and_then(Item::as_array_mut);
    let ids = ids.ok_or_else(|| format!("it has no array `{list}`"))?;
    if !ids.iter().any(|listed| listed.as_str() == Some(id)) {
        let place = ids.iter().take_while(|listed| listed.as_str() < Some(id)).count();
        ids.insert_formatted(place, toml_edit::Value::from(id).decorated("\n  ", ""));
        ids.set_trailing_comma(true);
    }
    Ok(document.to_string())
}

#[cfg(test)]
mod tests {
    use pawtrail_model::{Grain, Modifiers, Moment};
    use pawtrail_prices::{Bucket, OwnPrices, PriceList};

    use super::*;

    #[test]
    fn every_priced_id_has_a_price_and_no_unpriced_one_has() {
        let (allowlist, prices) = (Allowlist::embedded(), PriceList::new(OwnPrices::default(), None));
        let (at, models) = (Moment::from(prices.catalogue().provenance().fetched), prices.models());
        let has_a_price = |seller: Option<&str>, id: &str| {
            let tariff = prices.tariff(seller, Some(id), &Modifiers::default());
            tariff.rates(at, 0, Grain::Request).is_ok_and(|rates| rates.get(Bucket::Output).is_some())
        };
        assert!(allowlist.priced.len() > 20);
        for id in &allowlist.priced {
            let mut sellers = models.iter().filter(|(_, own_id)| own_id == id);
            assert!(has_a_price(None, id) || sellers.any(|(seller, _)| has_a_price(Some(seller), id)), "{id}");
        }
        assert_eq!(allowlist.intentionally_unpriced.iter().find(|id| has_a_price(None, id)), None);
    }

    #[test]
    fn an_id_is_added_in_order_and_comments_stay() {
        let text = "# why\npriced = [\n  \"a\",\n  \"c\",\n]\n";
        assert_eq!(with_id(text, List::Priced, "b").unwrap(), "# why\npriced = [\n  \"a\",\n  \"b\",\n  \"c\",\n]\n");
        assert!(with_id(text, List::IntentionallyUnpriced, "b").is_err());
    }
}
