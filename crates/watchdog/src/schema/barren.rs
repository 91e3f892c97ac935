//! A store that grows but yields no calls.

use pawtrail_agents::{Agent, Keeps};
use pawtrail_model::{AgentId, Moment, Settled};

use super::FEWEST_RECORDS;
use crate::wording::{counted, date};
use crate::{Check, Finding, Subject, Wording};

/// More than the sessions that are opened and left without a call come to.
const MOST_IDLE_LOG_BYTES: u64 = 128 << 10;
/// A database has empty tables, and a journal that grows to 4 MB with any write.
const MOST_IDLE_DATABASE_BYTES: u64 = 8 << 20;
/// A tool's result is logged before the call that reads it.
const LONGEST_CALL: i64 = Moment::HOUR;

/// How one source that is there now has changed.
#[derive(Clone, Copy)]
pub struct Growth {
    pub agent: &'static Agent,
    pub is_database: bool,
    pub modified: Moment,
    /// Since it last gave any usage.
    pub barren_bytes: u64,
    /// Records that could not be read.
    pub skipped: u64,
}

/// Only what changed after the last source that gave calls counts, since a healthy store has files without any.
pub fn check(agent: &'static Agent, sources: &[Growth], settled: &Settled) -> Option<Finding> {
    let last_fruitful = sources.iter().filter(|source| source.barren_bytes == 0).map(|source| source.modified).max();
    let barren: Vec<_> = sources.iter().filter(|source| Some(source.modified) > last_fruitful).collect();
    let bytes = |is_database| {
        barren.iter().filter(|source| source.is_database == is_database).map(|source| source.barren_bytes).sum::<u64>()
    };
    let has_grown = bytes(false) > MOST_IDLE_LOG_BYTES
        || bytes(true) > MOST_IDLE_DATABASE_BYTES
        || barren.iter().map(|source| source.skipped).sum::<u64>() >= FEWEST_RECORDS;
    let modified = barren.iter().map(|source| source.modified).max();
    let modified = modified.filter(|_| has_grown && agent.keeps.contains(&Keeps::Tokens))?;

    let id = AgentId::new(agent.id);
    let last_call = settled.calls.iter().filter(|call| *settled.agent(call.origin) == id).map(|call| call.at).max();
    if last_call.is_some_and(|at| modified <= at.plus(LONGEST_CALL)) {
        return None;
    }
    let evidence =
        last_call.map_or("it has never given a call".into(), |at| format!("its last call is of {}", date(at)));
    let grown = counted(bytes(false) + bytes(true), "byte");
    let wording = Wording {
        title: format!("{}'s store grows but yields no calls", agent.label),
        summary: format!("{}'s store has grown by {grown} that yield no calls; {evidence}.", agent.label),
        consequence: "All that it has used since may be missing from tokens and cost.".into(),
    };
    let subject = Subject::Schema { agent: id, version: None, since: last_call.unwrap_or_default() };
    Some(Finding::public(format!("{}/{}/no-calls", Check::Schema, agent.id), evidence, wording, subject))
}
