//! For agents that load a script instead of running a command. The file is pawtrail's alone.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::Installed;
use super::command::Program;
use crate::json_file::{absent, backup_of, replace, writable_target};
use crate::{LiveError, Result};

const HEADER: &str = "// Written by `pawtrail hooks install`; `pawtrail hooks uninstall` removes it.\n";
const IMPORT: &str = "import { sender } from \"./sender.js\";\n";

/// One file, with no export but the plugin: OpenCode calls every one.
pub fn text(source: &str, program: &Program) -> String {
    let sender = include_str!("plugins/sender.js").replace("export function", "function");
    let script =
        source.replace(IMPORT, &sender).replace("\"PROGRAM\"", &Value::from(program.path.as_str()).to_string());
    format!("{HEADER}{script}")
}

fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path).map(Some).or_else(absent).map_err(|error| LiveError::at(path, error))? {
        Some(text) if !text.contains(HEADER.trim_end()) => {
            Err(LiveError::at(path, "pawtrail did not write it, so it was left as it is"))
        }
        text => Ok(text),
    }
}

pub fn installed(path: &Path, text: &str) -> Result<Installed> {
    Ok(read(path)?.map_or(Installed::No, |old| if old == text { Installed::Yes } else { Installed::Partly }))
}

pub fn install(path: &Path, text: &str) -> Result<bool> {
    let written = match read(path)? {
        Some(old) if old == text => return Ok(false),
        Some(old) => writable_target(path).and_then(|(target, permissions)| {
            replace(&backup_of(path), old.as_bytes(), None)?;
            replace(&target, text.as_bytes(), Some(permissions))
        }),
        None if path.is_symlink() => {
            return Err(LiveError::at(path, "it is a link to no file, so it was left as it is"));
        }
        None => replace(path, text.as_bytes(), None),
    };
    written.map(|()| true).map_err(|error| LiveError::at(path, error))
}

/// One that differs from `text` may hold the user's edits, and leaves a backup.
pub fn uninstall(path: &Path, text: &str) -> Result<bool> {
    let Some(old) = read(path)? else { return Ok(false) };
    let kept = if old == text { Ok(()) } else { replace(&backup_of(path), old.as_bytes(), None) };
    kept.and_then(|()| fs::remove_file(path)).map(|()| true).map_err(|error| LiveError::at(path, error))
}
