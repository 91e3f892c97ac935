//! Opens another program's SQLite file without leaving a trace.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::{ReadError, json};

const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// A file that SQLite keeps beside a database, such as `-wal`.
pub fn side_file(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Runs `read` on one consistent view of the database.
///
/// Even a read-only connection makes a WAL database's side files if they are missing, and fails where it cannot. But
/// then no program has the database open, so it is read without locks, and the read is void if one came meanwhile.
pub fn read_only<T>(path: &Path, read: impl FnOnce(&Connection) -> Result<T, ReadError>) -> Result<T, ReadError> {
    const WAL_FORMAT: (usize, u8) = (18, 2);
    let mut header = Vec::new();
    File::open(path)?.take(100).read_to_end(&mut header)?;
    let is_closed_wal = header.get(WAL_FORMAT.0) == Some(&WAL_FORMAT.1) && !side_file(path, "-shm").exists();
    let options = match (is_closed_wal, side_file(path, "-wal").exists()) {
        (false, _) => "",
        (true, false) => "?immutable=1",
        (true, true) if cfg!(windows) => "?vfs=win32-none",
        (true, true) => "?vfs=unix-none",
    };

    let modified = || fs::metadata(path).and_then(|metadata| metadata.modified());
    let before = modified()?;
    let escaped = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("file:{escaped}{options}"), flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // Else a query is planned anew for each value that is bound to it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.busy_timeout(LONGEST_WAIT)?;
    if is_closed_wal {
        // Keeps the WAL's index in memory instead of in a `-shm` file.
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    connection.execute_batch("PRAGMA query_only = ON; BEGIN")?;
    let value = read(&connection)?;
    if is_closed_wal && modified()? != before {
        return Err(ReadError::Format("it changed while it was read; the next run reads it again".into()));
    }
    Ok(value)
}

/// A table's columns, or none if there is no such table.
pub struct Columns(Vec<String>);

impl Columns {
    pub fn of(connection: &Connection, table: &str) -> rusqlite::Result<Self> {
        let mut statement = connection.prepare_cached("SELECT name FROM pragma_table_xinfo(?)")?;
        statement.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>().map(Self)
    }

    pub fn exist(&self) -> bool {
        !self.0.is_empty()
    }

    /// A list for `SELECT`, with `NULL` for each column that this version of the schema lacks.
    pub fn select(&self, wanted: &[&str]) -> String {
        let or_null = |name: &&str| {
            if self.0.iter().any(|column| column == name) { format!("\"{name}\"") } else { "NULL".into() }
        };
        wanted.iter().map(or_null).collect::<Vec<String>>().join(", ")
    }
}

/// A column as text, whether it was stored as text or as a blob, valid or not.
pub fn text<'row>(row: &'row Row, column: usize) -> Option<std::borrow::Cow<'row, str>> {
    match row.get_ref(column).ok()? {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(json::text_of(bytes)),
        _ => None,
    }
}

/// The last row of a table that gains rows at its end. A later read starts after it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LastRow {
    pub rowid: i64,
    id: Option<String>,
}

impl LastRow {
    /// `id` is an SQL expression that tells rows apart.
    pub fn of(connection: &Connection, table: &str, id: &str) -> rusqlite::Result<Self> {
        Self::at_or_before(connection, table, id, i64::MAX)
    }

    /// Deleting the last rows frees their numbers, and `VACUUM` can change them all.
    pub fn is_still_in(&self, connection: &Connection, table: &str, id: &str) -> bool {
        Self::at_or_before(connection, table, id, self.rowid)
            .is_ok_and(|now| (now.rowid, &now.id) == (self.rowid, &self.id))
    }

    fn at_or_before(connection: &Connection, table: &str, id: &str, rowid: i64) -> rusqlite::Result<Self> {
        let query =
            format!("SELECT rowid, CAST({id} AS TEXT) FROM {table} WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1");
        let row = |row: &Row| Ok(Self { rowid: row.get(0)?, id: text(row, 1).map(Into::into) });
        Ok(connection.query_row(&query, [rowid], row).optional()?.unwrap_or_default())
    }
}
