//! One scan: load the ledger, read what is new, save it, and settle.

use std::path::Path;
use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_agents::{Files, Host};
use pawtrail_history::Reading;
use pawtrail_ledger::{Contents, Ledger, LedgerError, StoredSource, Unsaved, this_machine};
use pawtrail_model::{AgentId, Bookmark, Key, Records, Update, settle};
use pawtrail_report::{Ownership, Usage};
use pawtrail_scan::{
    Discovery, Found, Listings, Meter, Problem, Target, discover, in_parallel, removal, repository_of,
};

use crate::snapshot::SourceState;
use crate::{Engine, Snapshot, Warning};

/// What reading has changed so far.
#[derive(Default)]
struct Delta {
    records: Records,
    unsaved: Vec<Unsaved>,
    directories: HashSet<String>,
    states: Vec<SourceState>,
    problems: Vec<Problem>,
}

impl Delta {
    fn take(&mut self, update: Update, unsaved: Unsaved, stored: Option<&StoredSource>) {
        let id = stored.map_or_else(|| self.records.add_source(update.source), |stored| stored.id);
        for cwd in update.batch.origins.iter().filter_map(|origin| origin.cwd.as_deref()) {
            if !self.directories.contains(cwd) {
                self.directories.insert(cwd.into());
            }
        }
        self.records.add(id, update.batch);
        self.unsaved.push(unsaved);
    }
}

impl Engine {
    /// Never fails: whatever cannot be read or saved is named in the snapshot's warnings.
    pub fn refresh(&self, meter: &dyn Meter) -> Snapshot {
        self.refresh_with(meter, &Mutex::default())
    }

    pub(crate) fn host_knowing(&self, projects: &HashMap<String, String>) -> Host {
        let mut host = self.host.clone();
        host.projects = projects.keys().chain(projects.values()).unique().cloned().collect();
        // A project that no store names yet can hold a store of its own.
        let here = self.host.variable("PWD").and_then(Path::to_str);
        host.projects.extend(here.filter(|here| !projects.contains_key(*here)).map(Into::into));
        host
    }

    /// Looks for stores inside projects that have come to light since `discovery`, and adds them to it.
    /// Returns the sources that are new.
    pub(crate) fn discover_in<'a>(
        &self,
        projects: Vec<String>,
        wanted: fn(&Files) -> bool,
        discovery: &'a mut Discovery,
    ) -> &'a [Found] {
        if projects.is_empty() {
            return &[];
        }
        let looks_in_projects = |target: &&Target| {
            target.agent.stores.iter().flat_map(|store| store.roots).any(|root| root.is_in_each_project())
        };
        let targets = self.targets.iter().filter(looks_in_projects).cloned().collect_vec();
        let mut host = self.host.clone();
        host.projects = projects;
        discovery.absorb(discover(&host, &targets, wanted, &Listings::default(), self.now))
    }

    /// `readings` are of files that a sync has just read, which need not be read again.
    pub(crate) fn refresh_with(&self, meter: &dyn Meter, readings: &Mutex<HashMap<Key, Reading>>) -> Snapshot {
        let path = Ledger::path(&self.data_dir);
        let snapshot_lock = self.snapshot_lock();
        let mut trouble = Vec::new();
        let opened = self.open_ledger(&path);
        let (mut ledger, mut projects) = opened.unwrap_or_else(|error| {
            trouble.push(unreadable(&path, error));
            Default::default()
        });
        let host = self.host_knowing(&projects);

        let is_on = |agent: &str| self.targets.iter().any(|target| target.agent.id == agent);
        let (loaded, (mut discovery, listings, prices)) = rayon::join(
            || ledger.as_mut().map(|ledger| ledger.load(&is_on, &[])).transpose(),
            || {
                let listings = Listings::stored_in(&self.data_dir);
                (
                    discover(&host, &self.targets, |files| files.holds_usage, &listings, self.now),
                    listings,
                    self.price_list(),
                )
            },
        );
        let mut contents = loaded
            .unwrap_or_else(|error| {
                trouble.push(unreadable(&path, error));
                None
            })
            .unwrap_or_default();
        let may_save = trouble.is_empty();
        for source in &contents.damaged {
            let name = &contents.records.sources()[source.index()].path;
            trouble.push(format!(
                "{}: some records of {name} are damaged, and count only if it is still there",
                path.display()
            ));
        }

        let mut delta = self.read_changes(&mut contents, &discovery, readings, meter);
        let mut new_projects = Vec::new();
        // A store inside a project can name further projects.
        loop {
            let unknown = delta.directories.drain().filter(|cwd| !projects.contains_key(cwd));
            let located = unknown.map(|cwd| (cwd.clone(), repository_of(&cwd, &host))).collect_vec();
            let folders = located.iter().flat_map(|(cwd, repository)| [cwd, repository]).unique().cloned().collect();
            projects.extend(located.iter().cloned());
            new_projects.extend(located);
            match self.discover_in(folders, |files| files.holds_usage, &mut discovery) {
                [] => break,
                inside => delta = delta.read(inside, &contents, readings, meter),
            }
        }
        // Records that have been merged cannot be taken out again, so this rare case starts over.
        if let Some(ledger) = ledger.as_ref().filter(|_| delta.unsaved.iter().any(Unsaved::supersedes)) {
            match ledger.load(&is_on, &delta.unsaved) {
                Ok(contents) => delta.records = contents.records,
                Err(error) => {
                    trouble.push(format!("{}: {error}; this answer may hold outdated records", path.display()))
                }
            }
        }
        let Delta { records, mut unsaved, states, mut problems, .. } = delta;
        let ownership = Ownership {
            projects,
            machine: self.config.machine.clone().or(contents.machine.take()).unwrap_or_else(this_machine),
            user: self
                .config
                .user
                .clone()
                .or_else(|| ["USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok())),
        };

        let files_read = unsaved.len();
        snapshot_lock.keep_what_may_be_saved(&mut unsaved);
        let save = || {
            if may_save && !unsaved.is_empty() {
                ledger.map_or_else(|| Ledger::open(&self.data_dir), Ok)?.save(&mut unsaved, &new_projects)?;
                // Without this cache, the next run only takes longer.
                let _ = listings.update_in(&self.data_dir, &discovery.relisted);
            }
            Ok::<_, LedgerError>(())
        };
        let (usage, saved) = rayon::join(|| Usage::new(settle(records), ownership, &prices), save);
        if let Err(error) = saved {
            trouble.push(format!(
                "{}: {error}; this answer is whole, but what is new in it was not saved",
                path.display()
            ));
        }

        let Discovery { roots, problems: unlisted, found, .. } = discovery;
        // Freeing these takes as long as pricing, and no answer waits for it.
        rayon::spawn(move || drop((found, listings, contents, unsaved)));
        problems.extend(unlisted);
        problems.sort();
        let general = trouble.into_iter().map(|text| Warning { agent: None, text });
        let by_source = problems
            .into_iter()
            .map(|problem| Warning { text: problem.to_string(), agent: Some(problem.source.agent) });
        Snapshot {
            usage,
            prices,
            roots,
            sources: states,
            warnings: general.chain(by_source).collect(),
            files_read,
            watch: self.watch(),
        }
    }

    /// A run that finds nothing to keep makes no ledger.
    fn open_ledger(&self, path: &Path) -> Result<(Option<Ledger>, HashMap<String, String>), LedgerError> {
        if !path.try_exists()? {
            return Ok(Default::default());
        }
        let ledger = Ledger::open(&self.data_dir)?;
        let projects = ledger.projects()?;
        Ok((Some(ledger), projects))
    }

    fn read_changes(
        &self,
        contents: &mut Contents,
        discovery: &Discovery,
        readings: &Mutex<HashMap<Key, Reading>>,
        meter: &dyn Meter,
    ) -> Delta {
        let mut delta = Delta { records: std::mem::take(&mut contents.records), ..Delta::default() };
        if delta.records.sources().is_empty() {
            /// What a call takes of a typical log. Growing the list by doubling would hold it twice.
            const BYTES_PER_CALL: u64 = 10_000;
            let bytes: u64 = discovery.found.iter().map(|found| found.fingerprint.size).sum();
            delta.records =
                Records::with_capacity(discovery.found.len(), (bytes / BYTES_PER_CALL).min(1 << 21) as usize);
        }
        let snapshots: Vec<_> = self
            .targets
            .iter()
            .filter(|target| target.agent.snapshot)
            .map(|target| AgentId::new(target.agent.id))
            .collect();
        for stored in contents.sources().filter(|_| !snapshots.is_empty()) {
            let name = &delta.records.sources()[stored.id.index()];
            let bookmark = stored.bookmark.as_ref().filter(|_| snapshots.contains(&name.agent));
            if let Some(update) = bookmark.and_then(|bookmark| removal(name, bookmark)) {
                let unsaved = Unsaved::new(&update, Some(stored));
                delta.take(update, unsaved, Some(stored));
            }
        }
        delta.read(&discovery.found, contents, readings, meter)
    }
}

impl Delta {
    fn read(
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
        meter.begin("Reading logs", jobs.iter().map(|(found, before)| found.unread(*before)).sum());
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

    fn note(&mut self, found: &Found, bookmark: &Bookmark) {
        self.problems.extend(found.damage(bookmark));
        self.states.push(SourceState {
            agent: found.agent,
            key: found.key,
            is_database: found.files.reader.shape() == pawtrail_agents::Shape::Database,
            is_encrypted: found.files.are_encrypted,
            modified: found.fingerprint.modified,
            barren_bytes: bookmark.barren_bytes,
            skipped: bookmark.damage.skipped,
            content: bookmark.content,
        });
    }
}

fn unreadable(path: &Path, error: LedgerError) -> String {
    format!("{}: {error}; this answer comes from the logs alone, and lacks any that were deleted", path.display())
}
