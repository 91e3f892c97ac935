use foldhash::HashMap;
use pawtrail_model::{Counts, Extras, Key, Moment, Name, Origin, Reported, Scope, Tokens, Usd};
use rusqlite::Connection;

use super::{COUNTERS, FAMILY, SUM_FIELDS, Sessions};
use crate::read::json::Count;
use crate::read::table::{Row, Table};
use crate::read::{Flaw, ReadError, Sink};

const SHARED: [&str; 4] = ["model", "billing_provider", "actual_cost_usd", "estimated_cost_usd"];

/// Every row of `session_model_usage`, and what a session's own counters hold beyond its main loop's rows.
pub fn read(connection: &Connection, sessions: &Sessions, sink: &mut Sink) -> Result<(), ReadError> {
    let last_message = |session: &str| {
        let mut statement =
            connection.prepare_cached("SELECT max(timestamp) FROM messages WHERE session_id = ?").ok()?;
        crate::read::any_time::from_number(statement.query_row([session], |row| row.get(0)).ok()?)
    };
    let mut routed = HashMap::<Name, (Tokens, Usd)>::default();
    let own = ["session_id", "billing_base_url", "billing_mode", "task", "first_seen", "last_seen"];
    let columns = [&COUNTERS[..], &SHARED, &own].concat();
    Table::optional(connection, "session_model_usage", &columns)?.each("", [], sink, |row, sink| {
        let id = row.needed("session_id")?;
        let at = row.moment("last_seen").or_else(|| last_message(&id)).or(row.moment("first_seen"));
        let at = at.ok_or(Flaw::Missing("last_seen"))?;
        let (tokens, cost) = sums(row, at, sink)?;
        let route =
            ["model", "billing_provider", "billing_base_url", "billing_mode", "task"].map(|name| row.text(name));
        let [model, provider, .., task] = &route;
        if task.is_none() {
            let so_far = routed.entry(id.as_ref().into()).or_default();
            *so_far = (so_far.0 + tokens, so_far.1 + cost);
        }
        let origin = Origin { model: model.as_deref(), provider: provider.as_deref(), ..sessions.origin(&id) };
        sink.sole_total(Key::of(FAMILY, (&id, &route)), at, None, origin, tokens, reported(cost, tokens));
        Ok(())
    })?;

    let columns = [&COUNTERS[..], &SHARED, &["id", "started_at"]].concat();
    Table::required(connection, "sessions", &columns)?.each("", [], sink, |row, sink| {
        let id = row.needed("id")?;
        let started = row.moment("started_at").ok_or(Flaw::Missing("started_at"))?;
        let (tokens, cost) = sums(row, started, sink)?;
        // An upgrade can move a session's sums into rows, so what was read before it had any must then give way.
        let (before_rows, routed) = (Scope::of(FAMILY, &id), routed.get(&*id));
        if routed.is_some() {
            sink.claim(before_rows, 0);
        }
        let (routed_tokens, routed_cost) = routed.copied().unwrap_or_default();
        let rest = tokens.beyond(routed_tokens);
        if !rest.is_zero() {
            let (model, provider) = (row.text("model"), row.text("billing_provider"));
            let origin =
                Origin { model: model.as_deref(), provider: provider.as_deref(), rank: 1, ..sessions.origin(&id) };
            let (series, scope) = (Key::of(FAMILY, (&id, routed.is_some())), routed.is_none().then_some(before_rows));
            let at = last_message(&id).unwrap_or(started);
            sink.sole_total(series, at, scope, origin, rest, reported(cost.beyond(routed_cost), rest));
        }
        Ok(())
    })
}

fn sums(row: &Row, at: Moment, sink: &mut Sink) -> Result<(Tokens, Usd), Flaw> {
    let counts = row.counts(COUNTERS)?;
    sink.saw(&SUM_FIELDS, at, None, &counts.map(|count| count.is_some()));
    let [input, cache_read, cache_write, output, reasoning] = counts.map(Count::or_zero);
    let cost = row.dollars("actual_cost_usd").or(row.dollars("estimated_cost_usd")).unwrap_or_default();
    Ok((Counts { input, cache_read, cache_write, cache_write_1h: 0, output, reasoning }.into(), cost))
}

fn reported(cost: Usd, tokens: Tokens) -> Extras {
    Extras { reported: Reported::new(Some(cost), tokens), ..Extras::default() }
}
