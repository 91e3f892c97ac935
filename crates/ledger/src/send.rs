//! What a ledger tells another: its machines, and each source with its generation.

use pawtrail_model::{AgentId, Batch, Content, LedgerId, Machine, MachineId, Moment, Name, SourceName, Tombstones};
use rusqlite::{Transaction, TransactionBehavior};
use serde::{Deserialize, Serialize};

use crate::load::content;
use crate::save::{folded, segments_of};
use crate::{Ledger, LedgerError, MachineKey, Machines, machines, packing};

/// A source, but for its records.
pub struct Held {
    pub name: SourceName,
    pub machine: MachineId,
    /// Raised by the ledger that reads it, when records are replaced or corrected. The highest wins whole.
    pub generation: i64,
    /// Raised by every change to it in this ledger.
    pub revision: i64,
    /// As in [`StoredSource`](crate::StoredSource).
    pub content: Option<Content>,
    row_id: i64,
}

#[derive(Serialize, Deserialize)]
pub struct SentMachine {
    /// The sender's, by which all else that it sends names the machine.
    pub key: MachineKey,
    /// The one that reads it, which need not be the sender.
    pub ledger: LedgerId,
    pub home: Option<String>,
    pub name: Name,
    /// When that ledger said so. The latest name stands.
    pub heard: Moment,
}

#[derive(Serialize, Deserialize)]
pub struct SentSource {
    pub machine: MachineKey,
    pub name: SourceName,
    pub generation: i64,
    /// It tells of calls whose counts the agent did not store.
    pub lacks_counts: bool,
    pub batch: Batch,
}

impl SentSource {
    /// An empty one is, if it takes the place of an earlier generation or stands for calls with no counts.
    pub(crate) fn is_worth_telling(&self) -> bool {
        !self.batch.is_empty() || self.generation > 1 || self.lacks_counts
    }
}

impl Ledger {
    /// While it is held, every read sees one state, and no other run can save.
    pub fn as_of_now(&self) -> Result<Transaction<'_>, LedgerError> {
        Ok(Transaction::new_unchecked(&self.connection, TransactionBehavior::Deferred)?)
    }

    /// In order of agent and path, so that like records lie together.
    pub fn held(&self, machines: &Machines) -> Result<Vec<Held>, LedgerError> {
        let query =
            "SELECT id, agent, path, generation, revision, machine, bookmark FROM source ORDER BY agent, path, id";
        let held = |row: &rusqlite::Row| {
            let name = SourceName { agent: AgentId::new(row.get_ref(1)?.as_str()?), path: row.get(2)? };
            let Some(machine) = machines.of_source(row.get(5)?, &name.path) else { return Ok(None) };
            let content = content(packing::bookmark(row.get_ref(6)?.as_blob()?).as_ref());
            Ok(Some(Held {
                name,
                machine,
                content,
                generation: row.get(3)?,
                revision: row.get(4)?,
                row_id: row.get(0)?,
            }))
        };
        let mut statement = self.connection.prepare(query)?;
        Ok(statement.query_map([], held)?.filter_map(Result::transpose).collect::<Result<_, _>>()?)
    }

    /// All of a source's records, but for those in damaged segments, of which [`Ledger::load`] tells.
    pub fn batch(&self, source: &Held) -> Result<Batch, LedgerError> {
        Ok(folded(&segments_of(&self.connection, source.row_id)?))
    }

    /// `None` if it has nothing to say.
    pub fn sent_source(
        &self,
        source: &Held,
        machines: &Machines,
        lacks_counts: bool,
    ) -> Result<Option<SentSource>, LedgerError> {
        // Sightings are for the watchdog of the reader that made them.
        let batch = Batch { sightings: Vec::new(), ..self.batch(source)? };
        let (machine, name, generation) = (machines.key(source.machine), source.name.clone(), source.generation);
        Ok(Some(SentSource { machine, name, generation, lacks_counts, batch }).filter(SentSource::is_worth_telling))
    }

    /// `own` is this ledger's identity.
    pub fn sent_machines(
        &self,
        own: LedgerId,
        machines: &Machines,
        now: Moment,
        takes: impl Fn(&Machine) -> bool,
    ) -> Result<Vec<SentMachine>, LedgerError> {
        let stored = machines::stored(&self.connection)?;
        let sent = |machine: &Machine| {
            let imported = stored.iter().find(|(known, _)| known.ledger.is_some() && known == machine);
            let (heard, Machine { name, ledger, home }) = (imported.map_or(now, |(_, heard)| *heard), machine.clone());
            SentMachine { key: MachineKey::of(machine), ledger: ledger.unwrap_or(own), home, name, heard }
        };
        Ok(machines.iter().filter(|machine| takes(machine)).map(sent).collect())
    }

    pub fn tombstones(&self) -> Result<Tombstones, LedgerError> {
        crate::forget::stored(&self.connection)
    }
}
