use pawtrail_model::{Batch, Change, SourceName, Tombstones, Update};
use rusqlite::{Connection, params};

use crate::identity::begin_life;
use crate::load::row_id;
use crate::{Ledger, LedgerError, Located, Machines, StoredSource, forget, packing};

/// An update, packed and waiting to be saved.
pub struct Unsaved {
    pub source: SourceName,
    pub change: Change,
    pub(crate) row_id: i64,
    /// The revision that the read went on from, or 0 for a new source.
    revision: i64,
    bookmark: Vec<u8>,
    records: Option<Vec<u8>>,
}

impl Unsaved {
    pub fn new(update: &Update, stored: Option<&StoredSource>) -> Self {
        Self {
            source: update.source.clone(),
            change: update.change,
            row_id: row_id(update.source.key()),
            revision: stored.map_or(0, |stored| stored.revision),
            bookmark: packing::pack(&update.bookmark),
            records: (!update.batch.is_empty()).then(|| packing::pack(&update.batch)),
        }
    }

    /// About what it takes of memory, and of the ledger.
    pub fn size(&self) -> usize {
        self.source.path.len() + self.bookmark.len() + self.records.as_ref().map_or(0, Vec::len)
    }

    /// Whether records that the source gave before stop counting.
    pub fn supersedes(&self) -> bool {
        matches!(self.change, Change::Replace | Change::Correct)
    }

    pub(crate) fn applied_to<'a>(&self, segments: impl Iterator<Item = &'a [u8]>) -> Result<Batch, LedgerError> {
        let new = self.records.as_deref().map_or_else(|| Ok(Batch::default()), packing::batch)?;
        let old = || {
            segments.map(packing::batch).try_fold(Batch::default(), |all, next| next.map(|next| all.extended_by(next)))
        };
        Ok(match self.change {
            Change::Extend => old()?.extended_by(new),
            Change::Reread => old()?.reread_as(new),
            Change::Correct => old()?.corrected_by(new),
            Change::Replace => new,
        })
    }
}

impl Ledger {
    /// Saves all or nothing, and takes what it saved out of `updates`. One to a source that another run has saved
    /// meanwhile stays, and is left to the next run.
    pub fn save(
        &mut self,
        updates: &mut Vec<Unsaved>,
        projects: &[Located],
        machines: &Machines,
    ) -> Result<(), LedgerError> {
        updates.sort_unstable_by_key(|update| update.row_id);
        let transaction = self.connection.transaction()?;
        begin_life(&transaction)?;
        machines.save_homes(&transaction)?;
        // Something may have been forgotten since the updates were read.
        let tombstones = forget::stored(&transaction)?;
        if tombstones != Tombstones::default() {
            for records in updates.iter_mut().filter_map(|update| update.records.as_mut()) {
                *records = forget::what_is_left(&tombstones, records)?;
            }
        }
        let mut overtaken = Vec::new();
        for update in &*updates {
            if save_bookmark(&transaction, update)? {
                save_records(&transaction, update)?;
            } else {
                overtaken.push(update.row_id);
            }
        }
        for (machine, cwd, repository) in projects {
            let values = params![machines.key(*machine).0, cwd, repository];
            transaction.prepare_cached("INSERT OR IGNORE INTO project VALUES (?, ?, ?)")?.execute(values)?;
        }
        transaction.commit()?;
        updates.retain(|update| overtaken.binary_search(&update.row_id).is_ok());
        Ok(())
    }
}

/// Returns whether the source was still as the scan had found it.
fn save_bookmark(connection: &Connection, update: &Unsaved) -> rusqlite::Result<bool> {
    let Unsaved { source, row_id, revision, bookmark, .. } = update;
    // With the clock in it, a ledger that was rolled back still outranks what it had sent before.
    let statement = "INSERT INTO source VALUES (?1, ?2, ?3, 1, 1, ?4, NULL) ON CONFLICT DO UPDATE
        SET revision = revision + 1, generation = iif(?5, max(generation + 1, unixepoch()), generation), bookmark = ?4
        WHERE revision = ?6";
    let values = params![row_id, source.agent.as_str(), source.path, bookmark, update.supersedes(), revision];
    Ok(connection.prepare_cached(statement)?.execute(values)? == 1)
}

fn save_records(connection: &Connection, update: &Unsaved) -> Result<(), LedgerError> {
    let insert = |records: &[u8]| {
        let mut statement = connection.prepare_cached("INSERT INTO segment (source, records) VALUES (?, ?)")?;
        statement.execute(params![update.row_id, records]).map(drop)
    };
    let absorbed = match (update.change, &update.records) {
        _ if update.revision == 0 => Vec::new(),
        (Change::Extend | Change::Reread, None) => Vec::new(),
        (Change::Extend, Some(records)) => small_last_segments(connection, update.row_id, records.len())?,
        _ => segments_of(connection, update.row_id)?,
    };
    // Damaged bytes are never overwritten: they may be all that is left of some calls.
    let absorbed: Vec<_> = absorbed.into_iter().filter(|(_, bytes)| packing::batch(bytes).is_ok()).collect();
    if absorbed.is_empty() {
        return Ok(update.records.as_deref().map_or(Ok(()), insert)?);
    }
    let merged = update.applied_to(absorbed.iter().map(|(_, bytes)| bytes.as_slice()))?;
    let packed = packing::pack(&merged);
    if matches!(absorbed.as_slice(), [(_, only)] if *only == packed) {
        return Ok(());
    }
    for (id, _) in absorbed {
        connection.prepare_cached("DELETE FROM segment WHERE id = ?")?.execute([id])?;
    }
    Ok(if merged.is_empty() { Ok(()) } else { insert(&packed) }?)
}

/// Without those that are damaged.
pub(crate) fn folded(segments: &[(i64, Vec<u8>)]) -> Batch {
    segments.iter().filter_map(|(_, bytes)| packing::batch(bytes).ok()).fold(Batch::default(), Batch::extended_by)
}

pub(crate) fn segments_of(connection: &Connection, source: i64) -> rusqlite::Result<Vec<(i64, Vec<u8>)>> {
    segments_from(connection, source, 0)
}

fn segments_from(connection: &Connection, source: i64, first: i64) -> rusqlite::Result<Vec<(i64, Vec<u8>)>> {
    let query = "SELECT id, records FROM segment WHERE source = ? AND id >= ? ORDER BY id";
    connection.prepare_cached(query)?.query_map([source, first], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
}

/// Like carrying in a binary counter: a source keeps few segments, and no record is rewritten often.
fn small_last_segments(connection: &Connection, source: i64, new_size: usize) -> rusqlite::Result<Vec<(i64, Vec<u8>)>> {
    /// Rewriting this much dirties one page, as any write does.
    const ALWAYS_MERGED: i64 = 4096;
    let query = "SELECT id, length(records) FROM segment WHERE source = ? ORDER BY id DESC";
    let (mut first, mut merged_size) = (i64::MAX, new_size as i64);
    for segment in connection.prepare_cached(query)?.query_map([source], |row| Ok((row.get(0)?, row.get(1)?)))? {
        let (id, size): (i64, i64) = segment?;
        if size > ALWAYS_MERGED.max(2 * merged_size) {
            break;
        }
        (first, merged_size) = (id, merged_size + size);
    }
    segments_from(connection, source, first)
}
