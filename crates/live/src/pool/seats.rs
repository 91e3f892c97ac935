//! One origin's session windows under its cap: who sits, with which number, and who says that others cannot.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use pawtrail_model::Moment;

use super::Outcome;
use crate::folder::age;
use crate::{State, WindowKey};

const BETWEEN_CONFLICTS: i64 = Moment::HOUR;

pub struct Claim {
    pub key: WindowKey,
    pub state: State,
    pub updated_at: Option<Moment>,
    pub first_seen: Moment,
    pub is_called: bool,
    pub is_hidden: bool,
    pub is_grandfathered: bool,
}

#[derive(Default)]
pub struct Seats {
    /// Who just freed a seat does not want the next idle session in it.
    pub is_pruned: bool,
    holders: BTreeMap<WindowKey, u32>,
    highest_number: u32,
    last_conflict: Option<Moment>,
    is_in_conflict: bool,
}

impl Seats {
    pub fn number(&self, key: &WindowKey) -> Option<u32> {
        self.holders.get(key).copied()
    }

    /// Returns the window that shows the conflict bubble, and how many working sessions have no seat.
    pub fn assign(
        &mut self,
        mut claims: Vec<Claim>,
        cap: u32,
        evicts: bool,
        now: Moment,
        outcome: &mut Outcome,
    ) -> Option<(WindowKey, usize)> {
        // A session that the user calls competes like one that is already there.
        let holds = |claim: &Claim| claim.is_called || self.holders.contains_key(&claim.key);
        claims.retain(|claim| !self.is_pruned || holds(claim) || claim.state.is_in_flight());
        claims.sort_by_key(|claim| {
            Reverse((!evicts && holds(claim), claim.state.rank(), holds(claim), claim.updated_at, claim.key.clone()))
        });
        let mut pending = claims.split_off(if cap == 0 { claims.len() } else { claims.len().min(cap as usize) });
        let mut seated = claims;
        for loser in pending.iter_mut().filter(|claim| claim.is_hidden && self.holders.contains_key(&claim.key)) {
            match seated.iter_mut().rfind(|claim| !holds(claim)) {
                Some(newcomer) => std::mem::swap(newcomer, loser),
                None => outcome.unhidden.push(loser.key.clone()),
            }
        }

        let newcomers = seated.iter().filter(|claim| !self.holders.contains_key(&claim.key));
        let newcomers = newcomers.sorted_by_key(|claim| (!claim.is_grandfathered, &claim.key)).collect_vec();
        let displaced = pending.iter().rev().filter(|claim| self.holders.contains_key(&claim.key));
        outcome
            .displacements
            .extend(newcomers.iter().zip(displaced).map(|(new, old)| (new.key.clone(), old.key.clone())));
        self.holders.retain(|key, _| seated.iter().any(|claim| claim.key == *key));
        newcomers.into_iter().for_each(|claim| self.give_number(claim, cap));

        let kept_out = pending.iter().filter(|claim| claim.state.is_in_flight()).count();
        let speaker = seated.iter().filter(|claim| !claim.is_hidden).min_by_key(|claim| (claim.first_seen, &claim.key));
        let speaker = speaker.filter(|_| kept_out > 0).map(|claim| claim.key.clone());
        let may_start = self.last_conflict.is_none_or(|last| age(last, now) >= BETWEEN_CONFLICTS);
        if speaker.is_some() && !self.is_in_conflict && may_start {
            (self.is_in_conflict, self.last_conflict) = (true, Some(now));
        }
        self.is_in_conflict &= kept_out > 0;
        speaker.filter(|_| self.is_in_conflict).map(|key| (key, kept_out))
    }

    fn give_number(&mut self, claim: &Claim, cap: u32) {
        let first = if cap == 0 && !claim.is_grandfathered { self.highest_number + 1 } else { 1 };
        let number = (first..).find(|number| !self.holders.values().contains(number)).unwrap_or(first);
        self.highest_number = self.highest_number.max(number);
        self.holders.insert(claim.key.clone(), number);
    }
}
