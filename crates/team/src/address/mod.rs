//! libpq's ways to name a server. The driver knows neither the environment nor how TLS is to be verified.

mod syntax;

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;

use itertools::Itertools;

use self::syntax::{Settings, pair, pairs, parts_of_url};
use crate::TeamError;

const VARIABLES: [(&str, &str); 16] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];
const WITHOUT_VARIABLES: [&str; 7] = [
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "tcp_user_timeout",
    "load_balance_hosts",
    "sslnegotiation",
    "keepalives_retries",
];
const NOT_THE_DRIVERS: [&str; 5] = ["passfile", "sslmode", "sslrootcert", "sslcert", "sslkey"];
const DEFAULT_HOST: &str = if cfg!(target_os = "linux") { "/var/run/postgresql" } else { "localhost" };

/// It has no `Debug`, and its `Display` leaves the password out.
#[derive(Clone)]
pub struct Address {
    typed: Settings,
    settings: Settings,
    /// Where libpq looks for `.pgpass` and `.postgresql`.
    pub(crate) home: Option<PathBuf>,
}

impl Address {
    /// `typed` is a URL, or `key=value` pairs, or empty. The environment gives what it leaves out.
    pub fn new(typed: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, TeamError> {
        let typed = typed.trim();
        let url =
            typed.split_once("://").filter(|(scheme, _)| ["postgres", "postgresql"].contains(&&*scheme.to_lowercase()));
        let pairs = url.map_or_else(|| pairs(typed), |(_, rest)| parts_of_url(rest));
        let is_known = |key: &str| VARIABLES.iter().any(|(known, _)| *known == key) || WITHOUT_VARIABLES.contains(&key);
        // No part is quoted: in a mistyped address, any may be the password.
        let mut typed = pairs.ok_or_else(|| {
            bad("write it like postgres://USER@HOST:5432/DATABASE, with any of :/?@% in a password percent-encoded")
        })?;
        if !typed.keys().all(|key| is_known(key)) {
            let known = VARIABLES.iter().map(|(key, _)| *key).chain(WITHOUT_VARIABLES).sorted().join(", ");
            return Err(bad(&format!("it has a setting that is none of {known}")));
        }
        typed.retain(|_, value| !value.is_empty());

        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let host = typed.get("hostaddr").cloned().or_else(|| variable("PGHOSTADDR")).unwrap_or(DEFAULT_HOST.into());
        let fixed =
            [("port", "5432"), ("application_name", "pawtrail"), ("connect_timeout", "10"), ("keepalives_idle", "30")];
        let defaults = fixed.into_iter().map(|(key, value)| (key, value.into())).chain([("host", host)]);
        let user = variable("USER").or_else(|| variable("USERNAME")).map(|user| ("user", user));
        let of_environment = VARIABLES.into_iter().filter_map(|(key, name)| Some((key, variable(name)?)));
        let mut settings: Settings =
            defaults.chain(user).chain(of_environment).map(|(key, value)| (key.into(), value)).collect();
        settings.extend(typed.clone());
        if !settings["port"].split(',').all(|port| port.is_empty() || port.parse::<u16>().is_ok()) {
            return Err(bad("its port is no number, or its password has one of :/?@% that is not percent-encoded"));
        }
        Ok(Self { typed, settings, home: variable("HOME").or_else(|| variable("USERPROFILE")).map(Into::into) })
    }

    /// Whether anything names a server or a database, rather than leaving both to libpq's defaults.
    pub fn is_named_by(variable: impl Fn(&str) -> Option<String>) -> bool {
        ["PGHOST", "PGHOSTADDR", "PGDATABASE"]
            .into_iter()
            .any(|name| variable(name).is_some_and(|value| !value.is_empty()))
    }

    /// Such a text may hold a password, so no message may quote it.
    pub fn may_be_in(text: &str) -> bool {
        let text = text.to_lowercase();
        ["postgres://", "postgresql://", "password=", "password ="].iter().any(|mark| text.contains(mark))
            || Self::masked(&text) != text
    }

    /// Without the password of any URL in it.
    pub fn masked(text: &str) -> String {
        let mask = |word: &str| {
            let (scheme, rest) = word.split_once("://")?;
            let (login, server) = rest.rsplit_once('@')?;
            Some(format!("{scheme}://{}:…@{server}", login.split_once(':')?.0))
        };
        text.split(' ').map(|word| mask(word).unwrap_or_else(|| word.into())).join(" ")
    }

    pub fn has_typed_password(&self) -> bool {
        self.typed.contains_key("password")
    }

    /// What was typed, in a form that is safe to keep.
    pub fn without_password(&self) -> String {
        self.typed.iter().filter(|(key, _)| *key != "password").map(|(key, value)| pair(key, value)).join(" ")
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    pub(crate) fn database(&self) -> Option<&str> {
        self.get("dbname").or(self.get("user"))
    }

    pub(crate) fn is_local(&self) -> bool {
        let is_local = |host: &str| {
            host.starts_with('/')
                || host.eq_ignore_ascii_case("localhost")
                || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        };
        ["host", "hostaddr"]
            .into_iter()
            .filter_map(|key| self.get(key))
            .flat_map(|hosts| hosts.split(','))
            .all(is_local)
    }

    pub(crate) fn for_driver(&self) -> Result<postgres::Config, TeamError> {
        let settings = self.settings.iter().filter(|(key, _)| !NOT_THE_DRIVERS.contains(&key.as_str()));
        Ok(settings.map(|(key, value)| pair(key, value)).join(" ").parse()?)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (host, port) = (&self.settings["host"], &self.settings["port"]);
        write!(formatter, "{host}:{port}/{}", self.database().unwrap_or_default())
    }
}

fn bad(cause: &str) -> TeamError {
    TeamError::BadAddress(format!("the address of the team's server is no good: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(typed: &str) -> Result<Address, TeamError> {
        let variables = [("PGPORT", "6000"), ("PGUSER", "env"), ("PGPASSWORD", "hunter2")];
        Address::new(typed, |name| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).into()))
    }

    #[test]
    fn a_url_and_pairs_say_the_same_and_the_environment_fills_in() {
        for typed in [
            "postgres://a%20b:it's@[::1]/db?sslmode=require",
            "POSTGRESQL:///db?host=::1&user=a%20b&password=it%27s&sslmode=require",
            r" host = ::1 user='a b' password=it\'s dbname=db  sslmode=require ",
        ] {
            let address = address(typed).unwrap();
            assert_eq!(address.without_password(), "dbname=db host=::1 sslmode=require user='a b'");
            let driver = address.for_driver().unwrap();
            assert_eq!((driver.get_password(), driver.get_ports()), (Some(&b"it's"[..]), &[6000][..]));
        }
    }

    #[test]
    fn no_mistake_shows_the_password() {
        for typed in [
            "postgres://ada:sec/ret@db.example/x",
            "postgres://ada:12/secret@db.example/x",
            "postgres://ada:secret?secret=1@db.example/x",
            "postgres://ada:secret/x",
            "mysql://ada:secret@db.example/x?a=b",
            "password=very secret=1",
            "password='secret",
        ] {
            let message = address(typed).err().expect(typed).to_string();
            assert!(!message.contains("sec"), "{message}");
        }
    }

    #[test]
    fn a_server_is_local_only_if_every_way_to_it_is() {
        let is_local = |typed| address(typed).unwrap().is_local();
        assert!(["host=/tmp", "postgres://LOCALHOST", "postgres://127.0.0.2,[::1]"].into_iter().all(is_local));
        let others = ["postgres://localhost.example", "postgres://localhost,db", "host=localhost hostaddr=192.0.2.1"];
        assert!(!others.into_iter().any(is_local));
    }
}
