//! The hook, its installation, the live table and the pets' commands.

mod hook;
#[cfg(unix)]
mod install;
mod pet;
#[cfg(unix)]
mod plugins;
mod table;

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Output, Stdio};

use serde_json::{Value, json};

use crate::home::Home;

fn start(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Fails unless the program reads all of its input.
fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    let mut child = start(command);
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    child.wait_with_output().unwrap()
}

#[track_caller]
fn assert_silent(output: Output) {
    assert_eq!((output.status.code(), &output.stdout[..], &output.stderr[..]), (Some(0), &b""[..], &b""[..]));
}

fn event(name: &str, session: &str) -> Value {
    json!({"hook_event_name": name, "session_id": session, "cwd": "/home/ada/shop"})
}

#[track_caller]
fn send(home: &Home, agent: &str, payload: Value) {
    assert_silent(feed(&mut home.command(&format!("hook {agent}")), payload.to_string()));
}

#[track_caller]
fn read(home: &Home, below: &str) -> Value {
    serde_json::from_slice(&fs::read(home.path(below)).unwrap()).unwrap()
}

/// These fields of each row of one list in `live --json`, joined by spaces.
fn rows(home: &Home, list: &str, fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), Into::into);
    let row = |row: &Value| fields.iter().map(|field| text(&row[field])).collect::<Vec<_>>().join(" ");
    home.json("live")[list].as_array().unwrap().iter().map(row).collect()
}

fn states(home: &Home) -> Vec<String> {
    rows(home, "sessions", &["origin", "session", "state"])
}
