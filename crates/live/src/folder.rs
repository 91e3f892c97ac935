//! The folder that hooks write and viewers read.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, thread};

use pawtrail_agents::{Host, Platform};
use pawtrail_model::Moment;

use crate::files::slice::{Refusal, SCHEMA};
use crate::json_file::{JsonFile, Object, within};
use crate::key::Kind;
use crate::{LiveError, Result, SessionKey, Slice};

const STALE_AFTER: i64 = 2 * Moment::HOUR;
pub(crate) const PRUNED_AFTER: i64 = 24 * Moment::HOUR;
/// A thousand times what a hook writes.
const LARGEST_FILE: u64 = 1 << 20;

const LOCK_RETRY: Duration = Duration::from_millis(10);
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const LOCK_ABANDONED: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    root: PathBuf,
    pub(crate) purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Own,
    /// In another home: nothing in it changes unless the user asks.
    Foreign,
    Demo,
}

/// A file in `state.d`.
pub(crate) struct Entry {
    pub key: SessionKey,
    pub kind: Kind,
    pub path: PathBuf,
    pub modified: Moment,
}

/// One slice a session, and why any other was refused.
#[derive(Default)]
pub(crate) struct Slices {
    pub all: Vec<Slice>,
    pub too_new: Vec<String>,
}

/// Held by whoever writes, Codogotchi's hook included.
pub(crate) struct Lock(PathBuf);

impl Folder {
    pub fn from_env() -> Option<Self> {
        Self::named().or_else(|| Some(Self::of_home(&env::home_dir()?)))
    }

    /// Unless `CODOGOTCHI_HOME` names another.
    pub fn of_home(home: &Path) -> Self {
        Self::named().unwrap_or_else(|| Self::at(home.join(".codogotchi")))
    }

    fn named() -> Option<Self> {
        env::var_os("CODOGOTCHI_HOME").filter(|root| !root.is_empty()).map(Self::at)
    }

    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), purpose: Purpose::Own }
    }

    /// A viewer then sweeps and logs nothing in it.
    pub fn foreign(self) -> Self {
        Self { purpose: Purpose::Foreign, ..self }
    }

    pub fn is_demo(&self) -> bool {
        self.purpose == Purpose::Demo
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn pets_dir(&self) -> PathBuf {
        self.root.join("pets")
    }

    pub(crate) fn state_dir(&self) -> PathBuf {
        self.root.join("state.d")
    }

    pub fn no_hook_has_run(&self) -> bool {
        !self.state_dir().is_dir()
    }

    pub(crate) fn file(&self, name: &str) -> JsonFile {
        JsonFile::at(self.root.join(name))
    }

    /// Read, merge and write, with no other writer in between.
    pub(crate) fn merge(&self, name: &str, change: impl FnOnce(&mut Object)) -> Result {
        let _lock = self.lock()?;
        let change = |object: &mut Object| {
            change(object);
            Ok(())
        };
        self.file(name).edit(change).map(drop)
    }

    /// In order of their keys.
    pub fn fresh_slices(&self, now: Moment) -> Vec<Slice> {
        let mut entries = self.entries();
        entries.retain(|entry| !is_stale(entry.modified, now));
        Slices::read(&entries, now).all
    }

    /// With those that a Show can still bring back.
    pub fn slices(&self, now: Moment) -> Vec<Slice> {
        Slices::read(&self.entries(), now).all
    }

    pub(crate) fn entries(&self) -> Vec<Entry> {
        let entry = |listed: fs::DirEntry| {
            let (key, kind) = SessionKey::of_file(listed.file_name().to_str()?)?;
            let path = listed.path();
            Some(Entry { key, kind, modified: modified(&path)?, path })
        };
        fs::read_dir(self.state_dir()).into_iter().flatten().flatten().filter_map(entry).collect()
    }

    /// The lock is about other processes, so it alone goes by the system's clock.
    pub(crate) fn lock(&self) -> Result<Lock> {
        let (path, start) = (self.root.join(".hook.lock"), Instant::now());
        loop {
            match within(&self.root, || fs::create_dir(&path)) {
                Ok(()) => return Ok(Lock(path)),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(LiveError::at(&self.root, error)),
                Err(_) if start.elapsed() > LOCK_PATIENCE => {
                    return Err(LiveError::at(&path, "another program holds this lock; try again in ten seconds"));
                }
                // A lock is a folder, so a file there is nobody's.
                Err(_) if fs::remove_file(&path).is_ok() => continue,
                Err(_) => {}
            }
            let age = |made: SystemTime| made.elapsed().unwrap_or_else(|ahead| ahead.duration());
            let made = fs::metadata(&path).and_then(|metadata| metadata.modified());
            if !(made.is_ok_and(|made| age(made) >= LOCK_ABANDONED) && fs::remove_dir_all(&path).is_ok()) {
                thread::sleep(LOCK_RETRY);
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

impl Slices {
    pub fn read(entries: &[Entry], now: Moment) -> Self {
        let mut slices = Self::default();
        for entry in
            entries.iter().filter(|entry| entry.kind == Kind::Slice && age(entry.modified, now) <= PRUNED_AFTER)
        {
            match Slice::read(entry, now) {
                Ok(slice) => slices.all.push(slice),
                Err(Refusal::TooNew(version)) if !is_stale(entry.modified, now) => slices.too_new.push(format!(
                    "{}: its schema is {version}, and this pawtrail reads up to {SCHEMA}; update pawtrail",
                    entry.path.display()
                )),
                Err(_) => {}
            }
        }
        // Two files can give one identity.
        let order = |slice: &Slice| (slice.is_stale(now), std::cmp::Reverse(slice.updated_at));
        slices.all.sort_by(|left, right| (&left.key, order(left)).cmp(&(&right.key, order(right))));
        slices.all.dedup_by(|later, first| later.key == first.key);
        slices
    }
}

pub(crate) fn age(since: Moment, now: Moment) -> i64 {
    now.millis() - since.millis()
}

pub(crate) fn is_stale(modified: Moment, now: Moment) -> bool {
    age(modified, now) > STALE_AFTER
}

/// `None` for anything but a regular file of a sane size.
pub(crate) fn modified(path: &Path) -> Option<Moment> {
    let metadata = fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= LARGEST_FILE)?;
    Some(jiff::Timestamp::try_from(metadata.modified().ok()?).ok()?.into())
}

/// The repository that holds `folder`, or of which it is a linked worktree.
pub(crate) fn main_checkout(folder: &str) -> String {
    pawtrail_scan::repository_of(folder, &Host::own(PathBuf::new(), Platform::THIS, []))
}
