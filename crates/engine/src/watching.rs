//! Waits for an agent to write to its store.

use std::time::Duration;

use pawtrail_scan::Watch;

use crate::{Engine, EngineError};

/// A mount, such as WSL's Windows side, does not tell of what is written from its other side.
const BETWEEN_LOOKS_AT_MOUNTS: Duration = Duration::from_secs(30);

impl Engine {
    pub fn watch_stores(&self) -> Result<Watch, EngineError> {
        Watch::new(self.hosts_knowing(&self.known_places().1)).map_err(cannot_watch)
    }

    pub fn wait_for_change(&mut self, watch: &mut Watch, longest: Option<Duration>) -> Result<(), EngineError> {
        watch.follow_projects(self.hosts_knowing(&self.known_places().1)).map_err(cannot_watch)?;
        let looked_at = (self.homes.len() > 1).then_some(BETWEEN_LOOKS_AT_MOUNTS);
        watch.next_change(longest.into_iter().chain(looked_at).min()).map_err(cannot_watch)?;
        self.now = jiff::Timestamp::now().into();
        Ok(())
    }
}

fn cannot_watch(cause: impl std::fmt::Display) -> EngineError {
    EngineError::Failure(format!("cannot watch the stores: {cause}"))
}
