//! Reads the new and unfinished rows of `model_usage`.

use pawtrail_model::{Call, Counts, Key, Merge, Moment, Origin, Tokens};
use rusqlite::{Connection, Row, params};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use super::{FAMILY, REQUEST_FIELDS, session_scope};
use crate::formats::opencode::message::Session;
use crate::formats::opencode::rows::Pass;
use crate::read::database::{Columns, LastRow, text};
use crate::read::json::Count;
use crate::read::{Flaw, ReadError, Sink};

const TABLE: &str = "model_usage";
const COLUMNS: &[&str] = &[
    "id",
    "session_id",
    "provider_id",
    "model_id",
    "started_at",
    "completed_at",
    "status",
    "input_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "output_tokens",
    "reasoning_tokens",
    "computed_total_tokens",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Cursor {
    last_row: LastRow,
    /// The row number and start of the requests that may yet be updated in place.
    running: Vec<(i64, i64)>,
}

impl Cursor {
    pub fn fits(&self, connection: &Connection) -> bool {
        self.last_row.rowid == 0 || self.last_row.is_still_in(connection, TABLE, "id")
    }
}

pub fn read_requests(pass: &mut Pass, before: &Cursor) -> Result<Cursor, ReadError> {
    let connection = pass.connection;
    let columns = Columns::of(connection, TABLE)?;
    if !columns.exist() {
        return Err(ReadError::Format(format!("it has no `{TABLE}` table")));
    }
    let query = format!("SELECT {}, rowid FROM {TABLE} WHERE rowid BETWEEN ? AND ?", columns.select(COLUMNS));
    let mut statement = connection.prepare(&query)?;
    let (mut running, mut newest) = (Vec::new(), 0i64);
    for range in
        before.running.iter().map(|(rowid, _)| [*rowid; 2]).chain([[before.last_row.rowid.saturating_add(1), i64::MAX]])
    {
        let mut rows = statement.query(range)?;
        while let Some(row) = rows.next()? {
            let (rowid, started) = (row.get(COLUMNS.len())?, row.get(4).unwrap_or_default());
            let is_final = row.get::<_, i64>(5).is_ok() || text(row, 6).as_deref() == Some("completed");
            newest = newest.max(started);
            running.extend((!is_final).then_some((rowid, started)));
            let session = text(row, 1).unwrap_or_default();
            pass.look_up(&session)?;
            let outcome = count(row, &pass.sessions[&*session], is_final, pass.sink);
            pass.sink.unless_flawed(format_args!("{TABLE} row {rowid}"), outcome);
        }
    }
    running.retain(|(_, started)| *started >= newest.saturating_sub(Moment::DAY));
    Ok(Cursor { last_row: LastRow::of(connection, TABLE, "id")?, running })
}

fn count(row: &Row, session: &Session, is_final: bool, sink: &mut Sink) -> Result<(), Flaw> {
    let mut counts = [None; 6];
    for (count, column) in counts.iter_mut().zip(7..) {
        let checked =
            |number: f64| Count::deserialize(number.into_deserializer()).map_err(|_: serde::de::value::Error| ());
        let stated = row.get::<_, Option<f64>>(column).map_err(drop).and_then(|number| number.map(checked).transpose());
        *count = stated.map_err(|()| Flaw::Missing(COLUMNS[column]))?;
    }
    let [prompt, cache_read, cache_write, output, reasoning, total] = counts.map(Count::or_zero);
    let five = prompt + cache_read + cache_write + output + reasoning;
    if five + total == 0 {
        return Ok(());
    }
    let at = row.get(4).ok().and_then(Moment::from_millis).ok_or(Flaw::Missing("started_at"))?;
    let model = text(row, 3).map(|model| model.to_lowercase());
    let [has_prompt, has_read, has_write, has_output, has_reasoning, has_total] = counts.map(|count| count.is_some());
    let present = [model.is_some(), has_prompt, has_read, has_write, has_output, has_reasoning];
    let sighting = sink.saw(&REQUEST_FIELDS, at, session.version.as_deref(), &present);
    (has_prompt && has_output).then_some(()).ok_or(Flaw::Missing("input_tokens"))?;

    // Input holds the cache and output holds reasoning, unless the total shows all five to be apart.
    let (input, output) = if total == five {
        (prompt, output + reasoning)
    } else {
        (prompt.saturating_sub(cache_read + cache_write), output)
    };
    let tokens: Tokens = Counts { input, cache_read, cache_write, cache_write_1h: 0, output, reasoning }.into();
    sighting.disagreeing += u32::from(is_final && has_total && total != 0 && total != tokens.total());
    let call = Call::new(Key::of(FAMILY, text(row, 0).ok_or(Flaw::Missing("id"))?), at, tokens);
    // Any other provider's id is a local one, which says nothing.
    let provider = text(row, 2).filter(|provider| provider.starts_with("builtin:"));
    let origin =
        Origin { model: model.as_deref(), provider: provider.as_deref(), merge: Merge::Latest, ..session.origin() };
    sink.call(&origin, call.with_revision(is_final.into()).with_scope(session_scope(&session.id)));
    Ok(())
}

/// A message need not say that it is complete, but a request that ended after it began does.
pub fn has_answered(connection: &Connection, session: &str, since: Moment) -> rusqlite::Result<bool> {
    let ends = Columns::of(connection, TABLE)?.select(&["completed_at", "started_at"]);
    let query = format!(
        "SELECT EXISTS (SELECT 1 FROM {TABLE} WHERE session_id = ? AND coalesce({ends}) >= ? AND output_tokens > 0)"
    );
    connection.prepare_cached(&query)?.query_row(params![session, since.millis()], |row| row.get(0))
}
