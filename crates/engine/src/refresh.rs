//! One scan: load the ledger, read what is new, save it, and settle.

use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Mutex;
use std::{mem, thread};

use foldhash::HashMap;
use pawtrail_history::Reading;
use pawtrail_ledger::{Ledger, LedgerError};
use pawtrail_model::{Key, SourceName, settle};
use pawtrail_report::{Ownership, Usage};
use pawtrail_scan::{Discovery, Listings, Meter};

use crate::delta::{Delta, Read, Scanned};
use crate::recovery::account;
use crate::saver::Store;
use crate::snapshot::Gap;
use crate::{Engine, Snapshot, Warning};

impl Engine {
    /// Never fails: whatever cannot be read or saved is named in the snapshot's warnings.
    pub fn refresh(&self, meter: &dyn Meter) -> Snapshot {
        self.refresh_with(meter, &Mutex::default())
    }

    pub(crate) fn scan(&self, meter: &dyn Meter, readings: &Mutex<HashMap<Key, Reading>>) -> Snapshot {
        let path = Ledger::path(&self.data_dir);
        let snapshot_lock = self.snapshot_lock();
        let (mut trouble, mut has_met_damage) = (Vec::new(), false);
        let (mut ledger, machines, projects) = self.open_ledger().unwrap_or_else(|error| {
            has_met_damage |= error.is_damage();
            trouble.push(unreadable(&path, error));
            self.without_ledger()
        });

        let counts = |source: &SourceName, machine| self.counts(&machines, source, machine);
        let (loaded, (mut discovery, listings, prices)) = rayon::join(
            || {
                ledger
                    .as_mut()
                    .map(|ledger| Ok((ledger.load(&machines, &counts, &[])?, ledger.recoveries()?)))
                    .transpose()
            },
            || {
                let listings = Listings::stored_in(&self.data_dir);
                (self.discover(&projects, |files| files.holds_usage, &listings), listings, self.price_list())
            },
        );
        let (mut contents, recoveries) = loaded
            .unwrap_or_else(|error: LedgerError| {
                has_met_damage |= error.is_damage();
                trouble.push(unreadable(&path, error));
                None
            })
            .unwrap_or_default();
        let may_save = trouble.is_empty();

        let listings = Some((listings, mem::take(&mut discovery.relisted)));
        let store =
            Store { folder: &self.data_dir, ledger, machines: &machines, lock: &snapshot_lock, may_save, listings };
        let (usage, scanned, saved) = thread::scope(|scope| {
            let mut delta = Delta::new(self, &machines, &mut contents, projects, &discovery.found, store.open(scope));
            delta = delta.read(&discovery.found, &contents, readings, meter);
            // A store inside a project can name further projects.
            while let inside @ [_, ..] = self.discover_in(delta.new_folders(), |it| it.holds_usage, &mut discovery) {
                delta = delta.read(inside, &contents, readings, meter);
            }
            let Read { records, projects, saving, supersedes, scanned } = delta.end(&contents);
            // Freeing these takes as long as pricing, and no answer waits for it.
            let found = mem::take(&mut discovery.found);
            rayon::spawn(move || drop((found, contents)));

            let ownership = Ownership { team: None, projects: projects.pooled(&machines), user: self.user() };
            let settled = |records| Usage::new(settle(records), ownership, &prices);
            let finish = || saving.join().unwrap_or_else(|panic| resume_unwind(panic));
            if !supersedes {
                return (settled(records), scanned, finish());
            }
            // Records that have been merged cannot be taken out again, so this rare case starts over.
            let saved = finish();
            let loaded = saved.ledger.as_ref().map(|ledger| ledger.load(&machines, &counts, &saved.left)).transpose();
            let loaded = loaded.unwrap_or_else(|error| {
                trouble.push(format!("{}: {error}; this answer may hold outdated records", path.display()));
                None
            });
            (settled(loaded.map_or(records, |loaded| loaded.records)), scanned, saved)
        });
        let is_saved = trouble.is_empty() && saved.error.is_none();
        if let Some(error) = saved.error {
            has_met_damage |= error.is_damage();
            trouble.push(format!(
                "{}: {error}; this answer is whole, but what is new in it was not saved",
                path.display()
            ));
        }

        let Discovery { roots, problems: unlisted, .. } = discovery;
        let Scanned { states, mut problems, uncounted, files_read } = scanned;
        problems.extend(unlisted);
        problems.sort();
        let mut gaps = Gap::of(&problems, &states);
        gaps.extend(recoveries.iter().filter(|it| it.salvage.has_loss()).map(|it| Gap { agent: None, until: it.at }));
        trouble.extend(recoveries.iter().map(|recovery| account(&path, recovery, "record")));
        let general = trouble.into_iter().map(|text| Warning { agent: None, text });
        let by_source = problems
            .into_iter()
            .map(|problem| Warning { text: problem.to_string(), agent: Some(problem.source.agent) });
        Snapshot {
            usage,
            prices,
            roots,
            sources: states,
            uncounted,
            gaps,
            warnings: general.chain(by_source).collect(),
            out_of_reach: self.unreachable_homes().cloned().collect(),
            files_read,
            is_saved,
            has_met_damage,
            watch: self.watch(),
        }
    }

    fn user(&self) -> Option<String> {
        self.config.user.clone().or_else(|| ["USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok()))
    }
}

fn unreadable(path: &Path, error: LedgerError) -> String {
    format!("{}: {error}; this answer comes from the logs alone, and lacks any that were deleted", path.display())
}
