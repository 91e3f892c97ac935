//! Reads a file that people edit by hand. A bad value costs only its own key, and is named.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde_json::Value;

use crate::Hooked;
use crate::json_file::{JsonFile, Object};

/// How to read a value, and what it should be.
pub struct Shape<T>(pub fn(&Value) -> Option<T>, pub &'static str);

pub const FLAG: Shape<bool> = Shape(Value::as_bool, "true or false");
pub const NUMBER: Shape<f64> = Shape(|value| value.as_f64().filter(|number| *number >= 0.0), "a number of 0 or more");
pub const TEXT: Shape<String> = Shape(|value| value.as_str().map(Into::into), "text");
pub const WHOLE: Shape<u32> = Shape(
    |value| NUMBER.0(value).filter(|number| number.fract() == 0.0).map(|number| number as u32),
    "a whole number of 0 or more",
);
const OBJECT: Shape<Object> = Shape(|value| value.as_object().cloned(), "an object");

/// One of an enum's words, in any letter case.
pub fn word<T: FromStr>(value: &Value) -> Option<T> {
    value.as_str()?.trim().to_lowercase().replace(['-', ' '], "_").parse().ok()
}

pub struct Checked {
    file: JsonFile,
    object: Object,
    pub problems: Vec<String>,
}

impl Checked {
    pub fn read(file: JsonFile) -> Self {
        match file.read() {
            Ok(object) => Self { file, object: object.unwrap_or_default(), problems: Vec::new() },
            Err(error) => Self { file, object: Object::new(), problems: vec![format!("{error}; defaults apply")] },
        }
    }

    /// `key` may be `section.key`.
    pub fn get<T>(&mut self, key: &str, shape: &Shape<T>) -> Option<T> {
        let value = match key.split_once('.') {
            Some((section, inner)) => look_up(&self.get(section, &OBJECT)?, inner),
            None => look_up(&self.object, key),
        };
        let value = value.inspect_err(|misspelt| self.note(misspelt)).ok()??;
        self.check(key, &value, shape)
    }

    pub fn by_origin<T>(&mut self, key: &str, shape: &Shape<T>) -> BTreeMap<String, T> {
        let entries = self.get(key, &OBJECT).unwrap_or_default();
        entries.keys().for_each(|origin| self.check_origin(origin));
        let checked = |(origin, value)| Some((self.check(&format!("{key}.{origin}"), &value, shape)?, origin));
        entries.into_iter().filter_map(checked).map(|(value, origin)| (origin, value)).collect()
    }

    /// Commands take `claude` for `claude_code`, so people type it here too.
    pub fn check_origin(&mut self, typed: &str) {
        if let Some(origin) = Hooked::named(typed).map(Hooked::origin).filter(|origin| *origin != typed) {
            self.note(&format!("`{typed}` is ignored; this file calls that agent `{origin}`"));
        }
    }

    pub fn object(&self) -> &Object {
        &self.object
    }

    pub fn note(&mut self, cause: &str) {
        let problem = self.file.error(cause).to_string();
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    fn check<T>(&mut self, key: &str, value: &Value, Shape(read, expected): &Shape<T>) -> Option<T> {
        let read = read(value);
        if read.is_none() && !value.is_null() {
            self.note(&format!("`{key}` is not {expected}; its default applies"));
        }
        read
    }
}

/// Other programs keep keys here too, so an unknown one is a mistake only if it is ours in another spelling.
fn look_up(object: &Object, key: &str) -> Result<Option<Value>, String> {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase())
    }
    match (object.get(key), object.keys().find(|typed| letters(typed).eq(letters(key)))) {
        (None, Some(typed)) => Err(format!("`{typed}` is ignored; this file spells it `{key}`")),
        (value, _) => Ok(value.cloned()),
    }
}
