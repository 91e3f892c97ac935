//! Turns running totals into the usage that no call accounts for, dated by when each total grew.

mod remainders;
mod sessions;

use foldhash::HashMap;
use rayon::prelude::*;
use remainders::remainders;
use sessions::Sessions;

use crate::{Call, Counts, Extras, Includes, Key, OriginId, RunningTotal, Settled, Tokens, TotalPart};

/// `shares_calls` marks origins that hold a call which another session holds too. A call that comes back empty stands
/// for a fork whose total leaves its usage unclear.
pub(crate) fn calls_behind(totals: &[RunningTotal], settled: &Settled, shares_calls: &[bool]) -> Vec<Call> {
    let mut all_series = HashMap::<Key, Vec<&RunningTotal>>::default();
    for run in totals.chunk_by(|left, right| left.series == right.series) {
        all_series.entry(run[0].series).or_default().extend(run);
    }
    let sessions = Sessions::of(totals, settled, shares_calls);
    let content = |total: &RunningTotal| {
        let parts = total.parts.iter().map(|part| (part.tokens, part.extras, settled.origin(part.origin)));
        (stated(total), parts.collect::<Vec<_>>())
    };
    let grow = |mut series: Vec<&RunningTotal>| {
        series.sort_by(|left, right| {
            let by_source = || settled.by_source(left.parts[0].origin, right.parts[0].origin);
            left.at.cmp(&right.at).then_with(|| content(left).cmp(&content(right))).then_with(by_source)
        });
        let (inherited, mut grown) = (series.iter().any(|total| total.inherited), Vec::new());
        series.dedup_by(|left, right| left.at == right.at && content(left) == content(right));
        let session = || sessions.holding(series[0].parts[0].origin);
        let last = series[series.len() - 1];
        match series[0].includes {
            Includes::NoCalls => steps(&series, inherited, &mut grown),
            // An unmarked fork cannot be told from its parent, so neither's first total is trusted.
            Includes::SessionCalls => {
                remainders(
                    &series,
                    inherited || session().shares_calls,
                    &session().calls(true, settled),
                    settled,
                    &mut grown,
                );
            }
            Includes::SessionCopies => {
                // A total that is less than the copies alone began without them.
                let calls = session().calls(stated(last) >= session().copied_tokens(), settled);
                remainders(&series, inherited, &calls, settled, &mut grown);
            }
            Includes::WholeSession => {
                beyond_session(&series, inherited, session().calls(true, settled), settled, &mut grown)
            }
        }
        if matches!(last.includes, Includes::SessionCopies | Includes::WholeSession) {
            let (beyond_own, copied) = (stated(last).saturating_sub(session().own_tokens()), session().copied_tokens());
            if (inherited || copied > 0) && beyond_own > 0 && beyond_own != copied {
                grown.push(grown_call(last, grown.len(), last.parts[0].origin, Tokens::default(), Extras::default()));
            }
        }
        grown
    };
    all_series.into_values().collect::<Vec<_>>().into_par_iter().with_min_len(64).flat_map_iter(grow).collect()
}

fn stated(total: &RunningTotal) -> u64 {
    total.parts.iter().map(|part| part.tokens).sum::<Tokens>().total()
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

/// What a total of all models holds beyond its session's calls.
fn beyond_session(
    series: &[&RunningTotal],
    inherited: bool,
    mut calls: Vec<&Call>,
    settled: &Settled,
    grown: &mut Vec<Call>,
) {
    // It never falls, and its size is surer than its time.
    let mut series = series.to_vec();
    series.sort_by_key(|total| (total.parts[0].tokens.total(), total.parts[0].extras));
    let is_subagents = |origin| settled.origin(origin).subagent.is_some();
    calls.retain(|call| is_subagents(call.origin) || !is_subagents(series[0].parts[0].origin));
    let (mut calls, mut called) = (calls.into_iter().peekable(), (Tokens::default(), Extras::default()));
    let mut rests = Vec::new();
    for (number, total) in (1..).zip(&series) {
        while let Some(call) = calls.next_if(|call| call.at <= total.at || number == series.len()) {
            called = (called.0 + call.tokens(), called.1.plus(call.extras().copied().unwrap_or_default()));
        }
        let part = &total.parts[0];
        let (rest, prompt) = (part.tokens.beyond(called.0), part.tokens.prompt().saturating_sub(called.0.prompt()));
        let cache_read = rest.cache_read.min(prompt);
        let rest = Counts { input: prompt - cache_read, cache_read, cache_write: 0, ..*rest };
        rests.push((Tokens::from(rest), part.extras.beyond(called.1)));
    }
    // A later, smaller remainder shows that an earlier one held calls which were still to be written.
    for later in (1..rests.len()).rev() {
        let ((tokens, extras), limit) = (rests[later - 1], rests[later]);
        rests[later - 1] = (tokens.min_each(limit.0), extras.min_each(limit.1));
    }
    let mut counted = if inherited { rests[0] } else { Default::default() };
    for (total, rest) in series.iter().zip(rests) {
        let call =
            grown_call(total, grown.len(), total.parts[0].origin, rest.0.beyond(counted.0), rest.1.beyond(counted.1));
        grown.extend(Some(call).filter(|call| !call.is_empty()));
        counted = rest;
    }
}
