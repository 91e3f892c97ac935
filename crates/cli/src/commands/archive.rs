//! What the history commands have in common.

use anyhow::Result;
use pawtrail_engine::Archive;
use pawtrail_engine::history::Thread;
use pawtrail_engine::report::project_name;

use super::Context;
use crate::output::{self, ProgressBar};

impl Context {
    /// Current, and after a word on what is copied if this is the first time.
    pub(super) fn archive(&self) -> Result<&'static Archive> {
        self.announce_first_copy();
        let archive = Box::leak(Box::new(self.engine.archive(&ProgressBar::new())?));
        output::warnings(&archive.warnings(&self.engine.filter));
        Ok(archive)
    }

    pub(super) fn announce_first_copy(&self) {
        if self.engine.history_is_on() && !self.engine.history_is_in_use() {
            let place = self.short_path(&self.engine.history_path().to_string_lossy());
            let config = self
                .engine
                .config_path()
                .map_or("a config file".into(), |path| self.short_path(&path.to_string_lossy()));
            output::notice(&format!(
                "From now on pawtrail copies your agents' prompts, answers, tool output and edits to {place}, which only \
                 you can read. To stop that, put `enabled = false` under [history] in {config}; `pawtrail forget` removes \
                 what is there."
            ));
        }
    }
}

/// Such as `claude · shop`.
pub fn place(thread: &Thread) -> String {
    match thread.project.as_deref().map(project_name) {
        Some(project) => format!("{} · {project}", thread.agent),
        None => thread.agent.to_string(),
    }
}
