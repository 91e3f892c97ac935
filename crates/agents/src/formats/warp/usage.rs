use pawtrail_model::{Counts, Extras, Includes, Key, Moment, Name, Origin, Reported, RunningTotal, Scope, Tokens};
use serde::Deserialize;

use super::{FAMILY, USAGE_FIELDS};
use crate::read::Sink;
use crate::read::json::{self, Count};

#[derive(Deserialize)]
pub struct Data {
    pub parent_conversation_id: Option<Name>,
    pub server_conversation_token: Option<Name>,
    pub forked_from_server_conversation_token: Option<Name>,
    conversation_usage_metadata: Option<Usage>,
}

#[derive(Default, Deserialize)]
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
    /// Tokens, and millionths of a credit.
    pub fn spent(&self) -> (Tokens, u64) {
        let Some(usage) = &self.conversation_usage_metadata else { return Default::default() };
        (
            usage.total_charged_usage.as_ref().map(Charged::tokens).unwrap_or_default(),
            json::millionths(usage.credits_spent),
        )
    }

    /// Whether these totals can have grown from the other's.
    pub fn covers(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.spent(), other.spent());
        ours.0.checked_sub(theirs.0).is_some() && ours.1 >= theirs.1
    }

    /// Totals that are `inherited` are only where those of the conversation `id` begin.
    pub fn observe(&self, id: &str, at: Moment, inherited: bool, origin: Origin<&str>, sink: &mut Sink) {
        let (none, stated) = (Usage::default(), self.conversation_usage_metadata.as_ref());
        if let Some(usage) = stated.filter(|_| !inherited) {
            sink.saw(&USAGE_FIELDS, at, None, &[usage.credits_spent.is_some(), usage.token_usage.is_some()]);
        }
        let usage = stated.unwrap_or(&none);
        let (models, charged) = (usage.token_usage.as_deref().unwrap_or_default(), usage.total_charged_usage.as_ref());
        let ((tokens, microcredits), split) = (self.spent(), Scope::of(FAMILY, id));
        if !tokens.is_zero() {
            sink.claim(split, 0);
        }
        let mut push = |series, scope, origin, extras| {
            if inherited {
                let parts = vec![sink.part(origin, tokens, extras)];
                sink.total(RunningTotal { series, at, includes: Includes::NoCalls, inherited, scope, parts });
            } else {
                sink.sole_total(series, at, scope, origin, tokens, extras);
            }
        };
        for total in models.iter().filter(|_| tokens.is_zero()) {
            let counts = [total.warp_tokens, total.byok_tokens, total.custom_endpoint_tokens];
            let extras = Extras { unsplit_tokens: counts.into_iter().map(Count::or_zero).sum(), ..Extras::default() };
            let origin = Origin { model: Some(total.model_id.as_str()), rank: 1, ..origin.clone() };
            push(Key::of(FAMILY, (id, origin.model)), Some(split), origin, extras);
        }
        let cents = charged.map(Charged::cents).filter(|cents| *cents > 0.0).or(usage.total_provider_cost_in_cents);
        let reported = Reported::new(json::dollars(cents.map(|cents| cents / 100.0)), tokens);
        let model = if let [only] = models { Some(only.model_id.as_str()) } else { None };
        push(
            Key::of(FAMILY, id),
            None,
            Origin { model, ..origin },
            Extras { reported, microcredits, ..Extras::default() },
        );
    }
}
