//! Opens a database of pawtrail's own: private to the user, migrated, and never one from a newer version.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use crate::LedgerError;

pub struct Schema {
    pub file_name: &'static str,
    /// Only ever added to.
    pub migrations: &'static [&'static str],
}

impl Schema {
    /// The rollback journal is kept: unlike a WAL, it lets a run that changes nothing write nothing.
    pub fn open(&self, folder: &Path, longest_wait: Duration) -> Result<Connection, LedgerError> {
        let path = folder.join(self.file_name);
        if !path.try_exists()? {
            create_private_folder(folder)?;
            // SQLite gives its journal the permissions of the database.
            create_private_file(&path)?;
        }
        let mut connection = Connection::open(&path)?;
        // Else a query is planned anew for each value that is bound to it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.busy_timeout(longest_wait)?;
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        // Pages are read once, in order, so a cache of them would only take memory that must first be cleared.
        connection.pragma_update(None, "cache_size", 32)?;
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if version as usize > self.migrations.len() {
            return Err(LedgerError::TooNew);
        }
        if (version as usize) < self.migrations.len() {
            let one_at_a_time = create_private_file(&path.with_extension("lock"))?;
            one_at_a_time.lock()?;
            connection.pragma_update(None, "page_size", 16384)?;
            // A new database has nothing to lose, and its first save flushes it whole.
            connection.pragma_update(None, "synchronous", if version == 0 { "OFF" } else { "FULL" })?;
            Migrations::from_iter(self.migrations.iter().copied().map(M::up)).to_latest(&mut connection)?;
            connection.pragma_update(None, "synchronous", "FULL")?;
        }
        Ok(connection)
    }
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

pub fn create_private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}

/// `None` if another process has the lock. It lasts until the file is dropped.
pub fn try_lock(path: &Path) -> io::Result<Option<File>> {
    path.parent().map_or(Ok(()), create_private_folder)?;
    let file = create_private_file(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
