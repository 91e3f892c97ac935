//! The pets in use, each loaded once for all of its windows.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use pawtrail_pets::{BUILT_IN, Library, Pet};

pub struct Cast {
    pub library: Library,
    installed_in: PathBuf,
    installed_at: Option<SystemTime>,
    /// With the reason, where the built-in pet stands in.
    pets: BTreeMap<String, (Arc<Pet>, Option<String>)>,
}

impl Cast {
    pub fn new(library: Library, installed_in: PathBuf) -> Self {
        Self { library, installed_in, installed_at: None, pets: BTreeMap::new() }
    }

    /// Loads the pets with these ids and drops the others. Installing or deleting any pet reloads all.
    pub fn keep<'a>(&mut self, ids: impl Iterator<Item = Option<&'a str>>) {
        let installed_at = self.installed_in.metadata().and_then(|folder| folder.modified()).ok();
        let mut known = std::mem::take(&mut self.pets);
        if std::mem::replace(&mut self.installed_at, installed_at) != installed_at {
            known.clear();
        }
        for id in ids.map(|id| id.unwrap_or(BUILT_IN)) {
            let load = || {
                let (pet, error) = self.library.load_or_built_in(Some(id));
                (Arc::new(pet), error.map(|error| format!("{error}. The built-in pet stands in.")))
            };
            self.pets.entry(id.to_owned()).or_insert_with(|| known.remove(id).unwrap_or_else(load));
        }
    }

    pub fn get(&self, id: Option<&str>) -> Option<&Arc<Pet>> {
        self.pets.get(id.unwrap_or(BUILT_IN)).map(|(pet, _)| pet)
    }

    pub fn problems(&self) -> impl Iterator<Item = &String> {
        self.pets.values().filter_map(|(_, problem)| problem.as_ref())
    }
}
