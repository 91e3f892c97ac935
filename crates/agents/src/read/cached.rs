//! Parses once a file that many sources consult, such as an index of sessions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use serde::de::DeserializeOwned;

use super::json;

/// With the size and time that the file had.
type Parsed<T> = ((u64, SystemTime), Arc<Vec<T>>);

pub struct Cached<T>(Mutex<BTreeMap<PathBuf, Parsed<T>>>);

impl<T: DeserializeOwned> Cached<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// The items that fit `T` of the JSON list at `path`, as it is now.
    pub fn items(&self, path: &Path) -> Option<Arc<Vec<T>>> {
        let metadata = std::fs::metadata(path).ok()?;
        let stamp = (metadata.len(), metadata.modified().ok()?);
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, items)) = known.get(path).filter(|(known, _)| *known == stamp) {
            return Some(items.clone());
        }
        let text = json::read_document(path).ok()?;
        let items = Arc::new(json::items(&json::parse::<json::Raw>(&text).ok()?));
        known.insert(path.into(), (stamp, Arc::clone(&items)));
        Some(items)
    }
}
