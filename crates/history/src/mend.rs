//! The archive's part of a recovery: every message must have its thread and its text, and every text its message.

use foldhash::HashSet;
use pawtrail_ledger::{LedgerError, Salvage, Torn};
use rusqlite::{Connection, params};

use crate::blocks::{self, LOST};

/// Writes nothing to a sound archive.
pub(crate) fn mend(connection: &Connection, torn: &Torn) -> Result<Salvage, LedgerError> {
    let without_thread = connection.execute("DELETE FROM message WHERE thread NOT IN (SELECT id FROM thread)", [])?;
    let mut statement = connection.prepare("SELECT id, block FROM message WHERE block != ?")?;
    let mut without_text: HashSet<(i64, i64)> =
        statement.query_map([LOST], |row| row.try_into())?.collect::<Result<_, _>>()?;
    let (mut kept, mut without_message) = (0, 0);
    let mut statement = connection.prepare("SELECT id FROM block")?;
    for id in statement.query_map([], |row| row.get(0))?.collect::<Result<Vec<i64>, _>>()? {
        let packed: Vec<u8> = connection.query_one("SELECT texts FROM block WHERE id = ?", [id], |row| row.get(0))?;
        let Ok(mut block) = blocks::unpack(&packed) else {
            connection.execute("DELETE FROM block WHERE id = ?", [id])?;
            continue;
        };
        let texts = block.len();
        // No `forget` could reach a text that has no message.
        block.retain(|(message, ..)| without_text.remove(&(*message, id)));
        (kept, without_message) = (kept + block.len(), without_message + texts - block.len());
        if block.len() < texts {
            connection.execute("UPDATE block SET texts = ? WHERE id = ?", params![blocks::pack(&block)?, id])?;
        }
    }
    for (message, _) in &without_text {
        connection.prepare_cached("UPDATE message SET block = ? WHERE id = ?")?.execute([LOST, *message])?;
    }
    connection.execute_batch(
        "DELETE FROM edit WHERE message NOT IN (SELECT id FROM message);
         DELETE FROM holder WHERE message NOT IN (SELECT id FROM message);
         DELETE FROM co_owner WHERE message NOT IN (SELECT id FROM message) OR thread NOT IN (SELECT id FROM thread);
         INSERT INTO archive SELECT '', '' WHERE NOT EXISTS (SELECT 1 FROM archive)",
    )?;
    Ok(Salvage {
        kept: kept as u64,
        lost: (without_text.len() + without_message.max(without_thread)) as u64,
        lost_from: Vec::new(),
        may_lack_more: torn.has("message"),
        may_recall_forgotten: torn.has("forgotten"),
        may_lack_projects: false,
    })
}

/// Has every source that still exists read again, and the index made anew.
pub(crate) fn rewind(connection: &Connection, _: &Salvage) -> Result<(), LedgerError> {
    let statements =
        "DELETE FROM source; DELETE FROM archive; INSERT INTO archive VALUES (lower(hex(randomblob(16))), '')";
    Ok(connection.execute_batch(statements)?)
}
