use foldhash::HashMap;
use pawtrail_ledger::MachineKey;
use pawtrail_model::{AgentId, Lineage, Name};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::{History, Result};

/// A session's or a subagent's messages in one folder and branch of one machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Thread {
    pub agent: AgentId,
    /// For a subagent, the session above it.
    pub session: Name,
    pub subagent: Option<Name>,
    pub cwd: Option<Name>,
    pub project: Option<Name>,
    pub branch: Option<Name>,
    pub machine: MachineKey,
}

#[derive(Default)]
pub struct Threads(HashMap<i64, Thread>);

impl Threads {
    pub fn all(&self) -> impl Iterator<Item = &Thread> {
        self.0.values()
    }

    pub(crate) fn get(&self, id: i64) -> Option<&Thread> {
        self.0.get(&id)
    }

    pub(crate) fn with_ids(&self) -> impl ExactSizeIterator<Item = (i64, &Thread)> {
        self.0.iter().map(|(id, thread)| (*id, thread))
    }
}

pub(crate) fn name(row: &rusqlite::Row, column: usize) -> rusqlite::Result<Option<Name>> {
    Ok(row.get_ref(column)?.as_str_or_null()?.map(Name::new))
}

/// As they were stored, with each subagent under its own parent.
pub(crate) fn stored(connection: &Connection) -> rusqlite::Result<HashMap<i64, Thread>> {
    let thread = |row: &rusqlite::Row| {
        let (agent, session) = (AgentId::new(row.get_ref(1)?.as_str()?), name(row, 2)?.unwrap_or_default());
        let (subagent, cwd, project, branch) = (name(row, 3)?, name(row, 4)?, name(row, 5)?, name(row, 6)?);
        Ok((row.get(0)?, Thread { agent, session, subagent, cwd, project, branch, machine: MachineKey(row.get(7)?) }))
    };
    let query = "SELECT id, agent, session, subagent, cwd, project, branch, machine FROM thread";
    connection.prepare(query)?.query_map([], thread)?.collect()
}

impl History {
    pub fn threads(&self) -> Result<Threads> {
        let mut threads = stored(&self.connection)?;
        let subagents = threads
            .values()
            .filter_map(|thread| Some((&thread.agent, thread.subagent.as_deref()?, thread.session.as_str())));
        let lineage = Lineage::of(subagents);
        let top =
            |(id, thread): (&i64, &Thread)| Some((*id, Name::new(lineage.top_above(&thread.agent, &thread.session)?)));
        let lifted: Vec<_> = threads.iter().filter(|(_, thread)| thread.subagent.is_some()).filter_map(top).collect();
        for (id, session) in lifted {
            threads.entry(id).and_modify(|thread| thread.session = session);
        }
        Ok(Threads(threads))
    }
}
