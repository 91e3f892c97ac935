//! Opens a database of pawtrail's own: private to the user, migrated, and never one from a newer version.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use crate::{LedgerError, Salvage, Torn};

pub(crate) const PAGE_SIZE: usize = 16384;

pub struct Schema {
    pub file_name: &'static str,
    /// Only ever added to.
    pub migrations: &'static [&'static str],
    /// Removes the rows that cannot be trusted, and writes nothing if there are none.
    pub mend: fn(&Connection, &Torn) -> Result<Salvage, LedgerError>,
    /// After a recovery, has the stores read again.
    pub rewind: fn(&Connection, &Salvage) -> Result<(), LedgerError>,
}

impl Schema {
    pub fn path(&self, folder: &Path) -> PathBuf {
        folder.join(self.file_name)
    }

    /// The rollback journal is kept: unlike a WAL, it lets a run that changes nothing write nothing.
    pub fn open(&self, folder: &Path, longest_wait: Duration) -> Result<Connection, LedgerError> {
        let path = self.path(folder);
        if !path.try_exists()? {
            self.create(folder)?;
        }
        let (mut connection, version) = self.connect(&path, longest_wait)?;
        if version < self.migrations.len() {
            let _one_at_a_time = self.lock(folder)?;
            self.migrate(&mut connection)?;
        }
        Ok(connection)
    }

    /// Keeps out other runs that would make, migrate or recover it.
    pub fn lock(&self, folder: &Path) -> io::Result<File> {
        let file = create_private_file(&self.path(folder).with_extension("lock"))?;
        file.lock()?;
        Ok(file)
    }

    /// With how many migrations it has had.
    pub(crate) fn connect(&self, path: &Path, longest_wait: Duration) -> Result<(Connection, usize), LedgerError> {
        let mut connection = Connection::open(path)?;
        // Else a query is planned anew for each value that is bound to it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.busy_timeout(longest_wait)?;
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        let version = match connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize {
            0 => return Err(LedgerError::Damaged),
            version if version > self.migrations.len() => return Err(LedgerError::TooNew),
            version => version,
        };
        // Pages are read once, in order, so a cache of them would only take memory that must first be cleared.
        connection.pragma_update(None, "cache_size", 32)?;
        // What was forgotten must not linger, nor a recovery find what was replaced.
        connection.pragma_update(None, "secure_delete", true)?;
        Ok((connection, version))
    }

    /// It takes its name only once it has its tables, so an empty file is always a damaged one.
    fn create(&self, folder: &Path) -> Result<(), LedgerError> {
        create_private_folder(folder)?;
        let (_one_at_a_time, path) = (self.lock(folder)?, self.path(folder));
        if path.try_exists()? {
            return Ok(());
        }
        let unfinished = path.with_extension("new");
        [&unfinished, &path.with_extension("db-journal")].into_iter().try_for_each(|left| remove_if_there(left))?;
        // SQLite gives its journal the permissions of the database.
        create_private_file(&unfinished)?;
        let mut connection = Connection::open(&unfinished)?;
        // A new database has nothing to lose, and its first save flushes it whole.
        connection.execute_batch(&format!(
            "PRAGMA page_size = {PAGE_SIZE}; PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF"
        ))?;
        self.migrate(&mut connection)?;
        drop(connection);
        Ok(fs::rename(unfinished, path)?)
    }

    fn migrate(&self, connection: &mut Connection) -> rusqlite_migration::Result<()> {
        Migrations::from_iter(self.migrations.iter().copied().map(M::up)).to_latest(connection)
    }
}

pub(crate) fn remove_if_there(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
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
