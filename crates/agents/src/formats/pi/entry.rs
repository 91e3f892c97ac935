use pawtrail_model::{Counts, Moment, Tokens, Usd};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::read::json::{self, Count, Raw, Text};
use crate::read::watched::Watched;

/// The fields of the header and of every kind of entry that is read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Text<'a>>,
    pub id: Option<Text<'a>>,
    pub timestamp: Option<Raw<'a>>,
    pub message: Option<Said<'a>>,

    pub cwd: Option<Text<'a>>,
    pub parent_session: Option<Text<'a>>,
    pub rlm_depth: Option<u32>,
    pub patch: Option<Box<HeaderPatch<'a>>>,

    pub title: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
    #[serde(alias = "titleSource")]
    pub source: Option<Raw<'a>>,

    pub provider: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub model_id: Option<Text<'a>>,
    pub usage: Option<Box<Watched<Usage>>>,

    pub custom_type: Option<Text<'a>>,
    pub data: Option<Raw<'a>>,
    pub content: Option<Raw<'a>>,

    pub target_id: Option<Text<'a>>,
    pub child_usage: Option<Box<Usage>>,
    pub aggregate_usage: Option<Box<Usage>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeaderPatch<'a> {
    #[serde(borrow)]
    pub cwd: Option<Text<'a>>,
    pub title: Option<Text<'a>>,
    pub title_source: Option<Raw<'a>>,
}

/// A message of any role.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Said<'a> {
    #[serde(borrow)]
    pub role: Text<'a>,
    pub timestamp: Option<Raw<'a>>,
    pub content: Option<Raw<'a>>,
    pub idempotency_key: Option<Text<'a>>,

    pub api: Option<Text<'a>>,
    pub provider: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub response_model: Option<Text<'a>>,
    pub response_id: Option<Text<'a>>,
    pub usage: Option<Watched<Usage>>,

    pub attribution: Option<Raw<'a>>,
    pub synthetic: Option<bool>,
    pub provenance: Option<Raw<'a>>,

    pub tool_call_id: Option<Text<'a>>,
    pub tool_name: Option<Text<'a>>,
    pub is_error: Option<bool>,
    pub details: Option<Raw<'a>>,

    pub command: Option<Raw<'a>>,
    pub output: Option<Raw<'a>>,
    pub exit_code: Option<i64>,
}

/// Entries are dated in RFC 3339, and their messages in milliseconds.
pub fn moment(stamp: &Option<Raw>) -> Option<Moment> {
    let stamp = stamp.as_ref()?.get();
    stamp.parse().map_or_else(|_| Moment::parse(stamp.trim_matches('"')), Moment::from_millis)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub input: Option<Count>,
    pub output: Option<Count>,
    pub cache_read: Option<Count>,
    pub cache_write: Option<Count>,
    pub total_tokens: Option<Count>,
    cache_write_1h: Option<Count>,
    cttl: Option<Lifetimes>,
    reasoning: Option<Count>,
    reasoning_tokens: Option<Count>,
    /// Billed on top of the four counts.
    orchestration: Option<Orchestration>,
    cost: Option<Cost>,
    #[serde(rename = "contextUsage")]
    _context: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Lifetimes {
    ephemeral1h: Option<Count>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Orchestration {
    input: Option<Count>,
    cache_read: Option<Count>,
    output: Option<Count>,
}

#[derive(Deserialize)]
struct Cost {
    total: Option<f64>,
}

impl Usage {
    pub fn has_counts(&self) -> bool {
        self.input.or(self.output).is_some()
    }

    pub fn tokens(&self) -> Tokens {
        let on_top = self.orchestration.unwrap_or_default();
        Tokens::from(Counts {
            input: Count::or_zero(self.input) + Count::or_zero(on_top.input),
            cache_read: Count::or_zero(self.cache_read) + Count::or_zero(on_top.cache_read),
            cache_write: Count::or_zero(self.cache_write),
            cache_write_1h: Count::or_zero(self.cache_write_1h.or(self.cttl.as_ref().and_then(|by| by.ephemeral1h))),
            output: Count::or_zero(self.output) + Count::or_zero(on_top.output),
            reasoning: Count::or_zero(self.reasoning.or(self.reasoning_tokens)),
        })
    }

    pub fn cost(&self) -> Option<Usd> {
        json::dollars(self.cost.as_ref()?.total)
    }
}
