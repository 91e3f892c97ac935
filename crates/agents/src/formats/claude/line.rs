use std::collections::BTreeMap;

use pawtrail_model::{Counts, Extras, Modifiers, Reported, Tokens};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::watched::Watched;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Line<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Text<'a>>,
    pub uuid: Option<Text<'a>>,
    pub parent_uuid: Option<Text<'a>>,
    pub timestamp: Option<Text<'a>>,
    pub session_id: Option<Text<'a>>,
    /// On a fork's copy, the session that made the call.
    pub request_session_id: Option<Text<'a>>,
    pub request_id: Option<Text<'a>>,
    pub is_sidechain: Option<bool>,
    pub agent_id: Option<Text<'a>>,
    pub cwd: Option<Text<'a>>,
    pub git_branch: Option<Text<'a>>,
    pub version: Option<Text<'a>>,
    pub message: Option<Box<ApiMessage<'a>>>,
    pub attachment: Option<Box<Attachment<'a>>>,
    pub tool_use_result: Option<Raw<'a>>,
    pub model_usage: Option<BTreeMap<String, ModelUsage>>,
    pub start_time: Option<i64>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub prompt_source: Option<Text<'a>>,
    pub custom_title: Option<Text<'a>>,
    pub ai_title: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct ApiMessage<'a> {
    #[serde(borrow)]
    pub id: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub stop_reason: Option<IgnoredAny>,
    pub content: Option<Raw<'a>>,
    pub usage: Option<Box<Watched<Usage<'a>>>>,
}

/// A block of a message's content.
#[derive(Default, Deserialize)]
pub struct Block<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Text<'a>,
    pub text: Option<Text<'a>>,
    pub thinking: Option<Text<'a>>,
    pub id: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
    pub input: Option<Raw<'a>>,
    pub tool_use_id: Option<Text<'a>>,
    pub content: Option<Raw<'a>>,
    pub is_error: Option<bool>,
}

impl<'a> Block<'a> {
    pub fn of_text(text: Text<'a>) -> Self {
        Self { kind: Text("text".into()), text: Some(text), ..Self::default() }
    }
}

#[derive(Deserialize)]
pub struct Attachment<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Text<'a>>,
    pub sent: Option<Sent<'a>>,
    pub came: Option<Came<'a>>,
    pub prompt: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub struct Sent<'a> {
    #[serde(borrow)]
    pub model: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Came<'a> {
    #[serde(borrow, rename = "requestId")]
    pub request_id: Option<Text<'a>>,
    pub usage: Option<Usage<'a>>,
}

#[derive(Default, Deserialize)]
pub struct Usage<'a> {
    pub input_tokens: Option<Count>,
    pub cache_creation_input_tokens: Option<Count>,
    pub cache_read_input_tokens: Option<Count>,
    pub output_tokens: Option<Count>,
    pub output_tokens_details: Option<Watched<OutputDetails>>,
    pub server_tool_use: Option<Watched<ServerToolUse>>,
    #[serde(borrow)]
    pub service_tier: Option<Text<'a>>,
    pub cache_creation: Option<Watched<CacheCreation>>,
    pub inference_geo: Option<Text<'a>>,
    #[serde(default, deserialize_with = "crate::read::nesting::limited")]
    pub iterations: Option<Vec<Usage<'a>>>,
    pub speed: Option<Text<'a>>,
    /// This and `model` are only in an iteration.
    #[serde(rename = "type")]
    pub kind: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct OutputDetails {
    thinking_tokens: Option<Count>,
}

#[derive(Deserialize)]
pub struct ServerToolUse {
    web_search_requests: Option<Count>,
    #[serde(rename = "web_fetch_requests")]
    _free_of_charge: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct CacheCreation {
    pub ephemeral_1h_input_tokens: Option<Count>,
    #[serde(rename = "ephemeral_5m_input_tokens")]
    _the_rest: Option<IgnoredAny>,
}

impl Usage<'_> {
    pub fn one_hour_writes(&self) -> Option<Count> {
        self.cache_creation.as_ref()?.ephemeral_1h_input_tokens
    }

    pub fn tokens(&self) -> Tokens {
        Tokens::from(Counts {
            input: Count::or_zero(self.input_tokens),
            cache_read: Count::or_zero(self.cache_read_input_tokens),
            cache_write: Count::or_zero(self.cache_creation_input_tokens),
            cache_write_1h: Count::or_zero(self.one_hour_writes()),
            output: Count::or_zero(self.output_tokens),
            reasoning: Count::or_zero(self.output_tokens_details.as_ref().and_then(|details| details.thinking_tokens)),
        })
    }

    pub fn extras(&self) -> Extras {
        let searches = self.server_tool_use.as_ref().and_then(|tools| tools.web_search_requests);
        Extras { web_searches: Count::or_zero(searches), ..Extras::default() }
    }

    /// Leaves out what is standard, so that a partial line and a final one have the same origin.
    pub fn modifiers(&self) -> Modifiers<&str> {
        let unusual = |text| filled(text).filter(|text| *text != "standard");
        Modifiers {
            speed: unusual(&self.speed),
            service_tier: unusual(&self.service_tier),
            region: filled(&self.inference_geo),
        }
    }
}

/// One model's part of a `cost-state` line.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelUsage {
    input_tokens: Option<Count>,
    cache_read_input_tokens: Option<Count>,
    cache_creation_input_tokens: Option<Count>,
    #[serde(rename = "cacheCreationEphemeral1hInputTokens")]
    one_hour_writes: Option<Count>,
    output_tokens: Option<Count>,
    thinking_tokens: Option<Count>,
    web_search_requests: Option<Count>,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
}

impl ModelUsage {
    pub fn tokens(&self) -> Tokens {
        Tokens::from(Counts {
            input: Count::or_zero(self.input_tokens),
            cache_read: Count::or_zero(self.cache_read_input_tokens),
            cache_write: Count::or_zero(self.cache_creation_input_tokens),
            cache_write_1h: Count::or_zero(self.one_hour_writes),
            output: Count::or_zero(self.output_tokens),
            reasoning: Count::or_zero(self.thinking_tokens),
        })
    }

    pub fn extras(&self) -> Extras {
        let reported = Reported::new(json::dollars(self.cost_usd), self.tokens());
        Extras { web_searches: Count::or_zero(self.web_search_requests), reported, ..Extras::default() }
    }
}
