//! Pushes that meet each other, or are cut short.

use std::process::Stdio;

use itertools::Itertools;

use super::server::Server;
use super::{answers, push};
use crate::home::{Home, Running};
use crate::input_limits::{command, run, zstd_bomb};
use crate::stores::claude::LOG;

const ROWS: &str = "SELECT (SELECT count(*) FROM pawtrail.call), (SELECT count(*) FROM pawtrail.parcel)";

fn start_push(home: &Home) -> Running {
    Running(home.command("team push").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

#[test]
fn eight_pushers_at_once_count_each_call_once_for_each_member() {
    let server = Server::ready();
    // Each machine has half of the next one's calls, so ada holds 0 to 250 and bob 200 to 450.
    let home = |place: i64| {
        let home = server.home(if place < 4 { "ada" } else { "bob" }, &format!("m{place}"));
        home.with_log(LOG, &answers(place * 50..place * 50 + 100))
    };
    let (homes, barrier) = ((0..8).map(home).collect_vec(), server.barrier());
    let mut pushes = homes.iter().map(start_push).collect_vec();
    server.wait_for_blocked(8);
    drop(barrier);
    assert!(pushes.iter_mut().all(|push| push.0.wait().unwrap().success()));

    let viewer = server.home("vera", "desk");
    assert_eq!(viewer.tokens_by("user --team"), ["ada=25000", "bob=25000"]);
    assert!(viewer.run("daily --team").stderr.contains("100 calls in this answer (ada 50, bob 50)"));
    assert!(homes.iter().all(|home| push(home, "") == [0; 3]));
}

#[test]
fn a_kill_in_mid_push_loses_and_doubles_nothing() {
    let server = Server::ready();
    let home = server.home("ada", "laptop").with_log(LOG, &answers(0..10));
    push(&home, "");
    home.log(LOG, &answers(10..500));
    let (barrier, pusher) = (server.barrier(), start_push(&home));
    server.wait_for_blocked(1);
    drop((pusher, barrier));
    server.wait_for("SELECT count(*) FROM pg_stat_activity WHERE usename = 'ada'", "0");
    assert_eq!(server.sql("ada", ROWS), "10|1");
    assert_eq!(push(&home, ""), [490, 0, 0]);
    assert_eq!(home.tokens_by("user --team"), ["ada=50000"]);
}

#[test]
fn a_server_that_crashes_in_mid_push_loses_and_doubles_nothing() {
    let server = Server::ready();
    let home = server.home("ada", "laptop").with_log(LOG, &answers(0..10));
    push(&home, "");
    home.log(LOG, &answers(10..500));
    let (_barrier, mut pusher) = (server.barrier(), start_push(&home));
    server.wait_for_blocked(1);
    assert!(server.control("restart", "").status.success());
    // It tries again by itself, but gives up on a server that is slow to come back.
    let by_itself = pusher.0.wait().unwrap().success();
    assert_eq!(push(&home, ""), [if by_itself { 0 } else { 490 }, 0, 0]);
    assert_eq!(server.sql("ada", ROWS), "500|2");
    assert_eq!(home.tokens_by("user --team"), ["ada=50000"]);
}

#[test]
fn a_push_whose_connection_is_cut_tries_again() {
    let server = Server::ready();
    let home = server.home("ada", "laptop").with_log(LOG, &answers(0..10));
    let (barrier, mut pusher) = (server.barrier(), start_push(&home));
    server.wait_for_blocked(1);
    server.sql("postgres", "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = 'ada'");
    drop(barrier);
    assert!(pusher.0.wait().unwrap().success());
    assert_eq!(server.sql("ada", ROWS), "10|1");
}

#[test]
fn records_that_unpack_too_far_are_refused() {
    let server = Server::ready();
    let home = server.home("ada", "laptop").with_log(LOG, &answers(0..10));
    push(&home, "");
    server.sql("postgres", &format!("UPDATE pawtrail.parcel SET records = '\\x{}'", hex::encode(zstd_bomb())));
    home.log(LOG, &answers(10..20));
    let run = run(&mut command(&home, "team push"));
    assert!(run.status == 1 && run.stderr.contains("more than the limit of 256 MiB"), "{}", run.stderr);
}
