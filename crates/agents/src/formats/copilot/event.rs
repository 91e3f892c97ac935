//! The shapes of a session's events.

use std::collections::BTreeMap;

use pawtrail_model::Name;
use serde::Deserialize;

use super::StoredCounts;
use crate::read::Flaw;
use crate::read::json::{self, Count, Raw, Text};
use crate::read::watched::Watched;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Text<'a>,
    pub data: Option<Raw<'a>>,
    pub id: Option<Text<'a>>,
    pub timestamp: Option<Text<'a>>,
    pub agent_id: Option<Text<'a>>,
    checkpoint: Option<bool>,
}

impl Event<'_> {
    pub fn is_replay(&self) -> bool {
        self.checkpoint == Some(true)
    }

    pub fn starts_leg(&self) -> bool {
        matches!(&*self.kind, "session.start" | "session.resume")
    }

    pub fn ends_inherited_events(&self) -> bool {
        let is_fork = |info: Info| &*info.info_type == "fork" && info.message.starts_with("Forked from");
        &*self.kind == "session.info" && self.data().is_ok_and(is_fork)
    }

    pub fn start(&self) -> Result<Start, Flaw> {
        self.data()
    }

    pub fn data<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Flaw> {
        json::parse(self.data.as_ref().ok_or(Flaw::Missing("data"))?.get())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    pub session_id: Option<Name>,
    pub start_time: Option<Name>,
    pub copilot_version: Option<Name>,
    #[serde(alias = "newModel")]
    pub selected_model: Option<Name>,
    pub context: Option<Place>,
}

#[derive(Deserialize)]
pub struct Place {
    pub cwd: Option<Name>,
    pub branch: Option<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub model: Option<Name>,
    pub input_tokens: Option<Count>,
    pub output_tokens: Option<Count>,
    pub cache_read_tokens: Option<Count>,
    pub cache_write_tokens: Option<Count>,
    pub reasoning_tokens: Option<Count>,
}

impl Usage {
    pub fn counts(&self) -> StoredCounts {
        [self.input_tokens, self.output_tokens, self.cache_read_tokens, self.cache_write_tokens, self.reasoning_tokens]
    }
}

#[derive(Deserialize)]
pub struct Record {
    pub usage: Usage,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compaction {
    pub compaction_tokens_used: Option<Usage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shutdown {
    pub model_metrics: BTreeMap<Name, ModelMetrics>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelMetrics {
    pub usage: Watched<Usage>,
    pub total_nano_aiu: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelCall {
    pub response_usage: ResponseUsage,
}

#[derive(Deserialize)]
pub struct ResponseUsage {
    pub prompt_tokens: Count,
    pub completion_tokens: Count,
    pub completion_tokens_details: CompletionDetails,
}

#[derive(Deserialize)]
pub struct CompletionDetails {
    pub reasoning_tokens: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Info<'a> {
    #[serde(borrow)]
    info_type: Text<'a>,
    message: Text<'a>,
}
