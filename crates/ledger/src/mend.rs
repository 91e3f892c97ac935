//! The ledger's part of a recovery: which of its rows can be trusted.

use foldhash::{HashMap, HashSet};
use pawtrail_model::{AgentId, Bookmark, Fingerprint, Machine, Moment, SourceName};
use rusqlite::{Connection, Row, params};

use crate::load::{source_id, stored_bookmark};
use crate::{LedgerError, MachineKey, Salvage, Torn, forget, identity, packing};

/// Removes what is damaged. It writes nothing to a sound ledger.
pub(crate) fn mend(connection: &Connection, torn: &Torn) -> Result<Salvage, LedgerError> {
    let mut salvage =
        Salvage { may_lack_more: torn.has("segment"), may_lack_projects: torn.has("project"), ..Salvage::default() };
    let mut lost_from = HashSet::default();

    let mut ledgers = HashMap::default();
    retain(connection, "machine", "packed, heard", |id, row| {
        let machine = packing::unpack::<Machine>(row.get_ref(1)?.as_blob()?);
        let machine = machine.filter(|it| MachineKey::of(it).0 == id).zip(Moment::from_millis(row.get(2)?));
        Ok(machine.map(|(machine, _)| ledgers.insert(id, machine.ledger)).is_some())
    })?;

    let (mut paths, mut unmarked) = (HashMap::default(), Vec::new());
    retain(connection, "source", "agent, path, machine, bookmark", |id, row| {
        let name = SourceName { agent: AgentId::new(row.get_ref(1)?.as_str()?), path: row.get(2)? };
        let ledger = row.get::<_, Option<i64>>(3)?.map_or(Some(None), |machine| ledgers.get(&machine).copied());
        if ledger.is_none_or(|ledger| source_id(&name, ledger) != id) {
            return Ok(false);
        }
        unmarked.extend(stored_bookmark(row.get_ref(4)?).is_err().then_some(id));
        paths.insert(id, name.path);
        Ok(true)
    })?;
    unmarked.into_iter().try_for_each(|id| set_bookmark(connection, id, &Bookmark::default()))?;

    retain(connection, "segment", "source, records", |_, row| {
        let (path, batch) = (paths.get(&row.get::<_, i64>(1)?), packing::batch(row.get_ref(2)?.as_blob()?).ok());
        let records = batch.map(|batch| (batch.calls.len() + batch.totals.len()) as u64);
        match (path, records) {
            (Some(_), Some(records)) => salvage.kept += records,
            // Only its source's row could say which agent they are of.
            (None, Some(records)) => salvage.lost += records,
            (Some(path), None) => _ = lost_from.insert(path),
            (None, None) => salvage.may_lack_more = true,
        }
        Ok(path.and(records).is_some())
    })?;
    salvage.lost_from = lost_from.into_iter().cloned().collect();
    salvage.lost_from.sort();

    let has_tombstones = forget::stored(connection).is_ok();
    if !has_tombstones {
        connection.execute("INSERT OR REPLACE INTO tombstones VALUES (1, x'')", [])?;
    }
    salvage.may_recall_forgotten = !has_tombstones || torn.has("forgotten_message");
    if identity::stored_id(connection).is_err() {
        connection.execute("DELETE FROM ledger", [])?;
    }
    Ok(salvage)
}

/// Has every source that still exists read again, and merged with what was kept.
pub(crate) fn rewind(connection: &Connection, salvage: &Salvage) -> Result<(), LedgerError> {
    let mut statement = connection.prepare("SELECT id, bookmark FROM source WHERE machine IS NULL")?;
    let sources: Vec<(i64, Vec<u8>)> = statement.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    for (id, packed) in sources {
        let bookmark = packing::bookmark(&packed).unwrap_or_default();
        let (fingerprint, cursor) = (Fingerprint::default(), Vec::new());
        set_bookmark(connection, id, &Bookmark { fingerprint, cursor, intact: false, barren_bytes: 0, ..bookmark })?;
    }
    // Others may hold what was lost here, and under the same id a later generation would take its place there.
    if salvage.has_loss() {
        connection.execute("UPDATE ledger SET file = NULL, place = NULL", [])?;
    }
    Ok(())
}

fn set_bookmark(connection: &Connection, source: i64, bookmark: &Bookmark) -> rusqlite::Result<()> {
    let statement = "UPDATE source SET bookmark = ?, revision = revision + 1 WHERE id = ?";
    connection.prepare_cached(statement)?.execute(params![packing::pack(bookmark), source]).map(drop)
}

/// `keeps` is given each row's id, and the row with the `columns` from 1 on.
fn retain(
    connection: &Connection,
    table: &str,
    columns: &str,
    mut keeps: impl FnMut(i64, &Row) -> rusqlite::Result<bool>,
) -> rusqlite::Result<()> {
    let mut statement = connection.prepare(&format!("SELECT id, {columns} FROM {table}"))?;
    let verdict = |row: &Row| row.get(0).and_then(|id| Ok((id, keeps(id, row)?)));
    let verdicts: Vec<(i64, bool)> = statement.query_map([], verdict)?.collect::<Result<_, _>>()?;
    let mut delete = connection.prepare(&format!("DELETE FROM {table} WHERE id = ?"))?;
    verdicts.into_iter().filter(|(_, is_kept)| !is_kept).try_for_each(|(id, _)| delete.execute([id]).map(drop))
}
