//! What Claude Code sends. Its fields come and go between releases, so an odd one costs only itself.

use std::io::{self, BufRead, Read};
use std::path::PathBuf;

use anyhow::{Context, Result};
use pawtrail_engine::StatusSession;
use pawtrail_engine::model::{Moment, Quota, Usd};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

const MOST_BYTES: u64 = 4 << 20;

#[derive(Clone, Deserialize)]
#[serde(expecting = "an object with `session_id` and `transcript_path`")]
pub struct Input {
    session_id: String,
    transcript_path: PathBuf,
    #[serde(default, deserialize_with = "loosely")]
    model: Option<Model>,
    #[serde(default, deserialize_with = "loosely")]
    effort: Option<Effort>,
    #[serde(default, deserialize_with = "loosely")]
    cost: Option<Cost>,
    #[serde(default, deserialize_with = "loosely")]
    context_window: Option<ContextWindow>,
    #[serde(default, deserialize_with = "loosely")]
    rate_limits: Option<RateLimits>,
}

#[derive(Clone, Deserialize)]
struct Model {
    id: Option<String>,
    display_name: Option<String>,
}

#[derive(Clone, Deserialize)]
struct Effort {
    level: String,
}

#[derive(Clone, Deserialize)]
struct Cost {
    total_cost_usd: Usd,
}

/// Its `total_input_tokens` is not read: some releases add up the whole session there.
#[derive(Clone, Deserialize)]
struct ContextWindow {
    context_window_size: Option<u64>,
    used_percentage: Option<f64>,
    #[serde(default, deserialize_with = "loosely")]
    current_usage: Option<Prompt>,
}

#[derive(Clone, Copy, Deserialize)]
struct Prompt {
    input_tokens: u32,
    cache_creation_input_tokens: u32,
    cache_read_input_tokens: u32,
}

#[derive(Clone, Deserialize)]
struct RateLimits {
    #[serde(default, deserialize_with = "loosely")]
    five_hour: Option<Window>,
    #[serde(default, deserialize_with = "loosely")]
    seven_day: Option<Window>,
}

#[derive(Clone, Copy, Deserialize)]
struct Window {
    used_percentage: f64,
    resets_at: f64,
}

fn loosely<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<T>, D::Error> {
    Ok(T::deserialize(Value::deserialize(deserializer)?).ok())
}

impl Input {
    /// Stops at the object's end, so it does not wait for the pipe to close.
    pub fn read() -> Result<Self> {
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        let mut input = io::stdin().lock();
        if input.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            input.consume(BYTE_ORDER_MARK.len());
        }
        Self::deserialize(&mut serde_json::Deserializer::from_reader(input.take(MOST_BYTES)))
            .context("standard input is not the JSON that Claude Code sends a status line, within 4 MiB")
    }

    pub fn session(&self) -> StatusSession {
        StatusSession { id: self.session_id.clone(), transcript: self.transcript_path.clone() }
    }

    pub fn model(&self) -> Option<String> {
        let name = self.model.as_ref().and_then(|model| model.display_name.as_ref().or(model.id.as_ref()))?;
        Some(self.effort.as_ref().map_or_else(|| name.clone(), |effort| format!("{name} ({})", effort.level)))
    }

    pub fn reported_cost(&self) -> Option<Usd> {
        self.cost.as_ref().map(|cost| cost.total_cost_usd)
    }

    /// The tokens in the context, and their percentage of it.
    pub fn context(&self) -> (Option<u64>, Option<f64>) {
        let Some(window) = &self.context_window else { return (None, None) };
        let parts = |it: Prompt| [it.input_tokens, it.cache_creation_input_tokens, it.cache_read_input_tokens];
        let tokens = window.current_usage.map(|prompt| parts(prompt).into_iter().map(u64::from).sum::<u64>());
        let share = tokens.zip(window.context_window_size.filter(|size| *size > 0));
        (tokens, window.used_percentage.or(share.map(|(tokens, size)| tokens as f64 / size as f64 * 100.0)))
    }

    /// A reading that cannot be true is dropped, since it would outrank every later one.
    pub fn quotas(&self, now: Moment) -> Vec<Quota> {
        let quota = |(window, minutes): (Option<Window>, u32)| {
            let Window { used_percentage, resets_at } = window?;
            let latest = now.plus(i64::from(minutes) * Moment::MINUTE + Moment::HOUR);
            let resets_at = Moment::from_seconds(resets_at as i64).filter(|at| *at <= latest)?;
            (0.0..=200.0).contains(&used_percentage).then_some(Quota {
                at: now.min(resets_at),
                window_minutes: Some(minutes),
                used_percent: used_percentage,
                resets_at: Some(resets_at),
                plan: None,
            })
        };
        let windows = self.rate_limits.iter().flat_map(|it| [(it.five_hour, 5 * 60), (it.seven_day, 7 * 24 * 60)]);
        windows.filter_map(quota).collect()
    }
}
