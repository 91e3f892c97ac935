//! For agents that load a script instead of running a command. The file is pawtrail's alone.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::Installed;
use super::command::Program;
use crate::json_file::{absent, backup_of, replace};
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
    let kept = match read(path)? {
        Some(old) if old == text => return Ok(false),
        Some(old) => replace(&backup_of(path), old.as_bytes(), None),
        None => Ok(()),
    };
    kept.and_then(|()| replace(path, text.as_bytes(), None)).map(|()| true).map_err(|error| LiveError::at(path, error))
}

pub fn uninstall(path: &Path) -> Result<bool> {
    let removed = read(path)?.map(|_| fs::remove_file(path)).transpose();
    removed.map(|removed| removed.is_some()).map_err(|error| LiveError::at(path, error))
}
