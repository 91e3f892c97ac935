//! Where pets are found.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::files::Files;
use crate::package::Package;
use crate::rows::EXTRA_SHEETS;
use crate::{BUILT_IN, Pet, PetError, install, manifest, tally};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[strum(to_string = "built in")]
    BuiltIn,
    #[strum(to_string = "installed")]
    Installed,
    Codex,
}

#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    pub id: String,
    pub name: String,
    pub description: Option<String>,
    pub source: Source,
    pub folder: Option<PathBuf>,
    /// What is wrong with the manifest or the size of a sheet.
    pub problem: Option<String>,
}

#[derive(Clone)]
pub struct Library {
    /// Where two hold the same id, the earlier wins. Only the first is written to.
    shelves: [(PathBuf, Source); 3],
}

impl Library {
    pub fn new(pet_folder: &Path, codex_home: &Path) -> Self {
        let codex = |name| (codex_home.join(name), Source::Codex);
        Self { shelves: [(pet_folder.join("pets"), Source::Installed), codex("pets"), codex("avatars")] }
    }

    /// The built-in pet, then the others by id. No image is decoded.
    pub fn list(&self) -> Vec<Listing> {
        let built_in = Listing {
            id: BUILT_IN.to_owned(),
            name: tally::NAME.to_owned(),
            description: Some(tally::DESCRIPTION.to_owned()),
            source: Source::BuiltIn,
            folder: None,
            problem: None,
        };
        let others = self.folders().into_iter().map(|(id, (folder, source))| listing(id, folder, source));
        [built_in].into_iter().chain(others).collect()
    }

    pub fn load(&self, id: &str) -> Result<Pet, PetError> {
        if id == BUILT_IN {
            return Ok(Pet::built_in());
        }
        let (folder, _) = self.folders().remove(id).ok_or_else(|| PetError::Unknown(id.to_owned()))?;
        Ok(Pet::packaged(id, Package::open(&folder)?))
    }

    pub fn load_or_built_in(&self, id: Option<&str>) -> (Pet, Option<PetError>) {
        match self.load(id.unwrap_or(BUILT_IN)) {
            Ok(pet) => (pet, None),
            Err(error) => (Pet::built_in(), Some(error)),
        }
    }

    /// Copies a package from a folder or a zip. Nothing changes unless it loads.
    pub fn install(&self, package: &Path, replace: bool) -> Result<Listing, PetError> {
        let (shelf, source) = &self.shelves[0];
        let id = install::install(package, shelf, replace)?;
        Ok(listing(id.clone(), shelf.join(id), *source))
    }

    fn folders(&self) -> BTreeMap<String, (PathBuf, Source)> {
        let mut found = BTreeMap::new();
        for (shelf, source) in &self.shelves {
            for entry in fs::read_dir(shelf).into_iter().flatten().flatten() {
                let (Ok(id), folder) = (entry.file_name().into_string(), entry.path()) else { continue };
                let has_manifest = manifest::FILE_NAMES.iter().any(|name| folder.join(name).exists());
                if has_manifest && !id.starts_with('.') && id != BUILT_IN {
                    found.entry(id).or_insert((folder, *source));
                }
            }
        }
        found
    }
}

fn listing(id: String, folder: PathBuf, source: Source) -> Listing {
    let (name, description, problem) = match folder.manifest() {
        Ok((manifest, _)) => {
            let broken_extra = || (0..EXTRA_SHEETS.len()).find_map(|index| folder.extra_sheet(index).err());
            let problem = folder.main_sheet(&manifest).err().or_else(broken_extra);
            (manifest.name().map(str::to_owned), manifest.description, problem)
        }
        Err(problem) => (None, None, Some(problem)),
    };
    let (name, problem) = (name.unwrap_or_else(|| id.clone()), problem.map(|problem| problem.to_string()));
    Listing { id, name, description, source, folder: Some(folder), problem }
}
