//! What a command works with: the engine, the output, and the scans that warn as they go.

use std::time::Instant;

use anyhow::Result;
use pawtrail_engine::model::Moment;
use pawtrail_engine::{Archive, Detail, Engine, Snapshot};

use crate::output::{self, Cell, Output, ProgressBar};

pub struct Context {
    pub engine: Engine,
    pub out: Output,
    pub debug: bool,
}

impl Context {
    /// The snapshot lives until the process ends, which frees it faster than dropping would.
    pub fn refresh_quietly(&self) -> &'static Snapshot {
        let started = Instant::now();
        let snapshot = Box::leak(Box::new(self.engine.refresh(&ProgressBar::new())));
        if self.debug {
            let (found, read, settled) = (snapshot.files_found(), snapshot.files_read, &snapshot.usage.settled);
            let (calls, dropped) = (settled.calls.len(), settled.dropped.len());
            eprintln!(
                "{found} files found, {read} read; {calls} records count, {dropped} dropped; {:.1?}",
                started.elapsed()
            );
        }
        snapshot
    }

    /// Also warns of whatever casts doubt on the answer.
    pub fn refresh(&self) -> &'static Snapshot {
        let snapshot = self.refresh_quietly();
        output::warnings(&snapshot.warnings(&self.engine.filter));
        snapshot
    }

    /// The same, or with `--team` as much of the server's as `detail` needs.
    pub fn ask(&self, detail: Detail) -> Result<&'static Snapshot> {
        if !self.engine.is_team() {
            return Ok(self.refresh());
        }
        let snapshot = Box::leak(Box::new(self.engine.snapshot(detail)?));
        output::warnings(&snapshot.warnings(&self.engine.filter));
        Ok(snapshot)
    }

    /// Current, and after a word on what is copied if this is the first time.
    pub fn archive(&self) -> Result<&'static Archive> {
        self.announce_first_copy();
        let archive = Box::leak(Box::new(self.engine.archive(&ProgressBar::new())?));
        output::warnings(&archive.warnings(&self.engine.filter));
        Ok(archive)
    }

    pub fn announce_first_copy(&self) {
        self.engine.first_copy_notice().iter().for_each(|notice| output::notice(notice));
    }

    pub fn time_cell(&self, at: Moment, pattern: &str) -> Cell {
        Cell::Short { shown: self.engine.calendar.format(at, pattern), whole: at.to_string() }
    }
}
