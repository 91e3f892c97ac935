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
        self.engine.first_copy_notice().iter().for_each(|notice| output::notice(notice));
    }
}

/// Such as `claude · shop`, or `claude · shop · on devbox`.
pub fn place(archive: &Archive, thread: &Thread) -> String {
    let project = thread.project.as_deref().map(|project| format!(" · {}", project_name(project)));
    let machine = archive.other_machine(thread).map(|name| format!(" · on {name}"));
    format!("{}{}{}", thread.agent, project.unwrap_or_default(), machine.unwrap_or_default())
}
