//! The messages that MiMo Code copied from other agents' stores, counts included.

use foldhash::{HashMap, HashSet};
use pawtrail_model::{Moment, Name};
use rusqlite::Connection;

use crate::read::database::{Columns, text};
use crate::read::json;

#[derive(Default)]
pub struct Imports(HashMap<Name, Vec<Import>>);

struct Import {
    millis: i64,
    /// Early builds keep no list.
    messages: Option<HashSet<Name>>,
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
                imports.0.entry(text(row, 0).unwrap_or_default().into()).or_default().push(import);
            }
        }
        Ok(imports)
    }

    pub fn brought(&self, session: &str, message: &str, created: Moment) -> bool {
        self.0.get(session).into_iter().flatten().any(|import| match &import.messages {
            Some(messages) => messages.contains(message),
            None => created.millis() < import.millis,
        })
    }

    pub fn latest(&self) -> i64 {
        self.0.values().flatten().map(|import| import.millis).max().unwrap_or_default()
    }

    pub fn sessions_after(&self, millis: i64) -> impl Iterator<Item = &str> {
        let recent = self.0.iter().filter(move |(_, imports)| imports.iter().any(|import| import.millis > millis));
        recent.map(|(session, _)| session.as_str())
    }
}
