//! `assignments.json`: which pet each origin has.

use std::collections::BTreeMap;

use super::checked::Checked;
use crate::json_file::Fields;
use crate::{Folder, Result};

const FILE: &str = "assignments.json";
const DEFAULT: &str = "default";
pub const BUILT_IN_PET: &str = "tally";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assignments {
    /// This file's, or else that of `config.json`.
    pub default: Option<String>,
    pub by_origin: BTreeMap<String, String>,
    pub problems: Vec<String>,
}

impl Assignments {
    /// `None` is the built-in pet.
    pub fn pet(&self, origin: Option<&str>) -> Option<&str> {
        origin.and_then(|origin| self.by_origin.get(origin)).or(self.default.as_ref()).map(String::as_str)
    }
}

impl Folder {
    pub fn assignments(&self) -> Assignments {
        let mut file = Checked::read(self.file(FILE));
        let object = file.object();
        let mut by_origin: BTreeMap<_, _> =
            object.keys().filter_map(|key| Some((key.clone(), object.name(key)?))).collect();
        by_origin.keys().for_each(|origin| file.check_origin(origin));
        let default = by_origin.remove(DEFAULT);
        if default.is_none() && !std::mem::take(&mut by_origin).is_empty() {
            file.note("it names no `default` pet, so all of it is ignored");
        }
        Assignments { default: default.or_else(|| self.config().pet), by_origin, problems: file.problems }
    }

    /// Without an origin, it sets the default. Without a pet, it goes back to the default or the built-in one.
    pub fn assign(&self, origin: Option<&str>, pet: Option<&str>) -> Result {
        let (key, pet) = origin.map_or((DEFAULT, pet.or(Some(BUILT_IN_PET))), |origin| (origin, pet));
        let default = self.assignments().default.unwrap_or(BUILT_IN_PET.into());
        self.merge(FILE, |file| {
            file.entry("schema_version").or_insert(1.into());
            file.put(DEFAULT, Some(default));
            file.put(key, pet);
        })?;
        if origin.is_none() { self.merge_config(|config| config.put("pet", pet)) } else { Ok(()) }
    }

    /// The first file is made from the pet that `config.json` names.
    pub(crate) fn seed_assignments(&self) -> Result {
        match (self.file(FILE).read(), self.config().pet) {
            (Ok(None), Some(pet)) => self.file(FILE).write(&serde_json::json!({"schema_version": 1, DEFAULT: pet})),
            _ => Ok(()),
        }
    }
}
