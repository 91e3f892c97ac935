//! One agent's fixture, as a home whose files can be mutated and put back.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use itertools::Itertools;
use pawtrail_agents::Host;
use pawtrail_engine::AGENTS;
use pawtrail_engine::model::Moment;
use pawtrail_scan::{Found, Listings, Target, discover};

use super::SEEDS;
use super::seals::sealed;
use crate::every_agent::{IN_THE_SAMPLE_HOME, MODIFIED, fixture, fixture_in, in_repository};
use crate::fuzz::mutation::{Mutator, Vocabulary};
use crate::home::{Home, files_in};

pub struct Store {
    pub home: Home,
    /// Those that make the program read it.
    pub options: String,
    pub vocabulary: Vocabulary,
    host: Host,
    target: Target,
    seeds: Vec<(PathBuf, Vec<u8>)>,
}

impl Store {
    pub fn of(id: &str) -> Self {
        let (home, options) = fixture(id);
        let mut files = home.files("");
        let further = format!("{SEEDS}/agents/{id}");
        if in_repository(&further).is_dir() {
            files.extend(fixture_in(&further).0.files(""));
        }
        let mut host = Host::foreign(home.path(""), options.rsplit(' ').next().unwrap().parse().unwrap());
        let folders = files.keys().filter_map(|path| path.iter().next()).dedup();
        host.projects = folders.map(|folder| home.path(folder).display().to_string()).collect();
        let target = Target { agent: AGENTS.iter().find(|agent| agent.id == id).unwrap(), extra_roots: Vec::new() };
        let options = format!("{options} --agent {id}");
        let mut store = Self { home, options, vocabulary: Vocabulary::default(), host, target, seeds: Vec::new() };
        files.iter().for_each(|(below, bytes)| store.write(below, bytes.clone()));

        // The sample home holds several agents' stores.
        let sources = store.sources();
        let top = |path: &Path| path.strip_prefix(store.home.path("")).unwrap().iter().next().map(PathBuf::from);
        let tops = sources.iter().filter_map(|source| top(&source.path)).collect_vec();
        assert!(!tops.is_empty(), "no source of {id} was found");
        files.retain(|below, _| tops.iter().any(|top| below.starts_with(top)) || !IN_THE_SAMPLE_HOME.contains(&id));
        store.vocabulary = vocabulary(id, &files);
        store.seeds = files.into_iter().collect();
        store
    }

    pub fn sources(&self) -> Vec<Found> {
        let targets = std::slice::from_ref(&self.target);
        let mut found = discover(&self.host, targets, |_| true, &Listings::default(), Moment::default()).found;
        found.sort_by(|left, right| left.path.cmp(&right.path));
        found
    }

    /// Returns the files that it changed.
    pub fn mutate(&self, mutator: &mut Mutator) -> Vec<PathBuf> {
        let count = *mutator.pick(&[1, 1, 1, 2, 3]);
        // Of two files the larger, which has more in it to change.
        let mut larger = |_| [(); 2].map(|()| mutator.pick(&self.seeds)).into_iter().max_by_key(|it| it.1.len());
        let chosen = (0..count).filter_map(&mut larger).unique_by(|(below, _)| below).collect_vec();
        for (below, bytes) in &chosen {
            match bytes.starts_with(b"SQLite format 3") {
                _ if mutator.one_in(25) => self.home.write(below, mutator.blindly(&sealed(below, bytes.clone()))),
                true => mutator.mutate_database(&self.home.path(below)),
                false => self.write(below, mutator.mutated(bytes)),
            }
        }
        chosen.iter().map(|(below, _)| self.home.path(below)).collect()
    }

    pub fn restore(&self, changed: &[PathBuf]) {
        for (below, bytes) in self.seeds.iter().filter(|(below, _)| changed.contains(&self.home.path(below))) {
            self.write(below, bytes.clone());
        }
    }

    fn write(&self, below: &Path, bytes: Vec<u8>) {
        self.home.write(below, sealed(below, bytes));
        File::open(self.home.path(below)).unwrap().set_modified(UNIX_EPOCH + MODIFIED).unwrap();
    }
}

/// With the words of the format whose source names the agent.
fn vocabulary(id: &str, files: &BTreeMap<PathBuf, Vec<u8>>) -> Vocabulary {
    let formats = fs::read_dir(in_repository("crates/agents/src/formats")).unwrap().map(|entry| entry.unwrap().path());
    let names_it = |source: &Vec<u8>| str::from_utf8(source).unwrap().contains(&format!("id: \"{id}\""));
    let sources = |path: &Path| {
        if path.is_dir() { files_in(path).into_values().collect() } else { vec![fs::read(path).unwrap()] }
    };
    let own = formats.sorted().filter(|path| sources(path).iter().any(names_it));
    let vocabulary = own.fold(Vocabulary::default(), Vocabulary::with_words_of);
    files.values().fold(vocabulary, |vocabulary, seed| vocabulary.with_ids_of(seed))
}
