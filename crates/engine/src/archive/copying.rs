//! Keeps the archive current.

use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_history::{Policy, Reading, Threads};
use pawtrail_ledger::{Machines, Projects};
use pawtrail_model::{Key, MachineId, Moment};
use pawtrail_scan::{Listings, Meter, repository_of};

use super::HISTORY_IS_OFF;
use super::within::is_among;
use crate::{Archive, Engine, EngineError, Snapshot};

const SOON_DAYS: i64 = 7;

impl Engine {
    /// Copies what is new, so that a prompt typed a second ago is there.
    pub fn archive(&self, meter: &dyn Meter) -> Result<Archive, EngineError> {
        if !self.history_is_on() {
            return Err(EngineError::Failure(HISTORY_IS_OFF.into()));
        }
        self.recovering(|| self.synced_archive(meter, &|_| {}))
    }

    /// Brings the ledger, the archive and its index up to date, reading each file once.
    pub fn sync(&self, meter: &dyn Meter) -> Result<(Snapshot, Option<Archive>), EngineError> {
        if !self.history_is_on() {
            return Ok((self.refresh(meter), None));
        }
        self.recovering(|| self.sync_both(meter))
    }

    fn sync_both(&self, meter: &dyn Meter) -> Result<(Snapshot, Option<Archive>), EngineError> {
        let readings = Mutex::new(HashMap::<Key, Reading>::default());
        let keep = |reading: Reading| {
            drop(readings.lock().expect("no one panics with the lock").insert(reading.update.source.key(), reading))
        };
        let archive = self.synced_archive(meter, &keep);
        // The ledger is saved whatever became of the archive.
        let snapshot = self.refresh_with(meter, &readings);
        drop(readings);
        let archive = archive?;
        archive.checked(archive.history.update_index(meter))?;
        Ok((snapshot, Some(archive)))
    }

    /// For a scheduled run, which must not be what starts the copying.
    pub fn keep_history_current(&self, meter: &dyn Meter) -> Result<(), EngineError> {
        if self.history_is_in_use() { self.archive(meter).map(drop) } else { Ok(()) }
    }

    /// Sessions that their agent deletes within a week, while nothing keeps their text.
    pub fn conversations_at_risk(&self, snapshot: &Snapshot) -> usize {
        if !self.history_is_on() || self.history_is_in_use() {
            return 0;
        }
        let is_due =
            |modified: Moment, days: u16| modified.plus((i64::from(days) - SOON_DAYS) * Moment::DAY) < self.now;
        let due = snapshot
            .sources
            .iter()
            .filter(|source| source.agent.deletes_after_days.is_some_and(|days| is_due(source.modified, days)));
        let (due, settled): (HashSet<_>, _) = (due.map(|source| source.key).collect(), &snapshot.usage.settled);
        let origins = settled.origin_ids().filter(|id| {
            !due.is_empty() && settled.origin(*id).subagent.is_none() && due.contains(&settled.source(*id).key())
        });
        origins.map(|id| (settled.agent(id), &settled.origin(id).session)).unique().count()
    }

    pub(crate) fn with_policy<T>(
        &self,
        machines: &Machines,
        projects: &Projects,
        work: impl FnOnce(&Policy) -> T,
    ) -> T {
        let excluded = self.excluded_projects();
        work(&Policy {
            machines,
            project_of: &|machine, cwd| {
                let machine = machines.find(machine).unwrap_or_default();
                projects.get(machine, cwd).map_or_else(|| repository_of(cwd, self.host_of(machine)), Into::into)
            },
            forgotten_elsewhere: &|| self.open_ledger()?.0.map_or(Ok(Vec::new()), |ledger| ledger.forgotten_messages()),
            keeps: &|thread| !is_among(thread, &excluded),
            excluded: excluded.projects.join("\n"),
        })
    }

    pub(crate) fn synced_archive(
        &self,
        meter: &dyn Meter,
        on_read: &(dyn Fn(Reading) + Sync),
    ) -> Result<Archive, EngineError> {
        let (machines, projects) = self.known_places();
        let mut discovery = self.discover(&projects, |_| true, &Listings::stored_in(&self.data_dir));
        let mut history = self.open_history()?;
        let sync = |policy: &Policy| {
            let mut synced = history.sync(&discovery.found, policy, meter, on_read)?;
            let mut threads = history.threads()?;
            let inside = self.discover_in(unknown_folders(&threads, &machines, &projects), |_| true, &mut discovery);
            if !inside.is_empty() {
                let more = history.sync(inside, policy, meter, on_read)?;
                if more.files_read > 0 {
                    threads = history.threads()?;
                }
                synced.files_read += more.files_read;
                synced.messages_added += more.messages_added;
                synced.problems.extend(more.problems);
            }
            synced.problems.extend(discovery.problems.iter().cloned());
            Ok((threads, synced))
        };
        let (threads, synced) =
            self.with_policy(&machines, &projects, sync).map_err(|error| self.history_error(error))?;
        self.archive_of(history, threads, machines, synced)
    }
}

/// The ledger has yet to learn of a new project, and never does of one whose agents store no counts.
fn unknown_folders(threads: &Threads, machines: &Machines, projects: &Projects) -> Vec<(MachineId, String)> {
    let known_on = |machine| projects.of(machine).flat_map(|(cwd, it)| [cwd, it]).map(move |it| (machine, it.as_str()));
    let known: HashSet<_> = machines.ids().flat_map(known_on).collect();
    let threads = threads.all().filter_map(|thread| Some((machines.find(thread.machine)?, thread)));
    let folders = threads.flat_map(|(machine, thread)| {
        [&thread.cwd, &thread.project].into_iter().flatten().map(move |folder| (machine, folder.as_str()))
    });
    folders.filter(|folder| !known.contains(folder)).unique().map(|(machine, it)| (machine, it.into())).collect()
}
