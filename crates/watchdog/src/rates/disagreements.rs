//! Differences that have been looked into. Each is pinned to both values, so that any other still shows.

use std::sync::LazyLock;

use pawtrail_model::Usd;
use serde::Deserialize;

use super::{Difference, Publisher};

static SETTLED: LazyLock<Settled> =
    LazyLock::new(|| toml::from_str(include_str!("../../data/disagreements.toml")).expect("a test parses it"));

#[derive(Deserialize)]
struct Settled {
    disagreement: Vec<Disagreement>,
}

#[derive(Deserialize)]
struct Disagreement {
    publisher: Publisher,
    models: Vec<String>,
    /// A rate's name, our value and theirs.
    rates: Vec<(String, Usd, Usd)>,
}

pub fn is_settled(publisher: Publisher, model: &str, difference: &Difference) -> bool {
    let about_it = |known: &&Disagreement| known.publisher == publisher && known.models.iter().any(|id| id == model);
    let mut rates = SETTLED.disagreement.iter().filter(about_it).flat_map(|known| &known.rates);
    rates.any(|(rate, ours, theirs)| (rate, *ours, *theirs) == (&difference.rate, difference.ours, difference.theirs))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_settled_disagreement_hides_no_other_value() {
        let input = |theirs: &str| Difference {
            rate: "input".into(),
            ours: "1.5".parse().unwrap(),
            theirs: theirs.parse().unwrap(),
        };
        assert!(is_settled(Publisher::Litellm, "google/gemini-3.8-flash", &input("0.75")));
        assert!(!is_settled(Publisher::Litellm, "google/gemini-3.8-flash", &input("0.8")));
        assert!(!is_settled(Publisher::GenaiPrices, "google/gemini-3.8-flash", &input("0.75")));
    }
}
