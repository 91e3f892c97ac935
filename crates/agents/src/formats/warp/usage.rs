use pawtrail_model::{Counts, Extras, Key, Moment, Name, Origin, Reported, Scope, Tokens};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{FAMILY, USAGE_FIELDS};
use crate::read::Sink;
use crate::read::json::{self, Count};

#[derive(Deserialize)]
pub struct Data {
    pub parent_conversation_id: Option<Name>,
    server_conversation_token: Option<IgnoredAny>,
    forked_from_server_conversation_token: Option<IgnoredAny>,
    conversation_usage_metadata: Option<Usage>,
}

#[derive(Deserialize)]
struct Usage {
    token_usage: Option<Vec<ModelTotal>>,
    total_charged_usage: Option<Charged>,
    credits_spent: Option<f64>,
    total_provider_cost_in_cents: Option<f64>,
}

#[derive(Deserialize)]
struct ModelTotal {
    model_id: Name,
    #[serde(alias = "total_tokens")]
    warp_tokens: Option<Count>,
    byok_tokens: Option<Count>,
    custom_endpoint_tokens: Option<Count>,
}

#[derive(Deserialize)]
struct Charged {
    input_tokens: Count,
    output_tokens: Count,
    input_cache_read_tokens: Count,
    input_cache_write_tokens: Count,
    input_cost_in_cents: Option<f64>,
    output_cost_in_cents: Option<f64>,
    input_cache_read_cost_in_cents: Option<f64>,
    input_cache_write_cost_in_cents: Option<f64>,
}

impl Charged {
    fn tokens(&self) -> Tokens {
        let (cache_read, cache_write) = (self.input_cache_read_tokens.0, self.input_cache_write_tokens.0);
        Counts {
            input: self.input_tokens.0,
            cache_read,
            cache_write,
            output: self.output_tokens.0,
            ..Counts::default()
        }
        .into()
    }

    fn cents(&self) -> f64 {
        let cached = [self.input_cache_read_cost_in_cents, self.input_cache_write_cost_in_cents];
        [self.input_cost_in_cents, self.output_cost_in_cents].into_iter().chain(cached).flatten().sum()
    }
}

impl Data {
    pub fn count(&self, id: &str, at: Moment, origin: Origin<&str>, sink: &mut Sink) {
        let is_unused_fork =
            self.forked_from_server_conversation_token.is_some() && self.server_conversation_token.is_none();
        let Some(usage) = self.conversation_usage_metadata.as_ref().filter(|_| !is_unused_fork) else { return };
        sink.saw(&USAGE_FIELDS, at, None, &[usage.credits_spent.is_some(), usage.token_usage.is_some()]);
        let (models, charged) = (usage.token_usage.as_deref().unwrap_or_default(), usage.total_charged_usage.as_ref());
        let tokens = charged.map(Charged::tokens).unwrap_or_default();
        let split = Scope::of(FAMILY, id);
        if tokens.is_zero() {
            for total in models {
                let counts = [total.warp_tokens, total.byok_tokens, total.custom_endpoint_tokens];
                let extras =
                    Extras { unsplit_tokens: counts.into_iter().map(Count::or_zero).sum(), ..Extras::default() };
                let origin = Origin { model: Some(total.model_id.as_str()), rank: 1, ..origin.clone() };
                sink.sole_total(Key::of(FAMILY, (id, origin.model)), at, Some(split), origin, tokens, extras);
            }
        } else {
            sink.claim(split, 0);
        }
        let cents = charged.map(Charged::cents).filter(|cents| *cents > 0.0).or(usage.total_provider_cost_in_cents);
        let extras = Extras {
            reported: Reported::new(json::dollars(cents.map(|cents| cents / 100.0)), tokens),
            microcredits: json::microcredits(usage.credits_spent),
            ..Extras::default()
        };
        let model = if let [only] = models { Some(only.model_id.as_str()) } else { None };
        sink.sole_total(Key::of(FAMILY, id), at, None, Origin { model, ..origin }, tokens, extras);
    }
}
