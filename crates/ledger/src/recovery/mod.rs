//! Sets a damaged database aside, and makes it anew from what can still be read.
//!
//! The file is copied and then rewritten in place, so that SQLite's own locks keep every other run out.

mod pages;
mod salvage;

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use pawtrail_model::Moment;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode};
use serde::{Deserialize, Serialize};

use self::pages::Pages;
pub use self::salvage::Torn;
use crate::private::{PAGE_SIZE, remove_if_there};
use crate::{LedgerError, Schema, create_private_file, packing};

const LONGEST_WAIT: Duration = Duration::from_secs(60);
const SET_ASIDE: &str = "damaged-";

/// What a recovery found. It counts a ledger's records, or an archive's messages.
#[derive(Default, Serialize, Deserialize)]
pub struct Salvage {
    pub kept: u64,
    pub lost: u64,
    /// The paths of logs that lost records which could not be counted.
    pub lost_from: Vec<String>,
    pub may_lack_more: bool,
    /// The list of what the user had removed is not whole.
    pub may_recall_forgotten: bool,
    /// Some working directories may have lost their repositories.
    pub may_lack_projects: bool,
}

impl Salvage {
    pub fn has_loss(&self) -> bool {
        self.lost > 0 || !self.lost_from.is_empty() || self.may_lack_more
    }
}

#[derive(Serialize, Deserialize)]
pub struct Recovery {
    /// The name of the damaged file, which lies beside the new one.
    pub set_aside: String,
    pub at: Moment,
    pub salvage: Salvage,
}

impl Recovery {
    /// Those whose damaged file the user has not yet taken out of the folder.
    pub fn listed_in(connection: &Connection, folder: &Path) -> rusqlite::Result<Vec<Self>> {
        let mut statement = connection.prepare("SELECT packed FROM recovery")?;
        let packed: Vec<Vec<u8>> = statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let all = packed.iter().filter_map(|packed| packing::unpack::<Self>(packed));
        Ok(all.filter(|recovery| folder.join(&recovery.set_aside).exists()).collect())
    }
}

/// Damage can show as nearly any error, so this names those that it is not. A check of the whole file has the last word.
pub fn is_damage(error: &rusqlite::Error) -> bool {
    use ErrorCode::*;
    !matches!(
        error.sqlite_error_code(),
        Some(
            PermissionDenied
                | DatabaseBusy
                | DatabaseLocked
                | OutOfMemory
                | ReadOnly
                | SystemIoFailure
                | DiskFull
                | CannotOpen
                | FileLockingProtocolFailed
        )
    )
}

impl Schema {
    /// There from when damage is met until it is dealt with. Once the file is set aside, it holds that copy's name.
    fn marker(&self, folder: &Path) -> PathBuf {
        self.path(folder).with_extension("suspect")
    }

    /// Leaves word for a run that can recover it, since this one is in the middle of using it.
    pub fn suspect(&self, folder: &Path) -> io::Result<()> {
        create_private_file(&self.marker(folder)).map(drop)
    }

    pub fn is_suspect(&self, folder: &Path) -> bool {
        self.marker(folder).exists()
    }

    /// Every damaged file that is still in the folder.
    pub fn set_aside_in(&self, folder: &Path) -> Vec<PathBuf> {
        let start = self.path(folder).with_extension(SET_ASIDE);
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
        files.filter(|path| path.to_string_lossy().starts_with(&*start.to_string_lossy())).collect()
    }

    /// Does nothing to a file that is sound, as when another run has just recovered it. A kill only delays it.
    pub fn recover(&self, folder: &Path, now: Moment) -> Result<(), LedgerError> {
        let _lock = self.lock(folder)?;
        let path = self.path(folder);
        match path.try_exists()?.then(|| self.check(&path)) {
            Some(Err(error)) if error.is_damage() => self.rebuild(folder, now)?,
            checked => checked.unwrap_or(Ok(()))?,
        }
        Ok(remove_if_there(&self.marker(folder))?)
    }

    fn check(&self, path: &Path) -> Result<(), LedgerError> {
        let (mut connection, version) = self.connect(path, LONGEST_WAIT)?;
        // What mending writes here must never reach the file.
        connection.pragma_update(None, "cache_spill", false)?;
        let (trial, new) = (connection.transaction()?, Connection::open_in_memory()?);
        new.execute_batch(&self.migrations[..version].concat())?;
        let verdict: String = trial.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" || definitions(&trial)? != definitions(&new)? {
            return Err(LedgerError::Damaged);
        }
        check_texts(&trial)?;
        if version == self.migrations.len() {
            (self.mend)(&trial, &Torn::default())?;
        }
        if trial.total_changes() == 0 { Ok(()) } else { Err(LedgerError::Damaged) }
    }

    fn rebuild(&self, folder: &Path, now: Moment) -> Result<(), LedgerError> {
        // Closing a file drops this process's locks on it, so this outlives the connection.
        let damaged = File::open(self.path(folder))?;
        let mut connection = Connection::open(self.path(folder))?;
        connection.busy_timeout(LONGEST_WAIT)?;
        // With this, SQLite takes the file for empty, whatever it holds.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
        connection.execute_batch("BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; ROLLBACK")?;

        let begun = fs::read_to_string(self.marker(folder)).ok().filter(|name| folder.join(name).is_file());
        let earlier_copy = begun.as_ref().map(|name| File::open(folder.join(name))).transpose()?;
        let pages = Pages::of(earlier_copy.as_ref().unwrap_or(&damaged))?;
        let version = pages.version().filter(|version| *version > 0).unwrap_or(self.migrations.len());
        let (done, to_do) = self.migrations.split_at_checked(version).ok_or(LedgerError::TooNew)?;
        let set_aside = begun.map_or_else(|| self.set_aside(&damaged, folder, now), Ok)?;
        let copy = File::open(folder.join(&set_aside))?;

        connection.execute_batch(&format!("PRAGMA page_size = {PAGE_SIZE}; VACUUM"))?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, false)?;
        connection.pragma_update(None, "secure_delete", true)?;
        let transaction = connection.transaction()?;
        // A run that still has the file open must see that its tables have moved.
        transaction.pragma_update(None, "schema_version", now.millis() % (1 << 30))?;
        transaction.execute_batch(&done.concat())?;
        let torn = salvage::salvage(&Pages::of(&copy)?, &transaction)?;
        transaction.execute_batch(&to_do.concat())?;
        transaction.pragma_update(None, "user_version", self.migrations.len() as u32)?;
        let salvage = (self.mend)(&transaction, &torn)?;
        (self.rewind)(&transaction, &salvage)?;
        let recovery = Recovery { set_aside, at: now, salvage };
        transaction.execute("INSERT INTO recovery VALUES (?)", [packing::pack(&recovery)])?;
        Ok(transaction.commit()?)
    }

    /// Returns the copy's name, once it is safe on the disk.
    fn set_aside(&self, mut damaged: &File, folder: &Path, now: Moment) -> io::Result<String> {
        let (day, path) = (now.timestamp().strftime("%F"), self.path(folder));
        let mut names = (1..).map(|number| path.with_extension(format!("{SET_ASIDE}{day}-{number}.db")));
        let (unfinished, aside) = (path.with_extension("copying"), names.find(|it| !it.exists()).unwrap_or_default());
        remove_if_there(&unfinished)?;
        damaged.rewind()?;
        let mut copy = create_private_file(&unfinished)?;
        io::copy(&mut damaged, &mut copy).and_then(|_| copy.sync_all()).inspect_err(|_| {
            let _ = fs::remove_file(&unfinished);
        })?;
        fs::rename(unfinished, &aside)?;
        let name = aside.file_name().unwrap_or_default().to_string_lossy();
        remove_if_there(&self.marker(folder))?;
        let mut marker = create_private_file(&self.marker(folder))?;
        marker.write_all(name.as_bytes()).and_then(|()| marker.sync_all())?;
        Ok(name.into())
    }
}

/// Each table's and index's name and columns.
fn definitions(connection: &Connection) -> rusqlite::Result<Vec<(String, Option<String>)>> {
    let query = "SELECT tree.name, it.name FROM sqlite_schema tree LEFT JOIN pragma_table_info(tree.name) it
        ORDER BY tree.name, cid";
    connection.prepare(query)?.query_map([], |row| row.try_into())?.collect()
}

/// SQLite's own check lets invalid UTF-8 pass.
fn check_texts(connection: &Connection) -> Result<(), LedgerError> {
    let mut tables = connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    for table in tables.query_map([], |row| row.get::<_, String>(0))? {
        let mut statement = connection.prepare(&format!("SELECT * FROM {}", table?))?;
        let (columns, mut rows) = (statement.column_count(), statement.query([])?);
        while let Some(row) = rows.next()? {
            let is_invalid = |value| matches!(value, Ok(ValueRef::Text(text)) if str::from_utf8(text).is_err());
            if (0..columns).map(|column| row.get_ref(column)).any(is_invalid) {
                return Err(LedgerError::Damaged);
            }
        }
    }
    Ok(())
}
