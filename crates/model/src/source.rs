use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Batch, Key, Moment, Name};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AgentId(Name);

impl AgentId {
    pub fn new(id: &str) -> Self {
        Self(id.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// One file, database or folder of one agent. It may be long gone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceName {
    pub agent: AgentId,
    pub path: String,
}

impl SourceName {
    pub fn key(&self) -> Key {
        Self::key_of(self.agent.as_str(), self.path.as_ref())
    }

    pub fn key_of(agent: &str, path: &Path) -> Key {
        Key::of("source", (agent, path.to_str().map_or_else(|| path.to_string_lossy(), Into::into)))
    }
}

/// Taken before a read, so that a write during the read shows as a change next time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub size: u64,
    pub modified: Moment,
    /// A hash of the finer details: exact times, file numbers, a database's WAL.
    #[serde(with = "postcard::fixint::le")]
    pub details: u64,
}

/// How far a source has been read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub fingerprint: Fingerprint,
    pub reader_version: u32,
    /// The source has only ever grown, so reading it again finds every record that it ever gave.
    pub intact: bool,
    /// How much the source has grown since it last gave any usage.
    pub barren_bytes: u64,
    pub damage: Damage,
    /// The reader's own note of where to go on.
    #[serde(with = "serde_bytes")]
    pub cursor: Vec<u8>,
    pub content: Content,
}

/// Why a source may give less usage than its size suggests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    #[default]
    Usual,
    /// It tells of calls whose counts the agent did not store.
    Uncounted,
    /// It lies in a folder that several agents share, and is not this one's.
    AnotherAgents,
    /// It only shows that the agent is in use.
    Encrypted,
}

/// The records of a source that could not be read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Damage {
    pub skipped: u64,
    /// The place and cause of the first. It never quotes the record.
    pub first: Option<String>,
}

impl Damage {
    pub fn note(&mut self, describe: impl FnOnce() -> String) {
        self.skipped += 1;
        self.first.get_or_insert_with(describe);
    }

    pub fn followed_by(self, later: Self) -> Self {
        Self { skipped: self.skipped + later.skipped, first: self.first.or(later.first) }
    }
}

/// What a read means for the records that a source gave before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The read went on from the bookmark, or is the first.
    Extend,
    /// The source was rewritten and read again. What it no longer holds stays: it was billed.
    Reread,
    /// A better reader read a rewritten source. Its records win by key, and the others stay.
    Correct,
    /// The read is the whole truth: a snapshot, or a better reader's pass over an intact source.
    Replace,
}

/// The outcome of reading one source.
#[derive(Debug)]
pub struct Update {
    pub source: SourceName,
    pub change: Change,
    pub bookmark: Bookmark,
    pub batch: Batch,
}
