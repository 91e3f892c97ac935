//! Deletes what is old, orphaned or retired.

use std::collections::BTreeSet;
use std::fs;

use pawtrail_model::Moment;

use crate::folder::{PRUNED_AFTER, age, modified};
use crate::json_file::absent;
use crate::key::{Kind, TEMPORARY};
use crate::rpg::LEGACY_FILE;
use crate::{Folder, LiveError, Result, SessionKey};

/// A hook may still be writing a younger temporary file.
const ABANDONED_AFTER: i64 = Moment::MINUTE;

impl Folder {
    /// Never makes the folder.
    pub fn sweep(&self, now: Moment) -> Result {
        let listing = fs::read_dir(self.state_dir()).map(Some).or_else(absent);
        let mut sessions = BTreeSet::new();
        for entry in listing.map_err(|error| LiveError::at(&self.state_dir(), error))?.into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            let limit = match () {
                _ if name.contains(TEMPORARY) => ABANDONED_AFTER,
                _ if name.ends_with(".json") && !name.starts_with('.') => PRUNED_AFTER,
                _ => continue,
            };
            let is_gone = modified(&path).is_some_and(|at| age(at, now) > limit) && fs::remove_file(&path).is_ok();
            if let Some((session, Kind::Slice)) = SessionKey::of_file(&name).filter(|_| !is_gone) {
                sessions.insert(session);
            }
        }
        self.drop_expired_prompts(now)?;
        self.drop_labels(|session| !sessions.contains(session))
    }

    /// The single file of Codogotchi's first version can hold the only copy of a pet's level.
    pub(crate) fn retire_legacy_state(&self, now: Moment) -> Result {
        self.rescue_progress(now)?;
        let file = self.file(LEGACY_FILE);
        if file.read().is_ok() { file.remove() } else { Ok(()) }
    }
}
