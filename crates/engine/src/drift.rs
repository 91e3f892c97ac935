//! The watchdog: its runs, its daily schedule, and its line in a report.

use std::sync::OnceLock;

use itertools::Itertools;
use pawtrail_agents::Platform;
use pawtrail_ledger::create_private_folder;
use pawtrail_model::{Content, Moment};
use pawtrail_report::Filter;
use pawtrail_watchdog::{Allowlist, Doubts, Filing, Growth, Job, Outcome, Scheduler, Sources, Watchdog};

use crate::{Engine, EngineError, Snapshot, whole_path};

/// What a snapshot needs to say whether a finding touches an answer.
pub(crate) struct Watch {
    own_lists: Allowlist,
    now: Moment,
    doubts: OnceLock<Doubts>,
}

impl Snapshot {
    pub(crate) fn doubt_about(&self, filter: &Filter) -> Option<String> {
        self.doubts().touching(&self.usage, filter)
    }

    /// Those of the watchdog's that need no network, by title.
    pub fn findings(&self) -> Vec<String> {
        self.doubts().titles(&self.usage, &Filter::default())
    }

    fn doubts(&self) -> &Doubts {
        let Watch { own_lists, now, doubts } = &self.watch;
        doubts.get_or_init(|| Doubts::about(&self.usage, self.growth(), own_lists, *now))
    }

    fn growth(&self) -> impl Iterator<Item = Growth> {
        self.sources.iter().filter(|source| source.content == Content::Usual).map(|source| Growth {
            agent: source.agent,
            is_database: source.is_database,
            modified: source.modified,
            barren_bytes: source.barren_bytes,
            skipped: source.skipped,
        })
    }
}

impl Engine {
    pub(crate) fn watch(&self) -> Watch {
        Watch { own_lists: self.config.watchdog.clone(), now: self.now, doubts: OnceLock::new() }
    }

    pub fn logged_rate_findings(&self) -> Option<String> {
        pawtrail_watchdog::logged_rate_findings(&self.data_dir)
    }

    /// Without `sources`, it checks no rates and fetches none.
    pub fn run_watchdog(
        &self,
        snapshot: &Snapshot,
        sources: Option<&Sources>,
        filing: Option<&Filing>,
    ) -> Result<Outcome, EngineError> {
        self.refuse_filters_but_agent("the watchdog checks the whole ledger; its only filter is --agent")?;
        create_private_folder(&self.data_dir).map_err(|error| EngineError::at(&self.data_dir, error))?;
        let watchdog = Watchdog {
            usage: &snapshot.usage,
            growth: snapshot.growth().collect(),
            filter: &self.filter,
            own_lists: &self.config.watchdog,
            sources,
            data_dir: &self.data_dir,
            now: self.now,
            today: self.calendar.date(self.now),
        };
        filing.map_or_else(|| Ok(watchdog.run_for_user()), |filing| Ok(watchdog.run_for_repository(filing)?))
    }

    pub fn scheduler(&self) -> Result<Scheduler, EngineError> {
        if !self.is_own_home() {
            return Err(EngineError::wrong_call("a daily run is for your own home, so `schedule` refuses --home"));
        }
        let config = self.host.variable("XDG_CONFIG_HOME").map_or_else(|| self.home().join(".config"), Into::into);
        Ok(match self.host.platform {
            Platform::Linux => Scheduler::Systemd(config.join("systemd/user")),
            Platform::Macos => Scheduler::Launchd(self.home().join("Library/LaunchAgents")),
            Platform::Windows => Scheduler::TaskScheduler(self.data_dir.clone()),
        })
    }

    /// This program with these arguments, on the ledger, config and stores of this run.
    pub fn daily_job(&self, mut arguments: Vec<String>) -> Result<Job, EngineError> {
        arguments.push(format!("--data-dir={}", whole_path(&self.data_dir)?));
        if let Some(config) = self.config_path.as_deref().filter(|path| path.exists()) {
            arguments.push(format!("--config={}", whole_path(config)?));
        }
        let roots = self.targets.iter().flat_map(|target| target.agent.stores).flat_map(|store| store.roots);
        let names = roots.filter_map(|root| root.variable_name()).chain(["PATH"]).sorted().dedup();
        let variables = names.filter_map(|name| Some((name.into(), self.host.variable(name)?.to_str()?.into())));
        let program = std::env::current_exe().map_err(|error| EngineError::Failure(error.to_string()))?;
        Ok(Job { program: whole_path(&program)?, arguments, variables: variables.collect() })
    }
}

impl From<pawtrail_watchdog::WatchdogError> for EngineError {
    fn from(error: pawtrail_watchdog::WatchdogError) -> Self {
        Self::Failure(error.to_string())
    }
}
