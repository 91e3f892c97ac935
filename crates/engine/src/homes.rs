//! The user's own home and the config's further ones, searched as one.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use pawtrail_agents::{Files, Host, Platform};
use pawtrail_ledger::{Ledger, LedgerError, Machines, Projects};
use pawtrail_model::{Machine, MachineId};
use pawtrail_scan::{Discovery, Found, Listings, Target, discover};
use serde::{Deserialize, Deserializer, de};

use crate::{Engine, EngineError};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HomeConfig {
    pub path: PathBuf,
    #[serde(default, deserialize_with = "platform")]
    platform: Option<Platform>,
    machine: MachineName,
}

/// One that `--machine` can be given.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct MachineName(pub String);

impl TryFrom<String> for MachineName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_fit = !name.trim().is_empty() && !name.contains(',');
        is_fit.then(|| Self(name.trim().into())).ok_or("a machine's name cannot be empty or hold a comma")
    }
}

fn platform<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Platform>, D::Error> {
    let name = String::deserialize(deserializer)?;
    let unknown = |_| de::Error::custom(format!("there is no platform `{name}`; use linux, macos or windows"));
    name.trim().parse().map(Some).map_err(unknown)
}

/// Its place among the engine's homes is its [`MachineId`].
#[derive(Clone)]
pub(crate) struct Home {
    pub host: Host,
    pub targets: Vec<Target>,
}

impl Engine {
    /// A config that is shared between machines may name this one's home too, which is read as its own.
    pub(crate) fn configured_homes(&self) -> (Vec<Home>, Machines) {
        let place = |home: &HomeConfig| {
            let path = self.configured_path(&home.path);
            std::path::absolute(&path).unwrap_or(path).components().collect::<PathBuf>()
        };
        let is_own = |path: &Path| path.canonicalize().is_ok_and(|real| self.home().canonicalize().ok() == Some(real));
        let named = self.config.homes.iter().map(|home| (place(home), home)).unique_by(|(path, _)| path.clone());
        let (mut homes, mut machines) = (vec![Home { host: self.host.clone(), targets: self.targets.clone() }], vec![]);
        for (path, HomeConfig { platform, machine, .. }) in named.filter(|(path, _)| !is_own(path)) {
            let platform = platform.unwrap_or(self.host.platform);
            let is_from_wsl = (self.host.platform, platform) == (Platform::Linux, Platform::Windows);
            let agents = self.targets.iter().map(|target| target.agent);
            let targets = agents.filter(|agent| agent.read_from_wsl || !is_from_wsl);
            let targets = targets.map(|agent| Target { agent, extra_roots: Vec::new() }).collect();
            let home = Some(path.to_string_lossy().into_owned());
            machines.push(Machine { name: machine.0.as_str().into(), ledger: None, home });
            homes.push(Home { host: Host::foreign(path, platform), targets });
        }
        (homes, Machines::new(self.config.machine.as_ref().map(|name| name.0.as_str()), self.home(), machines))
    }

    /// Every machine that the config or the ledger knows. The first is this one.
    pub fn machines(&self) -> Machines {
        self.known_places().0
    }

    /// As far as the ledger can be asked.
    pub(crate) fn known_places(&self) -> (Machines, Projects) {
        let (_, machines, projects) = match self.open_ledger() {
            Err(error) if error.is_damage() && self.recover(&Ledger::SCHEMA).is_ok() => self.open_ledger(),
            opened => opened,
        }
        .unwrap_or_else(|_| self.without_ledger());
        (machines, projects)
    }

    /// A run that finds nothing to keep makes no ledger.
    pub(crate) fn open_ledger(&self) -> Result<(Option<Ledger>, Machines, Projects), LedgerError> {
        if !Ledger::path(&self.data_dir).try_exists()? {
            return Ok(self.without_ledger());
        }
        let ledger = Ledger::open(&self.data_dir)?;
        let machines = ledger.machines(&self.configured_machines)?;
        let projects = ledger.projects(&machines)?;
        Ok((Some(ledger), machines, projects))
    }

    pub(crate) fn ledger_error(&self, error: LedgerError) -> EngineError {
        crate::recovery::error_in(&Ledger::SCHEMA, &self.data_dir, &error, error.is_damage())
    }

    pub(crate) fn without_ledger(&self) -> (Option<Ledger>, Machines, Projects) {
        (None, self.configured_machines.clone(), Projects::default())
    }

    pub(crate) fn homes(&self) -> impl Iterator<Item = (MachineId, &Home)> {
        self.configured_machines.ids().zip(&self.homes)
    }

    /// How to find the paths that a machine's stores name.
    pub(crate) fn host_of(&self, machine: MachineId) -> &Host {
        self.homes.get(machine.index()).map_or(&self.host, |home| &home.host)
    }

    /// Each home's host with the projects that are known there, and what to look for in it.
    pub(crate) fn hosts_knowing(&self, projects: &Projects) -> Vec<(Host, Vec<Target>)> {
        let knowing = |(machine, home): (MachineId, &Home)| {
            let mut host = home.host.clone();
            host.projects = projects.of(machine).flat_map(|(cwd, project)| [cwd, project]).unique().cloned().collect();
            // A project that no store names yet can hold a store of its own.
            let here = home.host.variable("PWD").and_then(Path::to_str);
            host.projects.extend(here.filter(|here| projects.get(machine, here).is_none()).map(Into::into));
            (host, home.targets.clone())
        };
        self.homes().map(knowing).collect()
    }

    pub(crate) fn discover(&self, projects: &Projects, wanted: fn(&Files) -> bool, listings: &Listings) -> Discovery {
        let hosts = self.hosts_knowing(projects).into_iter();
        let each = hosts.map(|(host, targets)| discover(&host, &targets, wanted, listings, self.now));
        each.reduce(Discovery::joined).unwrap_or_default()
    }

    /// Looks for stores inside projects that have come to light since `discovery`, and adds them to it.
    /// Returns the sources that are new.
    pub(crate) fn discover_in<'a>(
        &self,
        projects: Vec<(MachineId, String)>,
        wanted: fn(&Files) -> bool,
        discovery: &'a mut Discovery,
    ) -> &'a [Found] {
        let looks_in_projects = |target: &&Target| {
            target.agent.stores.iter().flat_map(|store| store.roots).any(|root| root.is_in_each_project())
        };
        let (mut projects, known) = (projects.into_iter().into_group_map(), discovery.found.len());
        for (machine, home) in self.homes() {
            let Some(projects) = projects.remove(&machine) else { continue };
            let targets = home.targets.iter().filter(looks_in_projects).cloned().collect_vec();
            let mut host = home.host.clone();
            host.projects = projects;
            discovery.absorb(discover(&host, &targets, wanted, &Listings::default(), self.now));
        }
        &discovery.found[known..]
    }

    pub(crate) fn unreachable_homes(&self) -> impl Iterator<Item = &Machine> {
        self.configured_machines.iter().filter(|it| it.home.as_ref().is_some_and(|home| !is_reachable(home.as_ref())))
    }
}

/// Where nothing is mounted, an empty folder is left.
fn is_reachable(home: &Path) -> bool {
    fs::read_dir(home).is_ok_and(|mut entries| entries.next().is_some())
}
