//! The status line leaves every other store to one background process.

use std::fs;

use jiff::Timestamp;

use super::{answer, codex_call, configure, home_with, line, payload, refresher_lock, scan_once, start_line};
use crate::clock::wait_until;
use crate::home::{DATA, Home};
use crate::stores::claude::LOG;
use crate::stores::opencode::DATABASE;

const COSTS: &str = "--template '{session} {today}'";

fn date_the_last_scan(home: &Home, millis: i64) {
    let done = home.path(format!("{DATA}/statusline/refresh.done"));
    pawtrail_scan::cache::store(&done, &(millis, true, Vec::<u8>::new())).unwrap();
}

#[test]
fn costs_are_unknown_with_no_ledger_and_lower_bounds_before_a_scan_has_ended() {
    let home = home_with("").with_log(LOG, &[answer("a", 5, 1)]);
    codex_call(&home, "t");
    let (lock, costs) = (refresher_lock(&home), || line(&home, COSTS, payload(&home)));
    assert_eq!(costs(), "– –");
    // As when a first scan has made the ledger, and is still to fill it.
    home.text(&format!("export --bundle empty.bundle --home .config --data-dir {DATA}"));
    assert_eq!(costs(), "≥$1.50 ≥$1.50");
    drop(lock);
    let _lock = scan_once(&home);
    assert_eq!(costs(), "$1.50 $2.90");
    fs::remove_file(home.path(format!("{DATA}/ledger.db"))).unwrap();
    assert_eq!(costs(), "– –");
}

#[test]
fn other_agents_come_in_through_the_background() {
    let home = home_with("").with_log(LOG, &[answer("a", 5, 1)]);
    codex_call(&home, "t");
    assert_eq!(line(&home, COSTS, payload(&home)), "$1.50 $2.90");
    drop(refresher_lock(&home));
    codex_call(&home, "u");
    assert_eq!(line(&home, COSTS, payload(&home)), "$1.50 $2.90", "no scan is due yet");
    wait_until(|| line(&home, &format!("{COSTS} --refresh-interval 0"), payload(&home)) == "$1.50 $4.30");
    refresher_lock(&home);
}

#[cfg(unix)]
#[test]
fn no_second_scan_starts_while_one_runs_and_no_line_waits_for_it() {
    let home = home_with("").with_log(LOG, &[answer("a", 5, 1)]).with_variable("PATH", "/usr/bin:/bin");
    drop(scan_once(&home));
    home.write("slow/log.txt", "x");
    let script = "echo >>~/scans; while [ -e ~/slow/log.txt ]; do sleep 0.1; done";
    let plugin = format!("roots = ['~/slow']\nfiles = '*.txt'\ntimeout = 600\ncommand = ['sh', '-c', '{script}']");
    configure(&home, &format!("[plugins.slow]\n{plugin}"));
    let many_lines = || {
        date_the_last_scan(&home, Timestamp::now().as_millisecond());
        for line in [0; 8].map(|_| start_line(&home, &format!("{COSTS} --refresh-interval 0"), payload(&home))) {
            assert_eq!(line.wait_with_output().unwrap().stdout, b"$1.50 $1.50\n");
        }
    };
    many_lines();
    wait_until(|| {
        many_lines();
        home.path("scans").exists()
    });
    many_lines();
    assert_eq!(fs::read_to_string(home.path("scans")).unwrap(), "\n");
    fs::remove_file(home.path("slow/log.txt")).unwrap();
    refresher_lock(&home);
}

#[test]
fn a_store_that_cannot_be_read_makes_todays_cost_a_lower_bound() {
    let home = home_with("").with_log(LOG, &[answer("a", 5, 1)]);
    home.write(DATABASE, "no database ".repeat(999));
    let _lock = scan_once(&home);
    assert_eq!(line(&home, COSTS, payload(&home)), "$1.50 ≥$1.50");
    assert_eq!(line(&home, &format!("{COSTS} --agent claude"), payload(&home)), "$1.50 $1.50");
}

#[test]
fn a_scan_is_recent_by_the_interval_that_was_asked_for() {
    let home = home_with("").with_log(LOG, &[answer("a", 5, 1)]);
    let _lock = scan_once(&home);
    date_the_last_scan(&home, super::in_minutes(-10) * 1000);
    let costs = |seconds: u32| line(&home, &format!("{COSTS} --refresh-interval {seconds}"), payload(&home));
    assert_eq!([costs(15), costs(7200)], ["≥$1.50 ≥$1.50", "$1.50 $1.50"]);
}
