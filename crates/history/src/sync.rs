//! Copies what is new in the stores.

use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_ledger::{LedgerError, MachineKey, Machines};
use pawtrail_model::{AgentId, Bookmark, Change, Update};
use pawtrail_scan::{Found, Meter, Problem, in_parallel};
use rusqlite::{Connection, params};

use crate::collect::{Collector, Pending};
use crate::store::{Writer, stored_key};
use crate::{History, Result, Thread};

/// A commit after about this much reading, so that a killed run keeps most of its work.
const ROUND_BYTES: u64 = 512 << 20;
pub(crate) const WRITING_CACHE_KIB: i64 = 24 << 10;

/// What to keep, and under which project.
pub struct Policy<'a> {
    pub machines: &'a Machines,
    pub project_of: &'a (dyn Fn(MachineKey, &str) -> String + Sync),
    /// The keys of messages that other machines have forgotten.
    pub forgotten_elsewhere: &'a (dyn Fn() -> std::result::Result<Vec<i64>, LedgerError> + Sync),
    pub keeps: &'a (dyn Fn(&Thread) -> bool + Sync),
    /// Says what `keeps` leaves out. When it changes, every source is read again.
    pub excluded: String,
}

#[derive(Default)]
pub struct Synced {
    pub files_read: usize,
    pub messages_added: u64,
    pub problems: Vec<Problem>,
}

/// A read's usage, for the ledger to use if it had come as far.
pub struct Reading {
    pub from: Option<Bookmark>,
    pub update: Update,
}

impl History {
    pub fn sync(
        &mut self,
        found: &[Found],
        policy: &Policy,
        meter: &dyn Meter,
        on_read: &(dyn Fn(Reading) + Sync),
    ) -> Result<Synced> {
        let _lock = self.lock()?;
        if self.connection.query_one("SELECT excluded != ? FROM archive", [&policy.excluded], |row| row.get(0))? {
            let transaction = self.connection.transaction()?;
            transaction.execute("DELETE FROM source", [])?;
            transaction.execute("UPDATE archive SET excluded = ?", [&policy.excluded])?;
            transaction.commit()?;
        }
        let bookmarks = bookmarks(&self.connection)?;
        let before = |found: &Found| bookmarks.get(&stored_key(found.key));
        let mut synced = Synced::default();
        let mut jobs = Vec::new();
        for found in found {
            match before(found).map(|(bookmark, _)| bookmark) {
                Some(bookmark) if found.is_current(bookmark) => synced.problems.extend(found.damage(bookmark)),
                bookmark => jobs.push((found, bookmark)),
            }
        }
        if jobs.is_empty() {
            return Ok(synced);
        }

        self.connection.pragma_update(None, "cache_size", -WRITING_CACHE_KIB)?;
        let writer = Mutex::new(Writer::new(&mut self.connection, policy)?);
        let read = |found: &Found, from: Option<&Bookmark>| -> Result<Option<Problem>> {
            let pending =
                before(found).filter(|_| from.is_some()).map(|(_, pending)| pending.clone()).unwrap_or_default();
            let machine = policy.machines.key(policy.machines.holding(&found.path));
            let mut collector = Collector::new(&writer, AgentId::new(found.agent.id), machine, pending);
            let outcome = found.read(from, Some(&mut collector));
            let pending = collector.finish()?;
            let update = match outcome {
                Ok(Some(update)) => update,
                failed => return Ok(failed.err()),
            };
            let bytes = postcard::to_stdvec(&(&update.bookmark, pending)).expect("a bookmark has a known length");
            let statement = "INSERT OR REPLACE INTO source VALUES (?, ?)";
            Writer::of(&writer).connection.prepare_cached(statement)?.execute(params![stored_key(found.key), bytes])?;
            let damage = found.damage(&update.bookmark);
            if found.files.holds_usage && update.change == Change::Extend {
                on_read(Reading { from: from.cloned(), update });
            }
            Ok(damage)
        };

        // Lists of titles come last, since a title is kept only for a conversation that is there.
        jobs.sort_by_key(|(found, _)| !found.files.holds_usage);
        meter.begin("Copying conversations", jobs.iter().map(|(found, before)| found.unread(*before)).sum());
        let mut bytes = 0;
        let round = |(found, before): &(&Found, Option<&Bookmark>)| {
            bytes += found.unread(*before);
            (bytes / ROUND_BYTES, found.files.holds_usage)
        };
        synced.files_read = jobs.len();
        let read_round = |round: Vec<_>, meter: &dyn Meter| {
            Writer::of(&writer).connection.execute_batch("BEGIN IMMEDIATE")?;
            let outcomes: Result<Vec<_>> = in_parallel(round, meter, read).into_iter().collect();
            let ended =
                Writer::of(&writer).connection.execute_batch(if outcomes.is_ok() { "COMMIT" } else { "ROLLBACK" });
            outcomes.and_then(|problems| Ok(ended.map(|()| problems)?))
        };
        for (_, round) in &jobs.into_iter().chunk_by(round) {
            synced.problems.extend(read_round(round.collect(), meter)?.into_iter().flatten());
        }
        let early = with_early_titles(&Writer::of(&writer))?;
        if !early.is_empty() {
            let early = found.iter().filter(|found| early.contains(&stored_key(found.key)));
            read_round(early.map(|found| (found, None)).collect(), &())?;
        }
        synced.messages_added = Writer::of(&writer).added;
        Ok(synced)
    }
}

/// The sources that gave a title before its session had a message, where it has one now.
fn with_early_titles(writer: &Writer) -> Result<HashSet<i64>> {
    let is_due = |pending: &Pending| pending.titled.iter().any(|session| writer.archived.contains(session));
    Ok(bookmarks(writer.connection)?
        .into_iter()
        .filter(|(_, (_, pending))| is_due(pending))
        .map(|(id, _)| id)
        .collect())
}

/// A source whose bookmark cannot be unpacked is read again, which adds nothing twice.
fn bookmarks(connection: &Connection) -> Result<HashMap<i64, (Bookmark, Pending)>> {
    let bookmark = |row: &rusqlite::Row| {
        let id = row.get(0)?;
        Ok(postcard::from_bytes(row.get_ref(1)?.as_blob()?).ok().map(|bookmark| (id, bookmark)))
    };
    let mut statement = connection.prepare("SELECT id, bookmark FROM source")?;
    Ok(statement.query_map([], bookmark)?.filter_map(rusqlite::Result::transpose).collect::<rusqlite::Result<_>>()?)
}
