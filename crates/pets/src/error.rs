use std::fmt::Display;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum PetError {
    #[error("there is no pet called {0:?}; `pawtrail pet list` names them")]
    Unknown(String),
    #[error("a pet called {0:?} is already installed")]
    AlreadyInstalled(String),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
}

impl PetError {
    pub(crate) fn at(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}
