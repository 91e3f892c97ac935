//! What a ledger tells another: its id, and each source with its generation.

use std::fs;

use pawtrail_model::{AgentId, Batch, Key, LedgerId, Machine, MachineId, Moment, Name, SourceName, Tombstones};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};
use serde::{Deserialize, Serialize};

use crate::machines::{self, host_name};
use crate::save::{folded, segments_of};
use crate::{Ledger, LedgerError, MachineKey, Machines};

/// A source, but for its records.
pub struct Held {
    pub name: SourceName,
    pub machine: MachineId,
    /// Raised by the ledger that reads it, when records are replaced or corrected. The highest wins whole.
    pub generation: i64,
    /// Raised by every change to it in this ledger.
    pub revision: i64,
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
    pub batch: Batch,
}

/// An empty source is, if it takes the place of an earlier generation.
pub(crate) fn is_worth_telling(batch: &Batch, generation: i64) -> bool {
    !batch.is_empty() || generation > 1
}

pub(crate) fn begin_life(connection: &Connection) -> rusqlite::Result<()> {
    let statement =
        "INSERT INTO ledger SELECT lower(hex(randomblob(16))), ?, NULL WHERE NOT EXISTS (SELECT 1 FROM ledger)";
    connection.execute(statement, [host_name().as_str()]).map(drop)
}

impl Ledger {
    /// A copy of the file, as in a copied home, draws a new one: two ledgers' generations cannot be compared.
    pub fn identity(&mut self) -> Result<LedgerId, LedgerError> {
        let metadata = fs::metadata(&self.path)?;
        #[cfg(unix)]
        let number = std::os::unix::fs::MetadataExt::ino(&metadata);
        #[cfg(not(unix))]
        let number = 0;
        let file = Key::of("file", (number, metadata.created().ok())).to_string();
        let drawn = |connection: &Connection| {
            connection.query_row("SELECT id FROM ledger WHERE file = ?", [&file], |row| row.get::<_, String>(0))
        };
        if drawn(&self.connection).optional()?.is_none() {
            let transaction = self.connection.transaction()?;
            begin_life(&transaction)?;
            let statement = "UPDATE ledger SET id = lower(hex(randomblob(16))), file = ?1 WHERE file IS NOT ?1";
            transaction.execute(statement, [&file])?;
            transaction.commit()?;
        }
        let bits = u128::from_str_radix(&drawn(&self.connection)?, 16).map_err(|_| LedgerError::Damaged)?;
        Ok(LedgerId(Key::from_bits(bits)))
    }

    /// While it is held, every read sees one state, and no other run can save.
    pub fn as_of_now(&self) -> Result<Transaction<'_>, LedgerError> {
        Ok(Transaction::new_unchecked(&self.connection, TransactionBehavior::Deferred)?)
    }

    /// In order of agent and path, so that like records lie together.
    pub fn held(&self, machines: &Machines) -> Result<Vec<Held>, LedgerError> {
        let query = "SELECT id, agent, path, generation, revision, machine FROM source ORDER BY agent, path, id";
        let held = |row: &rusqlite::Row| {
            let name = SourceName { agent: AgentId::new(row.get_ref(1)?.as_str()?), path: row.get(2)? };
            let Some(machine) = machines.of_source(row.get(5)?, &name.path) else { return Ok(None) };
            Ok(Some(Held { name, machine, generation: row.get(3)?, revision: row.get(4)?, row_id: row.get(0)? }))
        };
        let mut statement = self.connection.prepare(query)?;
        Ok(statement.query_map([], held)?.filter_map(Result::transpose).collect::<Result<_, _>>()?)
    }

    /// All of a source's records, but for those in damaged segments, of which [`Ledger::load`] tells.
    pub fn batch(&self, source: &Held) -> Result<Batch, LedgerError> {
        Ok(folded(&segments_of(&self.connection, source.row_id)?))
    }

    /// `None` if it has nothing to say.
    pub fn sent_source(&self, source: &Held, machines: &Machines) -> Result<Option<SentSource>, LedgerError> {
        // Sightings are for the watchdog of the reader that made them.
        let batch = Batch { sightings: Vec::new(), ..self.batch(source)? };
        let (machine, generation) = (machines.key(source.machine), source.generation);
        Ok(is_worth_telling(&batch, generation).then(|| SentSource {
            machine,
            name: source.name.clone(),
            generation,
            batch,
        }))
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
