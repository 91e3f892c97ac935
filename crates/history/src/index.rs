//! The full-text index. It holds terms and how often they occur, and neither text nor positions: the archive has the
//! text, which makes the index a third of the size and twice as quick to build.

use std::fs;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use pawtrail_ledger::create_private_folder;
use pawtrail_scan::Meter;
use tantivy::schema::{FAST, Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, IndexWriter, TantivyDocument, TantivyError};

use crate::words::Terms;
use crate::{History, HistoryError, Result, blocks};

/// Raise it when terms or fields change, and every index is made again.
const LAYOUT: u32 = 2;
const MEMORY_PER_THREAD: usize = 40 << 20;
const MOST_THREADS: usize = 4;
/// Below this much compressed text, starting more threads costs more than it saves.
const SMALL_JOB: u64 = 1 << 20;

pub(crate) const TEXT: Field = Field::from_field_id(0);
const MESSAGE: Field = Field::from_field_id(1);
/// A message's id, shifted to make room for its role.
pub(crate) const MESSAGE_COLUMN: &str = "message";
pub(crate) const ROLE_BITS: u32 = 3;

fn schema() -> Schema {
    let indexing = TextFieldIndexing::default().set_tokenizer("terms").set_index_option(IndexRecordOption::WithFreqs);
    let mut schema = Schema::builder();
    schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    schema.add_u64_field(MESSAGE_COLUMN, FAST);
    schema.build()
}

impl History {
    fn index_folder(&self) -> PathBuf {
        self.folder.join("index")
    }

    /// Also checks every byte of the index against its checksums.
    pub fn update_index(&self, meter: &dyn Meter) -> Result<()> {
        self.with_index(true, meter, |_| Ok(()))
    }

    /// Runs `read` on an index that holds all of the archive. If anything about the index fails, it is made again.
    pub(crate) fn with_index<T>(
        &self,
        check_all: bool,
        meter: &dyn Meter,
        read: impl Fn(&Index) -> Result<T>,
    ) -> Result<T> {
        let _lock = self.lock()?;
        let attempt = || read(&self.current_index(check_all, meter)?);
        match catch_unwind(AssertUnwindSafe(attempt)) {
            Ok(Err(HistoryError::Index(_))) | Err(_) => self.remove_index().and_then(|()| attempt()),
            Ok(outcome) => outcome,
        }
    }

    pub(crate) fn remove_index(&self) -> Result<()> {
        match fs::remove_dir_all(self.index_folder()) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn current_index(&self, check_all: bool, meter: &dyn Meter) -> Result<Index> {
        let query = "SELECT epoch, (SELECT coalesce(max(id), 0) FROM block) FROM archive";
        let (epoch, last_block): (String, i64) = self.connection.query_one(query, [], |row| row.try_into())?;
        // An index notes what it was made from, and the last block that it holds.
        let made_from = format!("{LAYOUT} {epoch} ");
        let folder = self.index_folder();
        let (index, indexed) = if folder.try_exists()? {
            let index = Index::open_in_dir(&folder)?;
            let indexed = index.load_metas()?.payload.and_then(|note| note.strip_prefix(&made_from)?.parse().ok());
            let is_sound = !(check_all || self.index_was_touched()?) || index.validate_checksum()?.is_empty();
            let indexed = indexed.filter(|indexed| *indexed <= last_block && is_sound && index.schema() == schema());
            (index, Some(indexed.ok_or_else(|| TantivyError::InternalError("it does not fit the archive".into()))?))
        } else {
            create_private_folder(&folder)?;
            (Index::create_in_dir(&folder, schema())?, None)
        };
        index.tokenizers().register("terms", Terms::default());
        if indexed != Some(last_block) {
            let mut writer = self.index_blocks_after(indexed.unwrap_or_default(), &index, meter)?;
            let mut commit = writer.prepare_commit()?;
            commit.set_payload(&format!("{made_from}{last_block}"));
            commit.commit()?;
            writer.wait_merging_threads()?;
            self.make_index_private()?;
        }
        Ok(index)
    }

    fn index_blocks_after(&self, indexed: i64, index: &Index, meter: &dyn Meter) -> Result<IndexWriter> {
        let size = "SELECT coalesce(sum(length(texts)), 0) FROM block WHERE id > ?";
        let size = self.connection.query_one(size, [indexed], |row| row.get::<_, i64>(0))? as u64;
        meter.begin("Indexing", size);
        let threads = if size < SMALL_JOB { 1 } else { rayon::current_num_threads().min(MOST_THREADS) };
        let writer: IndexWriter = index.writer_with_num_threads(threads, threads * MEMORY_PER_THREAD)?;
        let mut statement = self.connection.prepare("SELECT texts FROM block WHERE id > ? ORDER BY id")?;
        let mut rows = statement.query([indexed])?;
        while let Some(row) = rows.next()? {
            let packed = row.get_ref(0)?.as_blob().unwrap_or_default();
            for (id, role, text) in blocks::unpack(packed)? {
                let mut document =
                    TantivyDocument::with_capacity(text.pieces().map(|piece| piece.len() + 8).sum::<usize>() + 8);
                document.add_u64(MESSAGE, (id as u64) << ROLE_BITS | u64::from(role));
                text.pieces().for_each(|piece| document.add_text(TEXT, piece));
                writer.add_document(document)?;
            }
            meter.advance(packed.len() as u64);
        }
        Ok(writer)
    }

    /// The list of segments is written after them, so a later write to one was not ours.
    fn index_was_touched(&self) -> Result<bool> {
        let listed = fs::metadata(self.index_folder().join("meta.json"))?.modified()?;
        let segments = fs::read_dir(self.index_folder())?
            .flatten()
            .filter(|file| !file.file_name().as_encoded_bytes().starts_with(b"."));
        Ok(segments.filter_map(|file| file.metadata().ok()?.modified().ok()).any(|modified| modified > listed))
    }

    /// Their folder is private already, but files get copied out of folders.
    fn make_index_private(&self) -> Result<()> {
        #[cfg(unix)]
        for file in fs::read_dir(self.index_folder())? {
            fs::set_permissions(file?.path(), std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        Ok(())
    }
}
