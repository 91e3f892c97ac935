//! Which machine each source is on.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use pawtrail_model::{Key, Machine, MachineId, Moment, Name};
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use crate::load::row_id;
use crate::{Ledger, LedgerError, packing};

/// This machine, then the config's further homes in their order, then any others that a ledger knows.
#[derive(Clone, Debug, Default)]
pub struct Machines {
    all: Vec<Machine>,
    keys: Vec<MachineKey>,
    pub(crate) own_home: PathBuf,
    is_named: bool,
}

/// Stands for a machine in this data folder's files, whatever its name is or becomes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MachineKey(pub i64);

impl MachineKey {
    pub fn of(machine: &Machine) -> Self {
        match (machine.ledger, &machine.home) {
            (None, None) => Self(0),
            identity => Self(row_id(Key::of("machine", identity))),
        }
    }
}

impl Machines {
    /// Without a `name`, this machine has the one that its ledger took when it was made.
    pub fn new(name: Option<&str>, own_home: &Path, further: impl IntoIterator<Item = Machine>) -> Self {
        let this = Machine { name: name.map_or_else(host_name, Name::new), ..Machine::default() };
        let all: Vec<_> = std::iter::once(this).chain(further).collect();
        let keys = all.iter().map(MachineKey::of).collect();
        Self { all, keys, own_home: own_home.into(), is_named: name.is_some() }
    }

    pub fn ids(&self) -> impl Iterator<Item = MachineId> + use<> {
        (0..self.all.len() as u32).map(MachineId)
    }

    pub fn key(&self, id: MachineId) -> MachineKey {
        self.keys[id.index()]
    }

    pub fn find(&self, key: MachineKey) -> Option<MachineId> {
        self.ids().find(|id| self.key(*id) == key)
    }

    pub fn name(&self, key: MachineKey) -> Option<&str> {
        Some(&self.all[self.find(key)?.index()].name)
    }

    /// The innermost home that a path on this system lies in. One that lies in none is this machine's.
    pub fn holding(&self, path: &Path) -> MachineId {
        let further = self.ids().zip(&self.all).filter(|(_, machine)| machine.ledger.is_none());
        let homes = further.filter_map(|(id, machine)| Some((id, Path::new(machine.home.as_ref()?))));
        let innermost = homes.filter(|(_, home)| path.starts_with(home)).max_by_key(|(_, home)| home.as_os_str().len());
        let is_outside_own = |home: &Path| !(self.own_home.starts_with(home) && path.starts_with(&self.own_home));
        innermost.filter(|(_, home)| is_outside_own(home)).map_or(MachineId::THIS, |(id, _)| id)
    }

    /// `None` for a source of a machine that was imported after these were listed.
    pub(crate) fn of_source(&self, imported: Option<i64>, path: &str) -> Option<MachineId> {
        imported.map_or_else(|| Some(self.holding(path.as_ref())), |key| self.find(MachineKey(key)))
    }

    /// A further home that leaves the config keeps its calls, under the name that it last had.
    pub(crate) fn save_homes(&self, connection: &Connection) -> rusqlite::Result<()> {
        for home in self.all.iter().filter(|machine| machine.ledger.is_none() && machine.home.is_some()) {
            let statement = "INSERT INTO machine VALUES (?1, ?2, 0) ON CONFLICT DO UPDATE SET packed = ?2";
            connection.prepare_cached(statement)?.execute(params![MachineKey::of(home).0, packing::pack(home)])?;
        }
        Ok(())
    }
}

impl Deref for Machines {
    type Target = [Machine];

    fn deref(&self) -> &[Machine] {
        &self.all
    }
}

impl Ledger {
    /// Adds those that it knows to those that are `configured`.
    pub fn machines(&self, configured: &Machines) -> Result<Machines, LedgerError> {
        let mut machines = configured.clone();
        let first_name: Option<String> =
            self.connection.query_row("SELECT machine FROM ledger", [], |row| row.get(0)).optional()?;
        if let Some(name) = first_name.filter(|_| !machines.is_named) {
            machines.all[0].name = name.into();
        }
        for (machine, _) in stored(&self.connection)? {
            let key = MachineKey::of(&machine);
            if configured.find(key).is_none() {
                machines.all.push(machine);
                machines.keys.push(key);
            }
        }
        Ok(machines)
    }
}

/// Each with when its ledger was last heard from.
pub(crate) fn stored(connection: &Connection) -> Result<Vec<(Machine, Moment)>, LedgerError> {
    let machine = |row: rusqlite::Result<(Vec<u8>, i64)>| {
        let (packed, heard) = row?;
        packing::unpack(&packed).zip(Moment::from_millis(heard)).ok_or(LedgerError::Damaged)
    };
    connection.prepare("SELECT packed, heard FROM machine")?.query_map([], |row| row.try_into())?.map(machine).collect()
}

pub(crate) fn host_name() -> Name {
    gethostname::gethostname().to_string_lossy().into()
}
