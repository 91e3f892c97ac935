use foldhash::{HashMap, HashMapExt, HashSet};
use pawtrail_model::{AgentId, Bookmark, Content, Key, LedgerId, MachineId, Records, SourceId, SourceName, Tombstones};
use rusqlite::types::ValueRef;

use crate::save::segments_of;
use crate::{Ledger, LedgerError, Machines, Unsaved, packing};

/// The ledger as of one moment.
#[derive(Default)]
pub struct Contents {
    pub records: Records,
    /// To be applied to whatever is read from now on.
    pub tombstones: Tombstones,
    sources: HashMap<i64, StoredSource>,
}

pub struct StoredSource {
    pub id: SourceId,
    pub machine: MachineId,
    /// `None` for one that was imported.
    pub bookmark: Option<Bookmark>,
    /// What its last read found, here or on the machine that it was imported from. `None` if no reader has said.
    pub content: Option<Content>,
    pub(crate) revision: i64,
}

pub(crate) fn content(bookmark: Option<&Bookmark>) -> Option<Content> {
    bookmark.filter(|bookmark| **bookmark != Bookmark::default()).map(|bookmark| bookmark.content)
}

pub(crate) fn row_id(source: Key) -> i64 {
    source.short() as i64
}

/// `ledger` is the one that reads it, if that is another.
pub(crate) fn source_id(name: &SourceName, ledger: Option<LedgerId>) -> i64 {
    row_id(ledger.map_or(name.key(), |ledger| Key::of("imported", (ledger, name.key()))))
}

pub(crate) fn stored_bookmark(column: ValueRef) -> Result<Option<Bookmark>, LedgerError> {
    match column {
        ValueRef::Blob([]) => Ok(None),
        column => column.as_blob().ok().and_then(packing::bookmark).map(Some).ok_or(LedgerError::Damaged),
    }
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
    /// By itself, and not through a bundle.
    pub fn has_read(&self, source: &SourceName) -> Result<bool, LedgerError> {
        Ok(self.connection.prepare("SELECT 1 FROM source WHERE id = ?")?.exists([row_id(source.key())])?)
    }

    /// Loads the sources that are `wanted`, as they are once the `unsaved` updates are applied.
    pub fn load(
        &self,
        machines: &Machines,
        wanted: &dyn Fn(&SourceName, MachineId) -> bool,
        unsaved: &[Unsaved],
    ) -> Result<Contents, LedgerError> {
        /// About what a call takes of the file, with its share of the rest.
        const BYTES_PER_CALL: i64 = 84;
        let snapshot = self.as_of_now()?;
        let number = |query| snapshot.query_one(query, [], |row| row.get::<_, i64>(0));
        let calls = (number("PRAGMA page_count")? * number("PRAGMA page_size")? / BYTES_PER_CALL) as usize;
        let sources = number("SELECT count(*) FROM source")? as usize;
        let (records, sources) = (Records::with_capacity(sources, calls), HashMap::with_capacity(sources));
        let mut contents = Contents { records, sources, tombstones: crate::forget::stored(&snapshot)? };
        contents.records.set_machines(machines.to_vec());
        let superseded: HashSet<_> =
            unsaved.iter().filter(|update| update.supersedes()).map(|update| update.row_id).collect();

        let mut statement = snapshot.prepare("SELECT id, agent, path, revision, bookmark, machine FROM source")?;
        let (mut rows, mut unwanted) = (statement.query([])?, HashSet::default());
        while let Some(row) = rows.next()? {
            let agent = row.get_ref(1)?.as_str().map_err(|_| LedgerError::Damaged)?;
            let name = SourceName { agent: AgentId::new(agent), path: row.get(2)? };
            let (row_id, imported): (i64, Option<i64>) = (row.get(0)?, row.get(5)?);
            let machine = machines.of_source(imported, &name.path);
            // The id is a hash of the name, and so its checksum.
            let is_sound = match machine {
                Some(machine) => row_id == source_id(&name, machines[machine.index()].ledger),
                None => snapshot.prepare_cached("SELECT 1 FROM machine WHERE id = ?")?.exists([imported])?,
            };
            if !is_sound {
                return Err(LedgerError::Damaged);
            }
            if let Some(machine) = machine.filter(|it| wanted(&name, *it)) {
                let id = contents.records.add_source_on(name, machine);
                let bookmark = stored_bookmark(row.get_ref(4)?)?;
                let (content, bookmark) = (content(bookmark.as_ref()), bookmark.filter(|_| imported.is_none()));
                contents.sources.insert(row_id, StoredSource { id, machine, bookmark, content, revision: row.get(3)? });
            } else {
                unwanted.insert(row_id);
            }
        }

        // SQLite does not notice a page that has lost rows, or that stands in for another. The index and the order tell.
        let mut left = number("SELECT count(*) FROM segment INDEXED BY segment_by_source")?;
        let mut statement = snapshot.prepare("SELECT id, source, records FROM segment")?;
        let (mut rows, mut last) = (statement.query([])?, i64::MIN);
        while let Some(row) = rows.next()? {
            let (place, id) = (row.get(0)?, row.get(1)?);
            match contents.sources.get(&id) {
                _ if std::mem::replace(&mut last, place) >= place => return Err(LedgerError::Damaged),
                Some(source) if !superseded.contains(&id) => {
                    let packed = row.get_ref(2)?.as_blob().map_err(|_| LedgerError::Damaged)?;
                    contents.records.add(source.id, packing::batch(packed)?);
                }
                None if !unwanted.contains(&id) => return Err(LedgerError::Damaged),
                _ => {}
            }
            left -= 1;
        }
        if left != 0 {
            return Err(LedgerError::Damaged);
        }

        for update in unsaved {
            let known = contents.sources.get(&update.row_id).map(|source| source.id);
            let machine = machines.holding(update.source.path.as_ref());
            let id = known.unwrap_or_else(|| contents.records.add_source_on(update.source.clone(), machine));
            let earlier = if update.supersedes() { segments_of(&snapshot, update.row_id)? } else { Vec::new() };
            contents.records.add(id, update.applied_to(earlier.iter().map(|(_, bytes)| bytes.as_slice()))?);
        }
        Ok(contents)
    }
}
