//! Follows one file pattern down from one root, listing only the folders that can lead to a match.

use std::ffi::OsString;
use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashSet;
use pawtrail_agents::{Agent, Files, Shape};
use pawtrail_model::SourceName;
use rayon::Scope;

use crate::discover::name_of;
use crate::glob::Glob;
use crate::{Discovery, Found, Problem, fingerprint};

const ANY_DEPTH: &str = "**";

fn steps(pattern: &'static str) -> impl Iterator<Item = Glob> {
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

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

pub struct Walk {
    agent: &'static Agent,
    files: &'static Files,
    steps: Vec<Glob>,
    except: Vec<Glob>,
    root: Arc<Path>,
    real_root: PathBuf,
    followed_links: Mutex<HashSet<PathBuf>>,
}

impl Walk {
    pub fn new(agent: &'static Agent, files: &'static Files, root: Arc<Path>, real_root: PathBuf) -> Self {
        Self {
            agent,
            files,
            steps: steps(files.pattern).collect(),
            except: files.except.iter().copied().map(Glob::new).collect(),
            root,
            real_root,
            followed_links: Mutex::default(),
        }
    }

    pub fn start<'a>(&'a self, scope: &Scope<'a>, into: &'a Mutex<Discovery>) {
        self.descend(self.root.to_path_buf(), &self.steps, scope, into);
    }

    fn descend<'a>(&'a self, mut path: PathBuf, steps: &'a [Glob], scope: &Scope<'a>, into: &'a Mutex<Discovery>) {
        scope.spawn(move |scope| {
            let (literal, steps) = steps.split_at(steps.iter().take_while(|step| step.is_literal()).count());
            path.extend(literal.iter().map(|step| step.text));
            let mut found = Vec::new();
            let outcome = match steps {
                [] => fs::metadata(&path).and_then(|metadata| self.take(path.clone(), &metadata, &mut found)),
                _ => self.list(&path, steps, &mut found, scope, into),
            };
            let mut discovery = into.lock().expect("no walker panics");
            discovery.found.append(&mut found);
            if let Some(error) = outcome.err().filter(|error| !is_absence(error)) {
                discovery.problems.push(Problem { source: name_of(self.agent, &path), cause: error.to_string() });
            }
        });
    }

    fn list<'a>(
        &'a self,
        folder: &Path,
        steps: &'a [Glob],
        found: &mut Vec<Found>,
        scope: &Scope<'a>,
        into: &'a Mutex<Discovery>,
    ) -> io::Result<()> {
        let as_text = |name: OsString| name.into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned());
        let named = |entry: DirEntry| (as_text(entry.file_name()), entry);
        let entries = fs::read_dir(folder)?.map(|entry| entry.map(named)).collect::<io::Result<Vec<_>>>()?;
        let mut names = Vec::new();
        if self.files.superseded.is_some() {
            names.extend(entries.iter().map(|(name, _)| name.as_str()));
            names.sort_unstable();
        }
        let (any_depth, step, rest) = match steps {
            [first, step, rest @ ..] if first.text == ANY_DEPTH => (true, step, rest),
            [step, rest @ ..] => (false, step, rest),
            [] => return Ok(()),
        };
        let mut outcome = Ok(());
        for (name, entry) in entries.iter().filter(|(name, _)| !self.except.iter().any(|glob| glob.matches(name))) {
            let Ok(kind) = entry.file_type() else { continue };
            // A link that leads nowhere, or to itself, is no source.
            let linked = kind.is_symlink().then(|| fs::metadata(entry.path()).ok()).flatten();
            let is_folder = linked.as_ref().map_or(kind.is_dir(), Metadata::is_dir);
            if any_depth && is_folder && (linked.is_none() || self.is_first_way_out(&entry.path())) {
                self.descend(entry.path(), steps, scope, into);
            }
            let can_match = is_folder == (!rest.is_empty() || self.files.reader.shape() == Shape::Folder);
            if !can_match || !step.matches(name) {
                continue;
            }
            if !rest.is_empty() {
                self.descend(entry.path(), rest, scope, into);
            } else if !self.files.superseded.is_some_and(|superseded| superseded(name, &names)) {
                let metadata = linked.map_or_else(|| entry.metadata(), Ok);
                let taken = metadata.and_then(|metadata| self.take(entry.path(), &metadata, found));
                outcome = outcome.and(taken.or_else(|error| if is_absence(&error) { Ok(()) } else { Err(error) }));
            }
        }
        outcome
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

    /// Opening a FIFO or a device could block for ever, so only plain files and folders are sources.
    fn take(&self, path: PathBuf, metadata: &Metadata, found: &mut Vec<Found>) -> io::Result<()> {
        let shape = self.files.reader.shape();
        if if shape == Shape::Folder { metadata.is_dir() } else { metadata.is_file() } {
            let (key, fingerprint) =
                (SourceName::key_of(self.agent.id, &path), fingerprint::of(&path, metadata, shape)?);
            found.push(Found { agent: self.agent, files: self.files, path, root: self.root.clone(), key, fingerprint });
        }
        Ok(())
    }
}
