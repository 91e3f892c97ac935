//! `team` and `--team`, against a real server.

mod access;
mod answers;
mod connecting;
mod dashboard;
mod faults;
mod pushing;
mod server;

use serde_json::Value;

use crate::home::Home;
use crate::stores::claude;

/// Answers of 100 tokens each, a minute apart.
fn answers(numbers: std::ops::Range<i64>) -> Vec<Value> {
    numbers.map(|number| claude::answer(&number.to_string(), number, [100, 0, 0, 0])).collect()
}

/// New, corrected and removed calls.
#[track_caller]
fn push(home: &Home, options: &str) -> [u64; 3] {
    let pushed = home.json(&format!("team push {options}"));
    ["new", "corrected", "removed"].map(|key| pushed[key].as_u64().unwrap())
}
