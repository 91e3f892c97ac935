//! A ledger that follows another on one machine must not leave standing what a snapshot there has since dropped.

use std::path::Path;

use pawtrail_ledger::{Identity, Ledger, LedgerError, Machines, SentSource};
use pawtrail_model::{Batch, LedgerId, MachineId, Moment, SourceName, Tombstones};

use crate::Engine;

impl Engine {
    /// Whether a source of the ledger's is part of answers.
    pub(crate) fn counts(&self, machines: &Machines, source: &SourceName, machine: MachineId) -> bool {
        self.is_switched_on(source.agent.as_str()) && !self.is_superseded(machines, source, machine)
    }

    /// It is a restored backup's state of a snapshot that is read here now.
    fn is_superseded(&self, machines: &Machines, source: &SourceName, machine: MachineId) -> bool {
        let (sender, path) = (&machines[machine.index()], Path::new(&source.path));
        let was_read = || Ledger::open(&self.data_dir).and_then(|ledger| ledger.has_read(source)).unwrap_or(false);
        sender.ledger.is_some()
            && self.is_snapshot_in_a_home(machines, source)
            && sender.name == machines[machines.holding(path).index()].name
            && (has_its_folder(source) || was_read())
    }

    fn is_snapshot_in_a_home(&self, machines: &Machines, source: &SourceName) -> bool {
        let path = Path::new(&source.path);
        self.targets.iter().any(|target| target.agent.snapshot && target.agent.id == source.agent.as_str())
            && path.starts_with(&self.host_of(machines.holding(path)).home)
    }

    /// The ledger's id. It first empties what its forerunners read of the snapshots here, as a later generation, since
    /// no one else is left to tell other machines and the team's server.
    pub(crate) fn identity(&self, ledger: &mut Ledger) -> Result<LedgerId, LedgerError> {
        let machines = ledger.machines(&self.configured_machines)?;
        let Identity { id, former } = ledger.identity(&machines)?;
        let mut emptied = Vec::new();
        for held in ledger.held(&machines)? {
            let is_outdated = if machines[held.machine.index()].ledger.is_some() {
                self.is_superseded(&machines, &held.name, held.machine) && ledger.batch(&held)?.has_usage()
            } else {
                former.is_some() && self.is_snapshot_in_a_home(&machines, &held.name) && has_its_folder(&held.name)
            };
            if is_outdated {
                // The forerunner may have sent later generations than this, and they go by the clock.
                let generation = held.generation.max(self.now.timestamp().as_second()).saturating_add(1);
                let (machine, name, batch) = (machines.key(held.machine), held.name, Batch::default());
                emptied.push(SentSource { machine, name, generation, lacks_counts: false, batch });
            }
        }
        if !emptied.is_empty() {
            let senders = ledger.sent_machines(former.unwrap_or(id), &machines, Moment::default(), |_| true)?;
            let mut receipt = ledger.receive(id, &senders, &Tombstones::default(), &[])?;
            emptied.into_iter().try_for_each(|source| receipt.source(source))?;
            receipt.commit()?;
        }
        Ok(id)
    }
}

fn has_its_folder(source: &SourceName) -> bool {
    Path::new(&source.path).parent().is_some_and(Path::is_dir)
}
