//! One desktop notification for each threshold that a budget or quota crosses in one period.

use std::fs;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use notify_rust::Notification;
use pawtrail_ledger::try_lock;
use pawtrail_model::{Key, Moment};
use serde::{Deserialize, Serialize};

use super::quotas::RESET_JITTER;
use super::{Level, Limits};
use crate::whole_file::write_whole;
use crate::{Engine, EngineError, text};

/// The highest threshold that one limit has reached in one period.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Crossing {
    limit: u64,
    period_end: Moment,
    threshold: u16,
}

struct Notice {
    crossing: Crossing,
    summary: String,
    /// Desktops read this as markup, so it holds nothing that the user or an agent wrote.
    body: String,
}

impl Crossing {
    fn covers(&self, other: &Self) -> bool {
        let is_same_period = (self.period_end.millis() - other.period_end.millis()).abs() <= RESET_JITTER;
        self.limit == other.limit && is_same_period && self.threshold >= other.threshold
    }
}

impl Engine {
    /// Thresholds that are passed at once make one notification. One that cannot be shown stays due.
    pub fn notify(&self, limits: &Limits) -> Result<(), EngineError> {
        let notices = self.notices(limits);
        if notices.is_empty() || !self.config.limits.notify || !self.is_own_home() {
            return Ok(());
        }
        let path = self.data_dir.join("notified.json");
        let lock = try_lock(&path.with_extension("lock")).map_err(|error| EngineError::at(&path, error))?;
        let Some(_lock) = lock else { return Ok(()) };
        let mut told = told(&path);
        told.retain(|crossing| crossing.period_end.plus(RESET_JITTER) > self.now);
        for Notice { crossing, summary, body } in notices {
            if !told.iter().any(|known| known.covers(&crossing)) {
                // Noted first, or a full disk would repeat it on every scan.
                remember(&path, &[told.as_slice(), &[crossing]].concat())?;
                if let Err(error) = show(summary, body) {
                    remember(&path, &told)?;
                    let advice = "`notify = false` under [limits] turns them off";
                    return Err(EngineError::Failure(format!("a desktop notification failed ({error}); {advice}")));
                }
                told.push(crossing);
            }
        }
        Ok(())
    }

    fn notices(&self, limits: &Limits) -> Vec<Notice> {
        let crossing = |limit: Key, period_end: Option<Moment>, percent| {
            let threshold = *self.config.limits.reached(percent).last()?;
            Some((Crossing { limit: limit.short(), period_end: period_end?, threshold }, text::percent(percent?)))
        };
        let of_budgets = limits.budgets.iter().filter_map(|budget| {
            let limit = Key::of("budget", (budget.per, &budget.agent, &budget.project, budget.limit_cost));
            let (crossing, used) = crossing(limit, Some(budget.resets_at), budget.used_percent)?;
            let state = if budget.level == Level::Over { "Over budget".into() } else { format!("Budget at {used}") };
            let body = format!("{}; {}", budget.cost_summary.replace('<', "under "), budget.detail);
            Some(Notice { crossing, summary: format!("{state}: {}", text::printable(&budget.label)), body })
        });
        let of_quotas = limits.quotas.iter().filter_map(|quota| {
            let limit = Key::of("quota", (&quota.agent, quota.window_minutes));
            let (crossing, used) = crossing(limit, quota.resets_at, quota.used_percent)?;
            let summary = format!("Quota at {used}: {}", text::printable(&quota.label));
            Some(Notice { crossing, summary, body: quota.detail.clone() })
        });
        of_budgets.chain(of_quotas).collect()
    }
}

/// A desktop that has hung must not hang a scan too. It may yet show this one, so that counts as shown.
fn show(summary: String, body: String) -> Result<(), String> {
    const LONGEST_WAIT: Duration = Duration::from_secs(10);
    let (sender, outcome) = mpsc::channel();
    thread::spawn(move || {
        let shown = Notification::new().appname("pawtrail").summary(&summary).body(&body).show();
        sender.send(shown.map(drop).map_err(|error| error.to_string()))
    });
    outcome.recv_timeout(LONGEST_WAIT).unwrap_or(Ok(()))
}

fn told(path: &Path) -> Vec<Crossing> {
    fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn remember(path: &Path, told: &[Crossing]) -> Result<(), EngineError> {
    let json = serde_json::to_string(told).map_err(|error| EngineError::at(path, error))?;
    write_whole(path, &json).map_err(|error| EngineError::at(path, error))
}
