//! What readers are built from: the traits, the sink, and a driver for each shape of source.

pub(crate) mod any_time;
pub(crate) mod cached;
pub(crate) mod chat_message;
pub(crate) mod content_block;
pub(crate) mod database;
pub(crate) mod edits;
pub(crate) mod file_uri;
pub(crate) mod head;
pub(crate) mod json;
pub(crate) mod lines;
pub(crate) mod local_time;
pub(crate) mod log;
pub(crate) mod model_name;
pub(crate) mod nesting;
pub(crate) mod packed;
pub(crate) mod protobuf;
mod sink;
pub(crate) mod table;
pub(crate) mod tags;
pub(crate) mod tools;
pub(crate) mod utterance;
pub(crate) mod watched;

use std::io;
use std::path::Path;

use pawtrail_model::{Content, Moment};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use sink::{Conversations, Sink};

/// Turns one source into records. The same code serves usage and conversation.
pub trait Reader: Sync {
    fn shape(&self) -> Shape {
        Shape::File
    }

    /// Raise it when a fix changes what the same bytes give, and every source that remains is read again.
    fn version(&self) -> u32 {
        1
    }

    /// Goes on from `cursor` if that still fits the source, and else reads it whole. On an error, nothing is kept.
    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError>;

    /// Whether the source still holds every byte that was read up to `cursor`.
    fn still_holds(&self, _source: &Source, _cursor: &[u8]) -> bool {
        false
    }
}

pub(crate) struct Encrypted;

impl Reader for Encrypted {
    fn read(&self, _: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        sink.content = Content::Encrypted;
        Ok(Progress::WHOLE)
    }
}

/// What must be looked at to see that a source changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    File,
    /// A SQLite file and its WAL.
    Database,
    /// The files directly in a folder.
    Folder,
}

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub path: &'a Path,
    /// The root that it was found under.
    pub root: &'a Path,
}

impl Source<'_> {
    /// The file's name up to its first dot.
    pub(crate) fn stem(&self) -> &str {
        self.path.file_prefix().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    /// The last resort for dating what has no time of its own.
    pub(crate) fn modified(&self) -> Moment {
        let time = self.path.metadata().and_then(|metadata| metadata.modified()).ok();
        time.and_then(|time| jiff::Timestamp::try_from(time).ok()).map(Moment::from).unwrap_or_default()
    }

    /// The name of the folder `levels` above the source; 1 is its parent.
    pub(crate) fn folder_name(&self, levels: usize) -> Option<&str> {
        self.path.ancestors().nth(levels)?.file_name()?.to_str()
    }
}

#[derive(Debug)]
pub struct Progress {
    pub extent: Extent,
    /// The ledger stores it, so it must hold no conversation text.
    pub cursor: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Whole,
    Continued,
}

impl Progress {
    /// For a source that is always read whole.
    pub const WHOLE: Self = Self { extent: Extent::Whole, cursor: Vec::new() };

    pub(crate) fn new(extent: Extent, cursor: &impl Serialize) -> Self {
        Self { extent, cursor: postcard::to_stdvec(cursor).expect("a cursor has a known length") }
    }
}

pub(crate) fn decode_cursor<Cursor: DeserializeOwned>(bytes: &[u8]) -> Option<Cursor> {
    postcard::from_bytes(bytes).ok()
}

/// Why a whole source could not be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error(transparent)]
    Document(#[from] Flaw),
    #[error("{0}")]
    Format(String),
}

/// Why one record could not be read. It never quotes the record, which may be private.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("it is cut short")]
    CutShort,
    #[error("it is not JSON (column {0})")]
    NotJson(usize),
    #[error("a field has an unexpected type or an impossible count (column {0})")]
    BadValue(usize),
    #[error("it has no usable `{0}`")]
    Missing(&'static str),
    #[error("it does not match its checksum")]
    WrongChecksum,
    #[error("it is larger than the limit of {0} MiB")]
    TooLarge(usize),
    #[error("it is nested deeper than the limit of {0} levels")]
    TooDeep(usize),
    #[error("it cannot be read: {0}")]
    Unreadable(#[from] io::Error),
}

impl From<sonic_rs::Error> for Flaw {
    fn from(error: sonic_rs::Error) -> Self {
        match error.classify() {
            sonic_rs::error::Category::Eof => Self::CutShort,
            sonic_rs::error::Category::TypeUnmatched if error.to_string().starts_with(nesting::TOO_DEEP) => {
                Self::TooDeep(nesting::DEEPEST)
            }
            sonic_rs::error::Category::TypeUnmatched => Self::BadValue(error.column()),
            _ => Self::NotJson(error.column()),
        }
    }
}
