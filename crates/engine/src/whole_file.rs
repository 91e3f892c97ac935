//! Replaces a file whole or not at all.

use std::io::{self, Write};
use std::path::Path;

use pawtrail_ledger::create_private_folder;

/// Writes through a link, as a dotfile manager leaves one.
pub(crate) fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    create_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
