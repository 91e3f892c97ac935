//! Turns running totals into the usage that no call accounts for, dated by when each total grew.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::{Call, Extras, Includes, Key, Moment, OriginId, RunningTotal, Settled, Tokens, TotalPart};

/// `shares_calls` marks origins that hold a call which another session holds too.
pub(crate) fn calls_behind(totals: &[RunningTotal], settled: &Settled, shares_calls: &[bool]) -> Vec<Call> {
    let mut all_series = HashMap::<Key, Vec<&RunningTotal>>::default();
    for run in totals.chunk_by(|left, right| left.series == right.series) {
        all_series.entry(run[0].series).or_default().extend(run);
    }
    let sessions = Sessions::of(all_series.values().map(|series| series[0]), settled, shares_calls);
    let content = |total: &RunningTotal| {
        let parts = total.parts.iter().map(|part| (part.tokens, part.extras, settled.origin(part.origin)));
        (total.parts.iter().map(|part| part.tokens).sum::<Tokens>().total(), parts.collect::<Vec<_>>())
    };
    let grow = |mut series: Vec<&RunningTotal>| {
        series.sort_by(|left, right| left.at.cmp(&right.at).then_with(|| content(left).cmp(&content(right))));
        let (inherited, mut grown) = (series.iter().any(|total| total.inherited), Vec::new());
        match series[0].includes {
            Includes::NoCalls => steps(&series, inherited, &mut grown),
            Includes::SessionCalls => {
                let session = sessions.holding(series[0].parts[0].origin);
                let mut calls: Vec<_> = session.runs.iter().copied().flatten().collect();
                calls.sort_by_key(|call| call.at);
                // An unmarked fork cannot be told from its parent, so neither's first total is trusted.
                remainders(&series, inherited || session.shares_calls, &calls, settled, &mut grown);
            }
        }
        grown
    };
    all_series.into_values().collect::<Vec<_>>().into_par_iter().with_min_len(64).flat_map_iter(grow).collect()
}

fn grown_call(total: &RunningTotal, number: usize, origin: OriginId, tokens: Tokens, extras: Extras) -> Call {
    let mut call = Call::new(Key::of("growth", (total.series, number)), total.at, tokens).with_extras(extras);
    call.origin = origin;
    call
}

/// Each observation less the one before. A total that fell has started afresh, and counts as it is.
fn steps(series: &[&RunningTotal], inherited: bool, grown: &mut Vec<Call>) {
    let mut before = inherited.then(|| &series[0].parts[0]);
    for total in series {
        let part = &total.parts[0];
        let restarted = |before: &&TotalPart| part.tokens.total() < before.tokens.total();
        let (tokens, extras) = match before.filter(|before| !restarted(before)) {
            Some(before) => (part.tokens.beyond(before.tokens), part.extras.beyond(before.extras)),
            None => (part.tokens, part.extras),
        };
        let call = grown_call(total, grown.len(), part.origin, tokens, extras);
        grown.extend(Some(call).filter(|call| !call.is_empty()));
        before = Some(part);
    }
}

#[derive(Default)]
struct Session<'a> {
    runs: Vec<&'a [Call]>,
    shares_calls: bool,
}

/// The sessions whose totals include their calls.
struct Sessions<'a> {
    sessions: Vec<Session<'a>>,
    by_origin: Vec<Option<u32>>,
}

impl<'a> Sessions<'a> {
    fn of<'t>(
        one_of_each_series: impl Iterator<Item = &'t RunningTotal>,
        settled: &'a Settled,
        shares_calls: &[bool],
    ) -> Self {
        let name = |origin| (settled.agent(origin), &settled.origin(origin).session);
        let mut places = HashMap::default();
        for total in one_of_each_series.filter(|total| total.includes == Includes::SessionCalls) {
            let next = places.len() as u32;
            places.entry(name(total.parts[0].origin)).or_insert(next);
        }
        let by_origin: Vec<_> = settled.origin_ids().map(|origin| places.get(&name(origin)).copied()).collect();
        let mut sessions: Vec<Session> = std::iter::repeat_with(Session::default).take(places.len()).collect();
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
        Self { sessions, by_origin }
    }

    fn holding(&self, origin: OriginId) -> &Session<'a> {
        &self.sessions[self.by_origin[origin.index()].expect("every series has its session") as usize]
    }
}

/// One model's side of a session's books.
#[derive(Default)]
struct Account<'a> {
    model: Option<&'a str>,
    called: Tokens,
    last_call: Option<Moment>,
    /// What a fork's first total holds beyond the fork's own calls, as (total, calls).
    baseline: (Tokens, Tokens),
    extras_so_far: Extras,
    /// The remainder at each observation that had no negative bucket.
    remainders: Vec<(usize, OriginId, Tokens)>,
}

fn account<'a, 'b>(accounts: &'b mut Vec<Account<'a>>, model: Option<&'a str>) -> &'b mut Account<'a> {
    let place = accounts.iter().position(|account| account.model == model).unwrap_or_else(|| {
        accounts.push(Account { model, ..Account::default() });
        accounts.len() - 1
    });
    &mut accounts[place]
}

/// What each model's total holds beyond the session's calls.
fn remainders(series: &[&RunningTotal], inherited: bool, calls: &[&Call], settled: &Settled, grown: &mut Vec<Call>) {
    let model = |origin| settled.origin(origin).model.as_deref();
    let mut emit = |total, at: Option<Moment>, origin, tokens: Tokens, extras: Extras| {
        if !tokens.is_zero() || extras != Extras::default() {
            let mut call = grown_call(total, grown.len(), origin, tokens, extras);
            call.at = at.unwrap_or(call.at);
            grown.push(call);
        }
    };
    let mut accounts = Vec::new();
    let mut overall = Account::default();
    let (mut included, mut searches_counted) = (0, 0u64);

    for (number, total) in series.iter().copied().enumerate() {
        // A subagent can outlast its parent's last line, so a total holds all until the main thread's next call.
        let ends_the_run = |call: &&Call| call.at > total.at && settled.origin(call.origin).subagent.is_none();
        let end = calls[included..].iter().position(ends_the_run).map_or(calls.len(), |more| included + more);
        for call in &calls[included..end] {
            let account = account(&mut accounts, model(call.origin));
            account.called += call.tokens;
            account.last_call = Some(call.at);
            overall.called += call.tokens;
            searches_counted = searches_counted.saturating_add(call.web_searches());
        }
        included = end;

        let stated: Tokens = total.parts.iter().map(|part| part.tokens).sum();
        let searches = total.parts.iter().fold(0u64, |sum, part| sum.saturating_add(part.extras.web_searches));
        if inherited && number == 0 {
            overall.baseline = (stated, overall.called);
            searches_counted = searches;
            for part in &total.parts {
                let account = account(&mut accounts, model(part.origin));
                account.baseline = (part.tokens, account.called);
                account.extras_so_far = part.extras;
            }
            continue;
        }

        // A gateway can name one model differently in calls and totals, so all models together set the limit.
        let mut room = overall.remainder(stated);
        for part in &total.parts {
            let account = account(&mut accounts, model(part.origin));
            if let (Some(room), Some(remainder)) = (&mut room, account.remainder(part.tokens)) {
                let remainder = remainder.min_each(*room);
                *room = room.beyond(remainder);
                account.remainders.push((number, part.origin, remainder));
            }
            let mut extras = part.extras.beyond(account.extras_so_far);
            extras.web_searches = extras.web_searches.min(searches.saturating_sub(searches_counted));
            searches_counted += extras.web_searches;
            account.extras_so_far = account.extras_so_far.max_each(part.extras);
            // Beside the calls that it is for, so that the agent's own cost opens no day of its own.
            emit(total, account.last_call.take(), part.origin, Tokens::default(), extras);
        }
    }

    for mut account in accounts {
        // A later, smaller remainder shows that an earlier one held calls which were still to be written.
        for later in (1..account.remainders.len()).rev() {
            account.remainders[later - 1].2 = account.remainders[later - 1].2.min_each(account.remainders[later].2);
        }
        let mut counted = Tokens::default();
        for (number, origin, remainder) in account.remainders {
            emit(series[number], None, origin, remainder.beyond(counted), Extras::default());
            counted = remainder;
        }
    }
}

impl Account<'_> {
    fn remainder(&self, stated: Tokens) -> Option<Tokens> {
        let (stated_before, called_before) = self.baseline;
        (stated + called_before).checked_sub(stated_before + self.called)
    }
}
