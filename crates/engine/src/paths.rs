//! Paths as people type and read them, and as other programs must be given them.

use std::env;
use std::path::{Path, PathBuf};

use crate::{Engine, EngineError};

impl Engine {
    /// A project's name stays a name. A path that starts with `.` or `~` is made whole.
    pub(crate) fn typed_path(&self, typed: String) -> String {
        let path = Path::new(&typed);
        let whole = match path.strip_prefix("~") {
            Ok(rest) => Some(self.host.home.join(rest)),
            Err(_) if path.starts_with(".") || path.starts_with("..") => path.canonicalize().ok(),
            Err(_) => None,
        };
        whole.map_or(typed, |path| path.to_string_lossy().into_owned())
    }

    pub(crate) fn configured_path(&self, path: &Path) -> PathBuf {
        let beside_config = self.config_path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        path.strip_prefix("~").map_or_else(|_| beside_config.join(path), |rest| self.host.home.join(rest))
    }

    /// With `~` for the home.
    pub fn short_path(&self, path: &str) -> String {
        let below_home = Path::new(path).strip_prefix(self.home()).ok().filter(|_| self.is_own_home());
        below_home.map_or_else(|| path.into(), |rest| format!("~{}{}", std::path::MAIN_SEPARATOR, rest.display()))
    }

    /// A package manager's link on the `PATH` outlasts the file of one version that it leads to.
    pub(crate) fn lasting_path(&self, program: &Path) -> PathBuf {
        let name = program.file_name().unwrap_or_default();
        let links = self.host.variable("PATH").into_iter().flat_map(env::split_paths).map(|folder| folder.join(name));
        let is_it =
            |link: &PathBuf| link.canonicalize().is_ok_and(|file| program.canonicalize().is_ok_and(|own| own == file));
        links.filter(|link| link.is_absolute()).find(is_it).unwrap_or(program.into())
    }
}

/// For another program to hand back, perhaps from another folder.
pub fn whole_path(path: &Path) -> Result<String, EngineError> {
    let whole = std::path::absolute(path).map_err(|error| EngineError::at(path, error))?;
    whole
        .into_os_string()
        .into_string()
        .map_err(|_| EngineError::at(path, "it must be written down, which takes a path in UTF-8"))
}
