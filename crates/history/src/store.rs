//! Writes messages to the archive: each once, under the thread that owns it.

use std::sync::{Mutex, MutexGuard};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_model::{AgentId, Key, Moment, Name, Origin, Role, Title};
use rusqlite::{Connection, OptionalExtension, params};

use crate::blocks::{Block, Text};
use crate::{Policy, Result, Thread, paths, threads};

const LONGEST_TITLE: usize = 200;

pub(crate) struct Incoming {
    pub origin: Origin,
    pub key: Key,
    pub at: Moment,
    pub role: Role,
    pub tool: Option<Name>,
    pub call: Option<Key>,
    pub failed: bool,
    pub text: Text,
}

pub(crate) fn stored_key(key: Key) -> i64 {
    key.short() as i64
}

/// Works inside a transaction that its owner commits.
pub(crate) struct Writer<'a> {
    pub connection: &'a mut Connection,
    policy: &'a Policy<'a>,
    /// Without their projects, which are resolved once. `None` for a thread that is left out.
    ids: HashMap<Thread, Option<i64>>,
    sessions: HashMap<i64, (Name, Option<Name>)>,
    archived: HashSet<(AgentId, Name)>,
    forgotten: HashSet<i64>,
    last_block: i64,
    pub added: u64,
}

impl<'a> Writer<'a> {
    pub fn new(connection: &'a mut Connection, policy: &'a Policy) -> Result<Self> {
        let forgotten =
            connection.prepare("SELECT key FROM forgotten")?.query_map([], |row| row.get(0))?.try_collect()?;
        let last_block = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'block'";
        let last_block = connection.query_one(last_block, [], |row| row.get(0))?;
        let known = threads::stored(connection)?;
        let (ids, sessions, archived) = Default::default();
        let mut writer = Self { connection, policy, ids, sessions, archived, forgotten, last_block, added: 0 };
        known
            .into_iter()
            .filter(|(_, thread)| (policy.keeps)(thread))
            .for_each(|(id, thread)| writer.remember(thread, Some(id)));
        Ok(writer)
    }

    pub fn of<'b>(shared: &'b Mutex<Self>) -> MutexGuard<'b, Self> {
        shared.lock().expect("no writer panics with the lock")
    }

    fn remember(&mut self, thread: Thread, id: Option<i64>) {
        if let Some(id) = id {
            self.sessions.insert(id, (thread.session.clone(), thread.subagent.clone()));
            self.archived.insert((thread.agent.clone(), thread.session.clone()));
        }
        self.ids.insert(Thread { project: None, ..thread }, id);
    }

    fn thread_id(&mut self, agent: &AgentId, origin: &Origin) -> Result<Option<i64>> {
        let Origin { session, subagent, cwd, branch, .. } = origin.clone();
        let mut thread = Thread { agent: agent.clone(), session, subagent, cwd, project: None, branch };
        if let Some(known) = self.ids.get(&thread) {
            return Ok(*known);
        }
        thread.project = thread.cwd.as_deref().map(|cwd| (self.policy.project_of)(cwd).into());
        let mut statement = self.connection.prepare_cached("INSERT INTO thread VALUES (NULL, ?, ?, ?, ?, ?, ?)")?;
        let Thread { session, subagent, cwd, project, branch, .. } = &thread;
        let values = params![
            agent.as_str(),
            session.as_str(),
            subagent.as_deref(),
            cwd.as_deref(),
            project.as_deref(),
            branch.as_deref()
        ];
        let id = (self.policy.keeps)(&thread).then(|| statement.insert(values)).transpose()?;
        drop(statement);
        self.remember(thread, id);
        Ok(id)
    }

    /// Returns the texts that are new, and the id of the block that they must be added as.
    pub fn admit(&mut self, agent: &AgentId, messages: Vec<Incoming>) -> Result<(i64, Block)> {
        self.last_block += 1;
        let (mut block, mut titled) = (Block::new(), None);
        for mut message in messages {
            let key = stored_key(message.key);
            if self.forgotten.contains(&key) {
                continue;
            }
            let Some(thread) = self.thread_id(agent, &message.origin)? else { continue };
            if message.role == Role::Prompt && titled.replace(thread) != Some(thread) {
                self.title(agent, &message.origin.session, &message.text.body, 0, Some((message.at, key)))?;
            }
            match self.insert(&message, thread)? {
                Some(id) => {
                    self.note_outcome(id, &mut message)?;
                    block.push((id, message.role as u8, message.text));
                }
                None => self.contest(&message, thread)?,
            }
        }
        self.added += block.len() as u64;
        Ok((self.last_block, block))
    }

    pub fn add_block(&self, id: i64, packed: &[u8]) -> Result<()> {
        self.connection.prepare_cached("INSERT INTO block VALUES (?, ?)")?.execute(params![id, packed])?;
        Ok(())
    }

    /// `None` if the archive has a copy.
    fn insert(&self, message: &Incoming, thread: i64) -> Result<Option<i64>> {
        let Incoming { origin, key, at, role, tool, call, failed, .. } = message;
        let statement = "INSERT OR IGNORE INTO message VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let (key, call) = (stored_key(*key), call.map(stored_key));
        let values = params![
            key,
            thread,
            origin.precedence,
            at.millis(),
            *role as u8,
            tool.as_deref(),
            call,
            failed,
            self.last_block
        ];
        let is_new = self.connection.prepare_cached(statement)?.execute(values)? == 1;
        Ok(is_new.then(|| self.connection.last_insert_rowid()))
    }

    /// Passes a result's failure on to its call, and lists the files that a message edits.
    fn note_outcome(&self, id: i64, message: &mut Incoming) -> Result<()> {
        let run = |statement, value| self.connection.prepare_cached(statement)?.execute([value]);
        if let Some(call) = message.call.map(stored_key) {
            if message.failed {
                run("UPDATE message SET failed = 1 WHERE key = ?", call)?;
            }
            if message.failed || !message.text.edits.is_empty() {
                run("DELETE FROM edit WHERE message = (SELECT id FROM message WHERE key = ?)", call)?;
            }
        }
        for edit in &mut message.text.edits {
            edit.path = paths::normalised(&edit.path, message.origin.cwd.as_deref());
            if !message.failed {
                self.connection
                    .prepare_cached("INSERT OR IGNORE INTO edit VALUES (?, ?)")?
                    .execute(params![id, edit.path])?;
            }
        }
        Ok(())
    }

    /// The same order as the ledger's: precedence, then time, then the session's id.
    fn contest(&self, copy: &Incoming, thread: i64) -> Result<()> {
        let mut statement =
            self.connection.prepare_cached("SELECT id, thread, precedence, at FROM message WHERE key = ?")?;
        let owner =
            statement.query_row([stored_key(copy.key)], |row| <(i64, i64, i64, i64)>::try_from(row)).optional()?;
        let Some((id, owner, precedence, at)) = owner else { return Ok(()) };
        let (theirs, ours) = ((precedence, at), (copy.origin.precedence, copy.at.millis()));
        if ours == theirs && owner != thread {
            let mut statement =
                self.connection.prepare_cached("INSERT OR IGNORE INTO co_owner VALUES (?1, ?3), (?2, ?3)")?;
            statement.execute([owner, thread, id])?;
        }
        if ours < theirs {
            self.connection
                .prepare_cached("DELETE FROM co_owner WHERE thread = ? AND message = ?")?
                .execute([owner, id])?;
        }
        if (ours, self.sessions.get(&thread)) < (theirs, self.sessions.get(&owner)) {
            let statement = "UPDATE message SET thread = ?, precedence = ?, at = ? WHERE id = ?";
            self.connection.prepare_cached(statement)?.execute([thread, ours.0, ours.1, id])?;
        }
        Ok(())
    }

    /// A title tells of its conversation, so one that is not archived gets none.
    pub fn set_title(&mut self, agent: &AgentId, title: &Title) -> Result<()> {
        if self.archived.contains(&(agent.clone(), title.session.clone())) {
            self.title(agent, &title.session, &title.text, 1 + u8::from(title.chosen_by_user), None)?;
        }
        Ok(())
    }

    fn title(&self, agent: &AgentId, session: &str, text: &str, rank: u8, prompt: Option<(Moment, i64)>) -> Result<()> {
        // What a cut left of a secret could not be masked later.
        let start = &text[..text.floor_char_boundary(4 * LONGEST_TITLE)];
        let text = if start.len() > LONGEST_TITLE { crate::masked(start) } else { start.into() };
        let text = text[..text.floor_char_boundary(LONGEST_TITLE)].split_whitespace().join(" ");
        let (at, prompt) = prompt.map(|(at, key)| (at.millis(), key)).unzip();
        let statement = "INSERT INTO title VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
            SET text = ?3, rank = ?4, at = ?5, prompt = ?6 WHERE rank < ?4 OR (rank = ?4 AND (rank > 0 OR ?5 < at))";
        self.connection.prepare_cached(statement)?.execute(params![agent.as_str(), session, text, rank, at, prompt])?;
        Ok(())
    }
}
