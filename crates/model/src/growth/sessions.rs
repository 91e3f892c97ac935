//! Gathers the calls that running totals include.

use foldhash::HashMap;

use crate::{Call, DropReason, Includes, Key, OriginId, RunningTotal, Settled, Tokens};

#[derive(Default)]
pub struct Session<'a> {
    runs: Vec<&'a [Call]>,
    /// Other sessions' calls of which it holds a copy.
    copies: Vec<&'a Call>,
    pub shares_calls: bool,
    holds_copies: bool,
}

impl<'a> Session<'a> {
    /// In order of time, and of one time the subagents' first, since the main thread's call ends what a total holds.
    pub fn calls(&self, with_copies: bool, settled: &Settled) -> Vec<&'a Call> {
        let copies = self.copies.iter().copied().filter(|_| with_copies);
        let mut calls: Vec<_> = self.runs.iter().copied().flatten().chain(copies).collect();
        calls.sort_by_key(|call| (call.at, settled.origin(call.origin).subagent.is_none()));
        calls
    }

    pub fn own_tokens(&self) -> u64 {
        self.runs.iter().copied().flatten().map(|call| call.tokens()).sum::<Tokens>().total()
    }

    pub fn copied_tokens(&self) -> u64 {
        self.copies.iter().map(|call| call.tokens()).sum::<Tokens>().total()
    }
}

/// The sessions whose totals include their calls.
pub struct Sessions<'a> {
    sessions: Vec<Session<'a>>,
    by_origin: Vec<Option<u32>>,
}

impl<'a> Sessions<'a> {
    /// Any observation may turn out to be its series' first, so each one's session is gathered.
    pub fn of(totals: &[RunningTotal], settled: &'a Settled, shares_calls: &[bool]) -> Self {
        let name = |origin| (settled.agent(origin), &settled.origin(origin).session);
        let (mut places, mut sessions) = (HashMap::default(), Vec::<Session>::new());
        for total in totals.iter().filter(|total| total.includes != Includes::NoCalls) {
            let place = *places.entry(name(total.parts[0].origin)).or_insert(sessions.len() as u32);
            sessions.resize_with(places.len(), Session::default);
            sessions[place as usize].holds_copies |= total.includes != Includes::SessionCalls;
        }
        let by_origin: Vec<_> = settled.origin_ids().map(|origin| places.get(&name(origin)).copied()).collect();
        for (place, shares) in by_origin.iter().zip(shares_calls) {
            if let Some(place) = place {
                sessions[*place as usize].shares_calls |= shares;
            }
        }
        for run in settled.calls.chunk_by(|left, right| left.origin == right.origin) {
            if let Some(place) = by_origin[run[0].origin.index()] {
                sessions[place as usize].runs.push(run);
            }
        }
        let mut all = Self { sessions, by_origin };
        all.add_copies(settled);
        all
    }

    fn add_copies(&mut self, settled: &'a Settled) {
        let mut holders = HashMap::<Key, Vec<u32>>::default();
        for dropped in &settled.dropped {
            let place =
                self.by_origin[dropped.origin.index()].filter(|place| self.sessions[*place as usize].holds_copies);
            if let (Some(place), DropReason::CopyOf(key)) = (place, dropped.reason) {
                let known = holders.entry(key).or_default();
                known.extend((!known.contains(&place)).then_some(place));
            }
        }
        if holders.is_empty() {
            return;
        }
        for call in &settled.calls {
            let owner = self.by_origin[call.origin.index()];
            for place in holders.get(&call.key).into_iter().flatten().filter(|place| Some(**place) != owner) {
                self.sessions[*place as usize].copies.push(call);
            }
        }
    }

    pub fn holding(&self, origin: OriginId) -> &Session<'a> {
        &self.sessions[self.by_origin[origin.index()].expect("every series has its session") as usize]
    }
}
