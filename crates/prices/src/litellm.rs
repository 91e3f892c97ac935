//! Takes the model makers' own standard rates from LiteLLM's catalogue, which has no past prices.

use std::collections::BTreeMap;

use pawtrail_model::Usd;
use serde_json::{Map, Value};

use crate::{Bucket, CatalogueError, Entry, Period, Rate, Rates};

pub const URL: &str = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";

/// LiteLLM's name for a provider, and ours.
const PROVIDERS: &[(&str, &str)] = &[
    ("anthropic", "anthropic"),
    ("dashscope", "dashscope"),
    ("deepseek", "deepseek"),
    ("gemini", "google"),
    ("minimax", "minimax"),
    ("mistral", "mistral"),
    ("moonshot", "moonshotai"),
    ("openai", "openai"),
    ("xai", "x-ai"),
    ("zai", "zai"),
];

/// Each chat model's entry, with its provider. One whose price depends on the hour is marked unsupported.
pub fn read(json: &str) -> Result<Vec<(&'static str, Entry)>, CatalogueError> {
    let models: BTreeMap<String, Value> = serde_json::from_str(json)?;
    let entries: Vec<_> = models.iter().filter_map(|(key, model)| entry(key, model.as_object()?)).collect();
    if entries.iter().any(|(provider, _)| *provider == "openai") {
        Ok(entries)
    } else {
        Err(CatalogueError::Incomplete("openai"))
    }
}

fn entry(key: &str, model: &Map<String, Value>) -> Option<(&'static str, Entry)> {
    let text = |name: &str| model.get(name).and_then(Value::as_str);
    let (theirs, ours) = PROVIDERS.iter().find(|(theirs, _)| Some(*theirs) == text("litellm_provider"))?;
    text("mode").filter(|mode| matches!(*mode, "chat" | "responses"))?;
    // Whether these tiers reprice the whole request or only the excess is not published, so only the first is taken.
    let first_tier = model.get("tiered_pricing").and_then(|tiers| tiers.get(0)?.as_object());
    let longest_prompt = first_tier.and_then(|tier| tier.get("range")?.get(1)?.as_f64()).map(|size| size as u64);
    let rates = Rates::from_fn(|bucket| rate(first_tier.unwrap_or(model), bucket));
    rates.input.as_ref().and(rates.output.as_ref())?;
    let entry = Entry {
        id: key.strip_prefix(&format!("{theirs}/")).unwrap_or(key).into(),
        source: text("source").unwrap_or(URL).into(),
        prices: vec![Period { rates, ..Period::default() }],
        unsupported: model.contains_key("off_peak_pricing") || model.contains_key("scheduled_pricing"),
        longest_prompt,
        ..Entry::default()
    };
    Some((ours, entry))
}

fn rate(model: &Map<String, Value>, bucket: Bucket) -> Option<Rate> {
    let name = match bucket {
        Bucket::Input => "input_cost_per_token",
        Bucket::CacheRead => "cache_read_input_token_cost",
        Bucket::CacheWrite => "cache_creation_input_token_cost",
        Bucket::CacheWrite1h => "cache_creation_input_token_cost_above_1hr",
        Bucket::Output => "output_cost_per_token",
        Bucket::WebSearch => return None,
    };
    // A zero stands for unknown here as often as for free.
    let per_million = |value: &Value| Usd::from_f64(value.as_f64()? * 1e6).ok().filter(|rate| *rate > Usd::ZERO);
    let tier = |(key, value): (&String, &Value)| {
        let thousands: u64 = key.strip_prefix(name)?.strip_prefix("_above_")?.strip_suffix("k_tokens")?.parse().ok()?;
        Some((thousands.saturating_mul(1000), per_million(value)?))
    };
    let (base, mut tiers): (_, Vec<_>) = (per_million(model.get(name)?)?, model.iter().filter_map(tier).collect());
    tiers.sort();
    Some(if tiers.is_empty() { Rate::Flat(base) } else { Rate::Tiered(base, tiers) })
}
