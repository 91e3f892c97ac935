//! Reads a database's new and unfinished messages.

use std::collections::BTreeSet;

use foldhash::HashMap;
use pawtrail_model::{Moment, Name};
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

use super::message::{Generation, MessageData, Session, Stored};
use crate::read::database::{self, Columns, LastRow, text};
use crate::read::json::{self, filled};
use crate::read::{Extent, Flaw, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor};

const TABLES: [&str; 3] = ["message", "session_message", "part"];

pub struct Tables;

#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    /// For each of [`TABLES`].
    last_rows: [LastRow; 3],
    /// For each table of messages, the row number and time of those that may yet be updated in place.
    running: [Vec<(i64, i64)>; 2],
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
            if !exists[0] && !exists[1] {
                return Err(ReadError::Format("it has neither a `message` nor a `session_message` table".into()));
            }
            let fits = |cursor: &Cursor| {
                let holds = |(last, table): (&LastRow, _)| last.rowid == 0 || last.is_still_in(connection, table, "id");
                cursor.last_rows.iter().zip(TABLES).all(holds)
            };
            let resumed = cursor.and_then(decode_cursor).filter(fits);
            let extent = if resumed.is_some() { Extent::Continued } else { Extent::Whole };
            let mut pass = Pass { connection, has_parts: exists[2], sessions: HashMap::default(), sink };
            let before = resumed.unwrap_or_default();
            for (number, generation) in [Generation::Tables, Generation::SessionMessages].into_iter().enumerate() {
                if exists[number] {
                    next.running[number] = pass.read_messages(TABLES[number], generation, &before, number)?;
                }
            }
            Ok(Progress::new(extent, &next))
        })
    }
}

struct Pass<'a, 'sink> {
    connection: &'a Connection,
    has_parts: bool,
    sessions: HashMap<Name, Session>,
    sink: &'a mut Sink<'sink>,
}

impl Pass<'_, '_> {
    /// Returns the messages that are still running.
    fn read_messages(
        &mut self,
        table: &str,
        generation: Generation,
        before: &Cursor,
        number: usize,
    ) -> rusqlite::Result<Vec<(i64, i64)>> {
        let (connection, last_read) = (self.connection, before.last_rows[number].rowid);
        let mut again: BTreeSet<i64> = before.running[number].iter().map(|(rowid, _)| *rowid).collect();
        if generation == Generation::Tables && self.has_parts && last_read > 0 {
            let query = "SELECT message.rowid FROM part JOIN message ON message.id = message_id WHERE part.rowid > ?";
            for rowid in
                connection.prepare(query)?.query_map([before.last_rows[2].rowid], |row| row.get::<_, i64>(0))?
            {
                again.extend(Some(rowid?).filter(|rowid| *rowid <= last_read));
            }
        }
        let columns = Columns::of(connection, table)?.select(&["id", "session_id", "type", "time_created", "data"]);
        let query = format!("SELECT {columns}, rowid FROM {table} WHERE rowid BETWEEN ? AND ?");
        let mut statement = connection.prepare(&query)?;
        let (mut running, mut newest) = (Vec::new(), 0i64);
        for (first, last) in again.into_iter().map(|rowid| (rowid, rowid)).chain([(last_read + 1, i64::MAX)]) {
            let mut rows = statement.query([first, last])?;
            while let Some(row) = rows.next()? {
                let (rowid, created) = (row.get(5)?, row.get(3).unwrap_or_default());
                newest = newest.max(created);
                if !self.read_message(table, generation, row)? {
                    running.push((rowid, created));
                }
            }
        }
        // An answer that was cut off never completes, and must not be read for ever.
        running.retain(|(_, created)| *created >= newest.saturating_sub(Moment::DAY));
        Ok(running)
    }

    /// Returns whether the message is final.
    fn read_message(&mut self, table: &str, generation: Generation, row: &Row) -> rusqlite::Result<bool> {
        let [id, session_id, kind, data] = [0, 1, 2, 4].map(|column| text(row, column));
        let (id, session_id) = (id.unwrap_or_default(), session_id.unwrap_or_default());
        if kind
            .as_deref()
            .is_some_and(|kind| kind != "assistant" && !(kind == "user" && self.sink.wants_conversation()))
        {
            return Ok(true);
        }
        let parsed = data.as_deref().ok_or(Flaw::Missing("data")).and_then(json::parse::<MessageData>);
        let Some(data) = self.sink.unless_flawed(format_args!("{table} {id}"), parsed) else { return Ok(true) };
        let role = kind.as_deref().or(filled(&data.role)).unwrap_or_default();
        if role != "assistant" && !self.sink.wants_conversation() {
            return Ok(true);
        }
        let is_final = role != "assistant" || data.time.is_some_and(|time| time.completed.is_some());
        let is_over = is_final || {
            let query = format!("SELECT EXISTS (SELECT 1 FROM {table} WHERE session_id = ? AND time_created > ?)");
            let created: i64 = row.get(3).unwrap_or_default();
            self.connection.prepare_cached(&query)?.query_row(params![session_id, created], |row| row.get(0))?
        };
        let parts = if generation == Generation::Tables && self.has_parts { self.parts(&id)? } else { Vec::new() };
        if !self.sessions.contains_key(&*session_id) {
            let session = self.session(&session_id)?;
            self.sessions.insert(session.id.clone(), session);
        }
        let stored =
            Stored { session: &self.sessions[&*session_id], generation, data: &data, role, parts: &parts, is_over };
        let outcome = stored.read(self.sink);
        self.sink.unless_flawed(format_args!("{table} {id}"), outcome);
        Ok(is_final)
    }

    /// A step's part is short. Asking for the length spares a usage scan the pages that hold tool output.
    fn parts(&self, message: &str) -> rusqlite::Result<Vec<String>> {
        let query = "SELECT data FROM part WHERE message_id = ?1 AND (?2 OR octet_length(data) < 16384) ORDER BY id";
        let wants_all = self.sink.wants_conversation();
        let wanted =
            |row: &Row| Ok(text(row, 0).filter(|data| wants_all || data.contains("step-finish")).map(Into::into));
        let mut statement = self.connection.prepare_cached(query)?;
        statement.query_map(params![message, wants_all], wanted)?.filter_map(Result::transpose).collect()
    }

    fn session(&mut self, id: &str) -> rusqlite::Result<Session> {
        for table in ["session_v2", "session"] {
            let columns = Columns::of(self.connection, table)?;
            if !columns.exist() {
                continue;
            }
            let columns = columns.select(&["parent_id", "directory", "title", "version", "time_created"]);
            let mut statement =
                self.connection.prepare_cached(&format!("SELECT {columns} FROM {table} WHERE id = ?"))?;
            if let Some(row) = statement.query([id])?.next()? {
                let name = |column| text(row, column).filter(|text| !text.is_empty()).map(Name::from);
                let (parent, directory, version, created) = (name(0), name(1), name(3), row.get(4).ok());
                let session =
                    Session { id: id.into(), parent, directory, title: name(2).map(Into::into), version, created };
                session.pass_on_title(self.sink);
                return Ok(session);
            }
        }
        Ok(Session { id: id.into(), ..Session::default() })
    }
}
