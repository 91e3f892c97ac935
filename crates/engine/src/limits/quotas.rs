//! The providers' own percentages, from the readings that the agents leave.

use std::collections::BTreeMap;

use pawtrail_model::{AgentId, Moment, Quota};
use serde::Serialize;

use super::{CLAUDE, Level, as_text, as_text_or_null, run_out, run_out_text};
use crate::{Engine, Snapshot, text};

/// Readings of one window can disagree by some seconds on when it ends.
pub(super) const RESET_JITTER: i64 = 5 * Moment::MINUTE;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QuotaStatus {
    pub agent: AgentId,
    pub label: String,
    pub window_minutes: Option<u32>,
    /// `None` once expired, since the reading then says nothing about now.
    pub used_percent: Option<f64>,
    pub expired: bool,
    pub level: Level,
    #[serde(serialize_with = "as_text_or_null")]
    pub resets_at: Option<Moment>,
    /// When the reading was taken.
    #[serde(serialize_with = "as_text")]
    pub at: Moment,
    pub subscription: Option<String>,
    /// Only if the present pace comes to 100% before the reset.
    #[serde(serialize_with = "as_text_or_null")]
    pub estimated_run_out: Option<Moment>,
    pub detail: String,
}

impl QuotaStatus {
    /// Such as `5h` or `7d`.
    pub fn window_name(&self) -> String {
        window_name(self.window_minutes)
    }
}

impl Engine {
    pub(crate) fn quotas(&self, snapshot: &Snapshot) -> Vec<QuotaStatus> {
        let (settled, claude, kept) = (&snapshot.usage.settled, AgentId::new(CLAUDE), self.kept_readings());
        let of_stores = settled.quotas.iter().map(|(source, quota)| (&settled.sources[source.index()].agent, quota));
        let mut kinds = BTreeMap::<_, Vec<&Quota>>::new();
        for (agent, quota) in of_stores.chain(kept.iter().map(|quota| (&claude, quota))) {
            kinds.entry((agent, quota.window_minutes)).or_default().push(quota);
        }
        let taken = kinds.into_iter().filter(|((agent, _), _)| self.filter.takes_agent(agent));
        let statuses = taken.filter_map(|((agent, _), readings)| self.quota_status(agent, &readings));
        // A refusal names no window, so there is nothing to list once it is over.
        statuses.filter(|status| !status.expired || status.window_minutes.is_some()).collect()
    }

    /// An idle session can repeat an old reading, so the latest window wins, and within it the highest reading.
    pub(crate) fn quota_status(&self, agent: &AgentId, readings: &[&Quota]) -> Option<QuotaStatus> {
        let latest = readings.iter().max_by_key(|quota| quota.resets_at.unwrap_or(quota.at))?;
        let window: Vec<_> = readings.iter().copied().filter(|quota| is_same_window(quota, latest)).collect();
        let higher = |left: &&Quota, right: &&Quota| left.used_percent.total_cmp(&right.used_percent);
        let quota = window.iter().copied().max_by(|left, right| higher(left, right).then(left.at.cmp(&right.at)))?;

        let end = quota.resets_at.or(length(quota).map(|length| quota.at.plus(length))).unwrap_or(quota.at);
        let expired = end <= self.now;
        let used_percent = (!expired).then_some(quota.used_percent);
        // Which of a store's earlier readings the ledger holds depends on when it was scanned.
        let earlier = if agent.as_str() == CLAUDE { &window[..] } else { &[] };
        let estimated_run_out = pace_runs_out(quota, earlier).filter(|at| *at > self.now);
        let since = |at: Moment| text::duration(self.now.millis() - at.millis());
        let detail = if expired {
            format!("expired {} ago", since(end))
        } else {
            let reset = |at: Moment| format!("resets in {}, ", text::duration(at.millis() - self.now.millis()));
            let reset = quota.resets_at.map(reset).unwrap_or_default();
            format!("{reset}as of {} ago{}", since(quota.at), run_out_text(estimated_run_out, self.now))
        };
        let name = self.agent(agent.as_str()).map_or(agent.as_str(), |known| known.label);
        Some(QuotaStatus {
            agent: agent.clone(),
            label: format!("{name} {}", window_name(quota.window_minutes)),
            window_minutes: quota.window_minutes,
            used_percent,
            expired,
            level: self.config.limits.level(used_percent, used_percent >= Some(100.0)),
            resets_at: quota.resets_at,
            at: quota.at,
            subscription: quota.plan.as_deref().map(Into::into),
            estimated_run_out,
            detail,
        })
    }
}

pub(crate) fn is_same_window(one: &Quota, other: &Quota) -> bool {
    one.window_minutes == other.window_minutes
        && match one.resets_at.zip(other.resets_at) {
            Some((one, other)) => (one.millis() - other.millis()).abs() <= RESET_JITTER,
            None => one.at == other.at,
        }
}

fn length(quota: &Quota) -> Option<i64> {
    quota.window_minutes.map(|minutes| i64::from(minutes) * Moment::MINUTE)
}

/// The pace is taken over at least a tenth of the window: from an earlier reading, or else from its start at 0%.
fn pace_runs_out(quota: &Quota, window: &[&Quota]) -> Option<Moment> {
    let (end, length) = quota.resets_at.zip(length(quota))?;
    let start = end.plus(-length);
    let earlier = window.iter().filter(|earlier| earlier.at <= quota.at.plus(-length / 10));
    let earlier = earlier.max_by(|left, right| left.used_percent.total_cmp(&right.used_percent));
    let from = earlier.map_or((start, 0.0), |earlier| (earlier.at, earlier.used_percent));
    run_out(from, (quota.at, quota.used_percent), start..end)
}

fn window_name(minutes: Option<u32>) -> String {
    match minutes {
        None => "limit".into(),
        Some(minutes) if minutes % 1440 == 0 => format!("{}d", minutes / 1440),
        Some(minutes) if minutes % 60 == 0 => format!("{}h", minutes / 60),
        Some(minutes) => format!("{minutes}m"),
    }
}
