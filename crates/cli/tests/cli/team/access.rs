//! Who may see and change what.

use serde_json::Value;

use super::server::Server;
use super::{answers, push};
use crate::stores::claude::{LOG, answer};

#[test]
fn a_member_reads_and_writes_only_their_own_rows_and_a_viewer_only_reads() {
    let server = Server::ready();
    let [ada, bob] = [("ada", 1440..1443), ("bob", 1442..1447)]
        .map(|(role, calls)| server.home(role, "pc").with_log(LOG, &answers(calls)));
    assert_eq!([push(&ada, ""), push(&bob, "")], [[3, 0, 0], [5, 0, 0]]);
    let viewer = server.home("vera", "pc");
    assert_eq!(viewer.tokens_by("user --team"), ["ada=300", "bob=500"]);
    assert_eq!(viewer.tokens_by("user --team --user BOB"), ["bob=500"]);
    assert_eq!(ada.tokens_by("user --team"), ["ada=300"]);
    assert!(ada.run("daily --team").stderr.contains("only its own calls"));
    assert!(viewer.run("team push").stderr.contains("`pawtrail team init --member vera`"));

    let before = server.dump();
    let tables =
        server.sql("owner", "SELECT tablename FROM pg_tables WHERE schemaname = 'pawtrail' AND tablename <> 'setup'");
    assert_eq!(tables.lines().count(), 11);
    for table in tables.lines() {
        let whose = format!("SELECT DISTINCT member FROM pawtrail.{table} ORDER BY 1");
        assert_eq!([server.sql("ada", &whose), server.sql("vera", &whose)], ["ada", "ada\nbob"], "{table}");
        let as_bobs = format!(
            "CREATE TEMP TABLE mine AS TABLE pawtrail.{table}; UPDATE mine SET member = 'bob';
            INSERT INTO pawtrail.{table} TABLE mine"
        );
        let refusal = server.refusal("ada", &as_bobs);
        assert!(refusal.contains("row-level security") || refusal.contains("permission denied"), "{refusal}");
        assert!(server.refusal("vera", &format!("DELETE FROM pawtrail.{table}")).contains("permission denied"));
    }
    server.sql("ada", "DELETE FROM pawtrail.call WHERE member = 'bob'");
    for statement in ["DELETE FROM pawtrail.shared", "TRUNCATE pawtrail.call", "UPDATE pawtrail.setup SET version = 9"]
    {
        assert!(server.refusal("ada", statement).contains("permission denied"), "{statement}");
    }
    let rows = |dump: String| dump.lines().filter(|line| !line.starts_with('\\')).map(String::from).collect::<Vec<_>>();
    assert_eq!(rows(server.dump()), rows(before));

    server.sql("owner", "REVOKE pawtrail_member FROM bob");
    assert!(bob.run("daily --team").stderr.contains("`bob` may not read"));
    assert_eq!(viewer.tokens_by("user --team"), ["ada=300", "bob=500"]);
}

#[test]
fn a_call_that_two_members_hold_counts_for_each_and_is_flagged_while_both_do() {
    let server = Server::ready();
    let ada = server.home("ada", "pc").with_log(LOG, &answers(0..2));
    let bob = server.home("bob", "pc").with_log(LOG, &[answer("1", 1, [900, 0, 0, 0])]);
    let viewer = server.home("vera", "pc");
    assert_eq!([push(&ada, ""), push(&bob, "")], [[2, 0, 0], [1, 0, 0]]);
    assert_eq!(viewer.tokens_by("user --team"), ["ada=200", "bob=900"]);
    assert!(viewer.json("daily --team")["warnings"][0].as_str().unwrap().contains("(ada 1, bob 1)"));
    assert!(ada.run("daily --team").stderr.contains("(ada 1)"));
    let exported = viewer.text("export --team --user ada");
    let flags = exported.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["shared"].clone());
    assert_eq!(flags.collect::<Vec<_>>(), [false, true]);

    bob.text("forget --session one --usage --yes");
    assert_eq!(push(&bob, ""), [0, 0, 1]);
    let after = viewer.json("daily --team");
    assert_eq!((&after["totals"]["totalTokens"], after["warnings"].as_array().unwrap().len()), (&200.into(), 0));
}

#[test]
fn two_teams_in_one_cluster_have_roles_of_their_own() {
    let server = Server::ready();
    server.sql("postgres", "CREATE DATABASE other OWNER owner");
    let other = |role| server.url(role).replace("/pawtrail", "/other");
    let made = server.home("owner", "pc").json(&format!("team init {}", other("owner")));
    assert_eq!(made["viewerRole"], "pawtrail_viewer_other");
    assert!(server.home("vera", "pc").run(&format!("daily --team={}", other("vera"))).stderr.contains("may not read"));
}

#[test]
fn init_can_be_repeated_and_another_version_is_left_alone() {
    let server = Server::bare();
    let (owner, ada) = (server.home("owner", "pc"), server.home("ada", "pc"));
    assert!(ada.run("team push").stderr.contains("not set up"));
    assert!(ada.run("team init").stderr.contains("permission denied"));
    assert!(owner.run("team init --member nobody").stderr.contains("\"nobody\" does not exist"));
    assert_eq!([&owner, &owner, &ada].map(|home| home.json("team init")["changed"].clone()), [true, false, false]);
    assert_eq!(ada.run("team init --viewer ada").status, 1);
    assert_eq!(owner.text("daily --team"), "No calls match.\n");
    server.sql("owner", "UPDATE pawtrail.setup SET version = version + 1");
    for command in ["team init", "team push", "daily --team"] {
        assert!(owner.run(command).stderr.contains("a newer pawtrail"), "{command}");
    }
}

#[test]
fn no_row_or_lock_of_one_member_spoils_a_report_unnoticed() {
    let server = Server::ready();
    let home = server.home("ada", "pc").with_log(LOG, &answers(0..1));
    push(&home, "");
    for table in ["call", "quarter_sum", "day_sum"] {
        for change in ["web_searches = 1", "output = 1", "input = 9223372036854775807", "input = -1", "reasoning = 1"] {
            let copy = format!("CREATE TEMP TABLE mine AS TABLE pawtrail.{table}; UPDATE mine SET {change}");
            let refusal = server.refusal("ada", &format!("{copy}; INSERT INTO pawtrail.{table} TABLE mine"));
            assert!(refusal.contains("in_bounds"), "{refusal}");
        }
    }
    let _lock = server.locked("ACCESS EXCLUSIVE");
    assert!(home.run("daily --team").stderr.contains("keeps its tables locked"));
}
