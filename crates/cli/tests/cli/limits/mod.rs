//! Quotas, budgets and the status line, which are all about now.

mod budgets;
mod install;
#[cfg(target_os = "linux")]
mod notifications;
mod quotas;
mod refresher;
mod statusline;
mod statusline_counts;

use std::io::Write;
use std::process::{Child, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::home::{CONFIG, DATA, Home, Lock, Run};
use crate::stores::{Edit, claude, codex, millis};

/// The minute in which the tests began, as the stores count minutes.
static NOW: LazyLock<i64> = LazyLock::new(|| (jiff::Timestamp::now().as_millisecond() - millis(0)).div_euclid(60_000));

/// In seconds since 1970.
fn in_minutes(minutes: i64) -> i64 {
    millis(*NOW + minutes) / 1000
}

/// The name of a zone in which the tests began in this hour of the day.
fn zone_at(hour: i64) -> String {
    let ahead = (hour - in_minutes(0) / 3600 + 12).rem_euclid(24) - 12;
    format!("Etc/GMT{:+}", -ahead)
}

/// It is noon there, so no day ends during a test, and no line runs out of time.
fn home_with(config: &str) -> Home {
    let home = Home::new().with_variable("TZ", zone_at(12));
    configure(&home, config);
    home
}

fn configure(home: &Home, config: &str) {
    home.write(CONFIG, format!("statusline.deadline_ms = 120000\nstatusline.refresh_seconds = 3600\n{config}"));
}

/// An answer of Claude Code's that costs $1.50 for each of its `units`.
fn answer(id: &str, minutes_ago: i64, units: u64) -> Value {
    claude::answer(id, *NOW - minutes_ago, [0, 0, 0, units * 100_000])
}

/// A call of Codex's that costs $1.40, in another project.
fn codex_call(home: &Home, thread: &str) {
    let meta = codex::meta(thread, *NOW - 2).with("payload.cwd", "/home/ada/blog");
    home.log(codex::log(thread), &[meta, codex::record(thread, *NOW - 1, [0, 0, 100_000])]);
}

/// What Claude Code sends for the session `one`.
fn payload(home: &Home) -> Value {
    let model = json!({ "id": claude::MODEL, "display_name": "Sonnet 4.6" });
    json!({ "session_id": "one", "transcript_path": home.path(claude::LOG), "model": model })
}

fn five_hours(used: f64, resets_in_minutes: i64) -> Value {
    json!({ "five_hour": { "used_percentage": used, "resets_at": in_minutes(resets_in_minutes) } })
}

fn start_line(home: &Home, arguments: &str, input: impl ToString) -> Child {
    let mut command = home.command(&format!("statusline {arguments}"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A wrong call ends before it reads.
    let _ = child.stdin.as_mut().unwrap().write_all(input.to_string().as_bytes());
    child
}

fn run_line(home: &Home, arguments: &str, input: impl ToString) -> Run {
    start_line(home, arguments, input).wait_with_output().unwrap().into()
}

#[track_caller]
fn line(home: &Home, arguments: &str, input: impl ToString) -> String {
    let run = run_line(home, arguments, input);
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout.trim_end().into()
}

/// While this is held, it is as if a refresher ran, and none starts.
fn refresher_lock(home: &Home) -> Lock {
    home.lock(format!("{DATA}/statusline/refresh.lock"))
}

/// Runs one refresher to its end, for another session, and lets no more start.
fn scan_once(home: &Home) -> Lock {
    home.text("statusline --refresh-for other other.jsonl");
    refresher_lock(home)
}
