//! The archive of conversations: whether there is one, and how it is opened.

mod copying;
pub mod files;
pub mod said;
mod titles;
pub mod tools;
pub mod transcript;
mod within;

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use pawtrail_history::{History, HistoryError, Synced, Thread, Threads};
use pawtrail_ledger::Machines;
use pawtrail_report::{Filter, project_name};

use crate::recovery::{account, error_in};
use crate::{Engine, EngineError};

const LONGEST_WAIT: Duration = Duration::from_secs(60);
pub(crate) const HISTORY_IS_OFF: &str = "history is off; remove `enabled = false` under [history] in the config";

/// The archive as of one sync.
pub struct Archive {
    pub history: History,
    pub threads: Threads,
    pub synced: Synced,
    machines: Machines,
    folder: PathBuf,
    recoveries: Vec<String>,
}

impl Archive {
    /// Names the archive in an error.
    pub fn checked<T>(&self, outcome: Result<T, HistoryError>) -> Result<T, EngineError> {
        outcome.map_err(|error| error_in(&History::SCHEMA, &self.folder, &error, error.is_damage()))
    }

    /// Its machine's name.
    pub fn machine(&self, thread: &Thread) -> Option<&str> {
        self.machines.name(thread.machine)
    }

    /// The same, unless that is this one.
    fn other_machine(&self, thread: &Thread) -> Option<&str> {
        self.machine(thread).filter(|name| *name != self.machines[0].name)
    }

    /// Such as `claude · shop`, or `claude · shop · on devbox`.
    pub fn place(&self, thread: &Thread) -> String {
        let project = thread.project.as_deref().map(|project| format!(" · {}", project_name(project)));
        let machine = self.other_machine(thread).map(|name| format!(" · on {name}"));
        format!("{}{}{}", thread.agent, project.unwrap_or_default(), machine.unwrap_or_default())
    }

    pub fn warnings(&self, filter: &Filter) -> Vec<String> {
        let problems = self.synced.problems.iter().filter(|problem| filter.takes_agent(&problem.source.agent));
        let is_unknown = |name: &&String| {
            let alone = Filter { machines: vec![(*name).clone()], ..Filter::default() };
            !self.machines.iter().any(|machine| alone.takes_machine(Some(&machine.name)))
        };
        let unknown = filter.machines.iter().filter(is_unknown).map(|name| format!("there is no machine `{name}`"));
        self.recoveries.iter().cloned().chain(problems.sorted().map(ToString::to_string)).chain(unknown).collect()
    }
}

impl Engine {
    pub fn history_path(&self) -> PathBuf {
        History::path(&self.data_dir)
    }

    pub fn history_is_on(&self) -> bool {
        self.config.history.enabled
    }

    /// No conversation is copied until the user has asked for history once.
    pub fn history_is_in_use(&self) -> bool {
        self.history_is_on() && self.history_path().exists()
    }

    /// What the user must hear before the first conversation is copied.
    pub fn first_copy_notice(&self) -> Option<String> {
        (self.history_is_on() && !self.history_is_in_use()).then(|| {
            let place = self.short_path(&self.history_path().to_string_lossy());
            let config = self.config_path.as_ref().map_or("a config file".into(), |path| self.short_path(&path.to_string_lossy()));
            format!(
                "From now on pawtrail copies your agents' prompts, answers, tool output and edits to {place}, which only \
                 you can read. To stop that, put `enabled = false` under [history] in {config}; `pawtrail forget` removes \
                 what is there."
            )
        })
    }

    pub(crate) fn history_error(&self, error: HistoryError) -> EngineError {
        match error {
            HistoryError::Ledger(error) => self.ledger_error(error),
            error => error_in(&History::SCHEMA, &self.data_dir, &error, error.is_damage()),
        }
    }

    pub(crate) fn open_history(&self) -> Result<History, EngineError> {
        History::open(&self.data_dir, LONGEST_WAIT).map_err(|error| self.history_error(error))
    }

    /// As it is stored, with nothing new copied.
    pub(crate) fn stored_archive(&self) -> Result<Archive, EngineError> {
        let history = self.open_history()?;
        let threads = history.threads().map_err(|error| self.history_error(error))?;
        self.archive_of(history, threads, self.machines(), Synced::default())
    }

    fn archive_of(
        &self,
        history: History,
        threads: Threads,
        machines: Machines,
        synced: Synced,
    ) -> Result<Archive, EngineError> {
        let recoveries = history.recoveries().map_err(|error| self.history_error(error))?;
        let recoveries = recoveries.iter().map(|it| account(&self.history_path(), it, "message")).collect();
        Ok(Archive { history, threads, machines, synced, folder: self.data_dir.clone(), recoveries })
    }
}
