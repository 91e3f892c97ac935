//! The user's own limits on list value.

use itertools::Itertools;
use pawtrail_model::{AgentId, Moment, Usd};
use pawtrail_report::{Filter, Unit, project_name};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::{Level, as_text, as_text_or_null, run_out, run_out_text};
use crate::text::{self, Worth};
use crate::{Engine, Snapshot};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Budget {
    per: Period,
    #[serde(deserialize_with = "above_zero")]
    usd: Usd,
    pub agent: Option<String>,
    pub project: Option<String>,
    name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase", try_from = "String")]
#[strum(serialize_all = "lowercase")]
pub enum Period {
    Day,
    Week,
    Month,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BudgetStatus {
    pub label: String,
    pub per: Period,
    pub agent: Option<AgentId>,
    pub project: Option<String>,
    #[serde(serialize_with = "as_text")]
    pub starts_at: Moment,
    #[serde(serialize_with = "as_text")]
    pub resets_at: Moment,
    pub limit_cost: Usd,
    /// `None` if nothing in it has a price, or its agent's usage cannot be known.
    pub spent_cost: Option<Usd>,
    pub cost_is_lower_bound: bool,
    pub unpriced_tokens: u64,
    pub used_percent: Option<f64>,
    pub level: Level,
    /// Only if the period's pace so far uses it up before the reset.
    #[serde(serialize_with = "as_text_or_null")]
    pub estimated_run_out: Option<Moment>,
    pub cost_summary: String,
    pub detail: String,
}

impl BudgetStatus {
    pub fn needs_attention(&self) -> bool {
        self.level > Level::Ok
    }
}

impl Engine {
    /// With a warning for each budget whose figure may be too low.
    pub(crate) fn budgets(&self, snapshot: &Snapshot) -> (Vec<BudgetStatus>, Vec<String>) {
        let mut warnings = Vec::new();
        let filters = self.config.budgets.iter().map(|budget| (budget, self.budget_filter(budget)));
        let taken = filters.filter(|(_, filter)| self.is_bound_by(filter));
        let budgets = taken.map(|(budget, filter)| self.budget_status(budget, &filter, snapshot, &mut warnings));
        (budgets.collect(), warnings)
    }

    fn budget_filter(&self, budget: &Budget) -> Filter {
        Filter {
            time: self.calendar.period(budget.per.unit(), self.now),
            agents: budget.agent.iter().map(|id| AgentId::new(id)).collect(),
            projects: budget.project.iter().map(|project| self.typed_path(project.trim().into())).collect(),
            ..Filter::default()
        }
    }

    /// Whether the calls that this run asks about could count against a budget.
    fn is_bound_by(&self, budget: &Filter) -> bool {
        let overlap = |one: &Filter, other: &Filter| other.projects.iter().any(|it| one.takes_project(Some(it), None));
        budget.agents.iter().all(|agent| self.filter.takes_agent(agent))
            && (budget.projects.is_empty() || overlap(&self.filter, budget) || overlap(budget, &self.filter))
    }

    fn budget_status(
        &self,
        budget: &Budget,
        filter: &Filter,
        snapshot: &Snapshot,
        warnings: &mut Vec<String>,
    ) -> BudgetStatus {
        let sums = snapshot.usage.sums(snapshot.usage.records(filter));
        let label = budget.name.clone().unwrap_or_else(|| self.budget_label(budget));
        let blindness = budget.agent.as_deref().and_then(|agent| match agent {
            _ if !self.is_switched_on(agent) => Some(format!("{agent} is switched off")),
            _ if sums.tokens.is_zero()
                && (self.stores_no_counts(agent) || !snapshot.not_recorded(filter).is_empty()) =>
            {
                Some(format!("{agent} stores no token counts"))
            }
            _ => None,
        });
        let gap = snapshot.gaps().any(|gap| gap.touches(filter)).then(|| "some of its stores could not be read".into());
        let worth = match () {
            _ if blindness.is_some() || (gap.is_some() && sums.tokens.is_zero()) => Worth::Unknown,
            _ if gap.is_some() => Worth::alone(&sums).or_more(),
            _ => Worth::alone(&sums),
        };
        let unpriced = (sums.unpriced_tokens > 0)
            .then(|| format!("it leaves out {} that have no price", text::counted(sums.unpriced_tokens, "token")));
        let doubts = blindness.into_iter().chain(gap).chain(unpriced).chain(snapshot.usage.unmatched(filter));
        warnings.extend(doubts.map(|doubt| format!("the budget `{label}`: {doubt}")));

        let spent = worth.amount();
        // In millionths of a percent first, so that $16 of $20 is not a hair under 80.
        let used_percent = spent.map(|spent| (spent.to_f64() / budget.usd.to_f64() * 1e8).round() / 1e6);
        let period = filter.time.clone();
        let estimated_run_out = used_percent.and_then(|used| run_out((period.start, 0.0), (self.now, used), period));
        let left = text::duration(filter.time.end.millis() - self.now.millis());
        BudgetStatus {
            label,
            per: budget.per,
            agent: filter.agents.first().cloned(),
            project: budget.project.clone(),
            starts_at: filter.time.start,
            resets_at: filter.time.end,
            limit_cost: budget.usd,
            spent_cost: spent,
            cost_is_lower_bound: matches!(worth, Worth::AtLeast(_)),
            unpriced_tokens: sums.unpriced_tokens,
            used_percent,
            level: self.config.limits.level(used_percent, spent > Some(budget.usd)),
            estimated_run_out,
            cost_summary: format!("{worth} of {}", text::dollars(budget.usd)),
            detail: format!("resets in {left}{}", run_out_text(estimated_run_out, self.now)),
        }
    }

    fn budget_label(&self, budget: &Budget) -> String {
        let period = match budget.per {
            Period::Day => "Daily",
            Period::Week => "Weekly",
            Period::Month => "Monthly",
        };
        let agent = budget.agent.as_deref().map(|id| self.agent(id).map_or(id, |agent| agent.label));
        [Some(period), agent, budget.project.as_deref().map(project_name)].into_iter().flatten().join(", ")
    }
}

impl Period {
    fn unit(self) -> Unit {
        match self {
            Self::Day => Unit::Day,
            Self::Week => Unit::Week,
            Self::Month => Unit::Month,
        }
    }
}

impl TryFrom<String> for Period {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        match typed.trim().to_lowercase().as_str() {
            "day" | "daily" => Ok(Self::Day),
            "week" | "weekly" => Ok(Self::Week),
            "month" | "monthly" => Ok(Self::Month),
            _ => Err(format!("a budget is per `day`, `week` or `month`, not `{typed}`")),
        }
    }
}

fn above_zero<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Usd, D::Error> {
    let usd = Some(Usd::deserialize(deserializer)?).filter(|usd| *usd > Usd::ZERO);
    usd.ok_or_else(|| de::Error::custom("a budget must be above 0 dollars"))
}
