//! Where VS Code, and the editors built from it, keep their `User` folders.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::read::json;
use crate::{Host, Platform};

/// New editors appear all the time, so any product with a `User` folder is one. With none, VS Code's own is named.
pub(crate) fn user_folders(host: &Host, app_config: &Path) -> Vec<PathBuf> {
    let mut bases = vec![app_config.to_owned()];
    bases.extend(host.variable("VSCODE_APPDATA").map(Path::to_owned));
    let mut data_folders: Vec<_> = host.variable("VSCODE_PORTABLE").iter().map(|path| path.join("user-data")).collect();
    if host.platform == Platform::Linux {
        bases.extend(children(&host.home.join(".var/app"), |_| true).map(|flatpak| flatpak.join("config")));
    }
    data_folders.extend(bases.iter().flat_map(|base| children(base, |_| true)));
    let is_server = |name: &str| name.starts_with('.') && (name.contains("-server") || name == ".vscode-remote");
    data_folders.extend(children(&host.home, is_server).map(|server| server.join("data")));
    data_folders.push(host.home.join(".local/share/code-server"));

    let mut found: Vec<_> = data_folders.iter().map(|data| data.join("User")).filter(|user| user.is_dir()).collect();
    found.sort();
    if found.is_empty() { vec![app_config.join("Code/User")] } else { found }
}

fn children(folder: &Path, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(move |entry| entry.file_name().to_str().is_some_and(is_wanted))
        .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()))
        .map(|entry| entry.path())
}

/// The value of a text setting. `settings.json` allows comments and trailing commas, so it is not parsed whole.
pub(crate) fn setting(settings: &[u8], name: &str) -> Vec<String> {
    let (settings, key) = (String::from_utf8_lossy(settings), format!("\"{name}\""));
    let value = |line: &str| {
        let (_, rest) = line.split_once(&key).filter(|(before, _)| !before.trim_start().starts_with("//"))?;
        sonic_rs::Deserializer::from_str(rest.trim_start().strip_prefix(':')?).deserialize::<String>().ok()
    };
    settings.lines().filter_map(value).collect()
}

/// The folder that was open in the window which `workspaceStorage/ID` belongs to.
pub(crate) fn workspace_folder(storage: &Path) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Workspace {
        folder: Option<String>,
        workspace: Option<String>,
    }
    let opened: Workspace = json::parse(&json::read_document(&storage.join("workspace.json")).ok()?).ok()?;
    let beside_its_file = || Some(opened.workspace.as_deref()?.rsplit_once('/')?.0);
    opened.folder.as_deref().or_else(beside_its_file).map(path_of_uri)
}

/// The path in a `file:` or `vscode-remote:` URI. What is no URI is a path already.
pub(crate) fn path_of_uri(uri: &str) -> String {
    let Some((_, rest)) = uri.split_once("://") else { return uri.into() };
    let path = percent_decode_str(&rest[rest.find('/').unwrap_or(rest.len())..]).decode_utf8_lossy();
    match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => path[1..].replace('/', "\\"),
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn desktop_remote_and_sandboxed_editors_are_found() {
        let home = tempfile::tempdir().unwrap();
        let users = [
            ".config/Brand New/User",
            ".cursor-server/data/User",
            ".local/share/code-server/User",
            ".var/app/org.example/config/Code/User",
            ".vscode-remote/data/User",
        ];
        for folder in users.iter().chain(&[".config/git", "web-server/data/User"]) {
            fs::create_dir_all(home.path().join(folder)).unwrap();
        }
        let found = user_folders(&Host::foreign(home.path().into(), Platform::Linux), &home.path().join(".config"));
        assert_eq!(found, users.map(|user| home.path().join(user)));
    }

    #[test]
    fn a_setting_is_read_past_comments() {
        let settings = b"{\n  // \"a.path\": \"/old\",\n  \"a.path\" : \"D:\\\\tasks\", // moved\n}";
        assert_eq!(setting(settings, "a.path"), [r"D:\tasks"]);
    }

    #[test]
    fn a_uri_gives_the_path_on_its_own_machine() {
        assert_eq!(path_of_uri("file:///c%3A/My%20Shop"), r"c:\My Shop");
        assert_eq!(path_of_uri("vscode-remote://ssh-remote%2Bbox/srv/shop"), "/srv/shop");
    }
}
