//! Writes messages to the archive: each once, under the thread that owns it.

use std::sync::{Mutex, MutexGuard};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_model::{AgentId, Key, Moment, Name, Role, Title};
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::blocks::{Block, LOST, Text};
use crate::{Policy, Result, Thread, forget, paths, threads};

const LONGEST_TITLE: usize = 200;

/// A message on its way into an archive, from a store or in a bundle.
#[derive(Serialize, Deserialize)]
pub struct Incoming {
    /// From a store, it has no project yet.
    pub thread: Thread,
    pub(crate) precedence: i64,
    #[serde(with = "postcard::fixint::le")]
    pub(crate) key: i64,
    pub(crate) at: Moment,
    pub(crate) role: Role,
    pub(crate) tool: Option<Name>,
    pub(crate) call: Option<i64>,
    pub(crate) failed: bool,
    pub text: Text,
}

impl Incoming {
    /// About what it takes when it is packed.
    pub(crate) fn size(&self) -> usize {
        self.text.pieces().map(str::len).sum::<usize>() + size_of::<Self>() / 4
    }
}

pub(crate) fn stored_key(key: Key) -> i64 {
    key.short() as i64
}

pub(crate) fn session_key(agent: &AgentId, session: &str) -> i64 {
    stored_key(Key::of("session", (agent, session)))
}

/// Works inside a transaction that its owner commits.
pub(crate) struct Writer<'a> {
    pub connection: &'a mut Connection,
    policy: &'a Policy<'a>,
    /// Without their projects, which are resolved once. `None` for a thread that is left out.
    ids: HashMap<Thread, Option<i64>>,
    sessions: HashMap<i64, (Name, Option<Name>, Option<&'a str>)>,
    pub archived: HashSet<i64>,
    forgotten: HashSet<i64>,
    last_block: i64,
    pub added: u64,
}

impl<'a> Writer<'a> {
    pub fn new(connection: &'a mut Connection, policy: &'a Policy) -> Result<Self> {
        let elsewhere = (policy.forgotten_elsewhere)().map_err(crate::HistoryError::Ledger)?;
        let forgotten = forget::keys(connection)?.into_iter().chain(elsewhere).collect();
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
            let machine = self.policy.machines.name(thread.machine);
            self.sessions.insert(id, (thread.session.clone(), thread.subagent.clone(), machine));
            self.archived.insert(session_key(&thread.agent, &thread.session));
        }
        self.ids.insert(Thread { project: None, ..thread }, id);
    }

    fn thread_id(&mut self, given: &Thread) -> Result<Option<i64>> {
        let mut thread = Thread { project: None, ..given.clone() };
        if let Some(known) = self.ids.get(&thread) {
            return Ok(*known);
        }
        let located = || Some((self.policy.project_of)(given.machine, given.cwd.as_deref()?).into());
        thread.project = given.project.clone().or_else(located);
        let mut statement = self.connection.prepare_cached("INSERT INTO thread VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
        let Thread { agent, session, subagent, cwd, project, branch, machine } = &thread;
        let values = params![
            agent.as_str(),
            session.as_str(),
            subagent.as_deref(),
            cwd.as_deref(),
            project.as_deref(),
            branch.as_deref(),
            machine.0
        ];
        let id = (self.policy.keeps)(&thread).then(|| statement.insert(values)).transpose()?;
        drop(statement);
        self.remember(thread, id);
        Ok(id)
    }

    /// Returns the texts that are new, and the id of the block that they must be added as.
    pub fn admit(&mut self, messages: Vec<Incoming>) -> Result<(i64, Block)> {
        self.last_block += 1;
        let (mut block, mut titled) = (Block::new(), None);
        for mut message in messages {
            let key = message.key;
            if self.forgotten.contains(&key) {
                continue;
            }
            let Some(thread) = self.thread_id(&message.thread)? else { continue };
            if message.role == Role::Prompt && titled.replace(thread) != Some(thread) {
                let Thread { agent, session, .. } = &message.thread;
                self.title(agent, session, &message.text.body, 0, Some((message.at, key)))?;
            }
            for edit in &mut message.text.edits {
                edit.path = paths::normalised(&edit.path, message.thread.cwd.as_deref());
            }
            match self.insert(&message, thread)? {
                Some(id) => {
                    self.note_outcome(id, &mut message)?;
                    block.push((id, message.role as u8, message.text));
                }
                None => {
                    if let Some(id) = self.contest(&message, thread)? {
                        // A call's edits stay as its result has left them.
                        if message.call.is_some() {
                            self.note_outcome(id, &mut message)?;
                        }
                        self.connection
                            .prepare_cached("UPDATE message SET block = ? WHERE id = ?")?
                            .execute([self.last_block, id])?;
                        block.push((id, message.role as u8, message.text));
                    }
                }
            }
        }
        block.sort_by_key(|(id, ..)| *id);
        self.added += block.len() as u64;
        Ok((self.last_block, block))
    }

    pub fn add_block(&self, id: i64, packed: &[u8]) -> Result<()> {
        self.connection.prepare_cached("INSERT INTO block VALUES (?, ?)")?.execute(params![id, packed])?;
        Ok(())
    }

    /// `None` if the archive has a copy.
    fn insert(&self, message: &Incoming, thread: i64) -> Result<Option<i64>> {
        let Incoming { precedence, key, at, role, tool, call, failed, .. } = message;
        let statement = "INSERT OR IGNORE INTO message VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let values =
            params![key, thread, precedence, at.millis(), *role as u8, tool.as_deref(), call, failed, self.last_block];
        let is_new = self.connection.prepare_cached(statement)?.execute(values)? == 1;
        Ok(is_new.then(|| self.connection.last_insert_rowid()))
    }

    /// Passes a result's failure on to its call, and lists the files that a message edits.
    fn note_outcome(&self, id: i64, message: &mut Incoming) -> Result<()> {
        let run = |statement, value| self.connection.prepare_cached(statement)?.execute([value]);
        if let Some(call) = message.call {
            if message.failed {
                run("UPDATE message SET failed = 1 WHERE key = ?", call)?;
            }
            let edits = &mut message.text.edits;
            if message.failed || edits.iter().any(|edit| !edit.before.is_empty() || !edit.after.is_empty()) {
                run("DELETE FROM edit WHERE message = (SELECT id FROM message WHERE key = ?)", call)?;
            } else if !edits.is_empty() {
                // A result that only names files adds those that its call did not.
                let query = "SELECT path FROM edit WHERE message = (SELECT id FROM message WHERE key = ?)";
                for asked in self.connection.prepare_cached(query)?.query_map([call], |row| row.get::<_, String>(0))? {
                    let asked = asked?;
                    edits.retain(|edit| edit.path != asked);
                }
            }
        }
        for edit in message.text.edits.iter().filter(|_| !message.failed) {
            self.connection
                .prepare_cached("INSERT OR IGNORE INTO edit VALUES (?, ?)")?
                .execute(params![id, edit.path])?;
        }
        Ok(())
    }

    /// The same order as the ledger's: precedence, then time, then the session's id, then the machine's name.
    ///
    /// Returns the message's id if it has lost its text.
    fn contest(&self, copy: &Incoming, thread: i64) -> Result<Option<i64>> {
        let mut statement =
            self.connection.prepare_cached("SELECT id, thread, precedence, at, block FROM message WHERE key = ?")?;
        let owner = statement.query_row([copy.key], |row| <(i64, i64, i64, i64, i64)>::try_from(row)).optional()?;
        let Some((id, owner, precedence, at, block)) = owner else { return Ok(None) };
        let (theirs, ours) = ((precedence, at), (copy.precedence, copy.at.millis()));
        // Another machine's copy of the same session is no rival: the first name owns it, as in the ledger.
        let both = self.sessions.get(&thread).zip(self.sessions.get(&owner));
        let is_mirror = both.is_some_and(|(one, other)| (&one.0, &one.1) == (&other.0, &other.1) && one.2 != other.2);
        if both.is_some_and(|(one, other)| one.2 != other.2) {
            let statement = "INSERT OR IGNORE INTO holder SELECT ?, machine FROM thread WHERE id IN (?, ?)";
            self.connection.prepare_cached(statement)?.execute([id, owner, thread])?;
        }
        if ours == theirs && owner != thread && !is_mirror {
            let mut statement =
                self.connection.prepare_cached("INSERT OR IGNORE INTO co_owner VALUES (?1, ?3), (?2, ?3)")?;
            statement.execute([owner, thread, id])?;
        }
        if ours < theirs {
            self.connection.prepare_cached("DELETE FROM co_owner WHERE message = ?")?.execute([id])?;
        }
        if (ours, self.sessions.get(&thread)) < (theirs, self.sessions.get(&owner)) {
            let statement = "UPDATE message SET thread = ?, precedence = ?, at = ? WHERE id = ?";
            self.connection.prepare_cached(statement)?.execute([thread, ours.0, ours.1, id])?;
        }
        Ok((block == LOST).then_some(id))
    }

    /// Moves a message that is stored already to the session that it turns out to be copied from.
    pub fn hand_over(&mut self, key: i64, session: &str) -> Result<()> {
        let query = "SELECT id, thread FROM message WHERE key = ?";
        let stored = self.connection.query_row(query, [key], |row| <(i64, i64)>::try_from(row)).optional()?;
        let Some((id, owner)) = stored else { return Ok(()) };
        let Some((thread, _)) = self.ids.iter().find(|(_, known)| **known == Some(owner)) else { return Ok(()) };
        if let Some(thread) = self.thread_id(&Thread { session: session.into(), ..thread.clone() })? {
            self.connection.execute("UPDATE message SET thread = ? WHERE id = ?", [thread, id])?;
            self.connection.execute("DELETE FROM co_owner WHERE message = ?", [id])?;
            self.connection.execute("DELETE FROM title WHERE prompt = ? AND session != ?", params![key, session])?;
        }
        Ok(())
    }

    pub fn has_session(&self, agent: &AgentId, session: &Name) -> bool {
        self.archived.contains(&session_key(agent, session))
    }

    /// A title tells of its conversation, so one that is not archived gets none. Returns whether it is.
    pub fn set_title(&mut self, agent: &AgentId, title: &Title) -> Result<bool> {
        let is_archived = self.has_session(agent, &title.session);
        if is_archived {
            self.title(agent, &title.session, &title.text, 1 + u8::from(title.chosen_by_user), None)?;
        }
        Ok(is_archived)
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
