//! The settled calls that one session's status line needs, and enough about the rest to tell when they no longer do.

use std::collections::BTreeMap;

use pawtrail_model::{
    AgentId, Batch, Bookmark, Call, DropReason, Key, Moment, Origin, Records, Scope, Settled, SourceName, Tombstones,
    settle,
};
use pawtrail_report::{Filter, Usage};
use serde::{Deserialize, Serialize};

use crate::limits::{BLOCK_LENGTH, claude_only};

/// No time zone has a longer day.
const LONGEST_DAY: i64 = 26 * Moment::HOUR;

#[derive(Serialize, Deserialize)]
pub(super) struct Excerpt {
    pub stamp: Key,
    /// It holds every call since then, and all of the session's.
    pub from: Moment,
    pub batches: Vec<(AgentId, Batch)>,
    /// How much of the transcript is in it.
    pub bookmark: Option<Bookmark>,
    pub is_partial: bool,
    /// If the session has running totals, a new call up to this time could be part of one.
    totalled_until: Option<Moment>,
    /// The sorted marks of every key and scope in the ledger, four bytes each. A chance match only costs time.
    #[serde(with = "serde_bytes")]
    marks: Vec<u8>,
}

impl Excerpt {
    pub fn of(usage: &Usage, tombstones: &Tombstones, session: &Filter, now: Moment, stamp: Key) -> Self {
        let settled = &usage.settled;
        let (from, claude) = (now.plus(-LONGEST_DAY), claude_only(now));
        let calls = || {
            // Each block starts after the one before it ends, so the chain is cut where one starts.
            let cut = usage.first_call_of_block(&claude, BLOCK_LENGTH, from).unwrap_or(from);
            let is_own: Vec<_> = settled.origin_ids().map(|origin| usage.takes(session, origin)).collect();
            let mut batches = BTreeMap::<_, Batch>::new();
            let is_chained = |call: &Call| call.at >= cut && claude.takes_agent(settled.agent(call.origin));
            let own_or_recent = |call: &&Call| is_own[call.origin.index()] || call.at >= from || is_chained(call);
            for call in settled.calls.iter().filter(own_or_recent) {
                let batch = batches.entry(settled.agent(call.origin)).or_default();
                batch.push_call(&settled.origin(call.origin).borrowed(), call.clone());
            }
            let totals =
                settled.totals.iter().filter(|total| total.parts.iter().any(|part| is_own[part.origin.index()]));
            let own_calls = settled.calls.iter().filter(|call| is_own[call.origin.index()]).map(|call| call.at);
            let totalled_until = totals.map(|total| total.at).max().map(|last| own_calls.fold(last, Moment::max));
            (batches.into_iter().map(|(agent, batch)| (agent.clone(), batch)).collect(), totalled_until)
        };
        let ((batches, totalled_until), marks) = rayon::join(calls, || marks(settled, tombstones));
        Self { stamp, from, batches, bookmark: None, is_partial: false, totalled_until, marks }
    }

    /// Whether `growth` only adds calls: none is a copy, silences a fallback, was forgotten, or moves a remainder.
    pub fn is_untouched_by(&self, growth: &Batch, session: &str) -> bool {
        let is_new = |mark| self.marks.as_chunks().0.binary_search_by_key(&mark, |it| u32::from_le_bytes(*it)).is_err();
        let is_main_line = |origin: &Origin| origin.session == session && origin.subagent.is_none() && origin.rank == 0;
        growth.totals.is_empty()
            && growth.origins.iter().all(is_main_line)
            && growth.claims.iter().all(|claim| is_new(scope_mark(claim.scope)))
            && growth.calls.iter().all(|call| Some(call.at) > self.totalled_until && call_marks(call).all(is_new))
    }

    pub fn settled(self) -> Settled {
        let mut records = Records::default();
        for (agent, batch) in self.batches {
            let source = records.add_source(SourceName { agent, path: String::new() });
            records.add(source, batch);
        }
        settle(records)
    }
}

fn marks(settled: &Settled, tombstones: &Tombstones) -> Vec<u8> {
    let outranked = settled.dropped.iter().filter_map(|dropped| match dropped.reason {
        DropReason::OutrankedIn(scope) => Some(scope),
        DropReason::CopyOf(_) => None,
    });
    let scopes = settled.totals.iter().filter_map(|total| total.scope).chain(outranked).map(scope_mark);
    let forgotten = tombstones.calls().map(key_mark);
    let mut marks: Vec<_> = settled.calls.iter().flat_map(call_marks).chain(scopes).chain(forgotten).collect();
    marks.sort_unstable();
    marks.dedup();
    marks.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn call_marks(call: &Call) -> impl Iterator<Item = u32> {
    call.scope.map(scope_mark).into_iter().chain([key_mark(call.key)])
}

fn key_mark(key: Key) -> u32 {
    key.short() as u32
}

fn scope_mark(scope: Scope) -> u32 {
    scope.bits() as u32
}
