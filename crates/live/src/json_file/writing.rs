//! Puts a file in the place of another.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::key::TEMPORARY;

/// A user's file is often a link into a repository of dotfiles.
pub(crate) fn writable_target(path: &Path) -> io::Result<(PathBuf, Permissions)> {
    let target = path.canonicalize()?;
    let permissions = fs::metadata(&target)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only, so it was left as it is"));
    }
    Ok((target, permissions))
}

pub(crate) fn backup_of(path: &Path) -> PathBuf {
    path.with_added_extension("pawtrail-backup")
}

pub(crate) fn absent<T: Default>(error: io::Error) -> io::Result<T> {
    if error.kind() == ErrorKind::NotFound { Ok(T::default()) } else { Err(error) }
}

/// A reader meets the old file or the new one. Without `permissions`, it is for its owner alone.
pub(crate) fn replace(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let (folder, mut prefix) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default().to_owned());
    prefix.push(TEMPORARY);
    let mut file = within(folder, || tempfile::Builder::new().prefix(&prefix).tempfile_in(folder))?;
    file.write_all(bytes)?;
    if let Some(permissions) = permissions {
        // Only the user's own files come with permissions, and only they are worth a wait for the disk.
        file.as_file().set_permissions(permissions)?;
        file.as_file().sync_all()?;
    }
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Makes `folder` only when `create` finds it missing, which spares the hook a system call.
pub(crate) fn within<T>(folder: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    create().or_else(|error| absent::<()>(error).and_then(|()| fs::create_dir_all(folder)).and_then(|()| create()))
}
