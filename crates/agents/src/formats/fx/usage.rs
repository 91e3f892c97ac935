//! A snapshot of a session's totals. Its series are the same in every layout, so a converted session counts once.

use pawtrail_model::{Counts, Extras, Includes, Key, Moment, Name, Origin, Reported, RunningTotal, Tokens};
use serde::Deserialize;

use super::{FAMILY, MODEL_FIELDS};
use crate::read::json::{self, Count};
use crate::read::{Sink, model_name};

#[derive(Deserialize)]
pub struct Snapshot {
    billing: Option<Name>,
    models: Vec<ModelTotal>,
}

#[derive(Deserialize)]
struct ModelTotal {
    model: Name,
    input_tokens: Count,
    output_tokens: Count,
    cache_read_tokens: Option<Count>,
    cache_write_tokens: Option<Count>,
    reasoning_tokens: Option<Count>,
    total_cost: Option<f64>,
}

impl ModelTotal {
    fn tokens(&self) -> Tokens {
        let [cache_read, cache_write, reasoning] =
            [self.cache_read_tokens, self.cache_write_tokens, self.reasoning_tokens].map(Count::or_zero);
        let (input, output) = (self.input_tokens.0.saturating_sub(cache_read + cache_write), self.output_tokens.0);
        Counts { input, cache_read, cache_write, output, reasoning, ..Counts::default() }.into()
    }
}

impl Snapshot {
    pub fn observe(&self, at: Moment, inherited: bool, origin: &Origin<&str>, sink: &mut Sink) {
        for total in &self.models {
            let present = [total.cache_read_tokens.is_some(), total.cache_write_tokens.is_some()];
            sink.saw(&MODEL_FIELDS, at, None, &present);
            let (provider, model) = model_name::split(&total.model);
            let mut observe = |what: &str, tokens, extras| {
                let series = Key::of(FAMILY, (what, origin.subagent.unwrap_or(origin.session), &total.model));
                let parts = vec![sink.part(Origin { model: Some(model), provider, ..origin.clone() }, tokens, extras)];
                sink.total(RunningTotal { series, at, includes: Includes::NoCalls, inherited, scope: None, parts });
            };
            observe("tokens", total.tokens(), Extras::default());
            // A series of its own, or each snapshot with an unfinished bill would start the cost afresh.
            let reported = Reported::new(json::dollars(total.total_cost), total.tokens());
            if (inherited || self.billing.as_deref() == Some("complete")) && reported != Reported::default() {
                observe("cost", Tokens::default(), Extras { reported, ..Extras::default() });
            }
        }
    }
}
