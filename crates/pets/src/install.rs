//! Copying a package in. Only its manifest and sheets are copied, under names that were checked, so nothing in a zip
//! or a folder can choose where a file goes.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::files::{Files, read_limited};
use crate::package::Package;
use crate::rows::EXTRA_SHEETS;
use crate::{BUILT_IN, PetError, manifest};

const LONGEST_ID: usize = 64;

/// Returns the pet's id.
pub fn install(package: &Path, shelf: &Path, replace: bool) -> Result<String, PetError> {
    let package = package.canonicalize().map_err(|error| PetError::at(package, error))?;
    let is_manifest = manifest::FILE_NAMES.iter().any(|name| package.ends_with(name));
    match package.parent() {
        _ if package.is_dir() => copy(&package, package.file_name(), shelf, replace),
        Some(folder) if is_manifest => copy(&folder.to_owned(), folder.file_name(), shelf, replace),
        _ => copy(&Zip::open(&package)?, package.file_stem(), shelf, replace),
    }
}

fn copy(files: &impl Files, own_name: Option<&OsStr>, shelf: &Path, replace: bool) -> Result<String, PetError> {
    let (manifest, manifest_bytes) = files.manifest()?;
    let id = manifest.id.clone().unwrap_or_else(|| own_name.unwrap_or_default().to_string_lossy().into_owned());
    check_id(&id).map_err(|cause| PetError::at(files.place(), cause))?;
    let target = shelf.join(&id);
    if target.exists() && !replace {
        return Err(PetError::AlreadyInstalled(id));
    }
    Package::open(files)?;
    let mut sheets = vec![files.main_sheet(&manifest)?];
    for index in 0..EXTRA_SHEETS.len() {
        sheets.extend(files.extra_sheet(index)?);
    }
    let contents =
        sheets.into_iter().map(|sheet| (sheet.name, sheet.bytes)).chain([("pet.json".to_owned(), manifest_bytes)]);
    write_whole(shelf, &target, contents).map_err(|error| PetError::at(&target, error))?;
    Ok(id)
}

fn check_id(id: &str) -> Result<(), String> {
    let is_allowed = |letter: char| letter.is_alphanumeric() || "-_. ".contains(letter);
    let is_bare = id.trim_matches(['.', ' ']) == id;
    if id == BUILT_IN {
        Err(format!("{id:?} is the built-in pet's id; give this one another \"id\" in pet.json"))
    } else if (1..=LONGEST_ID).contains(&id.len()) && is_bare && id.chars().all(is_allowed) {
        Ok(())
    } else {
        Err(format!("the id {id:?} cannot name a folder: use up to {LONGEST_ID} letters, digits, - and _"))
    }
}

/// A viewer never meets half a pet, and a pet that is replaced stays until its successor is whole.
fn write_whole(shelf: &Path, target: &Path, contents: impl Iterator<Item = (String, Vec<u8>)>) -> io::Result<()> {
    fs::create_dir_all(shelf)?;
    let staging = tempfile::Builder::new().prefix(".install-").tempdir_in(shelf)?;
    let (new, old) = (staging.path().join("new"), staging.path().join("old"));
    for (name, bytes) in contents {
        let path = new.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&new))?;
        fs::write(path, bytes)?;
    }
    if target.exists() {
        fs::rename(target, &old)?;
    }
    fs::rename(&new, target).inspect_err(|_| drop(fs::rename(&old, target)))
}

struct Zip {
    path: PathBuf,
    archive: RefCell<ZipArchive<BufReader<File>>>,
    /// The folder that holds the manifest, with its slash: people zip a pet's folder as often as its files.
    prefix: String,
}

impl Zip {
    fn open(path: &Path) -> Result<Self, PetError> {
        let file = File::open(path).map_err(|error| PetError::at(path, error))?;
        let archive = ZipArchive::new(BufReader::new(file))
            .map_err(|error| PetError::at(path, format!("this is neither a pet's folder nor a zip ({error})")))?;
        let prefix_of = |name: &str| {
            let prefix = manifest::FILE_NAMES.iter().find_map(|manifest| name.strip_suffix(manifest))?;
            (prefix.is_empty() || prefix.ends_with(['/', '\\'])).then(|| prefix.to_owned())
        };
        let prefix = archive.file_names().filter_map(prefix_of).min_by_key(String::len);
        Ok(Self { path: path.to_owned(), prefix: prefix.unwrap_or_default(), archive: RefCell::new(archive) })
    }
}

impl Files for Zip {
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        let mut archive = self.archive.borrow_mut();
        let Some(index) = archive.index_for_name(&format!("{}{name}", self.prefix)) else { return Ok(None) };
        read_limited(archive.by_index(index).map_err(|error| error.to_string())?).map(Some)
    }

    fn place(&self) -> &Path {
        &self.path
    }
}
