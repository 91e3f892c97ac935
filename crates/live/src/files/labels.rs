//! `session-labels.json`, the user's names for windows, and `retrieved-session-labels.json`, the agents' own titles.

use std::collections::BTreeMap;

use itertools::Itertools;
use unicode_segmentation::UnicodeSegmentation;

use super::checked::Checked;
use crate::json_file::{Fields, Object};
use crate::{Folder, Result, SessionKey, WindowKey};

const RENAMES: &str = "session-labels.json";
const TITLES: &str = "retrieved-session-labels.json";
const LONGEST_RENAME: usize = 24;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    renames: BTreeMap<WindowKey, String>,
    titles: BTreeMap<WindowKey, String>,
    pub problems: Vec<String>,
}

impl Labels {
    pub fn rename(&self, key: &WindowKey) -> Option<&str> {
        self.renames.get(key).map(String::as_str)
    }

    pub fn renamed_to(&self, name: &str) -> Vec<WindowKey> {
        let named = self.renames.iter().filter(|(_, label)| label.to_lowercase() == name.to_lowercase());
        named.map(|(key, _)| key.clone()).collect()
    }

    pub(crate) fn into_titled(self) -> impl Iterator<Item = WindowKey> {
        self.titles.into_keys()
    }

    /// The user's name for it, or else the agent's.
    pub fn of_session(&self, session: &SessionKey) -> Option<&str> {
        let key = WindowKey::Session(session.clone());
        self.rename(&key).or(self.titles.get(&key).map(String::as_str))
    }
}

fn by_window(object: &Object) -> BTreeMap<WindowKey, String> {
    object
        .keys()
        .filter_map(|key| Some((key.as_str().into(), object.name(key)?.split_whitespace().join(" "))))
        .collect()
}

impl Folder {
    pub fn labels(&self) -> Labels {
        let renames = Checked::read(self.file(RENAMES));
        let titles = by_window(&self.file(TITLES).read_or_empty());
        Labels { renames: by_window(renames.object()), titles, problems: renames.problems }
    }

    /// An empty label removes the name.
    pub fn rename(&self, key: &WindowKey, label: &str) -> Result {
        let label: String = label.split_whitespace().join(" ").graphemes(true).take(LONGEST_RENAME).collect();
        self.merge(RENAMES, |file| file.put(&key.to_string(), Some(label.trim_end()).filter(|label| !label.is_empty())))
    }

    /// For sessions that have no title yet. One that a hook brought is newer than any in an archive.
    pub fn offer_titles(&self, titles: impl IntoIterator<Item = (SessionKey, String)>) -> Result {
        let known = self.file(TITLES).read_or_empty();
        let new = titles.into_iter().filter(|(key, _)| !known.contains_key(&key.to_string())).collect_vec();
        let _lock = if new.is_empty() { return Ok(()) } else { self.lock()? };
        new.iter().try_for_each(|(key, title)| self.store_title(key, title))
    }

    /// The caller holds the lock.
    pub(crate) fn store_title(&self, key: &SessionKey, title: &str) -> Result {
        let mut titles = self.file(TITLES).read_or_empty();
        let before = titles.insert(key.to_string(), title.into());
        if before.is_some_and(|before| before == title) { Ok(()) } else { self.file(TITLES).write(&titles) }
    }

    /// Names of origins and of the combined window always stay.
    pub(crate) fn drop_labels(&self, is_gone: impl Fn(&SessionKey) -> bool) -> Result {
        let stays = |key: &str| !matches!(WindowKey::from(key), WindowKey::Session(session) if is_gone(&session));
        let names = [RENAMES, TITLES].into_iter();
        let mut touched = names.filter(|name| !self.file(name).read_or_empty().keys().all(|key| stays(key)));
        touched.try_for_each(|name| self.merge(name, |file| file.retain(|key, _| stays(key))))
    }
}
