//! Takes in what another ledger has sent. No order of arrival, and no repeat, changes the outcome.

use std::cmp::Ordering;

use foldhash::HashMap;
use pawtrail_model::{Batch, Bookmark, Content, LedgerId, Machine, Tombstones};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};

use crate::load::source_id;
use crate::save::{folded, segments_of};
use crate::{Ledger, LedgerError, MachineKey, SentMachine, SentSource, forget, machines, packing};

/// Nothing is stored until it is committed.
pub struct Receipt<'a> {
    connection: &'a Connection,
    transaction: Transaction<'a>,
    /// By the sender's keys.
    senders: HashMap<MachineKey, Sender>,
    tombstones: Tombstones,
    has_forgotten: bool,
    has_changed: bool,
}

struct Sender {
    key: MachineKey,
    /// `None` for what has come back to the ledger that read it.
    ledger: Option<LedgerId>,
    /// No later word has come from its ledger.
    is_latest: bool,
}

impl Ledger {
    /// `own` is this ledger's identity. What the sender has forgotten is forgotten here too.
    pub fn receive(
        &mut self,
        own: LedgerId,
        machines: &[SentMachine],
        forgotten: &Tombstones,
        forgotten_messages: &[i64],
    ) -> Result<Receipt<'_>, LedgerError> {
        let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
        let known = machines::stored(&transaction)?;
        let mut senders = HashMap::default();
        for sent in machines {
            let ledger = Some(sent.ledger).filter(|ledger| *ledger != own);
            let machine = Machine { name: sent.name.clone(), ledger, home: sent.home.clone() };
            let key = MachineKey::of(&machine);
            if ledger.is_some() {
                let statement = "INSERT INTO machine VALUES (?1, ?2, ?3)
                    ON CONFLICT DO UPDATE SET packed = ?2, heard = ?3 WHERE heard < ?3";
                transaction.execute(statement, params![key.0, packing::pack(&machine), sent.heard.millis()])?;
            }
            let is_latest = known.iter().all(|(other, heard)| other.ledger != ledger || *heard <= sent.heard);
            senders.insert(sent.key, Sender { key, ledger, is_latest });
        }
        for key in forgotten_messages {
            transaction.prepare_cached("INSERT OR IGNORE INTO forgotten_message VALUES (?)")?.execute([key])?;
        }
        let mut tombstones = forget::stored(&transaction)?;
        let has_forgotten = tombstones.absorb(forgotten);
        if has_forgotten {
            forget::store_and_apply(&transaction, &tombstones)?;
        }
        Ok(Receipt {
            connection: &self.connection,
            transaction,
            senders,
            tombstones,
            has_forgotten,
            has_changed: has_forgotten,
        })
    }

    /// The keys of the messages that bundles said were forgotten.
    pub fn forgotten_messages(&self) -> Result<Vec<i64>, LedgerError> {
        let mut statement = self.connection.prepare("SELECT key FROM forgotten_message")?;
        Ok(statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }
}

impl Receipt<'_> {
    /// For the sender's key of each machine, this ledger's.
    pub fn keys(&self) -> HashMap<MachineKey, MachineKey> {
        self.senders.iter().map(|(theirs, sender)| (*theirs, sender.key)).collect()
    }

    pub fn source(&mut self, mut sent: SentSource) -> Result<(), LedgerError> {
        self.tombstones.apply(&mut sent.batch);
        let is_worth_telling = sent.is_worth_telling();
        let SentSource { machine, name, generation, lacks_counts, batch } = sent;
        let sender = self.senders.get(&machine).ok_or(LedgerError::Damaged)?;
        let id = source_id(&name, sender.ledger);
        let machine = sender.ledger.map(|_| sender.key.0);
        let run = |statement: &str, values: &[&dyn rusqlite::ToSql]| {
            self.transaction.prepare_cached(statement)?.execute(values)
        };
        let mut known = self.transaction.prepare_cached("SELECT generation FROM source WHERE id = ?")?;
        let known: Option<i64> = known.query_row([id], |row| row.get(0)).optional()?;
        let bookmark = match lacks_counts && machine.is_some() {
            true => packing::pack(&Bookmark { content: Content::Uncounted, ..Bookmark::default() }),
            false => Vec::new(),
        };
        if known.is_none() {
            if !is_worth_telling {
                return Ok(());
            }
            let values = params![id, name.agent.as_str(), name.path, generation, bookmark, machine];
            run("INSERT INTO source VALUES (?, ?, ?, 1, ?, ?, ?)", values)?;
        } else if sender.is_latest && machine.is_some() {
            let statement = "UPDATE source SET machine = ?2, bookmark = ?3, revision = revision + 1
                WHERE id = ?1 AND (machine != ?2 OR bookmark != ?3)";
            self.has_changed |= run(statement, params![id, machine, bookmark])? > 0;
        }

        let segments = segments_of(&self.transaction, id)?;
        let (records, generation) = match known.map(|known| (generation.cmp(&known), known)) {
            Some((Ordering::Less, _)) => return Ok(()),
            // Nothing from outside takes the place of what this ledger has read itself.
            Some((order, known)) if order.is_eq() || sender.ledger.is_none() => {
                let ours = folded(&segments);
                let both = ours.clone().reread_as(batch);
                if both == ours.reread_as(Batch::default()) {
                    return Ok(());
                }
                (both, known)
            }
            _ => (batch, generation),
        };
        // Damaged bytes are never overwritten: they may be all that is left of some calls.
        for (segment, _) in segments.iter().filter(|(_, bytes)| packing::batch(bytes).is_ok()) {
            run("DELETE FROM segment WHERE id = ?", params![segment])?;
        }
        if !records.is_empty() {
            run("INSERT INTO segment (source, records) VALUES (?, ?)", params![id, packing::pack(&records)])?;
        }
        run("UPDATE source SET generation = ?, revision = revision + 1 WHERE id = ?", params![generation, id])?;
        self.has_changed = true;
        Ok(())
    }

    pub fn project(&mut self, machine: MachineKey, cwd: &str, repository: &str) -> Result<(), LedgerError> {
        let values = params![self.senders.get(&machine).ok_or(LedgerError::Damaged)?.key.0, cwd, repository];
        self.transaction.prepare_cached("INSERT OR IGNORE INTO project VALUES (?, ?, ?)")?.execute(values)?;
        Ok(())
    }

    /// Returns whether any record has changed.
    pub fn commit(self) -> Result<bool, LedgerError> {
        self.transaction.commit()?;
        if self.has_forgotten {
            self.connection.execute_batch("VACUUM")?;
        }
        Ok(self.has_changed)
    }
}
