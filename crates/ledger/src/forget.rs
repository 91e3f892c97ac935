use pawtrail_model::Tombstones;
use rusqlite::{Connection, params};

use crate::{Ledger, LedgerError, packing};

pub(crate) fn stored(connection: &Connection) -> Result<Tombstones, LedgerError> {
    let packed: Vec<u8> = connection.query_row("SELECT packed FROM tombstones", [], |row| row.get(0))?;
    if packed.is_empty() { Ok(Tombstones::default()) } else { packing::unpack(&packed).ok_or(LedgerError::Damaged) }
}

pub(crate) fn what_is_left(tombstones: &Tombstones, packed: &[u8]) -> Result<Vec<u8>, LedgerError> {
    let mut batch = packing::batch(packed)?;
    tombstones.apply(&mut batch);
    Ok(packing::pack(&batch))
}

/// Removes from the file what the tombstones cover.
pub(crate) fn store_and_apply(connection: &Connection, tombstones: &Tombstones) -> Result<(), LedgerError> {
    connection.execute("INSERT OR REPLACE INTO tombstones VALUES (1, ?)", [packing::pack(tombstones)])?;
    let ids: Vec<i64> =
        connection.prepare("SELECT id FROM segment")?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    for id in ids {
        let packed: Vec<u8> =
            connection.prepare_cached("SELECT records FROM segment WHERE id = ?")?.query_row([id], |row| row.get(0))?;
        let Ok(left) = what_is_left(tombstones, &packed) else { continue };
        if left != packed {
            connection.prepare_cached("UPDATE segment SET records = ? WHERE id = ?")?.execute(params![left, id])?;
        }
    }
    // Their records have changed, so a scan that began before this must not go on from them.
    connection.execute("UPDATE source SET revision = revision + 1", [])?;
    Ok(())
}

impl Ledger {
    /// Lets `add` add to the tombstones, and removes what they then cover from the file.
    pub fn forget(&mut self, add: impl FnOnce(&mut Tombstones)) -> Result<(), LedgerError> {
        let transaction = self.connection.transaction()?;
        let mut tombstones = stored(&transaction)?;
        add(&mut tombstones);
        store_and_apply(&transaction, &tombstones)?;
        transaction.commit()?;
        Ok(self.connection.execute_batch("VACUUM")?)
    }
}
