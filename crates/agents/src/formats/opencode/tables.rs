//! Reads a database's new and unfinished messages.

use std::collections::BTreeSet;

use foldhash::HashMap;
use pawtrail_model::{Moment, Name};
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

use super::imports::Imports;
use super::message::{Generation, MessageData, Session, Stored};
use super::parts::Parts;
use super::{Dialect, zcode};
use crate::read::database::{self, Columns, LastRow, text};
use crate::read::json::{self, filled};
use crate::read::{Extent, Flaw, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor};

const TABLES: [&str; 3] = ["message", "session_message", "part"];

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
                true if counts_steps && resumed.is_none() => Parts::all_steps(source.path, next.last_rows[2].rowid)?,
                true => Parts::looked_up(connection, counts_steps)?,
            };
            let session_queries = session_queries(connection)?;
            let mut pass = Pass {
                dialect: self.0,
                connection,
                parts,
                session_queries,
                imports,
                sessions: HashMap::default(),
                sink,
            };
            let before = resumed.unwrap_or_default();
            if self.0 == Dialect::ZCode {
                next.requests = zcode::read_requests(&mut pass, &before.requests)?;
            }
            let wants_messages = self.0 != Dialect::ZCode || pass.sink.wants_conversation();
            for (number, generation) in [Generation::Tables, Generation::SessionMessages].into_iter().enumerate() {
                if exists[number] && wants_messages {
                    next.running[number] = pass.read_messages(TABLES[number], generation, &before, number)?;
                }
            }
            Ok(Progress::new(extent, &next))
        })
    }
}

/// The newer table first.
fn session_queries(connection: &Connection) -> rusqlite::Result<Vec<String>> {
    let mut queries = Vec::new();
    for table in ["session_v2", "session"] {
        let columns = Columns::of(connection, table)?;
        let selected = columns.select(&["parent_id", "directory", "title", "version", "time_created", "task_type"]);
        queries.extend(columns.exist().then(|| format!("SELECT {selected} FROM {table} WHERE id = ?")));
    }
    Ok(queries)
}

pub struct Pass<'a, 'sink> {
    dialect: Dialect,
    pub connection: &'a Connection,
    parts: Parts,
    session_queries: Vec<String>,
    imports: Imports,
    pub sessions: HashMap<Name, Session>,
    pub sink: &'a mut Sink<'sink>,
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
        if generation == Generation::Tables && !matches!(self.parts, Parts::NoTable) && last_read > 0 {
            let query = "SELECT message.rowid FROM part JOIN message ON message.id = message_id WHERE part.rowid > ?";
            for rowid in
                connection.prepare(query)?.query_map([before.last_rows[2].rowid], |row| row.get::<_, i64>(0))?
            {
                again.extend(Some(rowid?).filter(|rowid| *rowid <= last_read));
            }
        }
        // An import may be noted only after its messages were read.
        for session in self.imports.sessions_after(before.last_import).filter(|_| last_read > 0) {
            let mut statement =
                connection.prepare_cached(&format!("SELECT rowid FROM {table} WHERE session_id = ? AND rowid <= ?"))?;
            for rowid in statement.query_map(params![session, last_read], |row| row.get(0))? {
                again.insert(rowid?);
            }
        }
        let columns =
            Columns::of(connection, table)?.select(&["id", "session_id", "type", "time_created", "data", "agent_id"]);
        let query = format!("SELECT {columns}, rowid FROM {table} WHERE rowid BETWEEN ? AND ?");
        let mut statement = connection.prepare(&query)?;
        let (mut running, mut newest) = (Vec::new(), 0i64);
        for (first, last) in again.into_iter().map(|rowid| (rowid, rowid)).chain([(last_read + 1, i64::MAX)]) {
            let mut rows = statement.query([first, last])?;
            while let Some(row) = rows.next()? {
                let (rowid, created) = (row.get(6)?, row.get(3).unwrap_or_default());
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
        let [id, session_id, kind, data, agent] = [0, 1, 2, 4, 5].map(|column| text(row, column));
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
        let written = row.get(3).ok().filter(|_| self.dialect == Dialect::ZCode).and_then(Moment::from_millis);
        let created = data.created(self.dialect).or_else(|flaw| written.ok_or(flaw));
        let Some(created) = self.sink.unless_flawed(format_args!("{table} {id}"), created) else { return Ok(true) };
        if self.imports.brought(&session_id, &id, created) || self.imports.has_copy(&data, created) {
            data.disown(created, self.sink);
            return Ok(true);
        }
        let is_final = role != "assistant" || data.time.is_some_and(|time| time.completed.is_some());
        let is_over = is_final || {
            let query = format!("SELECT EXISTS (SELECT 1 FROM {table} WHERE session_id = ? AND time_created > ?)");
            let created: i64 = row.get(3).unwrap_or_default();
            self.connection.prepare_cached(&query)?.query_row(params![session_id, created], |row| row.get(0))?
        };
        let is_over =
            is_over || (self.dialect == Dialect::ZCode && zcode::has_answered(self.connection, &session_id, created)?);
        let parts = if generation == Generation::Tables { self.parts.take(self.connection, &id)? } else { Vec::new() };
        self.look_up(&session_id)?;
        let (dialect, session) = (self.dialect, &self.sessions[&*session_id]);
        let agent = agent.as_deref().filter(|agent| !matches!(*agent, "" | "main"));
        let stored = Stored { dialect, session, agent, generation, data: &data, created, role, parts: &parts, is_over };
        let outcome = stored.read(self.sink);
        self.sink.unless_flawed(format_args!("{table} {id}"), outcome);
        Ok(is_final)
    }

    /// Sees to it that `sessions` has this one.
    pub fn look_up(&mut self, id: &str) -> rusqlite::Result<()> {
        if !self.sessions.contains_key(id) {
            let session = self.session(id)?;
            self.sessions.insert(id.into(), session);
        }
        Ok(())
    }

    fn session(&mut self, id: &str) -> rusqlite::Result<Session> {
        for query in &self.session_queries {
            let mut statement = self.connection.prepare_cached(query)?;
            if let Some(row) = statement.query([id])?.next()? {
                let name = |column| text(row, column).filter(|text| !text.is_empty()).map(Name::from);
                let (parent, directory, version, created) = (name(0), name(1), name(3), row.get(4).ok());
                let parent = parent.filter(|_| name(5).as_deref() != Some("fork"));
                let session =
                    Session { id: id.into(), parent, directory, title: name(2).map(Into::into), version, created };
                session.pass_on_title(self.sink);
                return Ok(session);
            }
        }
        Ok(Session { id: id.into(), ..Session::default() })
    }
}
