//! The archive of usage records. Agents delete their logs, so it is often the only copy.
//!
//! It is one SQLite file, migrated and never thrown away, with no conversation text. Each source has a bookmark and a few
//! segments: packed batches, one more for each append, of which small ones are merged. [`Ledger::load`] pours them all
//! into [`Records`](pawtrail_model::Records), and [`Ledger::save`] stores what a scan found as [`Unsaved`] updates.
//! Sources go to another ledger as [`SentSource`]s, and [`Ledger::receive`] takes them in. After damage,
//! [`Schema::recover`] keeps what can still be read.

mod forget;
mod identity;
mod load;
mod machines;
mod mend;
mod packing;
mod private;
mod projects;
mod receive;
mod recovery;
mod save;
mod send;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use identity::Identity;
pub use load::{Contents, StoredSource};
pub use machines::{MachineKey, Machines};
pub use private::{Schema, create_private_file, create_private_folder, try_lock};
pub use projects::{Located, Projects};
pub use receive::Receipt;
pub use recovery::{Recovery, Salvage, Torn, is_damage};
use rusqlite::Connection;
pub use save::Unsaved;
pub use send::{Held, SentMachine, SentSource};

const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub struct Ledger {
    connection: Connection,
    path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum LedgerError {
    #[error("a newer pawtrail wrote it, and this one leaves it alone")]
    TooNew,
    #[error("some of its records are damaged")]
    Damaged,
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Migration(#[from] rusqlite_migration::Error),
}

impl LedgerError {
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Damaged => true,
            Self::Database(error) | Self::Migration(rusqlite_migration::Error::RusqliteError { err: error, .. }) => {
                is_damage(error)
            }
            Self::TooNew | Self::Io(_) | Self::Migration(_) => false,
        }
    }
}

impl Ledger {
    pub const SCHEMA: Schema = Schema {
        file_name: "ledger.db",
        migrations: &[include_str!("../migrations/01-records.sql")],
        mend: mend::mend,
        rewind: mend::rewind,
    };

    pub fn path(folder: &Path) -> PathBuf {
        Self::SCHEMA.path(folder)
    }

    /// SQLite's count of commits, which tells two apart that a file's time cannot.
    ///
    /// Closing a file drops this process's locks on it, so no transaction may be open.
    pub fn commits(folder: &Path) -> Option<u32> {
        let mut header = [0; 28];
        io::Read::read_exact(&mut std::fs::File::open(Self::path(folder)).ok()?, &mut header).ok()?;
        header.last_chunk().copied().map(u32::from_be_bytes)
    }

    /// Makes the ledger if there is none.
    pub fn open(folder: &Path) -> Result<Self, LedgerError> {
        Ok(Self { connection: Self::SCHEMA.open(folder, LONGEST_WAIT)?, path: Self::path(folder) })
    }

    pub fn recoveries(&self) -> Result<Vec<Recovery>, LedgerError> {
        Ok(Recovery::listed_in(&self.connection, &self.path.with_file_name(""))?)
    }
}
