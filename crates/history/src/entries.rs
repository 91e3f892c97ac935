//! Reads messages back.

use std::ops::Range;

use itertools::Itertools;
use pawtrail_model::{Moment, Name, Role};
use rusqlite::{OptionalExtension, Row, params};

use crate::blocks::Texts;
use crate::threads::name;
use crate::{History, Result, Text, Thread, Threads};

pub(crate) const COLUMNS: &str = "id, key, thread, at, role, tool, call, failed, block";
/// Its parameters come from [`Within::parameters`].
pub(crate) const IS_WITHIN: &str = "thread IN (SELECT value FROM json_each(?1)) AND at >= ?2 AND at < ?3";

/// Some threads, over some time.
#[derive(Clone)]
pub struct Within<'a> {
    pub(crate) threads: &'a Threads,
    pub(crate) chosen: Vec<i64>,
    time: Range<Moment>,
}

impl<'a> Within<'a> {
    pub fn new(threads: &'a Threads, time: Range<Moment>, takes: impl Fn(&Thread) -> bool) -> Self {
        Self {
            threads,
            chosen: threads.with_ids().filter(|(_, thread)| takes(thread)).map(|(id, _)| id).collect(),
            time,
        }
    }

    pub fn threads(&self) -> impl Iterator<Item = &'a Thread> {
        self.chosen.iter().filter_map(|id| self.threads.get(*id))
    }

    pub fn holds(&self, entry: &Entry) -> bool {
        self.time.contains(&entry.at) && self.threads().any(|thread| std::ptr::eq(thread, entry.thread))
    }

    pub fn retain(&mut self, keeps: impl Fn(&Thread) -> bool) {
        self.chosen.retain(|id| self.threads.get(*id).is_some_and(&keeps));
    }

    /// One for each session, in order of agent and id.
    pub fn by_session(&self) -> Vec<Self> {
        let session = |id: &i64| self.threads.get(*id).map(|thread| (&thread.agent, &thread.session));
        let sorted = self.chosen.iter().copied().sorted_by_key(session).collect_vec();
        let alone = |ids: &[i64]| Self { threads: self.threads, chosen: ids.into(), time: self.time.clone() };
        sorted.chunk_by(|left, right| session(left) == session(right)).map(alone).collect()
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.chosen.len() == self.threads.with_ids().len() && self.time == Moment::ALWAYS
    }

    pub(crate) fn parameters(&self) -> (String, i64, i64) {
        (format!("[{}]", self.chosen.iter().join(",")), self.time.start.millis(), self.time.end.millis())
    }
}

/// A message, but for its text.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    /// The same for all its copies, on every machine.
    pub key: u64,
    pub thread: &'a Thread,
    pub at: Moment,
    pub role: Role,
    pub tool: Option<Name>,
    /// For a result, its call's key.
    pub call: Option<u64>,
    pub failed: bool,
    pub(crate) id: i64,
    pub(crate) block: i64,
}

impl<'a> Entry<'a> {
    /// From [`COLUMNS`]. `None` for a message of a thread that came after `threads` were read.
    pub(crate) fn from_row(row: &Row, threads: &'a Threads) -> rusqlite::Result<Option<Self>> {
        let Some((thread, role)) = threads.get(row.get(2)?).zip(Role::from_repr(row.get(4)?)) else { return Ok(None) };
        Ok(Some(Self {
            id: row.get(0)?,
            key: row.get::<_, i64>(1)? as u64,
            thread,
            at: Moment::default().plus(row.get(3)?),
            role,
            tool: name(row, 5)?,
            call: row.get::<_, Option<i64>>(6)?.map(|key| key as u64),
            failed: row.get(7)?,
            block: row.get(8)?,
        }))
    }
}

impl History {
    /// In order of time.
    pub fn entries<'a>(&self, within: &Within<'a>) -> Result<Vec<Entry<'a>>> {
        let query = format!("SELECT {COLUMNS} FROM message WHERE {IS_WITHIN} ORDER BY at, id");
        let mut statement = self.connection.prepare_cached(&query)?;
        let entries = statement.query_map(within.parameters(), |row| Entry::from_row(row, within.threads))?;
        Ok(entries.filter_map(rusqlite::Result::transpose).try_collect()?)
    }

    /// Each thread that has a message, with the time of its last.
    pub fn last_messages<'a>(&self, within: &Within<'a>) -> Result<Vec<(&'a Thread, Moment)>> {
        let query = format!("SELECT thread, max(at) FROM message WHERE {IS_WITHIN} GROUP BY thread");
        let mut statement = self.connection.prepare_cached(&query)?;
        let last = |row: &Row| Ok(within.threads.get(row.get(0)?).zip(Some(Moment::default().plus(row.get(1)?))));
        Ok(statement.query_map(within.parameters(), last)?.filter_map(rusqlite::Result::transpose).try_collect()?)
    }

    pub(crate) fn entry<'a>(&self, id: i64, threads: &'a Threads) -> Result<Option<Entry<'a>>> {
        let mut statement = self.connection.prepare_cached(&format!("SELECT {COLUMNS} FROM message WHERE id = ?"))?;
        Ok(statement.query_row([id], |row| Entry::from_row(row, threads)).optional()?.flatten())
    }

    /// For each entry, the last thing that a person asked for in its session before it.
    pub fn prompts_before<'a: 'e, 'e>(
        &self,
        entries: impl Iterator<Item = &'e Entry<'a>>,
        threads: &'a Threads,
    ) -> Result<Vec<Option<Entry<'a>>>> {
        let sessions = threads.with_ids().map(|(id, thread)| ((&thread.agent, &thread.session), id)).into_group_map();
        let query =
            format!("SELECT {COLUMNS} FROM message WHERE thread = ? AND at <= ? AND role = ? ORDER BY at DESC LIMIT 1");
        let mut statement = self.connection.prepare_cached(&query)?;
        let prompt_before = |entry: &Entry| {
            let mut prompts = Vec::new();
            for thread in sessions.get(&(&entry.thread.agent, &entry.thread.session)).into_iter().flatten() {
                let values = params![thread, entry.at.millis(), Role::Prompt as u8];
                prompts.extend(statement.query_row(values, |row| Entry::from_row(row, threads)).optional()?.flatten());
            }
            Ok(prompts.into_iter().max_by_key(|prompt| prompt.at))
        };
        entries.map(prompt_before).collect()
    }

    /// Gives entries' texts. It is quickest when they come in order of time.
    pub fn texts(&self) -> impl FnMut(&Entry) -> Result<Text> {
        let mut texts = Texts::new(&self.connection);
        move |entry| texts.get(entry.block, entry.id)
    }
}
