use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::{Counts, Moment, Name, Quota, Tokens};
use serde::Deserialize;

use crate::read::json::{self, Count, Raw, Text};
use crate::read::watched::Watched;

#[derive(Deserialize)]
pub struct Line<'a, Payload> {
    #[serde(borrow)]
    pub timestamp: Option<Text<'a>>,
    pub ordinal: Option<u64>,
    #[serde(rename = "type")]
    pub kind: Option<Text<'a>>,
    pub payload: Option<Payload>,
}

/// The fields that counting needs, of all kinds of payload.
#[derive(Deserialize)]
pub struct Payload<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Text<'a>>,
    pub role: Option<Text<'a>>,
    pub turn_id: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    /// Not always a string, from a third party's front end.
    pub cwd: Option<Raw<'a>>,

    pub id: Option<Text<'a>>,
    pub session_id: Option<Text<'a>>,
    pub originator: Option<Text<'a>>,
    pub cli_version: Option<Text<'a>>,
    pub model_provider: Option<Text<'a>>,
    pub forked_from_id: Option<Text<'a>>,
    pub parent_thread_id: Option<Text<'a>>,
    pub source: Option<Raw<'a>>,
    pub git: Option<Git<'a>>,
    pub history_base: Option<Raw<'a>>,
    pub subagent_history_start_ordinal: Option<u64>,

    pub response_id: Option<Text<'a>>,
    pub usage: Option<Watched<Usage>>,
    pub info: Option<Box<Info>>,
    /// Every Code has its events one level further down.
    #[serde(default, deserialize_with = "crate::read::nesting::limited")]
    pub msg: Option<Box<Payload<'a>>>,
    pub thread_settings: Option<Box<Settings<'a>>>,
    pub compaction_response_id: Option<Text<'a>>,
    pub resume_metadata: Option<Box<ResumeMetadata<'a>>>,
}

impl Payload<'_> {
    /// For a subagent's `session_meta`, the thread that started it.
    pub fn parent(&self) -> Option<Name> {
        #[derive(Deserialize)]
        struct Source<'a> {
            #[serde(borrow)]
            subagent: Raw<'a>,
        }
        #[derive(Deserialize)]
        struct Subagent {
            thread_spawn: Spawn,
        }
        #[derive(Deserialize)]
        struct Spawn {
            parent_thread_id: Name,
        }
        let subagent = json::loosely::<Source>(&self.source).map(|source| source.subagent);
        let spawner = json::loosely::<Subagent>(&subagent).map(|subagent| subagent.thread_spawn.parent_thread_id);
        let root = self.session_id.as_deref().filter(|root| subagent.is_some() && Some(*root) != self.id.as_deref());
        spawner.or(json::filled(&self.parent_thread_id).or(root).map(Name::new))
    }
}

#[derive(Deserialize)]
pub struct Git<'a> {
    #[serde(borrow)]
    pub branch: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Settings<'a> {
    #[serde(borrow)]
    pub model: Option<Text<'a>>,
    pub service_tier: Option<Text<'a>>,
    pub turn_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct ResumeMetadata<'a> {
    #[serde(borrow)]
    pub turn_attribution: Option<Settings<'a>>,
    pub previous_turn_settings: Option<Settings<'a>>,
}

#[derive(Deserialize)]
pub struct Info {
    pub total_token_usage: Option<Usage>,
    pub last_token_usage: Option<Watched<Usage>>,
    /// Only Every Code names the model here.
    pub latest_response_model: Option<Name>,
    pub requested_model: Option<Name>,
}

#[derive(Deserialize)]
pub struct Usage {
    pub input_tokens: Option<Count>,
    pub cached_input_tokens: Option<Count>,
    pub cache_write_input_tokens: Option<Count>,
    pub output_tokens: Option<Count>,
    pub reasoning_output_tokens: Option<Count>,
    /// Sometimes a context size instead, so it is only ever a check.
    pub total_tokens: Option<Count>,
}

impl Usage {
    /// `input_tokens` holds both cache buckets, and `output_tokens` holds reasoning.
    pub fn tokens(&self) -> Tokens {
        let prompt = Count::or_zero(self.input_tokens);
        let cache_read = Count::or_zero(self.cached_input_tokens).min(prompt);
        let cache_write = Count::or_zero(self.cache_write_input_tokens).min(prompt - cache_read);
        Tokens::from(Counts {
            input: prompt - cache_read - cache_write,
            cache_read,
            cache_write,
            cache_write_1h: 0,
            output: Count::or_zero(self.output_tokens),
            reasoning: Count::or_zero(self.reasoning_output_tokens),
        })
    }

    pub fn has_counts(&self) -> bool {
        self.input_tokens.or(self.output_tokens).is_some()
    }
}

/// Some models have limits of their own, with windows of the same lengths, under another `limit_id`.
pub fn has_account_reading(line: &[u8]) -> bool {
    static READING: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"used_percent\""));
    static LIMIT: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"limit_id\":"));
    let is_accounts = |key_at: usize| {
        let id = line[key_at + LIMIT.needle().len()..].trim_ascii_start();
        id.starts_with(b"\"codex\"") || id.starts_with(b"null")
    };
    READING.find(line).is_some() && LIMIT.find(line).is_none_or(is_accounts)
}

/// The quotas in a `token_count` line.
pub fn quotas(line: &str) -> Option<impl Iterator<Item = Quota>> {
    #[derive(Deserialize)]
    struct Event {
        rate_limits: RateLimits,
    }
    #[derive(Deserialize)]
    struct RateLimits {
        primary: Option<Window>,
        secondary: Option<Window>,
        plan_type: Option<Name>,
    }
    #[derive(Deserialize)]
    struct Window {
        used_percent: f64,
        window_minutes: Option<u32>,
        resets_at: Option<i64>,
    }
    let line: Line<Event> = json::parse(line).ok()?;
    let (at, limits) = (json::moment(&line.timestamp)?, line.payload?.rate_limits);
    Some([limits.primary, limits.secondary].into_iter().flatten().map(move |window| Quota {
        at,
        window_minutes: window.window_minutes,
        used_percent: window.used_percent,
        resets_at: window.resets_at.and_then(Moment::from_seconds),
        plan: limits.plan_type.clone(),
    }))
}
