//! Replaces a file whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pawtrail_ledger::create_private_folder;
use tempfile::NamedTempFile;

/// It is private to the user, and the old file stays until it is finished.
pub struct WholeFile {
    pub draft: NamedTempFile,
    target: PathBuf,
}

impl WholeFile {
    /// Writes through a link, as a dotfile manager leaves one.
    pub fn at(path: &Path) -> io::Result<Self> {
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        Ok(Self { draft: NamedTempFile::new_in(target.parent().unwrap_or(&target))?, target })
    }

    pub fn finish(self) -> io::Result<()> {
        self.draft.as_file().sync_all()?;
        self.draft.persist(self.target)?;
        Ok(())
    }
}

/// Makes its folder too.
pub(crate) fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), create_private_folder)?;
    let mut file = WholeFile::at(path)?;
    file.draft.write_all(text.as_bytes())?;
    file.finish()
}
