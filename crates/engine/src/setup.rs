//! Settles what to read and where to keep it, from the options, the config and the environment.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use etcetera::BaseStrategy;
use itertools::Itertools;
use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use pawtrail_agents::{AGENTS, Agent, Host, Platform};
use pawtrail_ledger::Machines;
use pawtrail_model::{AgentId, Key, Moment};
use pawtrail_prices::{Catalogue, OwnPrices, PriceList};
use pawtrail_report::{Calendar, DateRange, Filter, Unit};
use pawtrail_scan::Target;

use crate::EngineError;
use crate::config::Config;
use crate::homes::Home;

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

/// Which calls to answer for, as typed.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub since: Option<String>,
    pub until: Option<String>,
    pub agents: Vec<String>,
    pub models: Vec<String>,
    pub projects: Vec<String>,
    pub sessions: Vec<String>,
    pub machines: Vec<String>,
    pub users: Vec<String>,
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
    config_modified: Option<SystemTime>,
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

        let zone = options.timezone.as_deref().map(parse_zone).transpose().map_err(EngineError::WrongCall)?;
        let calendar = Calendar {
            zone: zone
                .or_else(|| config.timezone.clone())
                .map_or_else(system_zone, Ok)
                .map_err(EngineError::WrongCall)?,
            week_start: options.start_of_week.or(config.start_of_week).unwrap_or(Weekday::Monday),
            billing_day: options.billing_day.or(config.billing_day).unwrap_or(1),
        };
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

    pub fn filter_for(&self, selection: Selection) -> Result<Filter, EngineError> {
        let dates =
            DateRange::parse(selection.since.as_deref(), selection.until.as_deref(), self.calendar.date(self.now));
        let tidy = |values: Vec<String>| {
            values.iter().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()).collect_vec()
        };
        let agents = tidy(selection.agents).into_iter().map(|id| self.agent(&id).map(|agent| AgentId::new(agent.id)));
        let users = tidy(selection.users);
        if !users.is_empty() && !self.is_team() {
            return Err(EngineError::wrong_call("a ledger is one person's, so a filter by user goes with --team"));
        }
        Ok(Filter {
            time: dates.map_err(EngineError::wrong_call)?.moments(&self.calendar),
            agents: agents.collect::<Result<_, _>>().map_err(EngineError::WrongCall)?,
            models: tidy(selection.models),
            projects: tidy(selection.projects).into_iter().map(|project| self.typed_path(project)).collect(),
            sessions: tidy(selection.sessions),
            machines: tidy(selection.machines),
            users,
            ..Filter::default()
        })
    }

    pub fn with_filter(&self, filter: Filter) -> Self {
        Self { filter, ..self.clone() }
    }

    /// Narrows the filter to the latest periods.
    pub fn keep_last(&mut self, count: u32, unit: Unit) {
        let start = self.calendar.start_of_last(count, unit, self.now);
        self.filter = self.filter.within(start..self.calendar.period(unit, self.now).end);
    }

    /// Narrows the filter to one agent, without turning it on.
    pub fn only_agent(&mut self, id: &str) -> Result<(), EngineError> {
        self.filter.agents = vec![AgentId::new(self.agent(id).map_err(EngineError::WrongCall)?.id)];
        Ok(())
    }

    /// A project's name stays a name. A path that starts with `.` or `~` is made whole.
    pub(crate) fn typed_path(&self, typed: String) -> String {
        let path = Path::new(&typed);
        let whole = match path.strip_prefix("~") {
            Ok(rest) => Some(self.host.home.join(rest)),
            Err(_) if path.starts_with(".") || path.starts_with("..") => path.canonicalize().ok(),
            Err(_) => None,
        };
        whole.map_or(typed, |path| path.to_string_lossy().into_owned())
    }

    /// Naming an agent turns it on for that run.
    fn is_on(&self, agent: &Agent) -> bool {
        let configured = self.config.agents.get(agent.id).and_then(|settings| settings.enabled);
        self.filter.agents.iter().any(|named| named.as_str() == agent.id) || configured.unwrap_or(!agent.opt_in)
    }

    pub(crate) fn target(&self, agent: &'static Agent) -> Target {
        let of_plugin = self.config.plugins.get(agent.id).into_iter().flat_map(|plugin| &plugin.roots);
        let added = self.config.agents.get(agent.id).into_iter().flat_map(|settings| &settings.roots);
        Target { agent, extra_roots: of_plugin.chain(added).map(|root| self.configured_path(root)).collect() }
    }

    pub(crate) fn configured_path(&self, path: &Path) -> PathBuf {
        let beside_config = self.config_path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        path.strip_prefix("~").map_or_else(|_| beside_config.join(path), |rest| self.host.home.join(rest))
    }

    pub(crate) fn agent(&self, id: &str) -> Result<&'static Agent, String> {
        find_agent(self.agents.iter().copied(), id)
    }

    pub fn price_list(&self) -> PriceList {
        let own = OwnPrices { prices: self.config.prices.clone(), aliases: self.config.aliases.clone() };
        PriceList::new(own, Catalogue::stored_in(&self.data_dir))
    }

    pub fn is_switched_on(&self, agent: &str) -> bool {
        self.targets.iter().any(|target| target.agent.id == agent)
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

pub(crate) fn find_agent(
    among: impl IntoIterator<Item = &'static Agent> + Clone,
    id: &str,
) -> Result<&'static Agent, String> {
    let id = id.trim();
    let letters = |name: &str| name.replace([' ', '-', '_'], "").to_lowercase();
    let with = |fits: &dyn Fn(&Agent) -> bool| among.clone().into_iter().find(|agent| fits(agent));
    let agent = with(&|agent| agent.id.eq_ignore_ascii_case(id))
        .or_else(|| with(&|agent| [agent.id, agent.label].map(letters).contains(&letters(id))));
    agent.ok_or_else(|| {
        let start = id.chars().take(3).collect::<String>().to_lowercase();
        let alike =
            among.into_iter().filter(|agent| agent.id.starts_with(&start)).take(5).map(|agent| agent.id).join(", ");
        let guess = if alike.is_empty() { alike } else { format!(" (similar: {alike})") };
        format!("there is no agent `{id}`{guess}; `pawtrail agents` lists them all")
    })
}

pub(crate) fn parse_zone(name: &str) -> Result<TimeZone, String> {
    if name.eq_ignore_ascii_case("local") {
        return system_zone();
    }
    TimeZone::get(name.trim())
        .map_err(|_| format!("there is no time zone `{name}`; use a name like Europe/Paris, UTC or local"))
}

/// A bare container has no zone, and lives in UTC. A `TZ` that names none would cut days in the wrong place.
fn system_zone() -> Result<TimeZone, String> {
    TimeZone::try_system().or_else(|_| match env::var("TZ") {
        Ok(name) => Err(format!("the variable TZ is `{name}`, which is no time zone; set it right or give --timezone")),
        Err(_) => Ok(TimeZone::UTC),
    })
}

pub fn parse_weekday(name: &str) -> Result<Weekday, String> {
    let typed = name.trim().to_lowercase();
    let is_it = |day: &Weekday| typed.len() >= 3 && format!("{day:?}").to_lowercase().starts_with(&typed);
    Weekday::Monday.cycle_forward().take(7).find(is_it).ok_or_else(|| format!("`{name}` is not a day of the week"))
}
