//! The id under which a ledger sends.

use std::fs;

use pawtrail_model::{Key, LedgerId};
use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::machines::host_name;
use crate::{Ledger, LedgerError, Machines};

pub struct Identity {
    pub id: LedgerId,
    /// The id that it had until now, if it has drawn a new one under the same machine name.
    pub former: Option<LedgerId>,
}

pub(crate) fn begin_life(connection: &Connection) -> rusqlite::Result<()> {
    let statement =
        "INSERT INTO ledger (id, machine) SELECT lower(hex(randomblob(16))), ? WHERE NOT EXISTS (SELECT 1 FROM ledger)";
    connection.execute(statement, [host_name().as_str()]).map(drop)
}

pub(crate) fn stored_id(connection: &Connection) -> Result<LedgerId, LedgerError> {
    let id: String = connection.query_row("SELECT id FROM ledger", [], |row| row.get(0))?;
    Ok(LedgerId(Key::from_bits(u128::from_str_radix(&id, 16).map_err(|_| LedgerError::Damaged)?)))
}

impl Ledger {
    /// A copy of the file on another host or for another home draws a new id: two ledgers' generations cannot be
    /// compared. One that was only moved, or put back, goes on reading the same stores, and keeps its id.
    pub fn identity(&mut self, machines: &Machines) -> Result<Identity, LedgerError> {
        let metadata = fs::metadata(&self.path)?;
        #[cfg(unix)]
        let number = std::os::unix::fs::MetadataExt::ino(&metadata);
        #[cfg(not(unix))]
        let number = 0;
        let file = Key::of("file", (number, metadata.created().ok())).to_string();
        let place = Key::of("place", (host_name(), machines.own_home.to_string_lossy())).to_string();
        let now = [file.as_str(), place.as_str(), machines[0].name.as_str()];
        if self.connection.prepare("SELECT 1 FROM ledger WHERE (file, place, name) = (?, ?, ?)")?.exists(now)? {
            return Ok(Identity { id: stored_id(&self.connection)?, former: None });
        }
        let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
        begin_life(&transaction)?;
        let before = stored_id(&transaction)?;
        let is_namesake = transaction.prepare("SELECT 1 FROM ledger WHERE name = ?")?.exists([now[2]])?;
        let statement = "UPDATE ledger SET id = iif(file = ?1 OR place = ?2, id, lower(hex(randomblob(16)))),
            file = ?1, place = ?2, name = ?3";
        transaction.execute(statement, now)?;
        let id = stored_id(&transaction)?;
        transaction.commit()?;
        Ok(Identity { id, former: (is_namesake && id != before).then_some(before) })
    }
}
