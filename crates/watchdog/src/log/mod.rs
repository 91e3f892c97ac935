//! The watchdog's memory: a Markdown log that people edit by hand.

mod entry;
mod memory;

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

pub use entry::{Audience, entry};
pub use memory::{Memory, Standing};

use crate::WatchdogError;

/// How a `Why` starts when its `no action` is nobody's decision, so that a later run still files the finding.
pub const NOT_FILED_YET: &str = "Not filed yet";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Action {
    #[strum(to_string = "no action")]
    None,
    #[strum(to_string = "filed #{0}")]
    Filed(u64),
    #[strum(to_string = "PR #{0}")]
    PullRequest(u64),
}

/// What a run made of one finding.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub is_new: bool,
    pub action: Action,
    pub why: String,
}

/// A log that is not there is empty.
pub fn read(path: &Path) -> Result<String, WatchdogError> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        text => text.map_err(|error| WatchdogError::at(path, error)),
    }
}

pub fn append(path: &Path, entry: &str) -> Result<(), WatchdogError> {
    let before = read(path)?;
    let gap = match before.lines().last() {
        Some(_) if !before.ends_with('\n') => "\n\n",
        Some(line) if !line.is_empty() => "\n",
        _ => "",
    };
    let write = || -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        // One write, so that two runs do not mix their lines.
        OpenOptions::new().create(true).append(true).open(path)?.write_all(format!("{gap}{entry}").as_bytes())
    };
    write().map_err(|error| WatchdogError::at(path, error))
}
