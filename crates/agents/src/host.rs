use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Platform {
    Linux,
    Macos,
    Windows,
}

impl Platform {
    pub const ALL: &[Self] = &[Self::Linux, Self::Macos, Self::Windows];

    pub const THIS: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Macos
    } else {
        Self::Linux
    };
}

/// All that roots depend on. Being a value, it lets every platform's layout be read and tested on any other.
#[derive(Clone, Debug)]
pub struct Host {
    pub home: PathBuf,
    pub platform: Platform,
    /// Working directories seen so far, as their stores name them.
    pub projects: Vec<String>,
    /// Windows' roaming folder, where that need not be `AppData/Roaming` in the home.
    pub roaming: Option<PathBuf>,
    /// `None` for a home that is not the user's own.
    variables: Option<BTreeMap<OsString, OsString>>,
    /// The editors' `User` folders, so that many agents share one search for them.
    editors: Arc<Mutex<Option<Vec<PathBuf>>>>,
}

impl Host {
    pub fn own(home: PathBuf, platform: Platform, variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let variables = variables.into_iter().filter(|(_, value)| !value.is_empty()).collect();
        Self {
            home,
            platform,
            projects: Vec::new(),
            roaming: None,
            variables: Some(variables),
            editors: Arc::default(),
        }
    }

    /// A copied or mounted home, to which this machine's environment and paths do not apply.
    pub fn foreign(home: PathBuf, platform: Platform) -> Self {
        Self { home, platform, projects: Vec::new(), roaming: None, variables: None, editors: Arc::default() }
    }

    pub fn is_own(&self) -> bool {
        self.variables.is_some()
    }

    pub fn variable(&self, name: &str) -> Option<&Path> {
        self.variables.as_ref()?.get(&OsString::from(name)).map(Path::new)
    }

    pub(crate) fn editors(&self, search: impl FnOnce() -> Vec<PathBuf>) -> Vec<PathBuf> {
        self.editors.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(search).clone()
    }

    /// Makes the next root that needs the editors search for them again, since one may have been installed.
    pub fn forget_editors(&self) {
        *self.editors.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// Where to find a path that a store names. In a foreign home, only paths below their owner's home are found.
    pub fn locate(&self, named: &str) -> Option<PathBuf> {
        if self.is_own() {
            return Some(PathBuf::from(named)).filter(|path| path.is_absolute());
        }
        let parts: Vec<_> = named.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
        if parts.contains(&"..") {
            return None;
        }
        if Path::new(named).starts_with(&self.home) {
            return Some(named.into());
        }
        let below_home = match parts.as_slice() {
            ["root", rest @ ..] | ["home" | "Users", _, rest @ ..] => rest,
            [drive, "Users", _, rest @ ..] if drive.ends_with(':') => rest,
            _ => return None,
        };
        Some(below_home.iter().fold(self.home.clone(), |path, part| path.join(part)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_foreign_homes_paths_are_rerooted_or_skipped() {
        let host = Host::foreign("/mnt/old".into(), Platform::Linux);
        for named in ["/home/ada/shop", "/Users/ada/shop", r"C:\Users\ada\shop", "/root/shop", "/mnt/old/shop"] {
            assert_eq!(host.locate(named), Some("/mnt/old/shop".into()), "{named}");
        }
        for named in ["/srv/shop", "/home/ada/../../etc", "shop"] {
            assert_eq!(host.locate(named), None, "{named}");
        }
    }
}
