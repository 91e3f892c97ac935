//! Finds the pet folder and the agents' hooks, and hands the folder what only the ledger knows.

use std::env;
use std::path::{Path, PathBuf};

use pawtrail_live::{Folder, Hooks, LiveError, Viewer};
use pawtrail_model::Moment;
use pawtrail_report::Filter;

use crate::{Engine, EngineError, Snapshot};

impl Engine {
    pub fn live_folder(&self) -> Folder {
        let folder = Folder::of_home(self.home());
        if self.is_own_home() { folder } else { folder.foreign() }
    }

    pub fn viewer(&self, demo: bool) -> Result<Viewer, EngineError> {
        let zone = self.calendar.zone.clone();
        Ok(match demo || env::var_os("CODOGOTCHI_DEMO").is_some_and(|switch| switch == "1") {
            true => Viewer::demo(&env::temp_dir(), zone),
            false => Viewer::new(self.live_folder(), zone),
        })
    }

    /// Codex keeps pets there too.
    pub fn codex_home(&self) -> PathBuf {
        self.host.variable("CODEX_HOME").map_or_else(|| self.home().join(".codex"), Into::into)
    }

    /// `program` is the `pawtrail` command.
    pub fn hooks(&self, program: &Path) -> Result<Hooks, EngineError> {
        Ok(Hooks::new(self.host.clone(), &self.lasting_path(program), self.live_folder(), self.now)?)
    }

    /// For a scan with no viewer, which may be all that ever runs beside the hooks.
    pub fn tend_pets(&self, snapshot: &Snapshot) {
        if self.is_own_home() {
            let folder = self.live_folder();
            self.feed_pets(snapshot, &folder, self.now);
            let _ = folder.sweep(self.now);
        }
    }

    /// Hands over the tokens of all time, which are the pet's XP, and the sessions' titles. The next scan tries again.
    pub fn feed_pets(&self, snapshot: &Snapshot, folder: &Folder, now: Moment) {
        if !self.is_own_home() || folder.is_demo() {
            return;
        }
        let total = || snapshot.usage.report(&[], &Filter::default(), &self.calendar).totals.sums.tokens.total();
        let _ = folder.credit_tokens(total, now);
        let keys: Vec<_> = folder.fresh_slices(now).into_iter().map(|slice| slice.key).collect();
        let titles =
            self.titles_of(keys.iter().map(|key| (pawtrail_live::agent_of(&key.origin), key.session.as_str())));
        let given = titles.into_iter().map(|title| title.filter(|title| title.is_given).map(|title| title.text));
        let _ = folder.offer_titles(keys.iter().cloned().zip(given).filter_map(|(key, title)| Some((key, title?))));
    }
}

impl From<LiveError> for EngineError {
    fn from(error: LiveError) -> Self {
        Self::Failure(error.to_string())
    }
}
