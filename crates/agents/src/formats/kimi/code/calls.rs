//! The counting rules. A call names its model by an alias, and the real one comes on another line.

use pawtrail_model::{Call, Key, Moment, Name, Origin, Tokens};
use serde::{Deserialize, Serialize};

use super::{Line, LoopEvent, Wire};
use crate::formats::kimi::{CODE_FIELDS, FAMILY, Usage, aliases, observe};
use crate::read::json::{self, filled};
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink};

/// A call whose step has not ended yet.
#[derive(Serialize, Deserialize)]
pub struct Billed {
    at: Moment,
    alias: Name,
    tokens: Tokens,
    likely_model: Option<Name>,
    /// A side call belongs to no step.
    is_in_step: bool,
}

/// Best first, since a later read may name a call's model better.
#[derive(Clone, Copy)]
enum Naming {
    Stated,
    Likely,
    Elsewhere,
    Alias,
}

impl Wire {
    pub(super) fn count(&self, billed: &Billed, stated_model: Option<&str>, sink: &mut Sink) {
        let will_not_be_named = billed.likely_model.is_none() && (self.names_no_models || !billed.is_in_step);
        let elsewhere = (stated_model.is_none() && will_not_be_named)
            .then(|| aliases::nearest_model(self.root.as_ref(), &billed.alias, billed.at))
            .flatten();
        let (model, naming) = match (stated_model, billed.likely_model.as_deref()) {
            (Some(model), _) => (model, Naming::Stated),
            (_, Some(model)) => (model, Naming::Likely),
            _ if elsewhere.is_some() => (elsewhere.as_deref().unwrap_or_default(), Naming::Elsewhere),
            _ => (billed.alias.rsplit('/').next().unwrap_or_default(), Naming::Alias),
        };
        let origin = self.origin(billed.at);
        let (model, precedence) = (Some(model).filter(|model| !model.is_empty()), origin.precedence + naming as i64);
        let key = Key::of(FAMILY, (billed.at, &billed.alias, billed.tokens));
        sink.call(&Origin { model, precedence, ..origin }, Call::new(key, billed.at, billed.tokens));
    }

    pub(super) fn bill(&mut self, line: &Line, at: Moment, sink: &mut Sink) -> Result<(), Flaw> {
        /// Keeps the state small in a log that never names a model.
        const MOST_WAITING: usize = 32;
        let usage: Option<Watched<Usage>> = line.usage.as_ref().map(|usage| json::parse(usage.get())).transpose()?;
        let alias = json::string(&line.model);
        let tokens = observe(&usage.unwrap_or_default(), &CODE_FIELDS, alias.is_some(), at, sink)?;
        let alias = Name::new(alias.as_deref().unwrap_or_default());
        let is_in_step = json::string(&line.usage_scope).is_none_or(|scope| &*scope == "turn");
        self.waiting.push(Billed {
            at,
            tokens,
            is_in_step,
            likely_model: self.models_by_alias.get(&alias).cloned(),
            alias,
        });
        if self.waiting.len() > MOST_WAITING {
            let oldest = self.waiting.remove(0);
            self.count(&oldest, None, sink);
        }
        Ok(())
    }

    pub(super) fn end_step(&mut self, event: &LoopEvent, sink: &mut Sink) {
        let tokens = event.usage.as_ref().map(Usage::tokens);
        self.names_no_models |= tokens.is_some() && event.model.is_none();
        let own = self.waiting.iter().rposition(|billed| Some(billed.tokens) == tokens);
        if let (Some(place), Some(model)) = (own, filled(&event.model)) {
            let billed = self.waiting.remove(place);
            self.count(&billed, Some(model), sink);
            self.models_by_alias.insert(billed.alias, model.into());
        }
        for mut billed in std::mem::take(&mut self.waiting) {
            billed.likely_model = billed.likely_model.or_else(|| self.models_by_alias.get(&billed.alias).cloned());
            match billed.likely_model {
                Some(_) => self.count(&billed, None, sink),
                None => self.waiting.push(billed),
            }
        }
    }
}
