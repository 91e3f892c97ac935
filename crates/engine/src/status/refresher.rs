//! The one background process that scans the other stores for every status line.

use std::fs::File;
use std::io;
use std::process::{Child, Command, Stdio};

use pawtrail_ledger::{Ledger, try_lock};
use pawtrail_model::Moment;
use pawtrail_scan::cache;
use serde::{Deserialize, Serialize};

use super::StatusSession;
use crate::snapshot::Gap;
use crate::{Engine, EngineError};

const LOCK: &str = "refresh.lock";
const STARTED: &str = "refresh.started";
const DONE: &str = "refresh.done";

#[derive(Serialize, Deserialize)]
struct Done {
    at: Moment,
    /// A scan that finds nothing makes none.
    has_ledger: bool,
    gaps: Vec<Gap>,
}

impl Engine {
    /// Starts `command`, which must lead to [`Self::refresh_for`], unless one runs or has lately.
    pub fn start_refresher(&self, mut command: Command, every_seconds: u32) -> io::Result<Option<Child>> {
        let started = self.status_folder().join(STARTED);
        let is_due = || !self.is_within(cache::load(&started), i64::from(every_seconds) * 1000);
        let Some(lock) = is_due().then(|| self.refresh_lock()).transpose()?.flatten().filter(|_| is_due()) else {
            return Ok(None);
        };
        cache::store(&started, &self.now)?;
        drop(lock);
        // Claude Code waits until a line's pipes are closed, and ends the process group of one that it drops.
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.spawn().map(Some)
    }

    /// Scans every store, prepares the session's next line, and notifies of the limits that were crossed.
    pub fn refresh_for(&self, session: &StatusSession) -> Result<(), EngineError> {
        let folder = self.status_folder();
        let Some(_lock) = self.refresh_lock().map_err(|error| EngineError::at(&folder, error))? else { return Ok(()) };
        let snapshot = self.refresh(&());
        if snapshot.is_saved {
            let done = Done { at: self.now, has_ledger: self.has_ledger(), gaps: snapshot.gaps().collect() };
            cache::store(&folder.join(DONE), &done).map_err(|error| EngineError::at(&folder, error))?;
        }
        let limits = self.quotas_and_budgets(&snapshot);
        self.tend_pets(&snapshot);
        drop(snapshot);
        self.remove_excerpts(self.now.plus(-Moment::DAY));
        // Where loading the ledger outlasts the deadline, no line would get to this itself.
        let prepared = self.excerpt(session).map(drop);
        self.notify(&limits).and(prepared)
    }

    /// No refresher has finished lately, so other agents may have made any number of calls since.
    pub fn is_ledger_behind(&self, every_seconds: u32) -> bool {
        self.gaps_of_recent_scan(every_seconds).is_none()
    }

    /// The ledger's own time would not do: making it or importing into it changes that without a scan.
    pub(super) fn gaps_of_recent_scan(&self, every_seconds: u32) -> Option<Vec<Gap>> {
        let done = cache::load::<Done>(&self.status_folder().join(DONE))?;
        let longest = i64::from(every_seconds) * 1000 + Moment::MINUTE;
        (done.has_ledger == self.has_ledger() && self.is_within(Some(done.at), longest)).then_some(done.gaps)
    }

    pub(super) fn has_ledger(&self) -> bool {
        Ledger::path(&self.data_dir).exists()
    }

    /// To either side: another process may have started later, and a clock can be set back.
    fn is_within(&self, at: Option<Moment>, millis: i64) -> bool {
        at.is_some_and(|at| (self.now.millis() - at.millis()).abs() < millis)
    }

    fn refresh_lock(&self) -> io::Result<Option<File>> {
        try_lock(&self.status_folder().join(LOCK))
    }
}
