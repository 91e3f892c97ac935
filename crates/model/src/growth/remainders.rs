//! Holds a total with a part for each model against its session's calls.

use super::grown_call;
use crate::{Call, Extras, Includes, Moment, OriginId, RunningTotal, Settled, Tokens};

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
pub fn remainders(
    series: &[&RunningTotal],
    inherited: bool,
    calls: &[&Call],
    settled: &Settled,
    grown: &mut Vec<Call>,
) {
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
        let holds_all = total.includes == Includes::SessionCopies && number + 1 == series.len();
        let ends_the_run =
            |call: &&Call| !holds_all && call.at > total.at && settled.origin(call.origin).subagent.is_none();
        let end = calls[included..].iter().position(ends_the_run).map_or(calls.len(), |more| included + more);
        for call in &calls[included..end] {
            let account = account(&mut accounts, model(call.origin));
            account.called += call.tokens();
            account.last_call = Some(call.at);
            overall.called += call.tokens();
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
