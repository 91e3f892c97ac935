//! Brings in usage that no store on this machine holds.

use std::path::Path;

use foldhash::HashSet;
use pawtrail_agents::{CURSOR, read_usage_export};
use pawtrail_ledger::{Ledger, LedgerError, Unsaved};
use pawtrail_model::{AgentId, Batch, Bookmark, Change, SourceName, Update, settle};

use crate::{Engine, EngineError};

pub struct Imported {
    /// Those with any tokens or cost.
    pub rows: usize,
    pub new_rows: usize,
    pub new_tokens: u64,
}

impl Engine {
    /// Adds the rows of Cursor's usage CSV that the ledger lacks and was not told to forget.
    pub fn import(&self, file: &Path) -> Result<Imported, EngineError> {
        if !self.targets.iter().any(|target| target.agent.id == CURSOR.id) {
            return Err(EngineError::wrong_call(
                "Cursor is switched off in the config, so no report would show its usage",
            ));
        }
        let bytes = std::fs::read(file).map_err(|error| EngineError::at(file, error))?;
        let batch = read_usage_export(&bytes)
            .map_err(|error| EngineError::at(file, format!("{error}. Nothing was imported")))?;
        let path = std::path::absolute(file).map_err(|error| EngineError::at(file, error))?;
        let source = SourceName { agent: AgentId::new(CURSOR.id), path: path.to_string_lossy().into_owned() };
        self.add_new_calls(source, batch).map_err(|error| EngineError::at(&Ledger::path(&self.data_dir), error))
    }

    fn add_new_calls(&self, source: SourceName, mut batch: Batch) -> Result<Imported, LedgerError> {
        let (mut ledger, rows) = (Ledger::open(&self.data_dir)?, batch.calls.len());
        let machines = ledger.machines(&self.configured_machines)?;
        let mut contents = ledger.load(&machines, &|known, _| known.agent == source.agent, &[])?;
        let known: HashSet<_> =
            settle(std::mem::take(&mut contents.records)).calls.iter().map(|call| call.key).collect();
        batch.calls.retain(|call| !known.contains(&call.key));
        contents.tombstones.apply(&mut batch);
        let new_tokens = batch.calls.iter().map(|call| call.tokens.total()).sum();
        let imported = Imported { rows, new_rows: batch.calls.len(), new_tokens };
        if batch.has_usage() {
            let stored = contents.source(source.key());
            let update = Update { source, change: Change::Extend, bookmark: Bookmark::default(), batch };
            ledger.save(&mut [Unsaved::new(&update, stored)], &[], &machines)?;
        }
        Ok(imported)
    }
}
