//! One scan: load the ledger, read what is new, save it, and settle.

use std::path::Path;
use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_history::Reading;
use pawtrail_ledger::{Contents, Ledger, LedgerError, Machines, StoredSource, Unsaved};
use pawtrail_model::{AgentId, Bookmark, Key, MachineId, Records, SourceName, Update, settle};
use pawtrail_report::{Ownership, Usage};
use pawtrail_scan::{Discovery, Found, Listings, Meter, Problem, in_parallel, removal, repository_of};

use crate::snapshot::{Gap, SourceState};
use crate::uncounted::Uncounted;
use crate::{Engine, Snapshot, Warning};

/// What reading has changed so far.
struct Delta<'a> {
    machines: &'a Machines,
    records: Records,
    unsaved: Vec<Unsaved>,
    /// By machine.
    directories: Vec<HashSet<String>>,
    states: Vec<SourceState>,
    problems: Vec<Problem>,
}

impl Delta<'_> {
    fn take(&mut self, update: Update, unsaved: Unsaved, stored: Option<&StoredSource>) {
        let machine = self.machines.holding(update.source.path.as_ref());
        let id = stored.map_or_else(|| self.records.add_source_on(update.source, machine), |stored| stored.id);
        let directories = &mut self.directories[machine.index()];
        for cwd in update.batch.origins.iter().filter_map(|origin| origin.cwd.as_deref()) {
            if !directories.contains(cwd) {
                directories.insert(cwd.into());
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

    /// `readings` are of files that a sync has just read, which need not be read again.
    pub(crate) fn refresh_with(&self, meter: &dyn Meter, readings: &Mutex<HashMap<Key, Reading>>) -> Snapshot {
        let path = Ledger::path(&self.data_dir);
        let snapshot_lock = self.snapshot_lock();
        let mut trouble = Vec::new();
        let (mut ledger, machines, mut projects) = self.open_ledger().unwrap_or_else(|error| {
            trouble.push(unreadable(&path, error));
            self.without_ledger()
        });

        let counts = |source: &SourceName, machine| self.counts(&machines, source, machine);
        let (loaded, (mut discovery, listings, prices)) = rayon::join(
            || ledger.as_mut().map(|ledger| ledger.load(&machines, &counts, &[])).transpose(),
            || {
                let listings = Listings::stored_in(&self.data_dir);
                (self.discover(&projects, |files| files.holds_usage, &listings), listings, self.price_list())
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

        let mut delta = self.read_changes(&mut contents, &machines, &discovery, readings, meter);
        let mut new_projects = Vec::new();
        // A store inside a project can name further projects.
        loop {
            let seen = machines.ids().zip(&mut delta.directories);
            let seen = seen.flat_map(|(machine, directories)| directories.drain().map(move |cwd| (machine, cwd)));
            let unknown = seen.filter(|(machine, cwd)| projects.get(*machine, cwd).is_none());
            let locate =
                |(machine, cwd): (_, String)| (machine, cwd.clone(), repository_of(&cwd, self.host_of(machine)));
            let located = unknown.map(locate).collect_vec();
            let folders =
                located.iter().flat_map(|(machine, cwd, project)| [cwd, project].map(|it| (*machine, it.clone())));
            let folders = folders.unique().collect();
            located.iter().for_each(|located| projects.insert(located.clone()));
            new_projects.extend(located);
            match self.discover_in(folders, |files| files.holds_usage, &mut discovery) {
                [] => break,
                inside => delta = delta.read(inside, &contents, readings, meter),
            }
        }
        let uncounted = self.uncounted_after(&delta, &contents);
        // Records that have been merged cannot be taken out again, so this rare case starts over.
        if let Some(ledger) = ledger.as_ref().filter(|_| delta.unsaved.iter().any(Unsaved::supersedes)) {
            match ledger.load(&machines, &counts, &delta.unsaved) {
                Ok(contents) => delta.records = contents.records,
                Err(error) => {
                    trouble.push(format!("{}: {error}; this answer may hold outdated records", path.display()))
                }
            }
        }
        let Delta { records, mut unsaved, states, mut problems, .. } = delta;
        let ownership = Ownership {
            team: None,
            projects: projects.pooled(&machines),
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
                let mut ledger = ledger.map_or_else(|| Ledger::open(&self.data_dir), Ok)?;
                ledger.save(&mut unsaved, &new_projects, &machines)?;
                // Without this cache, the next run only takes longer.
                let _ = listings.update_in(&self.data_dir, &discovery.relisted);
            }
            Ok::<_, LedgerError>(())
        };
        let (usage, saved) = rayon::join(|| Usage::new(settle(records), ownership, &prices), save);
        let is_saved = may_save && saved.is_ok();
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
        let gaps = Gap::of(&problems, &states);
        let general = trouble.into_iter().map(|text| Warning { agent: None, text });
        let by_source = problems
            .into_iter()
            .map(|problem| Warning { text: problem.to_string(), agent: Some(problem.source.agent) });
        Snapshot {
            usage,
            prices,
            roots,
            sources: states,
            uncounted,
            gaps,
            warnings: general.chain(by_source).collect(),
            out_of_reach: self.unreachable_homes().cloned().collect(),
            files_read,
            is_saved,
            watch: self.watch(),
        }
    }

    fn uncounted_after(&self, delta: &Delta, contents: &Contents) -> Vec<Uncounted> {
        let stored = |update: &Unsaved| Some(contents.source(update.source.key())?.id);
        let read_again: HashSet<_> = delta.unsaved.iter().filter_map(stored).collect();
        let agent = |source: &StoredSource| &delta.records.sources()[source.id.index()].agent;
        let kept = contents.sources().filter(|it| !read_again.contains(&it.id));
        let kept = kept.filter(|it| self.lacks_counts(agent(it), it.content)).map(|it| (agent(it).clone(), it.machine));
        let present = delta.states.iter().filter(|it| it.lacks_counts());
        let all = present.map(|it| (AgentId::new(it.agent.id), it.machine)).chain(kept).unique();
        all.map(|(agent, machine)| self.uncounted(agent, delta.machines[machine.index()].name.clone(), None)).collect()
    }

    fn read_changes<'a>(
        &self,
        contents: &mut Contents,
        machines: &'a Machines,
        discovery: &Discovery,
        readings: &Mutex<HashMap<Key, Reading>>,
        meter: &dyn Meter,
    ) -> Delta<'a> {
        let (records, directories) = (std::mem::take(&mut contents.records), vec![HashSet::default(); machines.len()]);
        let (unsaved, states, problems) = Default::default();
        let mut delta = Delta { machines, records, unsaved, directories, states, problems };
        if delta.records.sources().is_empty() {
            /// What a call takes of a typical log. Growing the list by doubling would hold it twice.
            const BYTES_PER_CALL: u64 = 10_000;
            let bytes: u64 = discovery.found.iter().map(|found| found.fingerprint.size).sum();
            delta.records =
                Records::with_capacity(discovery.found.len(), (bytes / BYTES_PER_CALL).min(1 << 21) as usize);
            delta.records.set_machines(machines.to_vec());
        }
        let snapshots: Vec<_> = self
            .targets
            .iter()
            .filter(|target| target.agent.snapshot)
            .map(|target| AgentId::new(target.agent.id))
            .collect();
        for stored in contents.sources().filter(|_| !snapshots.is_empty()) {
            let name = &delta.records.sources()[stored.id.index()];
            // A further home's folder may be gone only because it is not mounted.
            let is_in_reach =
                || stored.machine == MachineId::THIS || Path::new(&name.path).parent().is_some_and(Path::is_dir);
            let bookmark = stored.bookmark.as_ref().filter(|_| snapshots.contains(&name.agent) && is_in_reach());
            if let Some(update) = bookmark.and_then(|bookmark| removal(name, bookmark)) {
                let unsaved = Unsaved::new(&update, Some(stored));
                delta.take(update, unsaved, Some(stored));
            }
        }
        delta.read(&discovery.found, contents, readings, meter)
    }
}

impl Delta<'_> {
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
            machine: self.machines.holding(&found.path),
            key: found.key,
            is_database: found.files.reader.shape() == pawtrail_agents::Shape::Database,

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
