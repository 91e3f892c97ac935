//! Waits for a store to change. Only folders that can hold a source are watched, each for the names that can be one.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use pawtrail_agents::{Host, Shape};

use crate::Target;
use crate::glob::Glob;
use crate::walk::{is_any_depth, steps};

/// An agent writes a turn in several pieces.
const QUIET: Duration = Duration::from_millis(100);
/// An agent that never pauses is still followed.
const LONGEST_DELAY: Duration = Duration::from_secs(2);

/// Which names in a folder matter.
enum Interest {
    /// A source, or for a database its WAL too. Never its `-shm` file, which reading touches.
    Source(Glob, Shape),
    /// A folder on the way to sources, or a root that is a source itself.
    Way(Glob),
    Named(OsString),
    AnyFolder,
}

type Interests = HashMap<PathBuf, Vec<Interest>>;

pub struct Watch {
    homes: Vec<(Host, Vec<Target>)>,
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    interests: Interests,
}

impl Watch {
    pub fn new(homes: Vec<(Host, Vec<Target>)>) -> notify::Result<Self> {
        let (sender, events) = mpsc::channel();
        let watcher = RecommendedWatcher::new(sender, Config::default().with_event_kinds(EventKindMask::CORE))?;
        let mut watch = Self { homes, watcher, events, interests: Interests::default() };
        watch.follow_layout()?;
        Ok(watch)
    }

    pub fn folders(&self) -> usize {
        self.interests.len()
    }

    /// Some agents keep their logs in each project, and a sync can come upon new projects.
    pub fn follow_projects(&mut self, homes: Vec<(Host, Vec<Target>)>) -> notify::Result<()> {
        let projects = |homes: &[(Host, _)]| homes.iter().map(|(host, _)| host.projects.len()).sum::<usize>();
        let known = std::mem::replace(&mut self.homes, homes);
        if projects(&known) == projects(&self.homes) { Ok(()) } else { self.follow_layout() }
    }

    /// Sleeps until something has changed and then gone quiet, or until `longest` has passed with no change.
    pub fn next_change(&mut self, longest: Option<Duration>) -> notify::Result<()> {
        let (mut first, mut last, mut layout_changed) = (None::<Instant>, Instant::now(), false);
        let deadline = longest.map(|longest| last + longest);
        loop {
            let end = first.map(|first| (last + QUIET).min(first + LONGEST_DELAY)).or(deadline);
            let event = match end.map(|end| end.saturating_duration_since(Instant::now())) {
                None => self.events.recv().ok(),
                Some(left) => self.events.recv_timeout(left).ok().filter(|_| !left.is_zero()),
            };
            let Some(event) = event else { break };
            // After lost events, anything may have changed.
            let effect =
                event.ok().filter(|event| !event.need_rescan()).map_or(Some(true), |event| self.effect(&event));
            if let Some(changes_layout) = effect {
                last = Instant::now();
                first.get_or_insert(last);
                layout_changed |= changes_layout;
            }
        }
        if layout_changed { self.follow_layout() } else { Ok(()) }
    }

    /// `None` if the event does not matter, and else whether the folders to watch may have changed.
    fn effect(&mut self, event: &Event) -> Option<bool> {
        let mut effect = None;
        for path in &event.paths {
            // A folder that is removed takes its watch with it, even if it is made again at once.
            if (event.kind.is_remove() || !path.exists()) && self.interests.remove(path).is_some() {
                effect = Some(true);
            }
            let Some((interests, name)) =
                path.parent().and_then(|folder| self.interests.get(folder)).zip(path.file_name())
            else {
                continue;
            };
            let name = name.to_string_lossy();
            let database = name.strip_suffix("-wal").unwrap_or(&name);
            let of_one = |interest: &Interest| match interest {
                Interest::Source(glob, shape) => glob
                    .matches(if *shape == Shape::Database { database } else { &name })
                    .then_some(*shape == Shape::Folder),
                Interest::Way(glob) => glob.matches(&name).then_some(true),
                Interest::Named(wanted) => (wanted == database).then(|| path.is_dir()),
                Interest::AnyFolder => path.is_dir().then_some(true),
            };
            effect = effect.max(interests.iter().filter_map(of_one).max());
        }
        effect
    }

    /// Goes on until a pass finds no new folder, since one can be made while its parent is not yet watched.
    fn follow_layout(&mut self) -> notify::Result<()> {
        loop {
            let wanted = self.wanted();
            for gone in self.interests.keys().filter(|folder| !wanted.contains_key(*folder)) {
                let _ = self.watcher.unwatch(gone);
            }
            let mut any_new = false;
            for folder in wanted.keys().filter(|folder| !self.interests.contains_key(*folder)) {
                any_new = true;
                // A folder that has gone or cannot be read is the scan's to report. Running out of watches is not.
                match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
                    Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => return Err(error),
                    _ => {}
                }
            }
            self.interests = wanted;
            if !any_new {
                return Ok(());
            }
        }
    }

    fn wanted(&self) -> Interests {
        let mut wanted = Interests::default();
        for (host, targets) in &self.homes {
            for (store, base, below) in targets.iter().flat_map(|target| target.roots(host)) {
                for files in store.files {
                    let steps: Vec<_> = steps(below).chain(steps(files.pattern)).collect();
                    follow(&base, &steps, files.reader.shape(), &mut wanted);
                }
            }
        }
        wanted
    }
}

fn follow(path: &Path, steps: &[Glob], shape: Shape, wanted: &mut Interests) {
    // Real paths, since a folder that is reached twice through links has one watch.
    let Some(folder) = path.canonicalize().ok().filter(|folder| folder.is_dir()) else {
        let nearest = path
            .ancestors()
            .zip(path.ancestors().skip(1))
            .find_map(|(missing, above)| Some((missing.file_name()?, above.canonicalize().ok()?)));
        nearest
            .into_iter()
            .for_each(|(name, folder)| wanted.entry(folder).or_default().push(Interest::Named(name.into())));
        return;
    };
    let subfolders = |glob: Option<&Glob>| {
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let named = entries.filter(|entry| glob.is_none_or(|glob| glob.matches(&entry.file_name().to_string_lossy())));
        named.map(|entry| entry.path()).filter(|path| path.is_dir()).collect::<Vec<_>>()
    };
    let (interest, further) = match steps {
        [] => (Interest::Source(Glob::new("*"), Shape::File), None),
        [any, rest @ ..] if is_any_depth(any) => {
            let is_known = |interest: &Interest| matches!(interest, Interest::AnyFolder);
            if wanted.get(&folder).is_some_and(|known| known.iter().any(is_known)) {
                return follow(&folder, rest, shape, wanted);
            }
            follow(&folder, rest, shape, wanted);
            let is_no_way_back = |inner: &PathBuf| inner.canonicalize().is_ok_and(|real| !folder.starts_with(real));
            (Interest::AnyFolder, Some((subfolders(None).into_iter().filter(is_no_way_back).collect(), steps)))
        }
        [last] => (
            Interest::Source(last.clone(), shape),
            (shape == Shape::Folder).then(|| (subfolders(Some(last)), &steps[1..])),
        ),
        [step, rest @ ..] if step.is_literal() => return follow(&folder.join(step.text), rest, shape, wanted),
        [step, rest @ ..] => (Interest::Way(step.clone()), Some((subfolders(Some(step)), rest))),
    };
    wanted.entry(folder).or_default().push(interest);
    for (folders, steps) in further.into_iter() {
        folders.iter().for_each(|inner: &PathBuf| follow(inner, steps, shape, wanted));
    }
}
