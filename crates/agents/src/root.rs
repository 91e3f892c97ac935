use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::read::json;
use crate::{Host, Platform, editors};

/// A place to look, as data: a base folder and a path below it, in which a name may hold `*`.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    base: Base,
    below: &'static str,
    platforms: &'static [Platform],
    unless_set: Option<&'static str>,
    nor_set: Option<&'static str>,
    if_holding: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
enum Base {
    Home,
    /// A variable that names a well-known folder, and where that is in the home otherwise.
    Standard(&'static str, &'static str),
    AppConfig,
    Editors,
    Roaming,
    Variable {
        name: &'static str,
        relative_to: Option<&'static Root>,
        or_its_child: Option<&'static str>,
    },
    EachProject,
    EachProjectAndAbove,
    ListedIn {
        file: &'static Root,
        list: fn(&[u8]) -> Vec<String>,
        or_in_each_project: bool,
    },
}

const XDG_CONFIG: Base = Base::Standard("XDG_CONFIG_HOME", ".config");

impl Root {
    const fn new(base: Base, below: &'static str) -> Self {
        Self { base, below, platforms: Platform::ALL, unless_set: None, nor_set: None, if_holding: None }
    }

    pub const fn home(below: &'static str) -> Self {
        Self::new(Base::Home, below)
    }

    /// On every platform, as agents written for Node do.
    pub const fn xdg_data(below: &'static str) -> Self {
        Self::new(Base::Standard("XDG_DATA_HOME", ".local/share"), below)
    }

    pub const fn xdg_state(below: &'static str) -> Self {
        Self::new(Base::Standard("XDG_STATE_HOME", ".local/state"), below)
    }

    pub const fn xdg_config(below: &'static str) -> Self {
        Self::new(XDG_CONFIG, below)
    }

    /// Where a desktop app keeps its settings: `~/.config`, `~/Library/Application Support` or `%APPDATA%`.
    pub const fn app_config(below: &'static str) -> Self {
        Self::new(Base::AppConfig, below)
    }

    /// In the `User` folder of VS Code and of each editor that is built from it.
    pub const fn in_editors(below: &'static str) -> Self {
        Self::new(Base::Editors, below)
    }

    /// Windows' own roaming folder, which `%APPDATA%` does not move.
    pub const fn roaming(below: &'static str) -> Self {
        Self::new(Base::Roaming, below).on(&[Platform::Windows])
    }

    pub const fn local_app_data(below: &'static str) -> Self {
        Self::new(Base::Standard("LOCALAPPDATA", "AppData/Local"), below).on(&[Platform::Windows])
    }

    /// The folder, or comma-separated folders, that a variable names. Nothing if it is not set.
    pub const fn variable(name: &'static str, below: &'static str) -> Self {
        Self::new(Base::Variable { name, relative_to: None, or_its_child: None }, below)
    }

    /// The environment variable that can move it.
    pub fn variable_name(&self) -> Option<&'static str> {
        match self.base {
            Base::Standard(name, _) | Base::Variable { name, .. } => Some(name),
            _ => self.unless_set,
        }
    }

    /// A variable that names a path, which may be relative to another root.
    pub const fn variable_within(name: &'static str, root: &'static Root) -> Self {
        Self::new(Base::Variable { name, relative_to: Some(root), or_its_child: None }, "")
    }

    /// A variable that names a folder, and that users also point at one child of that folder.
    pub const fn variable_or_its_child(name: &'static str, child: &'static str) -> Self {
        Self::new(Base::Variable { name, relative_to: None, or_its_child: Some(child) }, "")
    }

    pub const fn each_project(below: &'static str) -> Self {
        Self::new(Base::EachProject, below)
    }

    /// In each project, and in each folder above one, up to but not including the home.
    pub const fn at_or_above_each_project(below: &'static str) -> Self {
        Self::new(Base::EachProjectAndAbove, below)
    }

    pub fn is_in_each_project(&self) -> bool {
        matches!(
            self.base,
            Base::EachProject | Base::EachProjectAndAbove | Base::ListedIn { or_in_each_project: true, .. }
        )
    }

    /// The folders that another file names. `list` gets that file's bytes.
    pub const fn listed_in(file: &'static Root, list: fn(&[u8]) -> Vec<String>) -> Self {
        Self::new(Base::ListedIn { file, list, or_in_each_project: false }, "")
    }

    /// The same, where a relative path is taken from each project.
    pub const fn listed_for_projects_in(file: &'static Root, list: fn(&[u8]) -> Vec<String>) -> Self {
        Self::new(Base::ListedIn { file, list, or_in_each_project: true }, "")
    }

    /// Only where the root has this in it, which spares a walk through another agent's folder.
    pub const fn if_holding(self, mark: &'static str) -> Self {
        Self { if_holding: Some(mark), ..self }
    }

    /// The same base, with another path below it.
    pub const fn at(self, below: &'static str) -> Self {
        Self { below, ..self }
    }

    pub const fn on(self, platforms: &'static [Platform]) -> Self {
        Self { platforms, ..self }
    }

    pub const fn unless_set(self, variable: &'static str) -> Self {
        Self { unless_set: Some(variable), ..self }
    }

    /// A second variable that replaces it.
    pub const fn nor_set(self, variable: &'static str) -> Self {
        Self { nor_set: Some(variable), ..self }
    }

    /// Each base folder on this host, with the pattern to follow below it.
    pub fn resolve(&self, host: &Host) -> impl Iterator<Item = (PathBuf, &'static str)> + use<> {
        let replaced = self.unless_set.into_iter().chain(self.nor_set).any(|name| host.variable(name).is_some());
        let applies = self.platforms.contains(&host.platform) && !replaced;
        let Self { below, if_holding, .. } = *self;
        let is_marked = move |base: &PathBuf| if_holding.is_none_or(|mark| base.join(below).join(mark).exists());
        let bases = if applies { self.base.folders(host) } else { Vec::new() };
        bases.into_iter().filter(is_marked).map(move |base| (base, below))
    }

    fn paths(&self, host: &Host) -> impl Iterator<Item = PathBuf> {
        self.resolve(host).map(|(base, below)| base.join(below))
    }
}

/// As the manual shows it, in Markdown.
impl fmt::Display for Root {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let base = match self.base {
            Base::Home => "~".into(),
            Base::Standard(name, _) | Base::Variable { name, .. } => format!("${name}"),
            Base::AppConfig => "APP".into(),
            Base::Editors => "EDITOR".into(),
            Base::Roaming => "ROAMING".into(),
            Base::EachProject => "PROJECT".into(),
            Base::EachProjectAndAbove => return write!(formatter, "`{}` in or above a PROJECT", self.below),
            Base::ListedIn { file, .. } => return write!(formatter, "what {file} lists"),
        };
        write!(formatter, "`{}`", format!("{base}/{}", self.below).trim_end_matches('/'))?;
        if self.platforms != Platform::ALL {
            let names: Vec<_> = self.platforms.iter().map(ToString::to_string).collect();
            write!(formatter, " ({})", names.join(", "))?;
        }
        self.if_holding.map_or(Ok(()), |mark| write!(formatter, " if it has `{mark}`"))?;
        self.unless_set.map_or(Ok(()), |name| write!(formatter, " unless `${name}`"))?;
        self.nor_set.map_or(Ok(()), |name| write!(formatter, " or `${name}`"))
    }
}

impl Base {
    fn folders(self, host: &Host) -> Vec<PathBuf> {
        match self {
            Self::Home => vec![host.home.clone()],
            Self::Standard(name, otherwise) => {
                let named = host.variable(name).filter(|path| path.is_absolute());
                vec![named.map_or_else(|| host.home.join(otherwise), Path::to_owned)]
            }
            Self::AppConfig => match host.platform {
                Platform::Linux => XDG_CONFIG.folders(host),
                Platform::Macos => vec![host.home.join("Library/Application Support")],
                Platform::Windows => Self::Standard("APPDATA", "AppData/Roaming").folders(host),
            },
            Self::Editors => host.editors(|| editors::user_folders(host, &Self::AppConfig.folders(host)[0])),
            Self::Roaming => vec![host.roaming.clone().unwrap_or_else(|| host.home.join("AppData/Roaming"))],
            Self::Variable { name, relative_to, or_its_child } => {
                let within = relative_to.and_then(|root| root.paths(host).next()).unwrap_or_default();
                let place = |entry: &Path| {
                    let path = within.join(entry.strip_prefix("~").map_or(entry.into(), |rest| host.home.join(rest)));
                    let names_child =
                        or_its_child.is_some_and(|child| path.ends_with(child) && !path.join(child).exists());
                    path.parent().filter(|_| names_child).unwrap_or(&path).to_owned()
                };
                host.variable(name).into_iter().flat_map(entries).map(place).collect()
            }
            Self::EachProject => host.projects.iter().filter_map(|project| host.locate(project)).collect(),
            Self::EachProjectAndAbove => {
                let projects = Self::EachProject.folders(host);
                let above = projects.iter().flat_map(|project| project.ancestors().take_while(|it| *it != host.home));
                above.collect::<BTreeSet<_>>().into_iter().map(Path::to_owned).collect()
            }
            Self::ListedIn { file, list, or_in_each_project } => {
                let lists = file.paths(host).filter_map(|path| json::read_document(&path).ok());
                let locate = |named: &str| match named.strip_prefix("~/") {
                    Some(rest) => host.locate(host.home.join(rest).to_str()?),
                    None => host.locate(named),
                };
                let folders = |named: String| match locate(&named) {
                    None if or_in_each_project && Path::new(&named).is_relative() => {
                        Self::EachProject.folders(host).iter().map(|project| project.join(&named)).collect()
                    }
                    located => Vec::from_iter(located),
                };
                lists.flat_map(|text| list(text.as_bytes())).flat_map(folders).collect()
            }
        }
    }
}

/// A folder's own name can hold a comma, so a value that exists as it stands is one entry.
fn entries(value: &Path) -> Vec<&Path> {
    match value.to_str().filter(|_| !value.exists()) {
        Some(list) => list.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(Path::new).collect(),
        None => vec![value],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(root: Root, platform: Platform, variables: &[(&str, &str)]) -> Vec<PathBuf> {
        let variables = variables.iter().map(|(name, value)| (name.into(), value.into()));
        root.paths(&Host::own("/h".into(), platform, variables)).collect()
    }

    #[test]
    fn a_desktop_apps_folder_follows_the_platform() {
        let found = |platform| paths(Root::app_config("App"), platform, &[]);
        assert_eq!(found(Platform::Linux), [Path::new("/h/.config/App")]);
        assert_eq!(found(Platform::Macos), [Path::new("/h/Library/Application Support/App")]);
        assert_eq!(found(Platform::Windows), [Path::new("/h/AppData/Roaming/App")]);
    }

    #[test]
    fn a_variable_lists_folders_and_replaces_the_default() {
        let set = [("DIR", "/a, ~/b/projects")];
        let listed = paths(Root::variable_or_its_child("DIR", "projects"), Platform::Linux, &set);
        assert_eq!(listed, [Path::new("/a"), Path::new("/h/b")]);
        assert!(paths(Root::home(".app").unless_set("DIR"), Platform::Linux, &set).is_empty());
        assert_eq!(paths(Root::home(".app").unless_set("DIR"), Platform::Linux, &[("DIR", "")]).len(), 1);
    }

    #[test]
    fn either_of_two_variables_replaces_the_default() {
        let root = Root::home(".app").unless_set("NEW").nor_set("OLD");
        let found = ["NEW", "OLD", "OTHER"].map(|name| paths(root, Platform::Linux, &[(name, "/a")]).len());
        assert_eq!(found, [0, 0, 1]);
    }

    #[test]
    fn folders_that_a_file_or_the_ledger_names_are_rerooted() {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("list"), "/home/ada/shop\n/srv/elsewhere").unwrap();
        let mut host = Host::foreign(home.path().into(), Platform::Linux);
        host.projects.push("/home/ada/blog".into());
        const LIST: Root = Root::home("list");
        let listed = Root::listed_in(&LIST, |bytes| String::from_utf8_lossy(bytes).lines().map(Into::into).collect());
        assert_eq!(listed.paths(&host).collect::<Vec<_>>(), [home.path().join("shop")]);
        assert_eq!(Root::each_project(".log").paths(&host).collect::<Vec<_>>(), [home.path().join("blog/.log")]);
    }
}
