use pawtrail_model::{AgentId, Usd};
use pawtrail_report::Row;

use crate::Engine;

/// What a subscription cost for a month, beside what its calls would have cost at list prices.
#[derive(Clone, Copy, Debug)]
pub struct PlanValue {
    pub price: Usd,
    pub list_value: Usd,
}

impl PlanValue {
    /// `None` for a free plan.
    pub fn multiple(&self) -> Option<f64> {
        (self.price > Usd::ZERO).then(|| self.list_value.to_f64() / self.price.to_f64())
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
            return Some(PlanValue { price, list_value: month.sums.cost });
        }
        // The config's are one person's.
        if self.is_team() {
            return None;
        }
        let plans: Vec<_> = self.plans().filter(|(agent, _)| self.filter.takes_agent(agent)).collect();
        let covered = month.split_by(|part| plans.iter().any(|(agent, _)| agent == part.agent));
        let list_value = covered.iter().filter(|(is_covered, _)| *is_covered).map(|(_, row)| row.sums.cost).sum();
        (!plans.is_empty()).then(|| PlanValue { price: plans.iter().map(|(_, price)| *price).sum(), list_value })
    }
}
