//! The team's server: setting it up, pushing to it, and answering from it.

mod ask;
mod detail;
mod push;
mod question;
mod rebuilt;
mod typed;

use std::env;
use std::path::Path;

pub use detail::Detail;
use pawtrail_team::{Address, Server, Setup, TeamError};
pub use push::{Pushed, Pusher};
use serde::Deserialize;
use toml_edit::{Item, Table, value};

use crate::{Engine, EngineError};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeamConfig {
    url: Option<String>,
}

pub struct Initialised<'a> {
    pub address: Address,
    pub setup: Setup,
    /// The schema was made or brought up to date just now.
    pub is_changed: bool,
    /// The config file that the address was written to.
    pub saved_in: Option<&'a Path>,
}

impl Engine {
    /// Whether answers come from the team's server.
    pub fn is_team(&self) -> bool {
        self.options.team.is_some()
    }

    /// `None` if nothing names a server.
    fn named_server(&self, typed: Option<&str>) -> Result<Option<Address>, EngineError> {
        let variable = |name: &str| env::var(name).ok();
        let of_environment = variable("PAWTRAIL_TEAM_URL");
        let named = [typed, self.options.team.as_deref(), of_environment.as_deref(), self.config.team.url.as_deref()];
        let named = named.into_iter().flatten().find(|url| !url.trim().is_empty());
        let named = named.or(Address::is_named_by(variable).then_some(""));
        named.map(|url| Address::new(url, variable)).transpose().map_err(EngineError::wrong_call)
    }

    fn server(&self, typed: Option<&str>) -> Result<Address, EngineError> {
        self.named_server(typed)?.ok_or_else(|| {
            EngineError::wrong_call(
                "no team server is named; run `pawtrail team init postgres://USER@HOST/DATABASE`, or set PAWTRAIL_TEAM_URL",
            )
        })
    }

    /// Lets the `members` push and the `viewers` read all, and remembers a `typed` address without its password.
    pub fn team_init(
        &self,
        typed: Option<&str>,
        members: &[String],
        viewers: &[String],
    ) -> Result<Initialised<'_>, EngineError> {
        if members.iter().chain(viewers).any(|role| Address::may_be_in(role)) {
            return Err(EngineError::wrong_call("--member and --viewer take the names of roles, and no address"));
        }
        let address = self.server(typed)?;
        let done = Server::connect(&address).and_then(|mut server| server.init(members, viewers));
        let (setup, is_changed) = done.map_err(|error| failure(&address, error))?;
        let keep = |typed: &str| {
            let url = if address.has_typed_password() { address.without_password() } else { typed.trim().into() };
            self.edit_config(|document| {
                let section = document.entry("team").or_insert(Item::Table(Table::new()));
                section.as_table_like_mut().map(|section| section.insert("url", value(url)));
            })
        };
        let saved_in = typed.filter(|_| self.config_path.is_some()).map(keep).transpose()?;
        Ok(Initialised { address, setup, is_changed, saved_in })
    }
}

fn failure(address: &Address, error: TeamError) -> EngineError {
    EngineError::Failure(format!("{address}: {error}"))
}
