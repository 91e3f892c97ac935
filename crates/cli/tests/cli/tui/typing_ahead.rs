//! Keys that come before what they act on. A lock keeps that from coming until they have been read.

use super::{Terminal, dashboard, two_agents};
use crate::home::{DATA, Home, Lock};
use crate::stores::claude;

fn hold_up_copying(home: &Home) -> Lock {
    home.text("sync");
    home.lock(format!("{DATA}/history.lock"))
}

fn long_session() -> Home {
    let turn = |number: i64| {
        let answer = claude::answer(&format!("a{number}"), number, [0, 0, 0, 1000]);
        [claude::user(&format!("p{number}"), number, format!("Request {number}.")), answer]
    };
    Home::new().with_log(claude::LOG, &(1..=99).flat_map(turn).collect::<Vec<_>>())
}

#[test]
fn tabs_do_not_wait_for_the_first_scan_and_other_keys_do() {
    let home = two_agents();
    let ledger = home.lock(format!("{DATA}/ledger.lock"));
    let terminal = Terminal::running(&home, &home.command("tui --since 2026-01-01"));
    terminal.shows(&["Reading your agents' logs"]);
    terminal.press("4");
    terminal.shows(&["F1 help"]);
    terminal.press("Escape 2 Down Enter");
    terminal.shows(&["q quit"]);
    drop(ledger);
    terminal.shows(&["Total", "$2.90"]);
}

#[test]
fn quitting_does_not_wait_behind_other_keys() {
    for key in ["q", "C-c"] {
        let home = two_agents();
        let _ledger = home.lock(format!("{DATA}/ledger.lock"));
        let terminal = Terminal::running(&home, &home.command("tui"));
        terminal.shows(&["Reading your agents' logs"]);
        terminal.press(&format!("Down Enter {key}"));
        terminal.is_given_back(0);
    }
}

#[test]
fn a_transcript_takes_the_keys_that_came_before_it() {
    let keys = "3 Enter n n NPage Down";
    let body = |screen: String| screen.lines().skip(1).collect::<Vec<_>>().join("\n");
    let home = long_session();
    let patient = dashboard(&home);
    patient.press("3 Enter");
    patient.shows(&["turn 1 of 99"]);
    patient.press("n n");
    patient.shows(&["turn 3 of 99"]);
    patient.press("NPage Down ?");
    let expected = body(patient.shows(&["Esc closes"]));
    assert!(!expected.contains("turn 3 of 99"), "{expected}");

    let home = long_session();
    let copying = hold_up_copying(&home);
    let hasty = dashboard(&home);
    hasty.press(&format!("3 Enter End Escape {keys} ?"));
    hasty.shows(&["Esc closes"]);
    drop(copying);
    hasty.until(&expected, |screen| body(screen.into()) == expected);
}

#[test]
fn enter_opens_a_hit_that_has_yet_to_be_found() {
    let home = long_session();
    let copying = hold_up_copying(&home);
    let terminal = dashboard(&home);
    terminal.press("/ 42 Enter n n");
    terminal.shows(&["Conversations are still being copied"]);
    terminal.shows(&["/ 42"]);
    drop(copying);
    terminal.shows(&["turn 44 of 99"]);
}
