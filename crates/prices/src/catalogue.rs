//! A catalogue is text: sorted lines of `KEY<tab>JSON`. A look-up is a binary search that parses one line, so starting
//! costs nothing however many models there are, and a new catalogue reads as a diff.
//!
//! | Key | Value |
//! |---|---|
//! | `!` | its [`Provenance`] |
//! | `PROVIDER` | the providers whose models it also sells at their prices |
//! | `PROVIDER/ID` | an [`Entry`], or the id of the entry of which this is another spelling |

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Entry;

const EMBEDDED: &str = include_str!("../data/catalogue.tsv");

pub struct Catalogue {
    lines: Cow<'static, str>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Provenance {
    pub name: String,
    pub fetched: Timestamp,
}

#[derive(Debug, thiserror::Error)]
pub enum CatalogueError {
    #[error("it is not in the expected layout: {0}")]
    Layout(#[from] serde_json::Error),
    #[error("it has no priced model of {0}, so it is not a whole catalogue")]
    Incomplete(&'static str),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    SpellingOf(String),
    Entry(Entry),
}

impl Catalogue {
    pub fn embedded() -> Self {
        Self { lines: EMBEDDED.into() }
    }

    pub fn path_in(folder: &Path) -> PathBuf {
        folder.join("catalogue.tsv")
    }

    /// The one that `prices update` stored, unless this program came with a later one.
    pub fn stored_in(folder: &Path) -> Option<Self> {
        let stored = Self { lines: std::fs::read_to_string(Self::path_in(folder)).ok()?.into() };
        (stored.provenance().fetched >= Self::embedded().provenance().fetched).then_some(stored)
    }

    pub fn text(&self) -> &str {
        &self.lines
    }

    pub fn provenance(&self) -> Provenance {
        self.value("!").unwrap_or_default()
    }

    /// `None` if there is no such provider.
    pub fn fallbacks(&self, provider: &str) -> Option<Vec<String>> {
        self.value(provider).filter(|_| !provider.contains('/'))
    }

    /// The entry that a lower-case id is, or is a listed spelling of.
    pub fn entry(&self, provider: &str, id: &str) -> Option<Entry> {
        let line = |id: &str| self.value::<Line>(&format!("{provider}/{id}"));
        let line = match line(id)? {
            Line::SpellingOf(own_id) => line(&own_id)?,
            line => line,
        };
        if let Line::Entry(entry) = line { Some(entry) } else { None }
    }

    /// Every entry, with its provider.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Entry)> {
        self.lines.lines().filter_map(|line| {
            let (key, value) = line.split_once('\t').filter(|(_, value)| value.starts_with('{'))?;
            Some((key.split_once('/')?.0, serde_json::from_str(value).ok()?))
        })
    }

    fn value<'a, T: Deserialize<'a>>(&'a self, key: &str) -> Option<T> {
        let mut lines = self.lines.as_bytes();
        while !lines.is_empty() {
            let start = memchr::memrchr(b'\n', &lines[..lines.len() / 2]).map_or(0, |newline| newline + 1);
            let end = memchr::memchr(b'\n', &lines[start..]).map_or(lines.len(), |length| start + length);
            let (found, value) = lines[start..end].split_at(memchr::memchr(b'\t', &lines[start..end])?);
            lines = match found.cmp(key.as_bytes()) {
                Ordering::Equal => return serde_json::from_slice(value).ok(),
                Ordering::Less => lines.get(end + 1..)?,
                Ordering::Greater => &lines[..start],
            };
        }
        None
    }
}

/// A catalogue being put together.
#[derive(Default)]
pub struct Draft {
    providers: BTreeMap<String, Vec<String>>,
    lines: BTreeMap<String, Line>,
}

impl Draft {
    pub fn add_provider(&mut self, provider: &str, fallbacks: Vec<String>) {
        self.providers.entry(provider.into()).or_insert(fallbacks);
    }

    /// An entry's own id outranks another's spelling. Among spellings, the first stands.
    pub fn add(&mut self, provider: &str, entry: Entry, spellings: &[String]) {
        let key = |id: &str| format!("{provider}/{}", id.to_lowercase());
        for spelling in spellings {
            self.lines.entry(key(spelling)).or_insert_with(|| Line::SpellingOf(entry.id.to_lowercase()));
        }
        self.lines.insert(key(&entry.id), Line::Entry(entry));
    }

    pub fn finish(&self, provenance: &Provenance) -> Catalogue {
        fn line<'a>(key: &'a str, value: &impl Serialize) -> (&'a str, String) {
            (key, serde_json::to_string(value).expect("entries have string keys"))
        }
        let mut lines = BTreeMap::from([line("!", provenance)]);
        lines.extend(self.providers.iter().map(|(provider, fallbacks)| line(provider, fallbacks)));
        lines.extend(self.lines.iter().map(|(key, value)| line(key, value)));
        let usable = lines.iter().filter(|(key, _)| !key.contains(char::is_control));
        Catalogue { lines: usable.flat_map(|(key, value)| [*key, "\t", value, "\n"]).collect::<String>().into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_embedded_line_is_found() {
        let catalogue = Catalogue::embedded();
        let keys = EMBEDDED.lines().filter_map(|line| line.split_once('\t')?.0.split_once('/'));
        let found = keys.inspect(|(provider, id)| assert!(catalogue.entry(provider, id).is_some(), "{provider}/{id}"));
        assert!(found.count() > 2000);
        assert!(catalogue.entry("zzz", "last").is_none());
    }
}
