//! Turns rows of messages into what the counting rules take.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use pawtrail_model::{Moment, Name};
use rusqlite::{Connection, Row, params};

use super::imports::Imports;
use super::message::{Generation, MessageData, Session, Stored};
use super::parts::Parts;
use super::{Dialect, zcode};
use crate::read::database::{Columns, text};
use crate::read::json::{self, filled};
use crate::read::{Flaw, Sink};

/// What all passes over one database share.
pub struct Store {
    dialect: Dialect,
    pub parts: Parts,
    pub imports: Imports,
    /// The newer table first.
    session_queries: Vec<String>,
}

impl Store {
    pub fn new(connection: &Connection, dialect: Dialect, parts: Parts, imports: Imports) -> rusqlite::Result<Self> {
        let mut session_queries = Vec::new();
        for table in ["session_v2", "session"] {
            let columns = Columns::of(connection, table)?;
            let selected = columns.select(&["parent_id", "directory", "title", "version", "time_created", "task_type"]);
            session_queries.extend(columns.exist().then(|| format!("SELECT {selected} FROM {table} WHERE id = ?")));
        }
        Ok(Self { dialect, parts, imports, session_queries })
    }

    pub fn pass<'a, 'sink>(&'a self, connection: &'a Connection, sink: &'a mut Sink<'sink>) -> Pass<'a, 'sink> {
        Pass { store: self, connection, sessions: HashMap::default(), sink }
    }
}

pub struct Pass<'a, 'sink> {
    store: &'a Store,
    pub connection: &'a Connection,
    pub sessions: HashMap<Name, Session>,
    pub sink: &'a mut Sink<'sink>,
}

#[derive(Default)]
pub struct Passed {
    /// The row number and time of each message that is not final.
    pub running: Vec<(i64, i64)>,
    pub newest: i64,
}

impl Pass<'_, '_> {
    pub fn read_messages(
        &mut self,
        table: &str,
        generation: Generation,
        ranges: impl IntoIterator<Item = RangeInclusive<i64>>,
    ) -> rusqlite::Result<Passed> {
        let columns = ["id", "session_id", "type", "time_created", "data", "agent_id"];
        let columns = Columns::of(self.connection, table)?.select(&columns);
        let query = format!("SELECT {columns}, rowid FROM {table} WHERE rowid BETWEEN ? AND ?");
        let (mut statement, mut passed) = (self.connection.prepare(&query)?, Passed::default());
        for range in ranges {
            let mut rows = statement.query(range.into_inner())?;
            while let Some(row) = rows.next()? {
                let (rowid, created) = (row.get(6)?, row.get(3).unwrap_or_default());
                passed.newest = passed.newest.max(created);
                if !self.read_message(table, generation, row)? {
                    passed.running.push((rowid, created));
                }
            }
        }
        Ok(passed)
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
        let written = || row.get(3).ok().filter(|_| self.store.dialect == Dialect::ZCode).and_then(Moment::from_millis);
        let created = data.created(self.store.dialect).or_else(|flaw| written().ok_or(flaw));
        let Some(created) = self.sink.unless_flawed(format_args!("{table} {id}"), created) else { return Ok(true) };
        if self.store.imports.brought(&session_id, &id, created) || self.store.imports.has_copy(&data, created) {
            data.disown(created, self.sink);
            return Ok(true);
        }
        let is_final = role != "assistant" || data.time.is_some_and(|time| time.completed.is_some());
        let is_over = is_final || {
            let query = format!("SELECT EXISTS (SELECT 1 FROM {table} WHERE session_id = ? AND time_created > ?)");
            let created: i64 = row.get(3).unwrap_or_default();
            self.connection.prepare_cached(&query)?.query_row(params![session_id, created], |row| row.get(0))?
        };
        let is_over = is_over
            || (self.store.dialect == Dialect::ZCode && zcode::has_answered(self.connection, &session_id, created)?);
        let parts =
            if generation == Generation::Tables { self.store.parts.of(self.connection, &id)? } else { Vec::new() };
        self.look_up(&session_id)?;
        let (dialect, session) = (self.store.dialect, &self.sessions[&*session_id]);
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
        for query in &self.store.session_queries {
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
