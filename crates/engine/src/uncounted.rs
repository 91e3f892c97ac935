//! Which agents made calls whose counts they did not store. That outlasts their logs, and travels with the ledger.

use pawtrail_agents::{Agent, Keeps};
use pawtrail_model::{AgentId, Content, Name};

use crate::Engine;

/// An agent that did so on one machine.
#[derive(Clone)]
pub(crate) struct Uncounted {
    pub agent: AgentId,
    pub machine: Name,
    /// Only on a team's server.
    pub member: Option<String>,
    /// As a rule, it does store them.
    pub keeps_tokens: bool,
}

pub(crate) fn lacks_counts(agent: &Agent, content: Content) -> bool {
    content != Content::AnotherAgents && (content != Content::Usual || !agent.keeps.contains(&Keeps::Tokens))
}

impl Engine {
    /// For a source in the ledger.
    pub(crate) fn lacks_counts(&self, agent: &AgentId, content: Option<Content>) -> bool {
        let target = self.targets.iter().find(|target| target.agent.id == agent.as_str());
        target.zip(content).is_some_and(|(target, content)| lacks_counts(target.agent, content))
    }

    pub(crate) fn uncounted(&self, agent: AgentId, machine: Name, member: Option<String>) -> Uncounted {
        let keeps_tokens = self.agent(agent.as_str()).is_ok_and(|agent| agent.keeps.contains(&Keeps::Tokens));
        Uncounted { agent, machine, member, keeps_tokens }
    }
}
