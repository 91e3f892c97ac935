//! Settles what to read and where to keep it, from the options, the config and the environment.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use etcetera::BaseStrategy;
use jiff::civil::Weekday;
use pawtrail_agents::{AGENTS, Agent, Host, Platform};
use pawtrail_ledger::Machines;
use pawtrail_model::{Key, Moment};
use pawtrail_report::{Calendar, Filter};
use pawtrail_scan::Target;

use crate::config::Config;
use crate::homes::Home;
use crate::{EngineError, Selection, calendar};

#[derive(Clone, Default)]
pub struct Options {
    pub home: Option<PathBuf>,
    pub platform: Option<Platform>,
    pub data_dir: Option<PathBuf>,
    pub config: Option<PathBuf>,
    /// The command is about to write the config, so it need not exist yet.
    pub writes_config: bool,
    pub timezone: Option<String>,
    pub start_of_week: Option<Weekday>,
    pub billing_day: Option<i8>,
    pub selection: Selection,
    /// Answer from the team's server: this one, or if it is empty the usual one.
    pub team: Option<String>,
}

#[derive(Clone)]
pub struct Engine {
    pub calendar: Calendar,
    pub filter: Filter,
    pub now: Moment,
    pub data_dir: PathBuf,
    /// The config file, if it is not the default one.
    pub named_config: Option<PathBuf>,
    pub(crate) host: Host,
    pub(crate) config: Arc<Config>,
    /// `None` for another home, whose numbers the user's own config must not change.
    pub(crate) config_path: Option<PathBuf>,
    /// The registry's, and then the config's plugins.
    pub(crate) agents: Vec<&'static Agent>,
    /// The agents that are switched on.
    pub(crate) targets: Vec<Target>,
    /// The own home, and then the further ones.
    pub(crate) homes: Vec<Home>,
    pub(crate) configured_machines: Machines,
    pub(crate) options: Options,
    pub(crate) config_modified: Option<SystemTime>,
}

impl Engine {
    pub fn new(options: Options) -> Result<Self, EngineError> {
        let folders = || {
            etcetera::base_strategy::choose_native_strategy().map_err(|error| EngineError::Failure(error.to_string()))
        };
        let platform = options.platform.unwrap_or(Platform::THIS);
        let host = match &options.home {
            Some(home) => Host::foreign(existing_folder(home)?, platform),
            None => own_host(folders()?.home_dir(), platform),
        };
        let data_dir = match (options.data_dir.clone(), &options.home) {
            (Some(named), _) => named,
            (None, None) => folders()?.data_dir().join("pawtrail"),
            (None, Some(_)) => {
                let name = Key::of("home", (host.home.to_string_lossy(), platform.to_string())).short();
                folders()?.cache_dir().join(format!("pawtrail/homes/{name:016x}"))
            }
        };
        let named_config = options.config.clone();
        let must_exist = named_config.is_some() && !options.writes_config;
        let config_path = match (named_config.clone(), &options.home) {
            (None, None) => Some(folders()?.config_dir().join("pawtrail/config.toml")),
            (named, _) => named,
        };
        let config_modified = config_path.as_deref().and_then(modified);
        let config = config_path.as_deref().map(|path| Config::read(path, must_exist)).transpose()?.unwrap_or_default();

        let calendar = calendar::of(&options, &config).map_err(EngineError::WrongCall)?;
        let now = Moment::from(jiff::Timestamp::now());
        let mut engine = Self {
            calendar,
            filter: Filter::default(),
            now,
            data_dir,
            named_config,
            host,
            config: Arc::new(config),
            config_path,
            agents: Vec::new(),
            targets: Vec::new(),
            homes: Vec::new(),
            configured_machines: Machines::default(),
            options,
            config_modified,
        };
        let plugins =
            engine.config.plugins.iter().map(|(id, plugin)| plugin.agent(id, |path| engine.configured_path(path)));
        engine.agents = AGENTS.iter().chain(plugins).collect();
        engine.filter = engine.filter_for(engine.options.selection.clone())?;
        engine.targets =
            engine.agents.iter().filter(|agent| engine.is_on(agent)).map(|agent| engine.target(agent)).collect();
        (engine.homes, engine.configured_machines) = engine.configured_homes();
        Ok(engine)
    }

    /// With the same options, as of now: `--since 7d` moves on, and an edited config is read again.
    pub fn renewed(&self) -> Result<Self, EngineError> {
        if self.config_path.as_deref().and_then(modified) != self.config_modified {
            return Self::new(self.options.clone());
        }
        let mut engine = Self { now: jiff::Timestamp::now().into(), ..self.clone() };
        engine.filter = engine.filter_for(self.options.selection.clone())?;
        Ok(engine)
    }

    pub(crate) fn shares_config_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.config, &other.config)
    }

    pub fn home(&self) -> &Path {
        &self.host.home
    }

    pub fn is_own_home(&self) -> bool {
        self.host.is_own()
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

fn own_host(home: &Path, platform: Platform) -> Host {
    let mut host = Host::own(home.to_owned(), platform, env::vars_os());
    if cfg!(windows) {
        // The profile's own folder is read only while the home is that profile.
        let home = host.variable("HOME").filter(|named| named.is_absolute()).unwrap_or(home);
        let is_profile = dirs::home_dir().is_some_and(|profile| profile == home);
        host.roaming = if is_profile { dirs::config_dir() } else { Some(home.join("AppData/Roaming")) };
    }
    host
}

fn existing_folder(home: &Path) -> Result<PathBuf, EngineError> {
    let folder = home.canonicalize().ok().filter(|folder| folder.is_dir());
    folder.ok_or_else(|| EngineError::WrongCall(format!("--home {} is not a folder", home.display())))
}
