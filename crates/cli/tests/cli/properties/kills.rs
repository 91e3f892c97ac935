//! Time only chooses where a kill falls. What is asserted holds wherever that is.

use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Instant;

use fastrand::Rng;
use itertools::iproduct;

use super::seeds;
use crate::home::{Home, Running};
use crate::recovery::{DataCopy, home_after};
use crate::stores::{Edit, claude};

const SIGKILL: i32 = 9;

/// An output that is full already, so that a run cannot end before it is killed.
fn full_output() -> (UnixStream, OwnedFd) {
    let (unread, mut output) = UnixStream::pair().unwrap();
    output.set_nonblocking(true).unwrap();
    while output.write(&[0; 4096]).is_ok() {}
    output.set_nonblocking(false).unwrap();
    (unread, output.into())
}

fn add_sessions(home: &Home, name: &str) {
    for session in 0..20 {
        let call = |call| claude::answer(&format!("{name}-{session}-{call}"), call, [7, 0, 0, 0]);
        let lines: Vec<_> = (0..10).map(|number| call(number).with("sessionId", format!("{name}-{session}"))).collect();
        home.log(format!(".claude/projects/-home-ada-shop/{name}{session}.jsonl"), &lines);
    }
}

/// The ledger and the archive hold logs that are gone, and other logs are new or have grown.
fn busy_home() -> Home {
    let home = home_after("sync");
    add_sessions(&home, "");
    home
}

/// Each of the `signs` is a file that shows a stage of the work. A kill falls soon after each, and others anywhere.
fn assert_no_kill_loses_anything(home: &Home, command: &str, signs: &[&str], copy: impl Fn(&str) -> DataCopy) {
    let outcome = |data: &DataCopy| {
        home.text(&format!("{command} {}", data.option));
        let run = home.run(&format!("export {}", data.option));
        let warnings = run.stderr.lines().filter(|line| line.starts_with("warning")).count();
        let hits = home.json(&format!("search otter --limit 0 {}", data.option))["hits"].as_array().unwrap().len();
        // A kill just after a damaged file was copied can leave it there twice.
        assert!(data.set_aside().iter().all(|(_, bytes)| *bytes == data.bytes), "{}", data.option);
        (run.stdout, warnings, hits, data.set_aside().is_empty())
    };
    let (undisturbed, began) = (copy("undisturbed"), Instant::now());
    home.text(&format!("{command} {}", undisturbed.option));
    let (length, whole) = (began.elapsed(), outcome(&undisturbed));

    let stages = signs.iter().chain(signs).map(Some).chain([None; 3]).enumerate();
    for (seed, (number, sign)) in iproduct!(seeds(), stages) {
        let (data, (_unread, output)) = (copy(&format!("seed {seed}, kill {number}")), full_output());
        let mut start = home.command(&format!("{command} {}", data.option));
        let (mut run, began) = (Running(start.stdout(output).stderr(Stdio::null()).spawn().unwrap()), Instant::now());
        while sign.is_some_and(|sign| !data.folder.join(sign).exists()) && began.elapsed() < 2 * length {
            std::thread::sleep(length / 1000);
        }
        let share = Rng::with_seed(seed << 8 | number as u64).f64();
        std::thread::sleep(length.mul_f64(if sign.is_some() { share.powi(2) / 8.0 } else { share }));
        run.0.kill().unwrap();
        assert_eq!(run.0.wait().unwrap().signal(), Some(SIGKILL));
        assert!(outcome(&data) == whole, "{}", data.option);
    }
}

#[test]
fn a_kill_during_a_report_loses_nothing() {
    let home = busy_home();
    let copy = |name: &str| DataCopy::new(&home, name, "ledger.db", |_| {});
    assert_no_kill_loses_anything(&home, "daily", &["ledger.db-journal"], copy);
}

#[test]
fn a_kill_during_a_sync_loses_nothing() {
    let home = busy_home();
    let copy = |name: &str| DataCopy::new(&home, name, "ledger.db", |_| {});
    assert_no_kill_loses_anything(&home, "sync", &["history.db-journal", "ledger.db-journal"], copy);
}

#[test]
fn a_kill_during_an_import_loses_nothing() {
    let (home, other) = (home_after("sync"), Home::new());
    add_sessions(&other, "other");
    other.text(&format!("export --conversations --bundle {}", home.path("other.bundle").display()));
    let copy = |name: &str| DataCopy::new(&home, name, "ledger.db", |_| {});
    assert_no_kill_loses_anything(&home, "import other.bundle", &["ledger.db-journal", "history.db-journal"], copy);
}

#[test]
fn a_kill_during_a_recovery_loses_nothing() {
    let home = busy_home();
    let copy = |name: &str| DataCopy::new(&home, name, "ledger.db", |bytes| bytes[..100].fill(0));
    assert_no_kill_loses_anything(&home, "daily", &["ledger.copying", "ledger.suspect"], copy);
}
