//! Reading a package's files, within limits and within the package.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::PetError;
use crate::manifest::{self, Manifest};
use crate::rows::EXTRA_SHEETS;
use crate::sheet::{self, Grid};

const LARGEST_FILE_MIB: u64 = 20;

pub fn read_limited(file: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    file.take((LARGEST_FILE_MIB << 20) + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > LARGEST_FILE_MIB << 20 {
        return Err(format!("the file is over {LARGEST_FILE_MIB} MiB"));
    }
    Ok(bytes)
}

/// `None` if there is no such file. A link that leads out of `folder` is refused.
fn read_inside(folder: &Path, name: &str) -> Result<Option<Vec<u8>>, String> {
    let path = folder.join(name);
    if !path.is_file() {
        return Ok(None);
    }
    let resolved = |path: &Path| path.canonicalize().map_err(|error| error.to_string());
    if !resolved(&path)?.starts_with(resolved(folder)?) {
        return Err("this links to a file outside the pet's folder".to_owned());
    }
    read_limited(File::open(path).map_err(|error| error.to_string())?).map(Some)
}

/// A package's files by their names within it, in a folder or in a zip.
pub trait Files {
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, String>;
    fn place(&self) -> &Path;

    fn blame(&self, name: &str, cause: String) -> PetError {
        PetError::at(&self.place().join(name), cause)
    }

    fn manifest(&self) -> Result<(Manifest, Vec<u8>), PetError> {
        for name in manifest::FILE_NAMES {
            if let Some(bytes) = self.read(name).map_err(|cause| self.blame(name, cause))? {
                return Ok((Manifest::parse(&bytes).map_err(|cause| self.blame(name, cause))?, bytes));
            }
        }
        Err(PetError::at(self.place(), "there is no pet.json in it"))
    }

    fn main_sheet(&self, manifest: &Manifest) -> Result<SheetFile, PetError> {
        let name = manifest.sheet_path().map_err(|cause| PetError::at(self.place(), cause))?;
        self.sheet(&name, |size| manifest.grid(size))?
            .ok_or_else(|| self.blame(&name, "the file is missing".to_owned()))
    }

    fn extra_sheet(&self, index: usize) -> Result<Option<SheetFile>, PetError> {
        let extra = &EXTRA_SHEETS[index];
        self.sheet(extra.file_name, |size| Grid::dividing(size, 8, extra.rows.len() as u32))
    }

    fn sheet(
        &self,
        name: &str,
        grid: impl Fn((u32, u32)) -> Result<Grid, String>,
    ) -> Result<Option<SheetFile>, PetError> {
        let blame = |cause| self.blame(name, cause);
        let Some(bytes) = self.read(name).map_err(blame)? else { return Ok(None) };
        let grid = sheet::measure(&bytes).and_then(grid).map_err(blame)?;
        Ok(Some(SheetFile { name: name.to_owned(), bytes, grid }))
    }
}

impl Files for PathBuf {
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, String> {
        read_inside(self, name)
    }

    fn place(&self) -> &Path {
        self
    }
}

/// A sheet whose size has been checked, but which is not yet decoded.
pub struct SheetFile {
    pub name: String,
    pub bytes: Vec<u8>,
    pub grid: Grid,
}
