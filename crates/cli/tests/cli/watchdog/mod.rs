//! The watchdog. Every run here is offline or names three mirrors on loopback.

#[cfg(unix)]
mod filing;
mod memory;
mod mirrors;
mod models;
mod rates;
#[cfg(unix)]
mod repository;
#[cfg(unix)]
mod schedule;
mod schema;
pub mod server;

use serde_json::Value;

use crate::home::Home;
use crate::stores::Edit;
use crate::stores::claude::{LOG, answer};

const DAY: i64 = 24 * 60;
const USERS_LOG: &str = "data/watchdog.md";

/// What `watchdog --json` came to.
struct Watched {
    status: i32,
    json: Value,
    stderr: String,
}

fn new_home() -> Home {
    Home::new().with_variable("PAWTRAIL_DATA_DIR", "data")
}

/// Six calls of each model, with a million tokens of output in all.
fn home_using(models: &[&str]) -> Home {
    let home = new_home();
    for model in models {
        let call = |n| answer(&format!("{model}{n}"), n, [0, 0, 0, if n == 0 { 500_000 } else { 100_000 }]);
        home.log(LOG, &[0, 1, 2, 3, 4, 5].map(|n| call(n).with("message.model", *model)));
    }
    home
}

#[track_caller]
fn watch(home: &Home, options: &str) -> Watched {
    assert!(options.contains("--offline") || options.matches("-url ").count() == 3, "it would leave loopback");
    let run = home.run(&format!("watchdog --json {options}"));
    let json = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
    Watched { status: run.status, json, stderr: run.stderr }
}

fn read(home: &Home, below: &str) -> String {
    std::fs::read_to_string(home.path(below)).unwrap()
}

impl Watched {
    fn findings(&self) -> &[Value] {
        self.json["findings"].as_array().unwrap()
    }

    fn ids(&self) -> Vec<&str> {
        self.findings().iter().map(|finding| finding["id"].as_str().unwrap()).collect()
    }

    /// Its status and reason.
    fn check(&self, name: &str) -> (&str, &str) {
        let check = self.json["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap();
        (check["status"].as_str().unwrap(), check["reason"].as_str().unwrap())
    }

    #[track_caller]
    fn only(&self) -> &Value {
        assert_eq!(self.findings().len(), 1, "{:#}", self.json);
        &self.findings()[0]
    }
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
