//! Reads a database's new and unfinished messages.

use std::collections::BTreeSet;

use pawtrail_model::Moment;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::imports::Imports;
use super::message::Generation;
use super::parts::Parts;
use super::rows::Store;
use super::{Dialect, zcode};
use crate::read::database::{self, Columns, Database, LastRow};
use crate::read::{Extent, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor};

const TABLES: [&str; 3] = ["message", "session_message", "part"];
/// Of the first two.
const GENERATIONS: [Generation; 2] = [Generation::Tables, Generation::SessionMessages];

pub struct Tables(pub Dialect);

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    /// For each of [`TABLES`].
    last_rows: [LastRow; 3],
    /// For each table of messages, the row number and time of those that may yet be updated in place.
    running: [Vec<(i64, i64)>; 2],
    last_import: i64,
    requests: zcode::Cursor,
}

impl Reader for Tables {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let mut exists = [false; 3];
            let mut next = Cursor::default();
            for (number, table) in TABLES.into_iter().enumerate() {
                exists[number] = Columns::of(connection, table)?.exist();
                if exists[number] {
                    next.last_rows[number] = LastRow::of(connection, table, "id")?;
                }
            }
            if !exists[0] && !exists[1] && self.0 != Dialect::ZCode {
                return Err(ReadError::Format("it has neither a `message` nor a `session_message` table".into()));
            }
            let fits = |cursor: &Cursor| {
                let holds = |(last, table): (&LastRow, _)| last.rowid == 0 || last.is_still_in(connection, table, "id");
                cursor.last_rows.iter().zip(TABLES).all(holds) && cursor.requests.fits(connection)
            };
            let resumed = cursor.and_then(decode_cursor).filter(fits);
            let extent = if resumed.is_some() { Extent::Continued } else { Extent::Whole };
            let mut imports = if self.0 == Dialect::Mimo { Imports::of(connection)? } else { Imports::default() };
            if sink.wants_conversation() {
                imports.mark_messages(connection)?;
            }
            next.last_import = imports.latest();
            let counts_steps = !sink.wants_conversation() && self.0 != Dialect::ZCode;
            let parts = match exists[2] {
                false => Parts::NoTable,
                true if counts_steps && resumed.is_none() => Parts::all_steps(connection, next.last_rows[2].rowid)?,
                true => Parts::looked_up(connection, counts_steps)?,
            };
            let (store, before) = (Store::new(connection, self.0, parts, imports)?, resumed.unwrap_or_default());
            if self.0 == Dialect::ZCode {
                next.requests = zcode::read_requests(&mut store.pass(connection, sink), &before.requests)?;
            }
            let wants_messages = self.0 != Dialect::ZCode || sink.wants_conversation();
            for number in (0..GENERATIONS.len()).filter(|number| exists[*number] && wants_messages) {
                let last_row = next.last_rows[number].rowid;
                next.running[number] = read_messages(connection, &store, number, &before, last_row, sink)?;
            }
            Ok(Progress::new(extent, &next))
        })
    }
}

/// Returns the messages that are still running.
fn read_messages(
    database: &Database,
    store: &Store,
    number: usize,
    before: &Cursor,
    last_row: i64,
    sink: &mut Sink,
) -> Result<Vec<(i64, i64)>, ReadError> {
    let (table, generation) = (TABLES[number], GENERATIONS[number]);
    let again = to_read_again(database, store, number, before)?.into_iter().map(|rowid| rowid..=rowid);
    let earlier = store.pass(database, sink).read_messages(table, generation, again)?;
    let new = before.last_rows[number].rowid.saturating_add(1)..=last_row;
    let mut shares = database.in_shares(new, sink, |connection, rows, sink| {
        Ok(store.pass(connection, sink).read_messages(table, generation, [rows])?)
    })?;
    shares.push(earlier);
    let newest = shares.iter().map(|share| share.newest).max().unwrap_or_default();
    // An answer that was cut off never completes, and must not be read for ever.
    let running = shares.into_iter().flat_map(|share| share.running);
    Ok(running.filter(|(_, created)| *created >= newest.saturating_sub(Moment::DAY)).collect())
}

fn to_read_again(
    connection: &Connection,
    store: &Store,
    number: usize,
    before: &Cursor,
) -> rusqlite::Result<BTreeSet<i64>> {
    let (table, last_read) = (TABLES[number], before.last_rows[number].rowid);
    let mut again: BTreeSet<i64> = before.running[number].iter().map(|(rowid, _)| *rowid).collect();
    if GENERATIONS[number] == Generation::Tables && !matches!(store.parts, Parts::NoTable) && last_read > 0 {
        let query = "SELECT message.rowid FROM part JOIN message ON message.id = message_id WHERE part.rowid > ?";
        for rowid in connection.prepare(query)?.query_map([before.last_rows[2].rowid], |row| row.get::<_, i64>(0))? {
            again.extend(Some(rowid?).filter(|rowid| *rowid <= last_read));
        }
    }
    // An import may be noted only after its messages were read.
    for session in store.imports.sessions_after(before.last_import).filter(|_| last_read > 0) {
        let mut statement =
            connection.prepare_cached(&format!("SELECT rowid FROM {table} WHERE session_id = ? AND rowid <= ?"))?;
        for rowid in statement.query_map(params![session, last_read], |row| row.get(0))? {
            again.insert(rowid?);
        }
    }
    Ok(again)
}
