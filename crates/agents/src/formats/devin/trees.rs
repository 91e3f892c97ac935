//! A session's nodes form trees: the live conversation, older builds of it, and subagents' runs.

use foldhash::HashMap;
use rusqlite::Connection;

/// Each node's parent and row.
pub struct Trees(HashMap<i64, (Option<i64>, i64)>);

impl Trees {
    pub fn of(connection: &Connection, session: &str) -> rusqlite::Result<Self> {
        let query =
            "SELECT node_id, parent_node_id, rowid FROM message_nodes WHERE session_id = ? AND node_id NOT NULL";
        let mut statement = connection.prepare_cached(query)?;
        let links = statement.query_map([session], |row| Ok((row.get(0)?, (row.get(1).ok(), row.get(2)?))))?;
        links.collect::<Result<_, _>>().map(Self)
    }

    /// The rows that lead to the node `end`, and whether they start at a root. Taking them out ends a chain that loops.
    pub fn take_chain(&mut self, end: i64) -> (Vec<i64>, bool) {
        let (mut rowids, mut next) = (Vec::new(), Some(end));
        while let Some((parent, rowid)) = next.and_then(|node| self.0.remove(&node)) {
            rowids.push(rowid);
            next = parent;
        }
        rowids.reverse();
        (rowids, next.is_none())
    }

    /// For each tree that no chain was taken from, the way to its newest node.
    pub fn other_chains(mut self) -> Vec<Vec<i64>> {
        let mut nodes: Vec<_> = self.0.keys().copied().collect();
        nodes.sort_unstable();
        let chains = nodes.into_iter().rev().map(|end| self.take_chain(end));
        chains.filter_map(|(rowids, reaches_root)| reaches_root.then_some(rowids)).collect()
    }
}
