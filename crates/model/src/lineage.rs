use foldhash::HashMap;

use crate::AgentId;

/// Who started whom. A reader knows only a subagent's parent, which may be a subagent too.
pub struct Lineage<'a> {
    parents: HashMap<(&'a AgentId, &'a str), &'a str>,
}

impl<'a> Lineage<'a> {
    /// From each subagent's agent, id and parent.
    pub fn of(subagents: impl Iterator<Item = (&'a AgentId, &'a str, &'a str)>) -> Self {
        let mut parents = HashMap::<_, &str>::default();
        for (agent, subagent, parent) in subagents {
            parents.entry((agent, subagent)).and_modify(|known| *known = parent.min(known)).or_insert(parent);
        }
        Self { parents }
    }

    /// `None` if the session is no subagent.
    pub fn top_above(&self, agent: &'a AgentId, session: &'a str) -> Option<&'a str> {
        /// Ends a chain that loops.
        const DEEPEST: usize = 32;
        let parent = |session: &&'a str| self.parents.get(&(agent, *session)).copied();
        std::iter::successors(parent(&session), parent).take(DEEPEST).last()
    }
}
