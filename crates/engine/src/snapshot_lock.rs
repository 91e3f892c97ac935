//! A snapshot's records are replaced whole, so one scan at a time may save them: an older read must never win.

use std::fs::File;

use pawtrail_ledger::{Unsaved, try_lock};

use crate::Engine;

/// Take it before the ledger is loaded, and keep it until the ledger is saved.
pub(crate) struct SnapshotLock {
    agents: Vec<&'static str>,
    held: Option<File>,
}

impl Engine {
    /// Never waits. A scan without the lock still reads the sources, and answers from them.
    pub(crate) fn snapshot_lock(&self) -> SnapshotLock {
        let agents = self.targets.iter().map(|target| target.agent).filter(|agent| agent.snapshot);
        let agents: Vec<_> = agents.map(|agent| agent.id).collect();
        let lock = || try_lock(&self.data_dir.join("snapshots.lock")).ok()?;
        SnapshotLock { held: if agents.is_empty() { None } else { lock() }, agents }
    }
}

impl SnapshotLock {
    pub fn lets_save(&self, update: &Unsaved) -> bool {
        self.held.is_some() || !self.agents.contains(&update.source.agent.as_str())
    }
}
