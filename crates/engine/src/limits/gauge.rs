//! Quotas and budgets alike, for a front end that lists them together.

use serde::{Deserialize, Serialize};

use super::{Level, Limits};
use crate::text;

#[derive(Clone, Serialize, Deserialize)]
pub struct Gauge {
    pub label: String,
    pub used_percent: Option<f64>,
    pub level: Level,
    /// For a budget, such as "$3.00 of $30.00".
    pub cost_summary: Option<String>,
    pub detail: String,
}

impl Gauge {
    pub fn percent(&self) -> String {
        self.used_percent.map_or(text::UNKNOWN.into(), text::percent)
    }
}

impl Limits {
    /// The most pressing first.
    pub fn gauges(&self) -> Vec<Gauge> {
        let quotas = self.quotas.iter().map(|it| (&it.label, it.used_percent, it.level, None, &it.detail));
        let budgets =
            self.budgets.iter().map(|it| (&it.label, it.used_percent, it.level, Some(&it.cost_summary), &it.detail));
        let gauges = quotas.chain(budgets).map(|(label, used_percent, level, cost, detail)| Gauge {
            label: label.clone(),
            used_percent,
            level,
            cost_summary: cost.cloned(),
            detail: detail.clone(),
        });
        let mut gauges: Vec<_> = gauges.collect();
        gauges.sort_by_key(|gauge| std::cmp::Reverse(gauge.level));
        gauges
    }
}
