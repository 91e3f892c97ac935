//! Opens another program's SQLite file without leaving a trace.

use std::fs::{self, File};
use std::io::Read;
use std::ops::{Deref, RangeInclusive};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::{ReadError, Sink, json};

const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// A file that SQLite keeps beside a database, such as `-wal`.
pub fn side_file(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// One consistent view of a database.
pub struct Database {
    connection: Connection,
    address: Address,
}

impl Deref for Database {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

struct Address {
    uri: String,
    is_closed_wal: bool,
}

/// Even a read-only connection makes a WAL database's side files if they are missing, and fails where it cannot. But
/// then no program has the database open, so it is read without locks, and the read is void if one came meanwhile.
pub fn read_only<T>(path: &Path, read: impl FnOnce(&Database) -> Result<T, ReadError>) -> Result<T, ReadError> {
    const WAL_FORMAT: (usize, u8) = (18, 2);
    let mut header = Vec::with_capacity(100);
    File::open(path)?.take(100).read_to_end(&mut header)?;
    let is_closed_wal = header.get(WAL_FORMAT.0) == Some(&WAL_FORMAT.1) && !side_file(path, "-shm").exists();
    let options = match is_closed_wal {
        false => "",
        true if !side_file(path, "-wal").exists() => "?immutable=1",
        true if cfg!(windows) => "?vfs=win32-none",
        true => "?vfs=unix-none",
    };

    let modified = || is_closed_wal.then(|| fs::metadata(path)?.modified()).transpose();
    let before = modified()?;
    let escaped = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let address = Address { uri: format!("file:{escaped}{options}"), is_closed_wal };
    let value = read(&Database { connection: address.connect()?, address })?;
    if modified()? != before { Err(changed_meanwhile()) } else { Ok(value) }
}

fn changed_meanwhile() -> ReadError {
    ReadError::Format("it changed while it was read; the next run reads it again".into())
}

impl Address {
    fn connect(&self) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&self.uri, flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // Else a query is planned anew for each value that is bound to it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.busy_timeout(LONGEST_WAIT)?;
        if self.is_closed_wal {
            // Keeps the WAL's index in memory instead of in a `-shm` file.
            connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
        }
        // Most pages are read once, and a small cache stays in the core's own.
        connection.execute_batch("PRAGMA query_only = ON; BEGIN; PRAGMA cache_size = -400")?;
        Ok(connection)
    }
}

impl Database {
    /// Lets every core take a share of a usage scan of these rows, and returns what each gave, in order.
    ///
    /// A share can see a later state than this view, so a cursor must be taken from this view.
    pub fn in_shares<T: Send>(
        &self,
        rows: RangeInclusive<i64>,
        sink: &mut Sink,
        read: impl Fn(&Connection, RangeInclusive<i64>, &mut Sink) -> Result<T, ReadError> + Sync,
    ) -> Result<Vec<T>, ReadError> {
        /// With fewer, a connection of its own costs a share more than it saves.
        const FEWEST_ROWS: i64 = 128;
        let (first, count) = (*rows.start(), rows.end().saturating_sub(*rows.start()).saturating_add(1));
        // Rows differ in size, so there are more shares than cores.
        let shares = (count / FEWEST_ROWS).min(4 * rayon::current_num_threads() as i64);
        if shares < 2 || sink.wants_conversation() {
            return Ok(vec![read(self, rows, sink)?]);
        }
        // A `VACUUM` can renumber the rows, and counts as a change of the schema.
        let layout = |view: &Connection| view.pragma_query_value(None, "schema_version", |row| row.get::<_, i64>(0));
        let (address, own_layout) = (&self.address, layout(self)?);
        let start = |number: i64| first + count / shares * number;
        let share = |number: i64| {
            let (connection, mut sink) = (address.connect()?, Sink::default());
            if layout(&connection)? != own_layout {
                return Err(changed_meanwhile());
            }
            let last = if number + 1 == shares { *rows.end() } else { start(number + 1) - 1 };
            Ok((read(&connection, start(number)..=last, &mut sink)?, sink.batch, sink.damage))
        };
        let shares = (0..shares).into_par_iter().map(share).collect::<Result<Vec<_>, _>>()?;
        let join = |(value, batch, damage)| {
            sink.append(batch, damage);
            value
        };
        Ok(shares.into_iter().map(join).collect())
    }
}

/// A table's columns, or none if there is no such table.
pub struct Columns(Vec<String>);

impl Columns {
    pub fn of(connection: &Connection, table: &str) -> rusqlite::Result<Self> {
        let mut names = Vec::new();
        connection.pragma(None, "table_xinfo", table, |row| row.get(1).map(|name| names.push(name)))?;
        Ok(Self(names))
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
