//! What a status line shows: the ledger, plus what the one transcript that it is given has gained since.
//!
//! Loading the whole ledger takes too long for every redraw, so each session caches an excerpt of it. Every other
//! store is left to the one background refresher.

mod excerpt;
mod install;
mod loading;
mod refresher;
mod template;

use std::path::PathBuf;

use pawtrail_live::{Slice, State};
use pawtrail_model::{AgentId, Moment, Usd};
use pawtrail_report::{BurnRate, Filter, Ownership, Sums, Unit, Usage};
use serde::Deserialize;

pub use self::install::StatusSetting;
pub use self::template::{Field, Template};
use crate::limits::{BLOCK_LENGTH, CLAUDE, claude_only};
use crate::text::Worth;
use crate::{Engine, EngineError};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StatusConfig {
    pub format: Template,
    pub deadline_ms: u32,
    pub refresh_seconds: u32,
}

impl Default for StatusConfig {
    fn default() -> Self {
        Self { format: Template::default(), deadline_ms: 1000, refresh_seconds: 15 }
    }
}

/// The Claude Code session that a line is for.
#[derive(Clone, Debug)]
pub struct StatusSession {
    pub id: String,
    pub transcript: PathBuf,
}

pub struct Spending {
    /// `None` if Claude Code is switched off.
    pub session: Option<Sums>,
    pub today: Sums,
    pub block: Option<RunningBlock>,
    /// Some calls may be missing, so every cost is a lower bound.
    pub is_partial: bool,
    /// Some calls of other agents or homes may be missing, which only `today` counts.
    pub lacks_others: bool,
    pub is_from_cache: bool,
}

pub struct RunningBlock {
    pub sums: Sums,
    pub end: Moment,
    pub burn_rate: Option<BurnRate>,
}

impl Spending {
    pub fn worth(&self, sums: &Sums) -> Worth {
        if self.is_partial { Worth::alone(sums).or_more() } else { Worth::alone(sums) }
    }
}

impl RunningBlock {
    pub fn cost_per_hour(&self) -> Option<Usd> {
        self.burn_rate?.hourly_cost(&self.sums)
    }
}

impl Engine {
    pub fn status_config(&self) -> &StatusConfig {
        &self.config.statusline
    }

    /// Reads no store but the session's transcript, and leaves the ledger as it is.
    pub fn spending(&self, session: &StatusSession, every_seconds: u32) -> Result<Spending, EngineError> {
        let gaps = self.gaps_of_recent_scan(every_seconds);
        let is_behind = gaps.is_none();
        if is_behind && !self.has_ledger() {
            return Err(EngineError::Failure("there is no ledger yet".into()));
        }
        let (excerpt, is_from_cache) = self.excerpt(session)?;
        let is_partial = is_behind || excerpt.is_partial;
        let usage = Usage::new(excerpt.settled(), Ownership::default(), &self.price_list());
        let sums = |filter: &Filter| usage.sums(usage.records(filter));
        let (time, agents) = (self.calendar.period(Unit::Day, self.now), self.filter.agents.clone());
        let running = usage.blocks(&claude_only(self.now), BLOCK_LENGTH, self.now).into_iter().find(|it| it.is_active);
        let today = Filter { time, agents, ..Filter::default() };
        let own = self.is_switched_on(CLAUDE).then(|| sums(&session.filter()));
        let block_start = running.as_ref().map_or(self.now.plus(-BLOCK_LENGTH), |block| block.start);
        let start = own.and_then(|sums| sums.span).map_or(block_start, |(first, _)| first.min(block_start));
        let claude = Filter { time: start..self.now, ..claude_only(self.now) };
        let gaps = gaps.unwrap_or_default();
        let is_partial = is_partial || gaps.iter().any(|gap| gap.agent.is_some() && gap.touches(&claude));
        Ok(Spending {
            session: own,
            today: sums(&today),
            lacks_others: gaps.iter().any(|gap| gap.touches(&today))
                || today.agents.iter().any(|agent| self.stores_no_counts(agent.as_str())),
            block: running.map(|block| RunningBlock {
                sums: block.row.sums,
                end: block.end,
                burn_rate: block.burn_rate,
            }),
            is_partial,
            is_from_cache,
        })
    }

    /// The other sessions that need the user: those that are blocked first, and then the longest wait.
    pub fn others_waiting(&self, session: &StatusSession) -> Vec<Slice> {
        let mut slices = self.live_folder().fresh_slices(self.now);
        slices.retain(|slice| slice.needs_user() && slice.key.session != session.id);
        slices.sort_by_key(|slice| (slice.state != State::WaitingForInput, slice.since()));
        slices
    }

    fn status_folder(&self) -> PathBuf {
        self.data_dir.join("statusline")
    }
}

impl StatusSession {
    fn filter(&self) -> Filter {
        let mut filter = Filter { agents: vec![AgentId::new(CLAUDE)], ..Filter::default() };
        filter.only_session(&self.id);
        filter
    }
}
