//! JSON files that other programs and people also write: read leniently, merged, and replaced whole.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use pawtrail_model::{Moment, read_settings};
use serde::{Serialize, Serializer as _};
use serde_json::ser::PrettyFormatter;
use serde_json::value::RawValue;
use serde_json::{Map, Serializer, Value};

use crate::install::Program;
use crate::key::TEMPORARY;
use crate::{LiveError, Result};

pub(crate) type Object = Map<String, Value>;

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

/// With the indentation, line ends and byte order mark of `model`, and its very text for each key that is unchanged.
pub(crate) fn styled_like(model: &str, object: &Object) -> String {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Part<'a> {
        Kept(&'a RawValue),
        New(&'a Value),
    }
    let plain = model.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
    let written: BTreeMap<String, &RawValue> = serde_json::from_str(&plain).unwrap_or_default();
    let parts = object.iter().map(|(key, value)| match written.get(key) {
        Some(old) if serde_json::from_str::<Value>(old.get()).is_ok_and(|old| old == *value) => (key, Part::Kept(old)),
        _ => (key, Part::New(value)),
    });
    let indents = model.lines().skip(1).filter_map(|line| Some(&line[..line.find('"')?]));
    let indent = indents.into_iter().find(|indent| !indent.is_empty() && indent.trim().is_empty()).unwrap_or("  ");
    let mut bytes = Vec::new();
    let mut serializer = Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(indent.as_bytes()));
    serializer.collect_map(parts).expect("a JSON object can be written to memory");
    let mark = if model.starts_with(BYTE_ORDER_MARK) { "\u{feff}" } else { "" };
    let text = format!("{mark}{}\n", String::from_utf8_lossy(&bytes));
    if model.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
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

/// A value of the wrong type reads as absent, and spoils no other.
pub(crate) trait Fields {
    fn text(&self, key: &str) -> Option<&str>;
    fn number(&self, key: &str) -> Option<f64>;
    fn object(&self, key: &str) -> Option<&Object>;
    /// The object under `key`, made if there is none.
    fn section(&mut self, key: &str) -> &mut Object;
    /// `None` removes the key.
    fn put(&mut self, key: &str, value: Option<impl Into<Value>>);

    fn moment(&self, key: &str) -> Option<Moment> {
        Moment::parse(self.text(key)?)
    }

    /// Not empty.
    fn name(&self, key: &str) -> Option<String> {
        self.text(key).filter(|text| !text.trim().is_empty()).map(Into::into)
    }
}

impl Fields for Object {
    fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.as_f64()
    }

    fn object(&self, key: &str) -> Option<&Object> {
        self.get(key)?.as_object()
    }

    fn section(&mut self, key: &str) -> &mut Object {
        let value = self.entry(key).or_insert(Value::Null);
        if !value.is_object() {
            *value = Object::new().into();
        }
        value.as_object_mut().expect("it was just made an object")
    }

    fn put(&mut self, key: &str, value: Option<impl Into<Value>>) {
        match value {
            Some(value) => self.insert(key.into(), value.into()),
            None => self.shift_remove(key),
        };
    }
}

pub(crate) fn stamp(moment: Option<Moment>) -> Option<String> {
    moment.map(|moment| moment.to_string())
}
