//! Recovers a damaged ledger or archive when a run meets one, and says what became of it.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::HashMap;
use itertools::Itertools;
use pawtrail_history::{History, Reading};
use pawtrail_ledger::{Ledger, Recovery, Salvage, Schema};
use pawtrail_model::Key;
use pawtrail_scan::Meter;

use crate::text::counted;
use crate::{Engine, EngineError, Snapshot, Warning};

const DATABASES: [Schema; 2] = [Ledger::SCHEMA, History::SCHEMA];

impl Engine {
    /// `readings` are of files that a sync has just read, which need not be read again.
    pub(crate) fn refresh_with(&self, meter: &dyn Meter, readings: &Mutex<HashMap<Key, Reading>>) -> Snapshot {
        // If this fails and it matters, the scan meets the damage.
        let _ = self.recover_if_suspect(&Ledger::SCHEMA);
        let mut snapshot = self.scan(meter, readings);
        if snapshot.has_met_damage {
            match self.recover(&Ledger::SCHEMA) {
                Ok(()) => return self.scan(meter, readings),
                Err(error) => snapshot.warnings.insert(0, Warning { agent: None, text: error.to_string() }),
            }
        }
        snapshot
    }

    /// Does the work once more if it met damage. It must be safe to repeat.
    pub(crate) fn recovering<T>(&self, work: impl Fn() -> Result<T, EngineError>) -> Result<T, EngineError> {
        let recover = || DATABASES.iter().try_for_each(|schema| self.recover_if_suspect(schema));
        let _ = recover();
        match work() {
            Err(EngineError::Damaged(_)) => recover().and_then(|()| work()),
            outcome => outcome,
        }
    }

    fn recover_if_suspect(&self, schema: &Schema) -> Result<(), EngineError> {
        if schema.is_suspect(&self.data_dir) { self.recover(schema) } else { Ok(()) }
    }

    pub(crate) fn recover(&self, schema: &Schema) -> Result<(), EngineError> {
        let failed = |error| EngineError::at(&schema.path(&self.data_dir), format!("it was not recovered: {error}"));
        schema.recover(&self.data_dir, self.now).map_err(failed)
    }

    /// The damaged files that were set aside, which nothing changes or deletes.
    pub fn set_aside(&self) -> Vec<PathBuf> {
        DATABASES.iter().flat_map(|schema| schema.set_aside_in(&self.data_dir)).sorted().collect()
    }
}

/// Names the database in an error, and has it checked if the cause may be damage.
pub(crate) fn error_in(schema: &Schema, folder: &Path, cause: impl Display, is_damage: bool) -> EngineError {
    let path = schema.path(folder);
    if is_damage && schema.suspect(folder).is_ok() {
        let advice = "run this again, and it is checked and recovered first";
        return EngineError::Damaged(format!("{}: {cause}; {advice}", path.display()));
    }
    EngineError::at(&path, cause)
}

/// `thing` is what the database holds many of.
pub(crate) fn account(path: &Path, Recovery { set_aside, salvage, .. }: &Recovery, thing: &str) -> String {
    let Salvage { kept, lost, lost_from, may_lack_more, may_recall_forgotten, may_lack_projects } = salvage;
    let logs = lost_from.split_first().map(|(first, others)| match others.len() {
        0 => format!("what was read from {first}"),
        others => format!("what was read from {first} and {}", counted(others as u64, "other log")),
    });
    let uncounted = may_lack_more.then(|| format!("an unknown number of {thing}s"));
    let losses = (*lost > 0).then(|| counted(*lost, thing)).into_iter().chain(logs).chain(uncounted).join("; ");
    let losses = match losses.as_str() {
        "" => "none".into(),
        _ => format!(
            "{losses}. Logs that still exist were read again, so only what came from deleted logs or imports can be \
             missing, and importing a backup brings that back"
        ),
    };
    let forgotten = if *may_recall_forgotten { " If you had anything forgotten, it may be back." } else { "" };
    let projects = match may_lack_projects {
        true => " Calls from deleted logs may now go by their working directory instead of their repository.",
        false => "",
    };
    format!(
        "{} was damaged, and is set aside as {set_aside}. Kept: {}. Lost: {losses}.{forgotten}{projects} Moving or \
         deleting the damaged file ends this warning",
        path.display(),
        counted(*kept, thing)
    )
}
