//! The archive of conversations, and search over it.
//!
//! [`History::sync`] copies what is new in agents' stores into one SQLite file: a row for each message, however many
//! copies it has, and its text in a compressed block. Messages belong to [`Thread`]s, and every question is asked
//! [`Within`] some threads and times. The search index beside the archive is derived from it, and is made again
//! whenever it is missing, stale or damaged.

mod activity;
mod blocks;
mod collect;
mod entries;
mod exchange;
mod forget;
mod index;
mod mend;
mod paths;
mod search;
mod secrets;
mod snippet;
mod store;
mod sync;
mod threads;
mod titles;
mod words;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use activity::{FileEdit, ToolCount};
pub use blocks::Text;
pub use entries::{Entry, Within};
pub use exchange::{Intake, Outgoing, SentTitle};
pub use forget::Doomed;
pub use paths::normalised;
use pawtrail_ledger::{LedgerError, Recovery, Schema, is_damage};
use rusqlite::Connection;
pub use search::{Hit, Hits, Search};
pub use secrets::masked;
pub use snippet::Snippet;
pub use store::Incoming;
pub use sync::{Policy, Reading, Synced};
pub use threads::{Thread, Threads};
pub use titles::{StoredTitle, Titles};

pub struct History {
    connection: Connection,
    folder: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("some of its text is damaged")]
    Damaged,
    #[error(transparent)]
    Open(#[from] LedgerError),
    /// It could not say what must not be copied.
    #[error(transparent)]
    Ledger(LedgerError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error("its search index: {0}")]
    Index(#[from] tantivy::TantivyError),
}

type Result<T> = std::result::Result<T, HistoryError>;

impl HistoryError {
    pub fn is_damage(&self) -> bool {
        match self {
            Self::Damaged => true,
            Self::Open(error) => error.is_damage(),
            Self::Database(error) => is_damage(error),
            Self::Ledger(_) | Self::Io(_) | Self::Index(_) => false,
        }
    }
}

impl History {
    pub const SCHEMA: Schema = Schema {
        file_name: "history.db",
        migrations: &[include_str!("../migrations/01-conversations.sql")],
        mend: mend::mend,
        rewind: mend::rewind,
    };

    pub fn path(folder: &Path) -> PathBuf {
        Self::SCHEMA.path(folder)
    }

    /// Makes the archive if there is none. `longest_wait` is for a run that is writing to it.
    pub fn open(folder: &Path, longest_wait: Duration) -> Result<Self> {
        let connection = Self::SCHEMA.open(folder, longest_wait)?;
        connection.set_prepared_statement_cache_capacity(32);
        Ok(Self { connection, folder: folder.into() })
    }

    pub fn recoveries(&self) -> Result<Vec<Recovery>> {
        Ok(Recovery::listed_in(&self.connection, &self.folder)?)
    }

    /// Held while the archive or its index is written.
    fn lock(&self) -> Result<File> {
        Ok(Self::SCHEMA.lock(&self.folder)?)
    }
}
