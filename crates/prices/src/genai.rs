//! Takes the figures, ids and source links from the genai-prices catalogue (layout v2), and none of its matching.

use std::collections::BTreeMap;

use jiff::civil::Time;
use pawtrail_model::Usd;
use serde::Deserialize;
use serde_json::Value;

use crate::{Bucket, CatalogueError, Day, Draft, Entry, Period, Rate, Rates};

pub const URL: &str = "https://raw.githubusercontent.com/pydantic/genai-prices/main/prices/new_data/v2/data.json";

/// Charges for what a coding agent's text requests never hold. Any other unknown charge makes an entry unpriced.
const UNRELATED_CHARGES: &[&str] =
    &["audio", "image", "video", "document", "storage_searches", "mchars", "text_messages"];

#[derive(Deserialize)]
struct Provider {
    id: String,
    pricing_urls: Option<Vec<String>>,
    fallback_model_providers: Option<Vec<String>>,
    models: Vec<Model>,
}

#[derive(Deserialize)]
struct Model {
    id: String,
    #[serde(rename = "match")]
    matcher: Value,
    price_comments: Option<String>,
    prices: Value,
    price_variants: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Conditional {
    when: Option<BTreeMap<String, String>>,
    constraint: Option<Constraint>,
    prices: BTreeMap<String, Price>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Constraint {
    start_date: Option<Day>,
    start_time: Option<String>,
    end_time: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Price {
    Flat(Usd),
    Tiered { base: Usd, tiers: Vec<Tier> },
}

#[derive(Deserialize)]
struct Tier {
    start: u64,
    price: Usd,
}

pub fn read(json: &str) -> Result<Draft, CatalogueError> {
    let providers: Vec<Provider> = serde_json::from_str(json)?;
    let mut draft = Draft::default();
    let mut lacking = vec!["anthropic", "openai", "google"];
    for provider in providers {
        draft.add_provider(&provider.id, provider.fallback_model_providers.unwrap_or_default());
        for model in provider.models {
            let cited = model.price_comments.as_deref().and_then(first_url);
            let source = cited.or(provider.pricing_urls.iter().flatten().next().map(String::as_str)).unwrap_or(URL);
            let entry = Entry { id: model.id.clone(), source: source.into(), ..Entry::default() };
            let entry = match periods(&model) {
                Some((prices, variants)) => Entry { prices, variants, ..entry },
                None => Entry { unsupported: true, ..entry },
            };
            lacking.retain(|wanted| *wanted != provider.id || entry.unsupported);
            let mut spellings = Vec::new();
            collect_literals(&model.matcher, &mut spellings);
            draft.add(&provider.id, entry, &spellings);
        }
    }
    lacking.first().map_or(Ok(draft), |provider| Err(CatalogueError::Incomplete(provider)))
}

fn first_url(comment: &str) -> Option<&str> {
    let url = comment[comment.find("https://")?..].split([' ', '\n', ')', '>', '"', '`']).next()?;
    Some(url.trim_end_matches(['.', ',', ';', ':']))
}

/// Each operand counts as a whole id, whatever its operator says.
fn collect_literals(matcher: &Value, literals: &mut Vec<String>) {
    for (operator, operand) in matcher.as_object().into_iter().flatten() {
        match (operator.as_str(), operand) {
            ("or" | "and", Value::Array(clauses)) => {
                clauses.iter().for_each(|clause| collect_literals(clause, literals))
            }
            ("equals" | "starts_with" | "ends_with" | "contains", Value::String(literal)) => {
                literals.push(literal.clone())
            }
            _ => {}
        }
    }
}

/// `None` if anything in them is not understood.
fn periods(model: &Model) -> Option<(Vec<Period>, Vec<Period>)> {
    let list = |value: &Value| Vec::<Conditional>::deserialize(value).ok();
    let prices = match &model.prices {
        Value::Array(_) => list(&model.prices)?,
        set => vec![Conditional { when: None, constraint: None, prices: Deserialize::deserialize(set).ok()? }],
    };
    let mut variants = model.price_variants.as_ref().map_or(Some(Vec::new()), list)?;
    // An empty variant only names the standard rates.
    variants.retain(|variant| !variant.prices.is_empty());
    let convert = |all: Vec<Conditional>| all.into_iter().map(period).collect::<Option<Vec<_>>>();
    Some((convert(prices)?, convert(variants)?))
}

fn period(Conditional { when, constraint, mut prices }: Conditional) -> Option<Period> {
    let is_free = prices.is_empty();
    let rates = Rates::from_fn(|bucket| {
        let key = if bucket == Bucket::WebSearch { "web_searches_kcount".into() } else { format!("{bucket}_mtok") };
        match prices.remove(&key) {
            Some(Price::Flat(rate)) => Some(Rate::Flat(rate)),
            Some(Price::Tiered { base, mut tiers }) => {
                tiers.sort_by_key(|tier| tier.start);
                Some(Rate::Tiered(base, tiers.into_iter().map(|tier| (tier.start, tier.price)).collect()))
            }
            None => (is_free && bucket != Bucket::WebSearch).then_some(Rate::Flat(Usd::ZERO)),
        }
    });
    if !prices.keys().all(|charge| UNRELATED_CHARGES.iter().any(|unrelated| charge.contains(unrelated))) {
        return None;
    }
    let minute = |time: String| {
        let time: Time = time.strip_suffix('Z')?.parse().ok()?;
        Some(time.hour() as u16 * 60 + time.minute() as u16)
    };
    let Constraint { start_date, start_time, end_time } = constraint.unwrap_or_default();
    let minutes = match (start_time, end_time) {
        (None, None) => None,
        (start, end) => Some((minute(start?)?, minute(end?)?)),
    };
    let condition = |(name, value): (String, String)| match name.as_str() {
        "service_tier" | "processing" => format!("tier={value}"),
        _ => format!("{name}={value}"),
    };
    let when = when.map(|when| when.into_iter().map(condition).collect::<Vec<_>>().join(","));
    Some(Period { when, from: start_date, minutes, rates, ..Period::default() })
}
