//! How near the limits are: the providers' quotas, the user's budgets, and Claude Code's running block.

mod budgets;
mod gauge;
mod notify;
mod quotas;
mod readings;

use itertools::Itertools;
use pawtrail_model::{AgentId, Moment, Usd};
use pawtrail_report::{Block, Filter};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Engine, Snapshot, text};

pub(crate) use self::budgets::Budget;
pub use self::budgets::{BudgetStatus, Period};
pub use self::gauge::Gauge;
pub use self::quotas::QuotaStatus;

pub(crate) const CLAUDE: &str = "claude";
pub(crate) const BLOCK_LENGTH: i64 = 5 * Moment::HOUR;

#[derive(Clone, Debug, Serialize)]
pub struct Limits {
    pub quotas: Vec<QuotaStatus>,
    pub budgets: Vec<BudgetStatus>,
    pub block: Option<BlockEstimate>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// At or past the lowest threshold.
    Warning,
    Over,
}

/// Claude Code's running five-hour block, inferred from the times of calls.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BlockEstimate {
    #[serde(serialize_with = "as_text")]
    pub starts_at: Moment,
    #[serde(serialize_with = "as_text")]
    pub ends_at: Moment,
    pub total_tokens: u64,
    pub total_cost: Option<Usd>,
    pub cost_per_hour: Option<f64>,
    pub cost_summary: String,
    pub detail: String,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LimitsConfig {
    /// Percentages, in rising order.
    #[serde(deserialize_with = "thresholds")]
    thresholds: Vec<u16>,
    notify: bool,
}

impl Default for LimitsConfig {
    fn default() -> Self {
        Self { thresholds: vec![80, 100], notify: true }
    }
}

impl LimitsConfig {
    fn reached(&self, percent: Option<f64>) -> &[u16] {
        let is_reached = |threshold: &u16| percent.is_some_and(|percent| percent >= f64::from(*threshold));
        &self.thresholds[..self.thresholds.partition_point(is_reached)]
    }

    fn level(&self, percent: Option<f64>, is_over: bool) -> Level {
        match self.reached(percent) {
            _ if is_over => Level::Over,
            [] => Level::Ok,
            _ => Level::Warning,
        }
    }
}

impl Limits {
    pub fn is_over_budget(&self) -> bool {
        self.budgets.iter().any(|budget| budget.level == Level::Over)
    }
}

impl Engine {
    /// The filter picks rows, and never changes a figure.
    pub fn limits(&self, snapshot: &Snapshot) -> Limits {
        let claude = claude_only(self.now);
        let takes_claude = self.filter.takes_agent(&claude.agents[0]);
        let blocks = if takes_claude { snapshot.usage.blocks(&claude, BLOCK_LENGTH, self.now) } else { Vec::new() };
        let block = blocks.iter().find(|block| block.is_active).map(|block| BlockEstimate::of(block, self.now));
        Limits { block, ..self.quotas_and_budgets(snapshot) }
    }

    pub fn quotas_and_budgets(&self, snapshot: &Snapshot) -> Limits {
        // Budgets are the user's own, and a team's spending says nothing of them.
        let (budgets, warnings) = if self.is_team() { Default::default() } else { self.budgets(snapshot) };
        Limits { quotas: self.quotas(snapshot), budgets, block: None, warnings }
    }
}

/// Keeps the blocks that may still be running.
pub(crate) fn claude_only(now: Moment) -> Filter {
    Filter { agents: vec![AgentId::new(CLAUDE)], time: now.plus(-BLOCK_LENGTH)..now.plus(1), ..Filter::default() }
}

impl BlockEstimate {
    fn of(block: &Block, now: Moment) -> Self {
        let sums = &block.row.sums;
        let hourly_cost = block.burn_rate.and_then(|rate| rate.hourly_cost(sums));
        let rate = hourly_cost.map(|rate| format!(", {}", text::hourly(rate, sums)));
        Self {
            starts_at: block.start,
            ends_at: block.end,
            total_tokens: sums.tokens.total(),
            total_cost: sums.list_value(),
            cost_per_hour: hourly_cost.map(Usd::to_f64),
            cost_summary: format!("{}{}", text::Worth::alone(sums), rate.unwrap_or_default()),
            detail: format!("ends in {} (estimate)", text::duration(block.end.millis() - now.millis())),
        }
    }
}

/// When a share that rose from `earlier` to `later`, each a time and a percentage, would come to 100 at that pace.
fn run_out(earlier: (Moment, f64), later: (Moment, f64), window: std::ops::Range<Moment>) -> Option<Moment> {
    let (span, rise) = (later.0.millis() - earlier.0.millis(), later.1 - earlier.1);
    // The first call of a window says little about its pace.
    let is_telling = span >= (window.end.millis() - window.start.millis()) / 20 || rise >= 10.0;
    let at = later.0.plus(((100.0 - later.1) / rise * span as f64) as i64);
    (is_telling && span > 0 && rise > 0.0 && later.1 < 100.0 && at < window.end).then_some(at)
}

fn run_out_text(at: Option<Moment>, now: Moment) -> String {
    let text = |at: Moment| format!("; runs out in {} (estimate)", text::duration(at.millis() - now.millis()));
    at.map(text).unwrap_or_default()
}

fn thresholds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u16>, D::Error> {
    let checked = |percent: i64| match percent {
        1..=1000 => Ok(percent as u16),
        _ => Err(de::Error::custom(format!("{percent} is not a percentage from 1 to 1000"))),
    };
    Vec::<i64>::deserialize(deserializer)?.into_iter().sorted().dedup().map(checked).collect()
}

pub(crate) fn as_text<S: Serializer>(moment: &Moment, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(moment)
}

fn as_text_or_null<S: Serializer>(moment: &Option<Moment>, serializer: S) -> Result<S::Ok, S::Error> {
    moment.map(|moment| moment.to_string()).serialize(serializer)
}
