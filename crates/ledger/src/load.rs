use foldhash::{HashMap, HashSet};
use pawtrail_model::{AgentId, Batch, Bookmark, Key, Records, SourceId, SourceName};
use rusqlite::OptionalExtension;

use crate::{Ledger, LedgerError, Unsaved, packing};

/// The ledger as of one moment.
#[derive(Default)]
pub struct Contents {
    pub records: Records,
    pub machine: Option<String>,
    /// Sources of which a segment could not be unpacked.
    pub damaged: HashSet<SourceId>,
    sources: HashMap<i64, StoredSource>,
}

pub struct StoredSource {
    pub id: SourceId,
    pub bookmark: Option<Bookmark>,
    pub(crate) revision: i64,
}

pub(crate) fn row_id(source: Key) -> i64 {
    source.short() as i64
}

impl Contents {
    pub fn source(&self, key: Key) -> Option<&StoredSource> {
        self.sources.get(&row_id(key))
    }

    pub fn sources(&self) -> impl Iterator<Item = &StoredSource> {
        self.sources.values()
    }
}

impl Ledger {
    /// Loads the sources of the agents that are `wanted`.
    pub fn load(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Contents, LedgerError> {
        /// No packed call is shorter, and room that is never filled costs no memory.
        const BYTES_PER_CALL: i64 = 32;
        let snapshot = rusqlite::Transaction::new_unchecked(&self.connection, rusqlite::TransactionBehavior::Deferred)?;
        let machine = snapshot.query_row("SELECT machine FROM ledger", [], |row| row.get(0)).optional()?;
        let mut contents = Contents { machine, ..Contents::default() };
        let size = |name| snapshot.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        contents.records.reserve_calls((size("page_count")? * size("page_size")? / BYTES_PER_CALL) as usize);

        let mut statement = snapshot.prepare("SELECT id, agent, path, revision, bookmark FROM source")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let agent = row.get_ref(1)?.as_str().map_err(|_| LedgerError::Damaged)?;
            if wanted(agent) {
                let id = contents.records.add_source(SourceName { agent: AgentId::new(agent), path: row.get(2)? });
                let bookmark = row.get_ref(4)?.as_blob().ok().and_then(packing::bookmark);
                contents.sources.insert(row.get(0)?, StoredSource { id, bookmark, revision: row.get(3)? });
            }
        }

        let mut statement = snapshot.prepare("SELECT source, records FROM segment")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let Some(source) = contents.sources.get_mut(&row.get(0)?) else { continue };
            match row.get_ref(1)?.as_blob().map_err(|_| LedgerError::Damaged).and_then(packing::batch) {
                Ok(batch) => contents.records.add(source.id, batch),
                Err(_) => {
                    source.bookmark = None;
                    contents.damaged.insert(source.id);
                }
            }
        }
        Ok(contents)
    }

    /// What a source holds once an update that supersedes its records is applied, whether or not that can be saved.
    pub fn records_after(&self, update: &Unsaved) -> Result<Batch, LedgerError> {
        let segments = crate::save::segments_of(&self.connection, update.row_id)?;
        update.applied_to(segments.iter().map(|(_, bytes)| bytes.as_slice()))
    }

    /// Each working directory's repository.
    pub fn projects(&self) -> Result<HashMap<String, String>, LedgerError> {
        let mut statement = self.connection.prepare("SELECT cwd, repository FROM project")?;
        Ok(statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?)
    }
}
