//! Tells a published model id from one that may name a company, an account or a deployment.

use std::collections::BTreeSet;

use pawtrail_prices::{Catalogue, OwnPrices, PriceList, Unpriced};

/// Their ids supply the words that a new, public id is likely to be made of.
const MAKERS: &[&str] = &["anthropic", "openai", "google", "x-ai", "deepseek", "moonshotai", "zai", "mistral"];
/// Calls to it name a deployment, which its owner has named.
const AZURE: &str = "azure";

pub struct PublicIds {
    prices: PriceList,
    words: BTreeSet<String>,
}

impl PublicIds {
    /// From the embedded catalogue alone, so that every machine masks alike.
    pub fn new() -> Self {
        let catalogue = Catalogue::embedded();
        let keys = catalogue.text().lines().filter_map(|line| line.split_once('\t')?.0.split_once('/'));
        let ids = keys.filter(|(provider, _)| MAKERS.contains(provider)).map(|(_, id)| id);
        let words = ids.flat_map(words).map(str::to_owned).collect();
        Self { prices: PriceList::new(OwnPrices::default(), None), words }
    }

    /// Whether an id that a catalogue lists may be shown: a custom provider's may not.
    pub fn knows_provider(&self, provider: Option<&str>) -> bool {
        provider.is_none_or(|provider| self.prices.provider_named(provider).is_some())
    }

    pub fn holds(&self, provider: Option<&str>, model: &str) -> bool {
        const LONGEST_NUMBER: usize = "20270101".len();
        let is_listed = matches!(self.prices.resolve(provider, model), Ok(_) | Err(Unpriced::Router));
        let is_deployment = provider.and_then(|name| self.prices.provider_named(name)).is_some_and(|own| own == AZURE);
        let is_number = |word: &str| word.len() <= LONGEST_NUMBER && word.bytes().all(|byte| byte.is_ascii_digit());
        let looks_published = || {
            pawtrail_prices::maker_of(model).is_some()
                && words(model).all(|word| self.words.contains(word) || is_number(word))
        };
        self.knows_provider(provider) && (is_listed || (!is_deployment && looks_published()))
    }
}

fn words(id: &str) -> impl Iterator<Item = &str> {
    id.split(['-', '.'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ids_made_of_published_words_on_a_known_route_are_public() {
        let ids = PublicIds::new();
        for public in ["claude-opus-9", "claude-opus-4-6-20990101", "gpt-9.1-mini", "auto"] {
            assert!(ids.holds(None, public), "{public}");
        }
        let arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/x1";
        for private in [arn, "claude-opus-4-6-acme-ft", "gpt-5-123456789012", "/home/me/model.gguf", "pro-mini"] {
            assert!(!ids.holds(None, private), "{private}");
        }
        assert!(!ids.holds(Some("azure"), "gpt-9-mini"));
        assert!(!ids.holds(Some("acme-gateway"), "gpt-5.5"));
        assert!(!ids.holds(Some("ollama"), "qwen3"));
    }
}
