//! Answers "why is this zero?" for each agent.

use std::path::PathBuf;

use pawtrail_agents::Agent;
use pawtrail_model::{AgentId, Content, Moment, SourceId};
use pawtrail_report::{Dimension, Filter, Sums};
use pawtrail_scan::{Listings, discover};

use crate::{Engine, Snapshot, text};

/// From the most pressing on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Problems,
    Ok,
    /// It is here, and its store holds no token counts.
    NoTokens,
    /// Its store is gone, and the ledger still has its calls.
    Archived,
    /// Its folder is here, with no log in it.
    Empty,
    Off,
    NotFound,
}

pub struct AgentHealth {
    pub agent: &'static Agent,
    pub status: Status,
    /// Each with whether it exists.
    pub roots: Vec<(PathBuf, bool)>,
    pub files: usize,
    pub encrypted_files: usize,
    /// Sources that are gone, and live on in the ledger.
    pub archived_files: usize,
    pub sums: Sums,
    pub last_activity: Option<Moment>,
    pub skipped: u64,
    pub problems: Vec<String>,
}

impl AgentHealth {
    pub fn verdict(&self) -> String {
        match self.status {
            Status::Ok => "ok".into(),
            Status::Problems => text::counted(self.problems.len() as u64, "problem"),
            Status::NoTokens if self.encrypted_files > 0 => "its store is encrypted, so its usage is unknown".into(),
            Status::NoTokens => "ok, but it stores no token counts".into(),
            Status::Archived => "its logs are gone or on another machine, and the ledger has their calls".into(),
            Status::Empty => "its folder holds no logs".into(),
            Status::Off => format!("off: set `enabled = true` under [agents.{}] in the config", self.agent.id),
            Status::NotFound => "not found".into(),
        }
    }

    /// A zero is unknown where the agent was at work: it kept only sums, credits or text.
    pub fn if_stored(&self, count: u64) -> Option<u64> {
        let was_at_work = self.last_activity.is_some() || matches!(self.status, Status::NoTokens);
        (count > 0 || !was_at_work).then_some(count)
    }

    /// How many files and calls it has.
    pub fn facts(&self) -> Vec<String> {
        let if_any = |files: usize, words| (files > 0).then(|| format!("{} {words}", text::count(files as u64)));
        let facts = [
            Some(text::counted(self.files as u64, "file")),
            if_any(self.encrypted_files, "encrypted and not read"),
            if_any(self.archived_files, "more in the ledger only"),
            self.if_stored(self.sums.calls).map(|calls| text::counted(calls, "call")),
        ];
        facts.into_iter().flatten().collect()
    }

    pub fn needs_attention(&self) -> bool {
        self.status == Status::Problems || (self.status == Status::NoTokens && self.encrypted_files > 0)
    }

    pub fn is_present(&self) -> bool {
        self.last_activity.is_some() || !self.problems.is_empty() || self.roots.iter().any(|(_, exists)| *exists)
    }
}

impl Engine {
    /// For every agent and plugin, those that were found first.
    pub fn health(&self, snapshot: &Snapshot) -> Vec<AgentHealth> {
        let report = snapshot.usage.report(&[Dimension::Agent], &Filter::default(), &self.calendar);
        let sums = |agent: &Agent| report.rows.iter().find(|row| row.key(0) == Some(agent.id)).map(|row| row.sums);
        let mut all: Vec<_> =
            self.agents.iter().map(|agent| self.health_of(agent, sums(agent).unwrap_or_default(), snapshot)).collect();
        all.sort_by_key(|health| (health.status, health.agent.id));
        all
    }

    /// What is wrong beyond any one agent's store: in the ledger, and by the watchdog's findings.
    pub fn health_notices(&self, snapshot: &Snapshot) -> Vec<String> {
        let of_ledger = snapshot.ledger_warnings().map(Into::into);
        of_ledger.chain(snapshot.findings()).chain(self.logged_rate_findings()).collect()
    }

    fn health_of(&self, agent: &'static Agent, sums: Sums, snapshot: &Snapshot) -> AgentHealth {
        let id = AgentId::new(agent.id);
        let is_on = self.is_switched_on(agent.id);
        let roots = if is_on {
            snapshot.roots.clone()
        } else {
            discover(&self.host, &[self.target(agent)], |_| false, &Listings::default(), self.now).roots
        };
        let roots: Vec<_> =
            roots.into_iter().filter(|root| root.agent == id).map(|root| (root.path, root.exists)).collect();
        let mut sources: Vec<_> = snapshot.sources.iter().filter(|source| source.agent.id == agent.id).collect();
        let settled = &snapshot.usage.settled;
        let is_read_here = |place| settled.machine_of(SourceId(place)).is_none_or(|machine| machine.ledger.is_none());
        let ever = (0..).zip(&settled.sources).filter(|(place, it)| it.agent == id && is_read_here(*place)).count();
        let archived_files = ever.saturating_sub(sources.len());
        sources.retain(|source| source.is_own());
        let own = snapshot.warnings.iter().filter(|warning| warning.agent.as_ref() == Some(&id));
        let mut problems: Vec<_> = own.map(|warning| warning.text.clone()).collect();
        let encrypted_files = sources.iter().filter(|source| source.content == Content::Encrypted).count();

        let has_counted = sums.span.is_some() && sources.iter().all(|source| source.keeps_tokens());
        let keeps_tokens = has_counted || !sources.iter().any(|source| source.lacks_counts());
        if keeps_tokens && sums.span.is_none() && sources.iter().any(|source| source.barren_bytes > 0) {
            problems
                .push("its store is here but gives no calls: it has made none yet, or its format has changed".into());
        }
        let status = match () {
            _ if !is_on => Status::Off,
            _ if !problems.is_empty() => Status::Problems,
            _ if !sources.is_empty() && keeps_tokens => Status::Ok,
            _ if !sources.is_empty() => Status::NoTokens,
            _ if sums.span.is_some() => Status::Archived,
            _ if roots.iter().any(|(_, exists)| *exists) => Status::Empty,
            _ => Status::NotFound,
        };
        AgentHealth {
            agent,
            status,
            roots,
            files: sources.len(),
            encrypted_files,
            archived_files,
            sums,
            last_activity: sums.last().or(sources.iter().map(|source| source.modified).max()),
            skipped: sources.iter().map(|source| source.skipped).sum(),
            problems,
        }
    }
}
