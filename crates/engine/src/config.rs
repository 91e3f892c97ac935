//! The user's TOML file. Every key is optional, and an unknown one is an error, since a typo would change numbers.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use pawtrail_agents::AGENTS;
use pawtrail_model::Usd;
use pawtrail_prices::{Alias, OwnPrice};
use serde::{Deserialize, Deserializer, de};

use crate::EngineError;
use crate::agents::find_agent;
use crate::calendar::{parse_weekday, parse_zone};
use crate::config_text;
use crate::homes::{HomeConfig, MachineName};
use crate::limits::{Budget, LimitsConfig};
use crate::plugins::PluginConfig;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "zone")]
    pub timezone: Option<TimeZone>,
    #[serde(deserialize_with = "weekday")]
    pub start_of_week: Option<Weekday>,
    #[serde(deserialize_with = "day_of_month")]
    pub billing_day: Option<i8>,
    pub machine: Option<MachineName>,
    pub homes: Vec<HomeConfig>,
    pub user: Option<String>,
    pub history: HistoryConfig,
    pub team: crate::team::TeamConfig,
    pub(crate) budgets: Vec<Budget>,
    pub(crate) limits: LimitsConfig,
    pub statusline: crate::StatusConfig,
    pub agents: BTreeMap<String, AgentConfig>,
    pub plugins: BTreeMap<String, PluginConfig>,
    pub prices: BTreeMap<String, OwnPrice>,
    pub aliases: BTreeMap<String, Alias>,
    pub watchdog: pawtrail_watchdog::Allowlist,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    pub enabled: Option<bool>,
    /// Searched beside the agent's usual ones.
    pub roots: Vec<PathBuf>,
    /// What its subscription costs a month.
    pub plan: Option<Usd>,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HistoryConfig {
    pub enabled: bool,
    /// Projects whose conversations are not copied, by name or path.
    pub exclude: Vec<String>,
}

impl Default for HistoryConfig {
    fn default() -> Self {
        Self { enabled: true, exclude: Vec::new() }
    }
}

impl Config {
    /// Only a file that the user named must exist.
    pub fn read(path: &Path, must_exist: bool) -> Result<Self, EngineError> {
        match config_text::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !must_exist => Ok(Self::default()),
            Err(error) => Err(EngineError::at(path, error)),
            Ok(text) => Self::parse(&text).map_err(|cause| EngineError::at(path, cause)),
        }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let mut config: Self = toml::from_str(text).map_err(|error| config_text::explain(text, &error))?;
        config.check_paths()?;
        if let Some(id) = config.prices.keys().chain(config.aliases.keys()).duplicates_by(|id| id.to_lowercase()).next()
        {
            return Err(format!(
                "`{id}` has two entries under [prices] and [aliases], whatever the letter case; keep one"
            ));
        }
        if let Some(path) = config.homes.iter().map(|home| &home.path).duplicates().next() {
            return Err(format!("two [[homes]] have the path {}", path.display()));
        }
        for (id, plugin) in &config.plugins {
            plugin.check(id).map_err(|cause| format!("in [plugins.{id}]: {cause}"))?;
        }
        for id in config.budgets.iter_mut().filter_map(|budget| budget.agent.as_mut()) {
            if !config.plugins.contains_key(id) {
                *id = find_agent(AGENTS, id).map_err(|cause| format!("in [[budgets]]: {cause}"))?.id.into();
            }
        }
        let by_own_id = |(id, settings): (String, AgentConfig)| match find_agent(AGENTS, &id) {
            _ if config.plugins.contains_key(&id) => Ok((id, settings)),
            Ok(agent) if agent.has_fixed_roots && !settings.roots.is_empty() => {
                Err(format!("in [agents.{id}]: {} is read only in its own folders; remove `roots`", agent.label))
            }
            Ok(agent) => Ok((agent.id.to_owned(), settings)),
            Err(cause) => Err(format!("in [agents.{id}]: {cause}")),
        };
        let agents: Vec<_> = std::mem::take(&mut config.agents).into_iter().map(by_own_id).try_collect()?;
        if let Some(id) = agents.iter().map(|(id, _)| id).duplicates().next() {
            return Err(format!("two tables under [agents] name `{id}`; join them"));
        }
        config.agents = agents.into_iter().collect();
        Ok(config)
    }

    /// `"C:\temp"` is good TOML with a tab in it, and would quietly match nothing.
    fn check_paths(&self) -> Result<(), String> {
        let roots = self.agents.values().flat_map(|agent| &agent.roots);
        let roots = roots.chain(self.plugins.values().flat_map(|plugin| &plugin.roots));
        let folders = roots.chain(self.homes.iter().map(|home| &home.path)).filter_map(|path| path.to_str());
        let projects = self.history.exclude.iter().chain(self.budgets.iter().flat_map(|budget| &budget.project));
        match folders.chain(projects.map(String::as_str)).find(|path| path.contains(char::is_control)) {
            Some(path) => Err(format!("the path {path:?} holds a control character; {}", config_text::BACKSLASHES)),
            None => Ok(()),
        }
    }
}

fn zone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<TimeZone>, D::Error> {
    parse_zone(&String::deserialize(deserializer)?).map(Some).map_err(de::Error::custom)
}

fn weekday<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Weekday>, D::Error> {
    parse_weekday(&String::deserialize(deserializer)?).map(Some).map_err(de::Error::custom)
}

fn day_of_month<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i8>, D::Error> {
    match i64::deserialize(deserializer)? {
        day @ 1..=31 => Ok(Some(day as i8)),
        day => Err(de::Error::custom(format!("{day} is not a day of the month, from 1 to 31"))),
    }
}
