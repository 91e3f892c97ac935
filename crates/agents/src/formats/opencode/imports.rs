//! The messages that MiMo Code copied from other agents' stores, counts included.

use foldhash::{HashMap, HashSet};
use pawtrail_model::{Key, Moment, Name};
use rusqlite::Connection;

use super::message::MessageData;
use super::{Dialect, FAMILY};
use crate::read::database::{Columns, text};
use crate::read::json::{self, filled};

#[derive(Default)]
pub struct Imports {
    by_session: HashMap<Name, Vec<Import>>,
    /// Of each message that was brought.
    marks: HashSet<Key>,
}

struct Import {
    millis: i64,
    /// Early builds keep no list.
    messages: Option<HashSet<Name>>,
}

/// What a fork keeps when it copies a message under a new id.
fn mark(data: &MessageData, created: Moment) -> Key {
    Key::of(FAMILY, (created, filled(&data.role), data.route()))
}

impl Imports {
    pub fn of(connection: &Connection) -> rusqlite::Result<Self> {
        let mut imports = Self::default();
        for table in ["external_import", "claude_import"] {
            let columns = Columns::of(connection, table)?;
            if !columns.exist() {
                continue;
            }
            let columns = columns.select(&["session_id", "time_imported", "message_ids"]);
            let mut statement = connection.prepare(&format!("SELECT {columns} FROM {table}"))?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                let import =
                    Import { millis: row.get(1)?, messages: text(row, 2).and_then(|ids| json::parse(&ids).ok()) };
                imports.by_session.entry(text(row, 0).unwrap_or_default().into()).or_default().push(import);
            }
        }
        Ok(imports)
    }

    /// Only the conversation needs these marks. Copied counts give way to a claim, in whichever order they are read.
    pub fn mark_messages(&mut self, connection: &Connection) -> rusqlite::Result<()> {
        for session in self.by_session.keys() {
            let mut statement = connection.prepare_cached("SELECT id, data FROM message WHERE session_id = ?")?;
            let mut rows = statement.query([session.as_str()])?;
            while let Some(row) = rows.next()? {
                let [id, data] = [0, 1].map(|column| text(row, column).unwrap_or_default());
                let Ok(data) = json::parse::<MessageData>(&data) else { continue };
                let created = data.created(Dialect::Mimo).ok().filter(|created| self.brought(session, &id, *created));
                self.marks.extend(created.map(|created| mark(&data, created)));
            }
        }
        Ok(())
    }

    pub fn has_copy(&self, data: &MessageData, created: Moment) -> bool {
        !self.marks.is_empty() && self.marks.contains(&mark(data, created))
    }

    pub fn brought(&self, session: &str, message: &str, created: Moment) -> bool {
        self.by_session.get(session).into_iter().flatten().any(|import| match &import.messages {
            Some(messages) => messages.contains(message),
            None => created.millis() < import.millis,
        })
    }

    pub fn latest(&self) -> i64 {
        self.by_session.values().flatten().map(|import| import.millis).max().unwrap_or_default()
    }

    pub fn sessions_after(&self, millis: i64) -> impl Iterator<Item = &str> {
        let recent =
            self.by_session.iter().filter(move |(_, imports)| imports.iter().any(|import| import.millis > millis));
        recent.map(|(session, _)| session.as_str())
    }
}
