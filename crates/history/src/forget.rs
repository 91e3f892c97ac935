//! Removes text for good.

use foldhash::HashSet;
use itertools::Itertools;
use pawtrail_ledger::MachineKey;
use pawtrail_model::{AgentId, Name};
use rusqlite::{Connection, Params, params};

use crate::entries::IS_WITHIN;
use crate::{History, HistoryError, Result, Threads, Within, blocks};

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

    /// Removes what another archive has forgotten, and returns how many messages that is.
    pub fn forget_keys(&mut self, keys: &[i64]) -> Result<usize> {
        let query = "SELECT id, thread FROM message WHERE key IN (SELECT value FROM json_each(?))";
        let doomed = self.doomed_by(query, [format!("[{}]", keys.iter().join(","))], &self.threads()?)?;
        if doomed.messages() > 0 {
            self.forget(&doomed)?;
        }
        Ok(doomed.messages())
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
        self.connection.pragma_update(None, "secure_delete", true)?;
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
        remove_titles(&transaction, doomed)?;
        transaction.execute_batch(
            "DELETE FROM thread WHERE id NOT IN (SELECT thread FROM message UNION SELECT thread FROM co_owner);
             UPDATE archive SET epoch = lower(hex(randomblob(16)))",
        )?;
        transaction.commit()?;
        // Earlier writes left old titles in pages that are free or half used.
        Ok(self.connection.execute_batch("VACUUM")?)
    }
}

fn remove_texts(connection: &Connection, ids: &str, doomed: &HashSet<i64>) -> Result<()> {
    let mut statement =
        connection.prepare("SELECT DISTINCT block FROM message WHERE id IN (SELECT value FROM json_each(?))")?;
    for id in statement.query_map([ids], |row| row.get(0))?.collect::<rusqlite::Result<Vec<i64>>>()? {
        let mut block = match blocks::read(connection, id) {
            // It cannot be taken apart, and may hold what must go.
            Err(HistoryError::Damaged) => Vec::new(),
            block => block?,
        };
        block.retain(|(message, ..)| !doomed.contains(message));
        connection.execute("UPDATE block SET texts = ? WHERE id = ?", params![blocks::pack(&block)?, id])?;
    }
    Ok(())
}

/// A fork's title is its parent's, perhaps with `(fork #1)` after it, or comes from a copied prompt.
fn remove_titles(connection: &Connection, doomed: &Doomed) -> Result<()> {
    const BLANK: &str = "UPDATE title SET text = '', rank = 3, at = NULL, prompt = NULL";
    let own = "SELECT text FROM title WHERE agent = ?1 AND session = ?2 AND rank IN (1, 2)";
    let of_forks = format!("{BLANK} WHERE agent = ?1 AND (text = ({own}) OR instr(text, ({own}) || ' (') = 1)");
    for (agent, session) in &doomed.sessions {
        let names = [agent.as_str(), session];
        connection.prepare_cached(&of_forks)?.execute(names)?;
        connection.prepare_cached("INSERT OR REPLACE INTO title VALUES (?, ?, '', 3, NULL, NULL)")?.execute(names)?;
    }
    connection.execute(&format!("{BLANK} WHERE prompt IN (SELECT key FROM forgotten)"), [])?;
    Ok(())
}
