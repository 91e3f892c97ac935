//! What one scan reads beyond the ledger.

use std::mem;
use std::path::Path;
use std::sync::Mutex;
use std::thread::ScopedJoinHandle;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_agents::Shape;
use pawtrail_history::Reading;
use pawtrail_ledger::{Contents, Machines, Projects, StoredSource, Unsaved};
use pawtrail_model::{AgentId, Bookmark, Key, MachineId, Records, SourceId, Update};
use pawtrail_scan::{Found, Meter, Problem, in_parallel, removal, repository_of};

use crate::Engine;
use crate::saver::{Saved, Saver};
use crate::snapshot::SourceState;
use crate::uncounted::Uncounted;

pub(crate) struct Delta<'a, 'scope> {
    engine: &'a Engine,
    machines: &'a Machines,
    records: Records,
    projects: Projects,
    saver: Saver<'scope>,
    /// Working directories and repositories that have not been searched for stores.
    new_folders: Vec<(MachineId, String)>,
    updated: HashSet<SourceId>,
    supersedes: bool,
    states: Vec<SourceState>,
    problems: Vec<Problem>,
}

pub(crate) struct Read<'scope> {
    /// The ledger's, with all that was read.
    pub records: Records,
    pub projects: Projects,
    pub saving: ScopedJoinHandle<'scope, Saved>,
    /// Some of the records no longer count.
    pub supersedes: bool,
    pub scanned: Scanned,
}

pub(crate) struct Scanned {
    pub states: Vec<SourceState>,
    pub problems: Vec<Problem>,
    pub uncounted: Vec<Uncounted>,
    pub files_read: usize,
}

impl<'a, 'scope> Delta<'a, 'scope> {
    /// Takes the records out of `contents`.
    pub fn new(
        engine: &'a Engine,
        machines: &'a Machines,
        contents: &mut Contents,
        projects: Projects,
        found: &[Found],
        saver: Saver<'scope>,
    ) -> Self {
        let mut records = mem::take(&mut contents.records);
        if records.sources().is_empty() {
            /// What a call takes of a typical log. Growing the list by doubling would hold it twice.
            const BYTES_PER_CALL: u64 = 10_000;
            let bytes: u64 = found.iter().map(|found| found.fingerprint.size).sum();
            records = Records::with_capacity(found.len(), (bytes / BYTES_PER_CALL).min(1 << 21) as usize);
            records.set_machines(machines.to_vec());
        }
        let (new_folders, updated, supersedes, problems) = Default::default();
        let states = Vec::with_capacity(found.len());
        let mut delta =
            Self { engine, machines, records, projects, saver, new_folders, updated, supersedes, states, problems };
        delta.clear_snapshots_that_are_gone(contents);
        delta
    }

    fn clear_snapshots_that_are_gone(&mut self, contents: &Contents) {
        let agents = self.engine.targets.iter().map(|target| target.agent);
        let snapshots = agents.filter(|agent| agent.snapshot).map(|agent| AgentId::new(agent.id)).collect_vec();
        for stored in contents.sources().filter(|_| !snapshots.is_empty()) {
            let name = &self.records.sources()[stored.id.index()];
            // A further home's folder may be gone only because it is not mounted.
            let is_in_reach =
                || stored.machine == MachineId::THIS || Path::new(&name.path).parent().is_some_and(Path::is_dir);
            let bookmark = stored.bookmark.as_ref().filter(|_| snapshots.contains(&name.agent) && is_in_reach());
            if let Some(update) = bookmark.and_then(|bookmark| removal(name, bookmark)) {
                let unsaved = Unsaved::new(&update, Some(stored));
                self.take(update, unsaved, Some(stored));
            }
        }
    }

    pub fn read(
        mut self,
        sources: &[Found],
        contents: &Contents,
        readings: &Mutex<HashMap<Key, Reading>>,
        meter: &dyn Meter,
    ) -> Self {
        let mut jobs = Vec::new();
        for found in sources {
            match contents.source(found.key).and_then(|stored| stored.bookmark.as_ref()) {
                Some(bookmark) if found.is_current(bookmark) => self.note(found, bookmark),
                bookmark => jobs.push((found, bookmark)),
            }
        }
        let delta = Mutex::new(self);
        let bytes = jobs.iter().map(|(found, before)| found.unread(*before)).sum();
        #[cfg(target_os = "linux")]
        spare_huge_pages(bytes);
        meter.begin("Reading logs", bytes);
        in_parallel(jobs, meter, |found, before| {
            let stored = contents.source(found.key);
            let reading = readings.lock().expect("no reader panics with the lock").remove(&found.key);
            let fits =
                |reading: &Reading| reading.from.as_ref() == before && found.is_current(&reading.update.bookmark);
            let read =
                reading.filter(fits).map_or_else(|| found.read(before, None), |reading| Ok(Some(reading.update)));
            let packed = |mut update: Update| {
                contents.tombstones.apply(&mut update.batch);
                (Unsaved::new(&update, stored), update)
            };
            let read = read.map(|update| update.map(packed));
            let mut delta = delta.lock().expect("no reader panics with the lock");
            match read {
                Ok(Some((unsaved, update))) => {
                    delta.note(found, &update.bookmark);
                    delta.take(update, unsaved, stored);
                }
                Ok(None) => {}
                Err(problem) => {
                    delta.note(found, before.unwrap_or(&Bookmark::default()));
                    delta.problems.push(problem);
                }
            }
        });
        delta.into_inner().expect("no reader panics with the lock")
    }

    /// Each only once.
    pub fn new_folders(&mut self) -> Vec<(MachineId, String)> {
        self.new_folders.drain(..).unique().collect()
    }

    pub fn end(self, contents: &Contents) -> Read<'scope> {
        let uncounted = self.uncounted(contents);
        let Self { records, projects, saver, updated, supersedes, states, problems, .. } = self;
        let scanned = Scanned { states, problems, uncounted, files_read: updated.len() };
        Read { records, projects, saving: saver.end(), supersedes, scanned }
    }

    fn take(&mut self, update: Update, unsaved: Unsaved, stored: Option<&StoredSource>) {
        let machine = self.machines.holding(update.source.path.as_ref());
        let id = stored.map_or_else(|| self.records.add_source_on(update.source, machine), |stored| stored.id);
        let mut located = Vec::new();
        for cwd in update.batch.origins.iter().filter_map(|origin| origin.cwd.as_deref()).dedup() {
            if self.projects.get(machine, cwd).is_none() {
                let (cwd, repository) = (cwd.to_owned(), repository_of(cwd, self.engine.host_of(machine)));
                self.new_folders.extend([(machine, cwd.clone()), (machine, repository.clone())]);
                self.projects.insert((machine, cwd.clone(), repository.clone()));
                located.push((machine, cwd, repository));
            }
        }
        self.updated.insert(id);
        self.supersedes |= unsaved.supersedes();
        self.saver.take(unsaved, located);
        self.records.add(id, update.batch);
    }

    fn note(&mut self, found: &Found, bookmark: &Bookmark) {
        self.problems.extend(found.damage(bookmark));
        self.states.push(SourceState {
            agent: found.agent,
            machine: self.machines.holding(&found.path),
            key: found.key,
            is_database: found.files.reader.shape() == Shape::Database,
            modified: found.fingerprint.modified,
            barren_bytes: bookmark.barren_bytes,
            skipped: bookmark.damage.skipped,
            content: bookmark.content,
        });
    }

    fn uncounted(&self, contents: &Contents) -> Vec<Uncounted> {
        let Self { engine, machines, records, updated, states, .. } = self;
        let agent = |source: &StoredSource| &records.sources()[source.id.index()].agent;
        let kept = contents.sources().filter(|it| engine.lacks_counts(agent(it), it.content));
        let kept = kept.filter(|it| !updated.contains(&it.id)).map(|it| (agent(it).clone(), it.machine));
        let present = states.iter().filter(|it| it.lacks_counts());
        let all = present.map(|it| (AgentId::new(it.agent.id), it.machine)).chain(kept).unique();
        all.map(|(agent, machine)| engine.uncounted(agent, machines[machine.index()].name.clone(), None)).collect()
    }
}

/// They make a short run a fifth quicker. A long read gains nothing from them, and takes a tenth more memory.
#[cfg(target_os = "linux")]
fn spare_huge_pages(bytes_to_read: u64) {
    if bytes_to_read > 1 << 30 {
        let _ = rustix::thread::disable_transparent_huge_pages(true);
    }
}
