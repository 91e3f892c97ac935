use pawtrail_model::{AgentId, Usd};
use pawtrail_report::{Row, Sums};

use crate::Engine;
use crate::text::Worth;

/// What a subscription cost for a month, beside what its calls would have cost at list prices.
#[derive(Clone, Copy)]
pub struct PlanValue {
    pub price: Usd,
    pub list_value: Worth,
}

impl PlanValue {
    /// `None` for a free plan, or for calls of unknown value.
    pub fn multiple(&self) -> Option<f64> {
        self.list_value.amount().filter(|_| self.price > Usd::ZERO).map(|value| value.to_f64() / self.price.to_f64())
    }
}

impl Engine {
    /// Each agent that the config gives a plan, with its price.
    pub fn plans(&self) -> impl Iterator<Item = (AgentId, Usd)> {
        self.config.agents.iter().filter_map(|(id, settings)| Some((AgentId::new(id), settings.plan?)))
    }

    /// A price that is `given` is for the whole row. Those in the config are each for one agent's calls.
    pub fn plan_value(&self, month: &Row, given: Option<Usd>) -> Option<PlanValue> {
        if let Some(price) = given {
            return Some(PlanValue { price, list_value: Worth::alone(&month.sums) });
        }
        // The config's are one person's.
        if self.is_team() {
            return None;
        }
        let plans: Vec<_> = self.plans().filter(|(agent, _)| self.filter.takes_agent(agent)).collect();
        let by_agent = month.split_by(|part| part.agent);
        let sums_of =
            |agent: &AgentId| by_agent.iter().find(|(id, _)| *id == agent).map(|(_, row)| row.sums).unwrap_or_default();
        let is_unseen = |agent: &AgentId| {
            sums_of(agent).tokens.is_zero()
                && (self.stores_no_counts(agent.as_str()) || !self.is_switched_on(agent.as_str()))
        };
        let sums: Sums = plans.iter().map(|(agent, _)| sums_of(agent)).sum();
        let list_value = match plans.iter().any(|(agent, _)| is_unseen(agent)) {
            false => Worth::alone(&sums),
            true if sums.tokens.is_zero() => Worth::Unknown,
            true => Worth::alone(&sums).or_more(),
        };
        (!plans.is_empty()).then(|| PlanValue { price: plans.iter().map(|(_, price)| *price).sum(), list_value })
    }
}
