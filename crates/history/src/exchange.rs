//! Messages and titles on their way to and from another machine's archive.

use std::fs::File;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_model::{AgentId, Moment, Name, Role};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::blocks::{self, Texts};
use crate::collect::BLOCK_SIZE;
use crate::store::Writer;
use crate::threads::{self, name};
use crate::{History, Incoming, Policy, Result, Thread, Within};

const BYTES_IN_A_PART: usize = 2 << 20;

#[derive(Serialize, Deserialize)]
pub struct SentTitle {
    agent: AgentId,
    session: Name,
    pub text: String,
    rank: u8,
    /// When the archive that read it last sent it, or when its prompt was.
    at: Moment,
    /// The key of the prompt that it is the start of.
    prompt: Option<i64>,
}

/// Gives the messages in the order in which they were archived, which puts each result after its call.
pub struct Outgoing<'a> {
    history: &'a History,
    /// As they are stored, since the receiver may know more of who started whom.
    threads: HashMap<i64, Thread>,
    co_owners: HashMap<i64, Vec<i64>>,
    last: i64,
    pub sent: u64,
    pub damaged: u64,
}

impl History {
    /// Takes no account of the time that `within` covers.
    pub fn outgoing(&self, within: &Within) -> Result<Outgoing<'_>> {
        let chosen: HashSet<_> = within.chosen.iter().copied().collect();
        let mut threads = threads::stored(&self.connection)?;
        threads.retain(|id, _| chosen.contains(id));
        let mut co_owners = HashMap::<i64, Vec<i64>>::default();
        let mut statement = self.connection.prepare("SELECT message, thread FROM co_owner")?;
        for row in statement.query_map([], |row| <(i64, i64)>::try_from(row))? {
            let (message, thread) = row?;
            co_owners.entry(message).or_default().push(thread);
        }
        Ok(Outgoing { history: self, threads, co_owners, last: 0, sent: 0, damaged: 0 })
    }

    /// With those that come from a first prompt, since a fork's is sent only as its parent's message.
    pub fn sent_titles(&self, within: &Within, now: Moment) -> Result<Vec<SentTitle>> {
        let sessions: HashSet<_> = within.threads().map(|thread| (&thread.agent, &thread.session)).collect();
        let title = |row: &rusqlite::Row| {
            let (agent, session) = (AgentId::new(row.get_ref(0)?.as_str()?), name(row, 1)?.unwrap_or_default());
            let at = row.get::<_, Option<i64>>(4)?.and_then(Moment::from_millis).unwrap_or(now);
            Ok(SentTitle { agent, session, text: row.get(2)?, rank: row.get(3)?, at, prompt: row.get(5)? })
        };
        let mut statement = self.connection.prepare("SELECT agent, session, text, rank, at, prompt FROM title")?;
        let titles = statement.query_map([], title)?;
        Ok(titles.filter_ok(|title| sessions.contains(&(&title.agent, &title.session))).try_collect()?)
    }

    pub fn intake<'a>(&'a mut self, policy: &'a Policy) -> Result<Intake<'a>> {
        let lock = self.lock()?;
        self.connection.pragma_update(None, "cache_size", -crate::sync::WRITING_CACHE_KIB)?;
        self.connection.execute_batch("BEGIN IMMEDIATE")?;
        Ok(Intake { writer: Writer::new(&mut self.connection, policy)?, _lock: lock })
    }
}

impl Outgoing<'_> {
    /// A message comes once for each thread that has a claim to it.
    pub fn next_messages(&mut self) -> Result<Option<Vec<Incoming>>> {
        let connection = &self.history.connection;
        let query = "SELECT id, key, thread, precedence, at, role, tool, call, failed, block FROM message
            WHERE id > ? ORDER BY id";
        let (mut statement, mut texts) = (connection.prepare_cached(query)?, Texts::new(connection));
        let (mut rows, mut messages, mut bytes) = (statement.query([self.last])?, Vec::new(), 0);
        while bytes < BYTES_IN_A_PART
            && let Some(row) = rows.next()?
        {
            self.last = row.get(0)?;
            let owners = std::iter::once(row.get(2)?).chain(self.co_owners.remove(&self.last).unwrap_or_default());
            let owners = owners.unique().filter_map(|thread| self.threads.get(&thread)).collect_vec();
            if owners.is_empty() {
                continue;
            }
            let Some((text, role)) = texts.intact(row.get(9)?, self.last)?.zip(Role::from_repr(row.get(5)?)) else {
                self.damaged += 1;
                continue;
            };
            self.sent += 1;
            for (thread, text) in owners.iter().zip(std::iter::repeat_n(text, owners.len())) {
                let (key, precedence, at) = (row.get(1)?, row.get(3)?, Moment::default().plus(row.get(4)?));
                let (thread, tool, call, failed) = ((*thread).clone(), name(row, 6)?, row.get(7)?, row.get(8)?);
                let message = Incoming { thread, precedence, key, at, role, tool, call, failed, text };
                bytes += message.size();
                messages.push(message);
            }
        }
        Ok((!messages.is_empty()).then_some(messages))
    }
}

/// Nothing is stored until it is committed.
pub struct Intake<'a> {
    writer: Writer<'a>,
    _lock: File,
}

impl Intake<'_> {
    pub fn add(&mut self, messages: Vec<Incoming>, titles: &[SentTitle]) -> Result<()> {
        let mut bytes = 0;
        let number_of_block = |message: &Incoming| {
            bytes += message.size();
            bytes / BLOCK_SIZE
        };
        for (_, messages) in &messages.into_iter().chunk_by(number_of_block) {
            let (id, block) = self.writer.admit(messages.collect())?;
            if !block.is_empty() {
                self.writer.add_block(id, &blocks::pack(&block)?)?;
            }
        }
        // Of one rank, a title that was read here has no time and stays, and an imported one gives way to a later.
        // Of prompts the first stands, and one that was forgotten or left out gives no title.
        let statement = "INSERT INTO title SELECT ?1, ?2, ?3, ?4, ?5, ?6
            WHERE ?4 > 0 OR EXISTS (SELECT 1 FROM message WHERE key = ?6) ON CONFLICT DO UPDATE
            SET text = ?3, rank = ?4, at = ?5, prompt = ?6
            WHERE rank < ?4 OR (rank = ?4 AND iif(?4 > 0, at < ?5, ?5 <= at))";
        for SentTitle { agent, session, text, rank, at, prompt } in titles {
            if self.writer.has_session(agent, session) {
                let values = params![agent.as_str(), session.as_str(), text, rank, at.millis(), prompt];
                self.writer.connection.prepare_cached(statement)?.execute(values)?;
            }
        }
        Ok(())
    }

    /// Returns how many messages are new.
    pub fn commit(self) -> Result<u64> {
        self.writer.connection.execute_batch("COMMIT")?;
        Ok(self.writer.added)
    }
}
