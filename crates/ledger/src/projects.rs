//! Each working directory's repository, machine by machine: one path can mean different things on two.

use foldhash::HashMap;
use pawtrail_model::{Machine, MachineId};

use crate::{Ledger, LedgerError, MachineKey, Machines};

#[derive(Default)]
pub struct Projects(Vec<HashMap<String, String>>);

/// A working directory on a machine, and its repository.
pub type Located = (MachineId, String, String);

impl Projects {
    pub fn get(&self, machine: MachineId, cwd: &str) -> Option<&str> {
        self.0.get(machine.index())?.get(cwd).map(String::as_str)
    }

    pub fn of(&self, machine: MachineId) -> impl Iterator<Item = (&String, &String)> {
        self.0.get(machine.index()).into_iter().flatten()
    }

    pub fn insert(&mut self, (machine, cwd, repository): Located) {
        self.0.resize_with(self.0.len().max(machine.index() + 1), HashMap::default);
        self.0[machine.index()].insert(cwd, repository);
    }

    /// By each machine's place. Those of one name pool what they know: a backup remembers worktrees that are now gone.
    pub fn pooled(mut self, machines: &[Machine]) -> Vec<HashMap<String, String>> {
        self.0.resize_with(machines.len(), HashMap::default);
        let mut namesakes = HashMap::<_, Vec<_>>::default();
        machines.iter().enumerate().for_each(|(place, it)| namesakes.entry(&it.name).or_default().push(place));
        for places in namesakes.values().filter(|places| places.len() > 1) {
            let mut pool = HashMap::<String, String>::default();
            for (cwd, repository) in places.iter().flat_map(|place| &self.0[*place]) {
                let known = pool.entry(cwd.clone()).or_insert_with(|| repository.clone());
                if (repository == cwd, repository) < (known == cwd, &*known) {
                    known.clone_from(repository);
                }
            }
            places.iter().for_each(|place| self.0[*place].clone_from(&pool));
        }
        self.0
    }
}

impl Ledger {
    pub fn projects(&self, machines: &Machines) -> Result<Projects, LedgerError> {
        let mut projects = Projects::default();
        let mut statement = self.connection.prepare("SELECT machine, cwd, repository FROM project")?;
        for row in statement.query_map([], |row| <(i64, String, String)>::try_from(row))? {
            let (key, cwd, repository) = row?;
            if let Some(machine) = machines.find(MachineKey(key)) {
                projects.insert((machine, cwd, repository));
            }
        }
        Ok(projects)
    }
}
