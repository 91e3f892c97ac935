//! Removes text for good.

use foldhash::HashSet;
use itertools::Itertools;
use pawtrail_ledger::MachineKey;
use pawtrail_model::{AgentId, Name};
use rusqlite::{Connection, Params, params};

use crate::entries::IS_WITHIN;
use crate::threads::name;
use crate::titles::inheritable;
use crate::{History, Result, Threads, Within, blocks};

/// What forgetting would remove.
pub struct Doomed {
    messages: HashSet<i64>,
    pub sessions: HashSet<(AgentId, Name)>,
}

impl Doomed {
    pub fn messages(&self) -> usize {
        self.messages.len()
    }
}

pub(crate) fn keys(connection: &Connection) -> rusqlite::Result<Vec<i64>> {
    connection.prepare("SELECT key FROM forgotten")?.query_map([], |row| row.get(0))?.collect()
}

impl History {
    /// The keys of the messages that were removed.
    pub fn forgotten(&self) -> Result<Vec<i64>> {
        Ok(keys(&self.connection)?)
    }

    /// Removes what another archive has forgotten, and returns what that was.
    pub fn forget_keys(&mut self, keys: &[i64]) -> Result<Doomed> {
        let query = "SELECT id, thread FROM message WHERE key IN (SELECT value FROM json_each(?))";
        let doomed = self.doomed_by(query, [format!("[{}]", keys.iter().join(","))], &self.threads()?)?;
        if doomed.messages() > 0 {
            self.forget(&doomed)?;
        }
        Ok(doomed)
    }

    /// A message goes with the session that it began in, and so from every fork too. Where that cannot be told, it
    /// goes with either. One stays that a `spared` machine holds too.
    pub fn doomed(&self, within: &Within, spared: &[MachineKey]) -> Result<Doomed> {
        let spared = spared.iter().map(|machine| machine.0).join(",");
        let query = format!(
            "SELECT id, thread FROM (SELECT id, thread FROM message WHERE {IS_WITHIN} UNION SELECT id, thread FROM
             (SELECT id, co_owner.thread, at FROM co_owner JOIN message ON id = message) WHERE {IS_WITHIN})
             WHERE id NOT IN (SELECT message FROM holder WHERE machine IN ({spared}))"
        );
        self.doomed_by(&query, within.parameters(), within.threads)
    }

    /// The query gives messages with their threads.
    fn doomed_by(&self, query: &str, parameters: impl Params, threads: &Threads) -> Result<Doomed> {
        let mut doomed = Doomed { messages: HashSet::default(), sessions: HashSet::default() };
        for row in self.connection.prepare(query)?.query_map(parameters, |row| <(i64, i64)>::try_from(row))? {
            let (message, thread) = row?;
            doomed.messages.insert(message);
            doomed.sessions.extend(threads.get(thread).map(|thread| (thread.agent.clone(), thread.session.clone())));
        }
        Ok(doomed)
    }

    /// Leaves only the messages' keys, which keep a later read from bringing them back.
    pub fn forget(&mut self, doomed: &Doomed) -> Result<()> {
        let _lock = self.lock()?;
        self.remove_index()?;
        let transaction = self.connection.transaction()?;
        let ids = format!("[{}]", doomed.messages.iter().join(","));
        let run = |statement: &str| {
            transaction.execute(&statement.replace("DOOMED", "(SELECT value FROM json_each(?))"), [&ids])
        };
        remove_texts(&transaction, &ids, &doomed.messages)?;
        run("INSERT OR IGNORE INTO forgotten SELECT key FROM message WHERE id IN DOOMED")?;
        run("DELETE FROM edit WHERE message IN DOOMED")?;
        run("DELETE FROM co_owner WHERE message IN DOOMED")?;
        run("DELETE FROM holder WHERE message IN DOOMED")?;
        run("DELETE FROM message WHERE id IN DOOMED")?;
        transaction.execute_batch(
            "DELETE FROM thread WHERE id NOT IN (SELECT thread FROM message UNION SELECT thread FROM co_owner);
             UPDATE archive SET epoch = lower(hex(randomblob(16)))",
        )?;
        remove_titles(&transaction, doomed)?;
        transaction.commit()?;
        // Earlier writes left old titles in pages that are free or half used.
        Ok(self.connection.execute_batch("VACUUM")?)
    }
}

fn remove_texts(connection: &Connection, ids: &str, doomed: &HashSet<i64>) -> Result<()> {
    let mut statement = connection
        .prepare("SELECT DISTINCT block FROM message WHERE id IN (SELECT value FROM json_each(?)) AND block != ?")?;
    for id in
        statement.query_map(params![ids, blocks::LOST], |row| row.get(0))?.collect::<rusqlite::Result<Vec<i64>>>()?
    {
        let mut block = blocks::read(connection, id)?;
        block.retain(|(message, ..)| !doomed.contains(message));
        connection.execute("UPDATE block SET texts = ? WHERE id = ?", params![blocks::pack(&block)?, id])?;
    }
    Ok(())
}

/// A fork's title is its parent's, or comes from a copied prompt.
fn remove_titles(connection: &Connection, doomed: &Doomed) -> Result<()> {
    let title = |row: &rusqlite::Row| {
        Ok(((AgentId::new(row.get_ref(0)?.as_str()?), name(row, 1)?.unwrap_or_default()), row.get(2)?, row.get(3)?))
    };
    let mut statement = connection.prepare("SELECT agent, session, text, rank IN (1, 2) FROM title")?;
    let titles: Vec<(_, String, bool)> = statement.query_map([], title)?.try_collect()?;
    let given = titles.iter().filter(|(session, _, is_given)| *is_given && doomed.sessions.contains(session));
    let given: HashSet<_> = given.map(|((agent, _), text, _)| (agent, text.as_str())).collect();
    let forks = titles.iter().filter(|((agent, _), text, _)| inheritable(text).any(|it| given.contains(&(agent, it))));
    let mut blank = connection.prepare("INSERT OR REPLACE INTO title VALUES (?, ?, '', 3, NULL, NULL)")?;
    for (agent, session) in forks.map(|(session, ..)| session).chain(&doomed.sessions) {
        blank.execute([agent.as_str(), session])?;
    }
    connection.execute_batch(
        "UPDATE title SET text = '', rank = 3, at = NULL, prompt = NULL WHERE prompt IN (SELECT key FROM forgotten)",
    )?;
    // A session with no message of its own is titled for another's, which may be among these.
    let of_empty = "DELETE FROM title WHERE agent = ?1 AND rank < 3
                    AND session NOT IN (SELECT session FROM thread WHERE agent = ?1)";
    for agent in doomed.sessions.iter().map(|(agent, _)| agent).unique() {
        connection.execute(of_empty, [agent.as_str()])?;
    }
    Ok(())
}
