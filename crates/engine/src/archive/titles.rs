//! Sessions' titles, for answers that copy no conversation.

use std::cell::LazyCell;
use std::time::Duration;

use pawtrail_history::{History, StoredTitle, Titles};

use crate::Engine;

/// A usage report goes without titles sooner than wait for a long sync.
const WAIT_FOR_TITLES: Duration = Duration::from_millis(200);

impl Engine {
    /// As of the last sync. `None` while history is not in use.
    pub fn titles(&self) -> Option<Titles> {
        let stored = || History::open(&self.data_dir, WAIT_FOR_TITLES)?.titles();
        self.history_is_in_use().then(|| stored().unwrap_or_default())
    }

    /// The same, but for any that may tell of what the filter leaves out.
    pub fn titles_within_filter(&self) -> Option<Titles> {
        let stored = || {
            let history = History::open(&self.data_dir, WAIT_FOR_TITLES)?;
            history.titles_within(&self.within_threads(&history.threads()?, &self.filter))
        };
        self.history_is_in_use().then(|| stored().unwrap_or_default())
    }

    /// For a few sessions, each by its agent and id, and without reading every title.
    pub(crate) fn titles_of<'a>(&self, sessions: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<Option<StoredTitle>> {
        let history =
            LazyCell::new(|| self.history_is_in_use().then(|| History::open(&self.data_dir, WAIT_FOR_TITLES).ok())?);
        sessions.map(|(agent, session)| history.as_ref()?.title_of(agent, session).ok()?).collect()
    }
}
