//! Saves a scan's updates while it goes on, so that a large one holds few at once, and keeps them if it is stopped.

use std::mem;
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{Scope, ScopedJoinHandle};

use pawtrail_ledger::{Ledger, LedgerError, Located, Machines, Unsaved};
use pawtrail_scan::{Listings, Relisted};

use crate::snapshot_lock::SnapshotLock;

const SMALLEST_LOT: usize = 2 << 20;

/// Where updates go.
pub(crate) struct Store<'a> {
    pub folder: &'a Path,
    /// Without one, it is made when there is something to save.
    pub ledger: Option<Ledger>,
    pub machines: &'a Machines,
    pub lock: &'a SnapshotLock,
    pub may_save: bool,
    /// For the cache of folders, which is written only beside a change to the ledger.
    pub listings: Option<(Listings, Relisted)>,
}

pub(crate) struct Saver<'scope> {
    lot: Lot,
    bytes_sent: usize,
    sender: SyncSender<Lot>,
    saving: ScopedJoinHandle<'scope, Saved>,
}

/// Saved whole or not at all. A project is located only once, so it goes with the first update that names it.
#[derive(Default)]
struct Lot {
    updates: Vec<Unsaved>,
    projects: Vec<Located>,
    bytes: usize,
}

pub(crate) struct Saved {
    pub ledger: Option<Ledger>,
    /// The updates that the ledger lacks.
    pub left: Vec<Unsaved>,
    pub error: Option<LedgerError>,
}

impl<'a> Store<'a> {
    pub fn open<'scope>(mut self, scope: &'scope Scope<'scope, '_>) -> Saver<'scope>
    where
        'a: 'scope,
    {
        let (sender, lots) = sync_channel::<Lot>(0);
        let saving = scope.spawn(move || {
            let (mut left, mut error, mut projects) = (Vec::new(), None, Vec::new());
            for mut lot in lots {
                projects.append(&mut lot.projects);
                left.extend(lot.updates.extract_if(.., |update| !self.lock.lets_save(update)));
                if self.may_save && error.is_none() && !lot.updates.is_empty() {
                    error = self.save(&mut lot.updates, &mem::take(&mut projects)).err();
                }
                left.append(&mut lot.updates);
            }
            rayon::spawn(move || drop(self.listings));
            Saved { ledger: self.ledger, left, error }
        });
        Saver { lot: Lot::default(), bytes_sent: 0, sender, saving }
    }

    fn save(&mut self, updates: &mut Vec<Unsaved>, projects: &[Located]) -> Result<(), LedgerError> {
        let ledger = self.ledger.take().map_or_else(|| Ledger::open(self.folder), Ok)?;
        self.ledger.insert(ledger).save(updates, projects, self.machines)?;
        if let Some((listings, relisted)) = self.listings.take() {
            // Without this cache, the next run only takes longer.
            let _ = listings.update_in(self.folder, &relisted);
        }
        Ok(())
    }
}

impl<'scope> Saver<'scope> {
    pub fn take(&mut self, update: Unsaved, projects: impl IntoIterator<Item = Located>) {
        self.lot.bytes += update.size();
        self.lot.updates.push(update);
        self.lot.projects.extend(projects);
        // Each lot rewrites much of the table of sources, so lots grow with it.
        if self.lot.bytes > SMALLEST_LOT.max(self.bytes_sent / 32) {
            self.send();
        }
    }

    /// Sends the rest, and does not wait for it.
    pub fn end(mut self) -> ScopedJoinHandle<'scope, Saved> {
        self.send();
        self.saving
    }

    fn send(&mut self) {
        self.bytes_sent += self.lot.bytes;
        // It fails only if the saver has panicked, which joining it tells.
        let _ = self.sender.send(mem::take(&mut self.lot));
    }
}
