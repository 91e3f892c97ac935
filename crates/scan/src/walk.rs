//! Follows one file pattern down from one root, listing only the folders that can lead to a match.

use std::borrow::Cow;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashSet;
use pawtrail_agents::{Agent, Files, Shape};
use pawtrail_model::{Key, Moment, Name};
use rayon::Scope;

use crate::discover::name_of;
use crate::glob::Glob;
use crate::listings::{self, Action, Listing, Listings};
use crate::{Discovery, Found, Problem};

pub fn is_any_depth(step: &Glob) -> bool {
    step.text == "**"
}

pub fn steps(pattern: &'static str) -> impl Iterator<Item = Glob> {
    pattern.split('/').filter(|step| !step.is_empty()).map(Glob::new)
}

/// The paths that a root's pattern stands for. One that cannot be looked at is kept, so that its walk says why.
pub fn folders_matching(base: &Path, pattern: &'static str) -> Vec<PathBuf> {
    let mut paths = vec![base.to_owned()];
    for step in steps(pattern) {
        if step.is_literal() {
            paths.iter_mut().for_each(|path| path.push(step.text));
        } else {
            let entries = paths.iter().filter_map(|path| fs::read_dir(path).ok()).flatten().flatten();
            let matching = entries.filter(|entry| step.matches(&entry.file_name().to_string_lossy()));
            paths = matching.map(|entry| entry.path()).collect();
        }
    }
    paths.retain(|path| fs::metadata(path).err().is_none_or(|error| !is_absence(&error)));
    paths.sort();
    paths
}

pub fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// What all walks of one discovery share.
pub struct Shared<'a> {
    pub discovery: Mutex<Discovery>,
    pub listings: &'a Listings,
    pub now: Moment,
}

pub struct Walk {
    agent: &'static Agent,
    files: &'static Files,
    steps: Vec<Glob>,
    except: Vec<Glob>,
    /// Of all that decides what a listing holds.
    rules: Key,
    root: Arc<Path>,
    real_root: PathBuf,
    followed_links: Mutex<HashSet<PathBuf>>,
}

impl Walk {
    pub fn new(agent: &'static Agent, files: &'static Files, root: Arc<Path>, real_root: PathBuf) -> Self {
        let (steps, except) = (steps(files.pattern).collect(), files.except.iter().copied().map(Glob::new).collect());
        let rules = Key::of(env!("CARGO_PKG_VERSION"), (agent.id, files.pattern, files.except));
        Self { agent, files, steps, except, rules, root, real_root, followed_links: Mutex::default() }
    }

    pub fn start<'a>(&'a self, scope: &Scope<'a>, shared: &'a Shared) {
        self.descend(self.root.to_path_buf(), &self.steps, scope, shared);
    }

    fn descend<'a>(&'a self, mut path: PathBuf, steps: &'a [Glob], scope: &Scope<'a>, shared: &'a Shared) {
        scope.spawn(move |scope| {
            let (literal, steps) = steps.split_at(steps.iter().take_while(|step| step.is_literal()).count());
            path.extend(literal.iter().map(|step| step.text));
            let rest = &steps[steps.len().min(if steps.first().is_some_and(is_any_depth) { 2 } else { 1 })..];
            let mut visit = Visit::default();
            let listing = match steps {
                [] => Ok(Cow::Owned(vec![(Action::Take, Name::default())])),
                _ => self.listing(&path, steps, shared, &mut visit),
            };
            for (action, name) in listing.as_deref().into_iter().flatten() {
                // Every source's path is held to the end, so it gets no room to spare.
                let mut inner = PathBuf::with_capacity(path.as_os_str().len() + 1 + name.len());
                inner.push(&path);
                inner.extend(Some(name).filter(|name| !name.is_empty()));
                match action {
                    Action::Repeat => self.descend(inner, steps, scope, shared),
                    Action::Advance => self.descend(inner, rest, scope, shared),
                    Action::Take => self.take(inner, &mut visit),
                }
            }

            let mut discovery = shared.discovery.lock().expect("no walker panics");
            match (listing, visit.listing_key) {
                (Err(error), _) => visit.problems.extend(self.problem(&path, &error)),
                (Ok(Cow::Borrowed(_)), Some(key)) => discovery.relisted.confirmed.push(key),
                (Ok(Cow::Owned(listing)), Some(key)) => discovery.relisted.new.push((key, listing)),
                (Ok(_), None) => {}
            }
            discovery.found.append(&mut visit.found);
            discovery.problems.append(&mut visit.problems);
        });
    }

    fn listing<'a>(
        &self,
        folder: &Path,
        steps: &[Glob],
        shared: &'a Shared,
        visit: &mut Visit,
    ) -> io::Result<Cow<'a, Listing>> {
        let stamp = listings::stamp(&fs::metadata(folder)?, shared.now.millis() / 1000);
        let key = |stamp| Key::of("listing", (self.rules, steps.len(), stamp, folder.to_str())).short();
        visit.listing_key = stamp.map(key);
        if let Some(known) = visit.listing_key.and_then(|key| shared.listings.known.get(&key)) {
            return Ok(Cow::Borrowed(known));
        }

        let named = |entry: DirEntry| (Name::from(entry.file_name().to_string_lossy()), entry);
        let entries = fs::read_dir(folder)?.map(|entry| entry.map(named)).collect::<io::Result<Vec<_>>>()?;
        let mut names = Vec::new();
        if self.files.superseded.is_some() {
            names.extend(entries.iter().map(|(name, _)| name.as_str()));
            names.sort_unstable();
        }
        let any_depth = is_any_depth(&steps[0]);
        let (step, is_last) = (&steps[usize::from(any_depth)], steps.len() == 1 + usize::from(any_depth));
        let mut listing = Vec::new();
        for (name, entry) in entries.iter().filter(|(name, _)| !self.except.iter().any(|glob| glob.matches(name))) {
            let kind = entry.file_type()?;
            let mut is_folder = kind.is_dir();
            if kind.is_symlink() {
                // What a link leads to can change while its folder does not. One that leads nowhere is no source.
                visit.listing_key = None;
                let Ok(target) = fs::metadata(entry.path()) else { continue };
                is_folder = target.is_dir();
            }
            if name.contains(char::REPLACEMENT_CHARACTER)
                && (is_folder || step.matches(name))
                && entry.file_name() != name.as_str()
            {
                visit.listing_key = None;
                visit.problems.extend(self.problem(&entry.path(), &io::Error::other("its name is not valid Unicode")));
                continue;
            }
            if any_depth && is_folder && (!kind.is_symlink() || self.is_first_way_out(&entry.path())) {
                listing.push((Action::Repeat, name.clone()));
            }
            let can_match = is_folder == (!is_last || self.files.reader.shape() == Shape::Folder);
            let is_wanted = || (self.files.accepts)(name) && !self.files.superseded.is_some_and(|is| is(name, &names));
            if can_match && step.matches(name) && (!is_last || is_wanted()) {
                listing.push((if is_last { Action::Take } else { Action::Advance }, name.clone()));
            }
        }
        Ok(Cow::Owned(listing))
    }

    /// A link is followed once, and not if it leads back to a folder above it or to one beside it.
    fn is_first_way_out(&self, link: &Path) -> bool {
        let (Ok(target), Some(Ok(here))) = (link.canonicalize(), link.parent().map(Path::canonicalize)) else {
            return false;
        };
        !here.starts_with(&target)
            && !self.real_root.starts_with(&target)
            && target.parent() != Some(&here)
            && self.followed_links.lock().expect("no walker panics").insert(target)
    }

    fn take(&self, path: PathBuf, visit: &mut Visit) {
        match Found::at(self.agent, self.files, &self.root, path) {
            Ok(found) => visit.found.extend(found),
            Err(problem) => visit.problems.push(problem),
        }
    }

    fn problem(&self, path: &Path, error: &io::Error) -> Option<Problem> {
        (!is_absence(error)).then(|| Problem { source: name_of(self.agent, path), cause: error.to_string() })
    }
}

/// What one folder gave.
#[derive(Default)]
struct Visit {
    /// `None` if its listing must not be remembered.
    listing_key: Option<u64>,
    found: Vec<Found>,
    problems: Vec<Problem>,
}
