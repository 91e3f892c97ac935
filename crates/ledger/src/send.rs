//! What a ledger tells another: its id, and each source with its generation.

use std::fs;

use pawtrail_model::{AgentId, Batch, Key, LedgerId, MachineId, SourceName, Tombstones};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};

use crate::machines::host_name;
use crate::save::{folded, segments_of};
use crate::{Ledger, LedgerError, Machines};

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

    pub fn tombstones(&self) -> Result<Tombstones, LedgerError> {
        crate::forget::stored(&self.connection)
    }
}
