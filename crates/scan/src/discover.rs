use std::fmt;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::{HashSet, HashSetExt};
use pawtrail_agents::{Agent, Files, Host, Shape, Store};
use pawtrail_model::{AgentId, Fingerprint, Key, Moment, SourceName};

use crate::fingerprint;
use crate::listings::{Listings, Relisted};
use crate::walk::{Shared, Walk, folders_matching, is_absence};

/// An agent to look for.
#[derive(Clone)]
pub struct Target {
    pub agent: &'static Agent,
    pub extra_roots: Vec<PathBuf>,
}

impl Target {
    /// Each root's store, its base folder, and the pattern to follow below that.
    pub(crate) fn roots<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = (&'static Store, PathBuf, &'static str)> {
        self.agent.stores.iter().enumerate().flat_map(move |(number, store)| {
            let extra = self.extra_roots.iter().filter(move |_| number == 0).map(|root| (root.clone(), ""));
            store
                .roots
                .iter()
                .flat_map(|root| root.resolve(host))
                .chain(extra)
                .map(move |(base, below)| (store, base, below))
        })
    }
}

#[derive(Default)]
pub struct Discovery {
    pub found: Vec<Found>,
    pub roots: Vec<SearchedRoot>,
    pub problems: Vec<Problem>,
    pub relisted: Relisted,
}

impl Discovery {
    /// With another home's.
    pub fn joined(mut self, mut other: Self) -> Self {
        self.relisted.confirmed.append(&mut other.relisted.confirmed);
        self.relisted.new.append(&mut other.relisted.new);
        self.absorb(other);
        self
    }

    /// Takes in what a later look found besides, after what it has.
    pub fn absorb(&mut self, mut later: Self) {
        let known: HashSet<_> = self.found.iter().map(|found| found.key).collect();
        let searched: HashSet<_> = self.roots.iter().map(|root| (&root.agent, &root.path)).collect();
        later.roots.retain(|root| !searched.contains(&(&root.agent, &root.path)));
        later.problems.retain(|problem| !self.problems.contains(problem));
        self.roots.extend(later.roots);
        self.problems.extend(later.problems);
        self.found.extend(later.found.into_iter().filter(|found| !known.contains(&found.key)));
    }
}

/// A source that is there now.
pub struct Found {
    pub agent: &'static Agent,
    pub files: &'static Files,
    pub path: PathBuf,
    pub root: Arc<Path>,
    /// The key of its [`SourceName`].
    pub key: Key,
    pub fingerprint: Fingerprint,
}

impl Found {
    /// `None` if there is no source. Opening a FIFO or a device could block for ever, so neither is one.
    pub fn at(
        agent: &'static Agent,
        files: &'static Files,
        root: &Arc<Path>,
        path: PathBuf,
    ) -> Result<Option<Self>, Problem> {
        let shape = files.reader.shape();
        let is_source =
            |metadata: &Metadata| if shape == Shape::Folder { metadata.is_dir() } else { metadata.is_file() };
        let fingerprint =
            |metadata: Metadata| is_source(&metadata).then(|| fingerprint::of(&path, &metadata, shape)).transpose();
        match fs::metadata(&path).and_then(fingerprint) {
            Ok(Some(fingerprint)) => {
                let key = SourceName::key_of(agent.id, &path);
                Ok(Some(Self { agent, files, path, root: root.clone(), key, fingerprint }))
            }
            Err(error) if !is_absence(&error) => {
                Err(Problem { source: name_of(agent, &path), cause: error.to_string() })
            }
            _ => Ok(None),
        }
    }

    pub fn name(&self) -> SourceName {
        name_of(self.agent, &self.path)
    }
}

pub(crate) fn name_of(agent: &Agent, path: &Path) -> SourceName {
    SourceName { agent: AgentId::new(agent.id), path: path.to_string_lossy().into_owned() }
}

#[derive(Clone, Debug)]
pub struct SearchedRoot {
    pub agent: AgentId,
    /// It may hold `*`.
    pub path: PathBuf,
    pub exists: bool,
}

/// A folder or source that could not be read. What it gave before stays.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub source: SourceName,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.source.path, self.cause)
    }
}

/// `wanted` picks the kinds of file to look for.
pub fn discover(
    host: &Host,
    targets: &[Target],
    wanted: fn(&Files) -> bool,
    listings: &Listings,
    now: Moment,
) -> Discovery {
    host.forget_editors();
    let (mut roots, mut walks) = (Vec::new(), Vec::new());
    // Two roots can be one folder, through a link or on a disk that ignores letter case.
    let mut seen = HashSet::default();
    for target in targets {
        for (store, base, below) in target.roots(host) {
            let folders = folders_matching(&base, below);
            let path = if below.is_empty() { base } else { base.join(below) };
            roots.push(SearchedRoot { agent: AgentId::new(target.agent.id), path, exists: !folders.is_empty() });
            for folder in folders {
                let real = folder.canonicalize().unwrap_or_else(|_| folder.clone());
                if seen.insert((target.agent.id, std::ptr::from_ref(store), real.clone())) {
                    let root = Arc::<Path>::from(std::path::absolute(&folder).unwrap_or(folder));
                    let files = store.files.iter().filter(|files| wanted(files));
                    walks.extend(files.map(|files| Walk::new(target.agent, files, root.clone(), real.clone())));
                }
            }
        }
    }
    let shared = Shared { discovery: Mutex::new(Discovery { roots, ..Discovery::default() }), listings, now };
    rayon::scope(|scope| walks.iter().for_each(|walk| walk.start(scope, &shared)));
    let mut discovery = shared.discovery.into_inner().expect("no walker panics");
    let mut seen = HashSet::with_capacity(discovery.found.len());
    discovery.found.retain(|found| seen.insert(found.key));
    discovery
}
