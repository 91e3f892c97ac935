//! Keeps the archive of conversations current, and asks it.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_history::{
    FileEdit, History, HistoryError, Policy, Reading, Synced, Thread, Threads, Titles, Within, normalised,
};
use pawtrail_ledger::{Machines, Projects};
use pawtrail_model::{Key, MachineId, Moment, Name};
use pawtrail_report::Filter;
use pawtrail_scan::{Listings, Meter, Watch, repository_of};

use crate::snapshot::the_one_session;
use crate::{Engine, EngineError, Snapshot};

const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A usage report goes without titles sooner than wait for a long sync.
const WAIT_FOR_TITLES: Duration = Duration::from_millis(200);
/// A mount, such as WSL's Windows side, does not tell of what is written from its other side.
const BETWEEN_LOOKS_AT_MOUNTS: Duration = Duration::from_secs(30);
const SOON_DAYS: i64 = 7;
pub(crate) const HISTORY_IS_OFF: &str = "history is off; remove `enabled = false` under [history] in the config";

/// The archive as of one sync.
pub struct Archive {
    pub history: History,
    pub threads: Threads,
    pub synced: Synced,
    machines: Machines,
    path: PathBuf,
}

impl Archive {
    /// Names the archive in an error.
    pub fn checked<T>(&self, outcome: Result<T, HistoryError>) -> Result<T, EngineError> {
        outcome.map_err(|error| EngineError::at(&self.path, error))
    }

    /// Its machine's name.
    pub fn machine(&self, thread: &Thread) -> Option<&str> {
        self.machines.name(thread.machine)
    }

    /// The same, unless that is this one.
    pub fn other_machine(&self, thread: &Thread) -> Option<&str> {
        self.machine(thread).filter(|name| *name != self.machines[0].name)
    }

    pub fn warnings(&self, filter: &Filter) -> Vec<String> {
        let problems = self.synced.problems.iter().filter(|problem| filter.takes_agent(&problem.source.agent));
        let is_unknown = |name: &&String| {
            let alone = Filter { machines: vec![(*name).clone()], ..Filter::default() };
            !self.machines.iter().any(|machine| alone.takes_machine(Some(&machine.name)))
        };
        let unknown = filter.machines.iter().filter(is_unknown).map(|name| format!("there is no machine `{name}`"));
        problems.sorted().map(ToString::to_string).chain(unknown).collect()
    }
}

impl Engine {
    pub fn history_path(&self) -> PathBuf {
        History::path(&self.data_dir)
    }

    pub fn history_is_on(&self) -> bool {
        self.config.history.enabled
    }

    /// No conversation is copied until the user has asked for history once.
    pub fn history_is_in_use(&self) -> bool {
        self.history_is_on() && self.history_path().exists()
    }

    /// What the user must hear before the first conversation is copied.
    pub fn first_copy_notice(&self) -> Option<String> {
        (self.history_is_on() && !self.history_is_in_use()).then(|| {
            let place = self.short_path(&self.history_path().to_string_lossy());
            let config = self.config_path().map_or("a config file".into(), |path| self.short_path(&path.to_string_lossy()));
            format!(
                "From now on pawtrail copies your agents' prompts, answers, tool output and edits to {place}, which only \
                 you can read. To stop that, put `enabled = false` under [history] in {config}; `pawtrail forget` removes \
                 what is there."
            )
        })
    }

    pub fn config_path(&self) -> Option<&Path> {
        self.config_path.as_deref()
    }

    pub(crate) fn history_error(&self, error: HistoryError) -> EngineError {
        EngineError::at(&self.history_path(), error)
    }

    /// Copies what is new, so that a prompt typed a second ago is there.
    pub fn archive(&self, meter: &dyn Meter) -> Result<Archive, EngineError> {
        if !self.history_is_on() {
            return Err(EngineError::Failure(HISTORY_IS_OFF.into()));
        }
        self.synced_archive(meter, &|_| {})
    }

    /// Brings the ledger, the archive and its index up to date, reading each file once.
    pub fn sync(&self, meter: &dyn Meter) -> Result<(Snapshot, Option<Archive>), EngineError> {
        if !self.history_is_on() {
            return Ok((self.refresh(meter), None));
        }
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

    pub(crate) fn open_history(&self) -> Result<History, EngineError> {
        History::open(&self.data_dir, LONGEST_WAIT).map_err(|error| self.history_error(error))
    }

    /// As it is stored, with nothing new copied.
    pub(crate) fn stored_archive(&self) -> Result<Archive, EngineError> {
        let history = self.open_history()?;
        let threads = history.threads().map_err(|error| self.history_error(error))?;
        Ok(Archive {
            history,
            threads,
            machines: self.machines(),
            synced: Synced::default(),
            path: self.history_path(),
        })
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
            forgotten_elsewhere: &|| {
                let ledger = self.open_ledger().ok().and_then(|(ledger, ..)| ledger);
                ledger.and_then(|ledger| ledger.forgotten_messages().ok()).unwrap_or_default()
            },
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
        Ok(Archive { history, threads, machines, synced, path: self.history_path() })
    }

    fn excluded_projects(&self) -> Filter {
        let projects = self.config.history.exclude.iter().map(|project| self.typed_path(project.clone())).collect();
        Filter { projects, ..Filter::default() }
    }

    /// The archive's side of a filter. Messages name no model, so a model stands for the sessions that used it.
    pub fn within<'a>(&self, archive: &'a Archive, filter: &Filter) -> Within<'a> {
        let excluded = self.excluded_projects();
        let takes = self.thread_filter(filter);
        Within::new(&archive.threads, filter.time.clone(), |thread| {
            self.is_switched_on(thread.agent.as_str()) && !is_among(thread, &excluded) && takes(thread)
        })
    }

    pub(crate) fn thread_filter<'a>(&self, filter: &'a Filter) -> impl Fn(&Thread) -> bool + use<'a> {
        let with_model = (!filter.models.is_empty()).then(|| {
            let settled = self.refresh(&()).usage.settled;
            let origins = settled.origin_ids().filter(|id| filter.takes_model(settled.origin(*id).model.as_deref()));
            origins.map(|id| (settled.agent(id).clone(), settled.origin(id).session.clone())).collect::<HashSet<_>>()
        });
        let machines = (!filter.machines.is_empty()).then(|| self.machines());
        move |thread| {
            filter.takes_agent(&thread.agent)
                && machines.as_ref().is_none_or(|machines| filter.takes_machine(machines.name(thread.machine)))
                && filter.takes_session(&thread.session, thread.subagent.as_deref())
                && filter.takes_project(thread.project.as_deref(), thread.cwd.as_deref())
                && with_model
                    .as_ref()
                    .is_none_or(|sessions| sessions.contains(&(thread.agent.clone(), thread.session.clone())))
        }
    }

    /// The whole id of the one archived session whose id starts so.
    pub fn archived_session(&self, archive: &Archive, start: &str) -> Result<Name, EngineError> {
        let within = self.within(archive, &self.filter);
        the_one_session(start, within.threads().map(|thread| thread.session.as_str())).map(Name::new)
    }

    /// Edits at or below a path. A relative one that matches none from here stands for any path that ends so.
    pub fn edits<'a>(&self, archive: &'a Archive, typed: Option<&str>) -> Result<Vec<FileEdit<'a>>, EngineError> {
        let mut edits = archive.checked(archive.history.edits(&self.within(archive, &self.filter)))?;
        let Some(typed) = typed else { return Ok(edits) };
        let here = std::env::current_dir().unwrap_or_default();
        let whole = normalised(&self.typed_path(typed.into()), here.to_str());
        let real = Path::new(&whole).canonicalize().map(|real| real.to_string_lossy().into_owned());
        let place = Filter { projects: [whole].into_iter().chain(real).collect(), ..Filter::default() };
        let is_there = |edit: &FileEdit| place.takes_project(Some(&edit.path), None);
        if edits.iter().any(is_there) || Path::new(typed).is_absolute() {
            edits.retain(is_there);
        } else {
            let ending = format!("/{}/", normalised(typed, None).replace('\\', "/"));
            edits.retain(|edit| format!("/{}/", edit.path.replace('\\', "/")).contains(&ending));
        }
        Ok(edits)
    }

    /// As of the last sync. `None` while history is not in use.
    pub fn titles(&self) -> Option<Titles> {
        let stored = || History::open(&self.data_dir, WAIT_FOR_TITLES)?.titles();
        self.history_is_in_use().then(|| stored().unwrap_or_default())
    }

    /// For a few sessions, each by its agent and id, and without reading every title.
    pub(crate) fn titles_of<'a>(
        &self,
        sessions: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Vec<Option<pawtrail_history::StoredTitle>> {
        let history = std::cell::LazyCell::new(|| {
            self.history_is_in_use().then(|| History::open(&self.data_dir, WAIT_FOR_TITLES).ok())?
        });
        sessions.map(|(agent, session)| history.as_ref()?.title_of(agent, session).ok()?).collect()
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

    pub fn watch_stores(&self) -> Result<Watch, EngineError> {
        Watch::new(self.hosts_knowing(&self.known_places().1)).map_err(cannot_watch)
    }

    pub fn wait_for_change(&mut self, watch: &mut Watch, longest: Option<Duration>) -> Result<(), EngineError> {
        watch.follow_projects(self.hosts_knowing(&self.known_places().1)).map_err(cannot_watch)?;
        let looked_at = (self.homes.len() > 1).then_some(BETWEEN_LOOKS_AT_MOUNTS);
        watch.next_change(longest.into_iter().chain(looked_at).min()).map_err(cannot_watch)?;
        self.now = jiff::Timestamp::now().into();
        Ok(())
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

fn cannot_watch(cause: impl std::fmt::Display) -> EngineError {
    EngineError::Failure(format!("cannot watch the stores: {cause}"))
}

fn is_among(thread: &Thread, excluded: &Filter) -> bool {
    !excluded.projects.is_empty() && excluded.takes_project(thread.project.as_deref(), thread.cwd.as_deref())
}
