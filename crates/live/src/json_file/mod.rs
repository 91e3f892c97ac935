//! JSON files that other programs and people also write: read leniently, merged, and replaced whole.

mod fields;
mod style;
mod writing;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use pawtrail_model::read_settings;
use serde::Serialize;
use serde_json::{Map, Value};

pub(crate) use self::fields::{Fields, Object, stamp};
pub(crate) use self::style::styled_like;
pub(crate) use self::writing::{absent, backup_of, replace, within, writable_target};
use crate::install::Program;
use crate::{LiveError, Result};

pub(crate) const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct JsonFile {
    path: PathBuf,
    has_backup: bool,
    /// What a new file starts with.
    blank: Object,
    /// Once this has entries in the file, the backup is the only copy of the original.
    guest: Option<Program>,
}

impl JsonFile {
    /// Another program's settings. Before a change, the file is copied to `NAME.pawtrail-backup`.
    pub fn settings(path: impl Into<PathBuf>) -> Self {
        Self { has_backup: true, ..Self::at(path) }
    }

    pub(crate) fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), has_backup: false, blank: Object::new(), guest: None }
    }

    pub(crate) fn starting_as(self, blank: Object) -> Self {
        Self { blank, ..self }
    }

    pub(crate) fn shared_with(self, program: Program) -> Self {
        Self { guest: Some(program), ..self }
    }

    pub(crate) fn backup(&self) -> Object {
        Self::at(backup_of(&self.path)).read_or_empty()
    }

    pub fn read(&self) -> Result<Option<Map<String, Value>>> {
        self.text()?.map(|text| parse(&text).map_err(|cause| self.error(cause))).transpose()
    }

    /// For a file whose loss costs nothing.
    pub(crate) fn read_or_empty(&self) -> Object {
        self.read().ok().flatten().unwrap_or_default()
    }

    /// Says whether anything changed. A file that does not parse is an error, and is left as it is.
    pub fn edit(
        &self,
        change: impl FnOnce(&mut Map<String, Value>) -> std::result::Result<(), String>,
    ) -> Result<bool> {
        let refusal = |cause| self.error(format!("{cause}, so it was left as it is"));
        let text = self.text()?;
        let before = text.as_deref().map_or_else(|| Ok(self.blank.clone()), parse).map_err(refusal)?;
        let mut after = before.clone();
        change(&mut after).map_err(refusal)?;
        if after == before {
            return Ok(false);
        }
        match text {
            Some(text) => self.rewrite(&text, &before, &after),
            None if self.path.is_symlink() => return Err(refusal("it is a link to no file".into())),
            None => replace(&self.path, styled_like("", &after).as_bytes(), None),
        }
        .map_err(|error| self.error(error))?;
        Ok(true)
    }

    fn rewrite(&self, text: &str, before: &Object, after: &Object) -> io::Result<()> {
        let (target, permissions) = writable_target(&self.path)?;
        let mut new = styled_like(text, after);
        if self.has_backup {
            let backup = backup_of(&self.path);
            let has_guest =
                |file: &Object| self.guest.as_ref().is_some_and(|guest| file.values().any(|value| guest.is_in(value)));
            // Entries bring the blank's keys along.
            let is_undone = |old: Object| self.blank.clone().into_iter().chain(old).collect::<Object>() == *after;
            match fs::read_to_string(&backup).ok() {
                // Undoing a change gives back the very bytes, or the absence, that it met.
                Some(old) if parse(&old).is_ok_and(is_undone) => new = old,
                _ if *after == self.blank && !self.path.is_symlink() => {
                    fs::remove_file(&self.path)?;
                    return if has_guest(&self.backup()) { fs::remove_file(&backup) } else { Ok(()) };
                }
                Some(_) if has_guest(before) => {}
                _ => replace(&backup, text.as_bytes(), None)?,
            }
        }
        replace(&target, new.as_bytes(), Some(permissions))
    }

    /// Replaces a file that only programs write.
    pub(crate) fn write(&self, content: &impl Serialize) -> Result {
        let mut bytes = serde_json::to_vec_pretty(content).map_err(|error| self.error(error))?;
        bytes.push(b'\n');
        replace(&self.path, &bytes, None).map_err(|error| self.error(error))
    }

    pub(crate) fn remove(&self) -> Result {
        fs::remove_file(&self.path).or_else(absent).map_err(|error| self.error(error))
    }

    pub(crate) fn text(&self) -> Result<Option<String>> {
        let text = read_settings(&self.path).and_then(|bytes| io::read_to_string(&bytes[..]));
        text.map(Some).or_else(absent).map_err(|error| match error.kind() {
            ErrorKind::InvalidData => self.error("it is not UTF-8 text; save it as UTF-8"),
            _ => self.error(error),
        })
    }

    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> LiveError {
        LiveError::at(&self.path, cause)
    }
}

/// The cause never quotes the file, which can hold secrets.
fn parse(text: &str) -> std::result::Result<Object, String> {
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    match serde_json::from_str(text) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(_) => Err("it is not a JSON object".into()),
        Err(_) if text.trim().is_empty() => Ok(Object::new()),
        Err(error) => {
            let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let is_comment = line.as_bytes().get(error.column().saturating_sub(1)) == Some(&b'/');
            let cause = if is_comment { format!("a comment on line {}", error.line()) } else { error.to_string() };
            Err(format!("it is not plain JSON ({cause})"))
        }
    }
}
