//! Which agents there are, and which of them are read.

use itertools::Itertools;
use pawtrail_agents::{Agent, Keeps};
use pawtrail_scan::Target;

use crate::Engine;

impl Engine {
    pub(crate) fn agent(&self, id: &str) -> Result<&'static Agent, String> {
        find_agent(self.agents.iter().copied(), id)
    }

    pub fn is_switched_on(&self, agent: &str) -> bool {
        self.targets.iter().any(|target| target.agent.id == agent)
    }

    /// Naming an agent turns it on for that run.
    pub(crate) fn is_on(&self, agent: &Agent) -> bool {
        let configured = self.config.agents.get(agent.id).and_then(|settings| settings.enabled);
        self.filter.agents.iter().any(|named| named.as_str() == agent.id) || configured.unwrap_or(!agent.opt_in)
    }

    pub(crate) fn target(&self, agent: &'static Agent) -> Target {
        let of_plugin = self.config.plugins.get(agent.id).into_iter().flat_map(|plugin| &plugin.roots);
        let added = self.config.agents.get(agent.id).into_iter().flat_map(|settings| &settings.roots);
        Target { agent, extra_roots: of_plugin.chain(added).map(|root| self.configured_path(root)).collect() }
    }

    pub(crate) fn stores_no_counts(&self, agent: &str) -> bool {
        self.agent(agent).is_ok_and(|agent| !agent.keeps.contains(&Keeps::Tokens))
    }
}

pub(crate) fn find_agent(
    among: impl IntoIterator<Item = &'static Agent> + Clone,
    id: &str,
) -> Result<&'static Agent, String> {
    let id = id.trim();
    let letters = |name: &str| name.replace([' ', '-', '_'], "").to_lowercase();
    let with = |fits: &dyn Fn(&Agent) -> bool| among.clone().into_iter().find(|agent| fits(agent));
    let agent = with(&|agent| agent.id.eq_ignore_ascii_case(id))
        .or_else(|| with(&|agent| [agent.id, agent.label].map(letters).contains(&letters(id))));
    agent.ok_or_else(|| {
        let start = id.chars().take(3).collect::<String>().to_lowercase();
        let alike =
            among.into_iter().filter(|agent| agent.id.starts_with(&start)).take(5).map(|agent| agent.id).join(", ");
        let guess = if alike.is_empty() { alike } else { format!(" (similar: {alike})") };
        format!("there is no agent `{id}`{guess}; `pawtrail agents` lists them all")
    })
}
