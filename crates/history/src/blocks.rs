//! Messages' text, packed a hundred or so to a block, since text compresses far better together.

use std::borrow::Cow;
use std::rc::Rc;

use pawtrail_model::Edit;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::{HistoryError, Result};

/// A change to [`Text`] takes a new number, and a way to read the old one.
const FORMAT: u8 = 1;
const COMPRESSION_LEVEL: i32 = 3;
/// The block of a message whose text was lost to damage. A later copy of the message gives it back.
pub(crate) const LOST: i64 = 0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Text {
    pub body: String,
    pub edits: Vec<Edit>,
    /// How much was left out of a message over the limit.
    pub cut_bytes: u64,
}

impl Text {
    pub fn masked(mut self) -> Self {
        let sides = self.edits.iter_mut().flat_map(|edit| [&mut edit.before, &mut edit.after]);
        for piece in std::iter::once(&mut self.body).chain(sides) {
            if let Cow::Owned(masked) = crate::masked(piece) {
                *piece = masked;
            }
        }
        self
    }

    /// All that a search looks at.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = &str> {
        let edits = self.edits.iter().flat_map(|edit| [&edit.path, &edit.after, &edit.before]);
        std::iter::once(&self.body).chain(edits).map(String::as_str).filter(|piece| !piece.is_empty())
    }
}

/// Each text with its message's id and role.
pub(crate) type Block = Vec<(i64, u8, Text)>;

pub(crate) fn pack(block: &Block) -> std::io::Result<Vec<u8>> {
    let bytes = postcard::to_extend(block, vec![FORMAT]).expect("texts have a known length");
    let mut compressor = zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?;
    compressor.include_checksum(true)?;
    compressor.compress(&bytes)
}

pub(crate) fn unpack(packed: &[u8]) -> Result<Block> {
    /// Far above any block that is written, so a damaged header cannot ask for more.
    const LARGEST: u64 = 256 << 20;
    let unpacked = || {
        let size = zstd::zstd_safe::get_frame_content_size(packed).ok()?.filter(|size| *size <= LARGEST)?;
        postcard::from_bytes(zstd::bulk::decompress(packed, size as usize).ok()?.strip_prefix(&[FORMAT])?).ok()
    };
    unpacked().ok_or(HistoryError::Damaged)
}

pub(crate) fn read(connection: &Connection, id: i64) -> Result<Block> {
    let mut statement = connection.prepare_cached("SELECT texts FROM block WHERE id = ?")?;
    unpack(&statement.query_row([id], |row| row.get::<_, Vec<u8>>(0))?)
}

/// Keeps the last few blocks unpacked, since messages are mostly read in the order in which they were written.
pub(crate) struct Texts<'a> {
    connection: &'a Connection,
    recent: Vec<(i64, Rc<Block>)>,
}

impl<'a> Texts<'a> {
    const KEPT: usize = 16;

    pub fn new(connection: &'a Connection) -> Self {
        Self { connection, recent: Vec::new() }
    }

    /// A message that has lost its text says so.
    pub fn get(&mut self, block: i64, message: i64) -> Result<Text> {
        let text = self.intact(block, message)?;
        Ok(text.unwrap_or_else(|| Text { body: "[damaged in the archive]".into(), ..Text::default() }))
    }

    pub fn intact(&mut self, block: i64, message: i64) -> Result<Option<Text>> {
        if block == LOST {
            return Ok(None);
        }
        let known = self.recent.iter().position(|(id, _)| *id == block).map(|place| self.recent.remove(place).1);
        let texts = known.map_or_else(|| read(self.connection, block).map(Rc::new), Ok)?;
        let text = texts.binary_search_by_key(&message, |(id, ..)| *id).map(|place| texts[place].2.clone());
        self.recent.insert(0, (block, texts));
        self.recent.truncate(Self::KEPT);
        text.map(Some).map_err(|_| HistoryError::Damaged)
    }
}
