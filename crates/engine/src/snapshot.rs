use itertools::Itertools;
use pawtrail_agents::{AGENTS, Agent, Keeps};
use pawtrail_model::{AgentId, Content, Machine, MachineId, Moment};
use pawtrail_prices::PriceList;
use pawtrail_report::{Filter, Usage};
use pawtrail_scan::{Problem, SearchedRoot};
use serde::{Deserialize, Serialize};

use crate::EngineError;
use crate::uncounted::{Uncounted, lacks_counts};

/// The ledger and the stores as of one scan.
pub struct Snapshot {
    pub usage: Usage,
    pub prices: PriceList,
    pub roots: Vec<SearchedRoot>,
    pub files_read: usize,
    /// The ledger holds all that the scan found.
    pub(crate) is_saved: bool,
    pub(crate) has_met_damage: bool,
    pub(crate) sources: Vec<SourceState>,
    pub(crate) uncounted: Vec<Uncounted>,
    pub(crate) warnings: Vec<Warning>,
    /// Stores that could not be read in full.
    pub(crate) gaps: Vec<Gap>,
    /// Further homes that could not be looked into.
    pub(crate) out_of_reach: Vec<Machine>,
    pub(crate) watch: crate::drift::Watch,
}

/// A source that is there now.
pub(crate) struct SourceState {
    pub agent: &'static Agent,
    pub machine: MachineId,
    pub key: pawtrail_model::Key,
    pub is_database: bool,

    pub modified: Moment,
    pub barren_bytes: u64,
    pub skipped: u64,
    pub content: Content,
}

impl SourceState {
    pub fn is_own(&self) -> bool {
        self.content != Content::AnotherAgents
    }

    pub fn keeps_tokens(&self) -> bool {
        self.agent.keeps.contains(&Keeps::Tokens)
    }

    pub fn lacks_counts(&self) -> bool {
        lacks_counts(self.agent, self.content)
    }
}

/// Calls that a scan may have missed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Gap {
    /// `None` for any agent's.
    pub agent: Option<AgentId>,
    /// The store's last write: it lacks no later call.
    pub until: Moment,
}

impl Gap {
    pub fn of(problems: &[Problem], sources: &[SourceState]) -> Vec<Self> {
        let sources = if problems.is_empty() { &[] } else { sources };
        let modified: foldhash::HashMap<_, _> = sources.iter().map(|source| (source.key, source.modified)).collect();
        let gap = |Problem { source, .. }: &Problem| Self {
            agent: Some(source.agent.clone()),
            until: modified.get(&source.key()).copied().unwrap_or(Moment::ALWAYS.end),
        };
        problems.iter().map(gap).collect()
    }

    pub fn touches(&self, filter: &Filter) -> bool {
        self.until >= filter.time.start && self.agent.as_ref().is_none_or(|agent| filter.takes_agent(agent))
    }
}

#[derive(Clone, Debug)]
pub struct Warning {
    /// `None` if it touches every agent's numbers.
    pub agent: Option<AgentId>,
    pub text: String,
}

impl Snapshot {
    /// Everything that casts doubt on an answer to this filter.
    pub fn warnings(&self, filter: &Filter) -> Vec<String> {
        let touches = |warning: &&Warning| warning.agent.as_ref().is_none_or(|agent| filter.takes_agent(agent));
        let of_scan = self.warnings.iter().filter(touches).map(|warning| warning.text.clone());
        let homes = self.out_of_reach.iter().filter(|machine| filter.takes_machine(Some(&machine.name)));
        let of_homes = homes.map(|Machine { name, home, .. }| {
            let home = home.as_deref().unwrap_or_default();
            format!("{home}: the home of {name} is out of reach or empty; only what was read from it earlier counts")
        });
        self.doubt_about(filter)
            .into_iter()
            .chain(of_homes)
            .chain(of_scan)
            .chain(self.overlaps(filter))
            .chain(self.usage.unmatched(filter))
            .collect()
    }

    /// For each model server whose calls are in the answer beside another agent's.
    fn overlaps(&self, filter: &Filter) -> impl Iterator<Item = String> {
        let has_calls =
            |agents: Vec<AgentId>| !agents.is_empty() && self.usage.has_call(&Filter { agents, ..filter.clone() });
        let overlaps = move |server: &&Agent| {
            let known = || self.usage.settled.sources.iter().map(|source| &source.agent);
            known().any(|agent| agent.as_str() == server.id) && {
                let taken = known().filter(|agent| filter.takes_agent(agent)).unique().cloned();
                let (own, others) = taken.partition(|agent| agent.as_str() == server.id);
                has_calls(own) && has_calls(others)
            }
        };
        AGENTS.iter().filter(|agent| agent.serves_other_agents).filter(overlaps).map(|server| {
            format!(
                "any call that {} served to another agent is in this total twice; `--agent` shows them apart",
                server.label
            )
        })
    }

    pub(crate) fn gaps(&self) -> impl Iterator<Item = Gap> {
        let is_any_missing = !self.out_of_reach.is_empty() || !self.is_saved;
        self.gaps.iter().cloned().chain(is_any_missing.then_some(Gap { agent: None, until: Moment::ALWAYS.end }))
    }

    pub fn ledger_warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().filter(|warning| warning.agent.is_none()).map(|warning| warning.text.as_str())
    }

    /// The whole id of the one session with calls whose id starts so.
    pub fn session_named(&self, start: &str, filter: &Filter) -> Result<&str, EngineError> {
        let settled = &self.usage.settled;
        let origins = settled.origin_ids().filter(|origin| filter.takes_agent(settled.agent(*origin)));
        the_one_session(start, origins.map(|origin| settled.origin(origin).session.as_str()))
    }

    /// Agents that were found, here or elsewhere and now or earlier, but store no token counts that can be read.
    pub fn not_recorded(&self, filter: &Filter) -> Vec<&str> {
        let is_taken = |it: &&Uncounted| {
            filter.takes_agent(&it.agent)
                && filter.takes_machine(Some(&it.machine))
                && it.member.as_deref().is_none_or(|member| filter.takes_user(Some(member)))
        };
        self.uncounted.iter().filter(is_taken).map(|it| it.agent.as_str()).sorted_unstable().dedup().collect()
    }

    pub fn files_found(&self) -> usize {
        self.sources.iter().filter(|source| source.is_own()).count()
    }

    /// No agent is here, and none ever was.
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
            && self.uncounted.is_empty()
            && self.usage.settled.calls.is_empty()
            && self.usage.ownership.team.is_none()
    }
}

pub(crate) fn the_one_session<'a>(start: &str, ids: impl Iterator<Item = &'a str>) -> Result<&'a str, EngineError> {
    let matches: Vec<_> = ids.filter(|id| id.starts_with(start)).sorted_unstable().dedup().collect();
    match matches[..] {
        [] => Err(EngineError::Failure(format!("no session's id starts with `{start}`"))),
        [only] => Ok(only),
        [whole, ..] if whole == start => Ok(whole),
        _ => {
            let (count, some) = (matches.len(), matches.iter().take(3).join(", "));
            Err(EngineError::WrongCall(format!("{count} sessions' ids start with `{start}`, such as {some}")))
        }
    }
}
