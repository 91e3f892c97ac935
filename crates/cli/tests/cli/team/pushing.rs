//! What a push sends, and what the server then counts.

use itertools::Itertools;
use serde_json::json;
use std::fs;

use super::server::Server;
use super::{answers, push};
use crate::every_agent::fixture;
use crate::home::{CONFIG, DATA, Home};
use crate::stores::Edit;
use crate::stores::claude::{LOG, MODEL, answer, cost_state, user};
use crate::watcher::Watcher;

const STORE: &str = "Library/Application Support/catpaw-moon/catpaw-memory-1001.db";

#[test]
fn only_what_is_new_or_corrected_is_sent() {
    let server = Server::ready();
    let home = server.home("ada", "laptop").with_log(LOG, &answers(0..50));
    let would_go = || home.json("team push --dry-run")["sources"].as_array().unwrap().clone();
    assert_eq!(would_go()[0]["calls"].as_array().unwrap().len(), 50);
    assert_eq!(server.sql("owner", "SELECT count(*) FROM pawtrail.member"), "0");
    assert_eq!([push(&home, ""), push(&home, "")], [[50, 0, 0], [0, 0, 0]]);
    assert!(would_go().is_empty());

    home.log(LOG, &[answer("49", 49, [100, 0, 0, 7]), answer("50", 50, [1, 0, 0, 0])]);
    let outputs =
        would_go()[0]["calls"].as_array().unwrap().iter().map(|call| call["tokens"]["output"].clone()).collect_vec();
    assert_eq!(outputs, [7, 0]);
    assert_eq!(push(&home, ""), [1, 1, 0]);
    assert_eq!(server.sql("ada", "SELECT count(*) FROM pawtrail.call GROUP BY xmin::text ORDER BY 1"), "2\n49");
    assert_eq!(home.tokens_by("user --team"), ["ada=5008"]);

    // A log that its agent deletes was billed all the same, and so was one that a new ledger has never seen.
    fs::remove_dir_all(home.path(".claude")).unwrap();
    assert_eq!([push(&home, ""), push(&home, "--data-dir new")], [[0; 3]; 2]);
    assert_eq!(home.tokens_by("user --team"), ["ada=5008"]);
    assert_eq!(home.run("team push --since 7d").status, 2);
}

#[test]
fn a_members_machines_are_settled_together_in_any_order() {
    let server = Server::ready();
    // The total on the desk includes calls that only the laptop still has.
    let logs = [answers(0..30), [answers(20..40), vec![cost_state(MODEL, [4500, 0, 0, 0])]].concat()];
    for (role, order) in [("ada", [0, 1]), ("bob", [1, 0])] {
        for place in order {
            push(&server.home(role, ["laptop", "desk"][place]).with_log(LOG, &logs[place]), "");
        }
        let reader = server.home(role, "any");
        assert_eq!(reader.tokens_by("machine --team"), ["desk=1500", "laptop=3000"], "{role}");
        assert_eq!(reader.json("daily --team")["totals"]["coarseTokens"], 500);
    }
}

#[test]
fn a_snapshots_deletions_reach_the_server_and_no_older_copy_brings_them_back() {
    let server = Server::ready();
    let (home, setup) = fixture("catpaw");
    let (home, on) = (home.with_variable("PAWTRAIL_TEAM_URL", server.url("ada")), format!("{setup} --agent catpaw"));
    assert_eq!(push(&home, &setup), [0; 3], "an agent that is off is not pushed");
    assert_eq!(push(&home, &on), [3, 0, 0]);
    assert_eq!(home.tokens_by("agent --team"), ["catpaw=589"]);
    let importer = server.home("ada", "desk");
    home.text(&format!("export --bundle {} {on}", importer.path("old.bundle").display()));
    importer.text("import old.bundle");
    let as_bob = format!("{} --agent catpaw", server.url("bob"));
    assert_eq!([push(&importer, "--agent catpaw"), push(&importer, &as_bob)], [[0; 3], [3, 0, 0]]);

    let store = rusqlite::Connection::open(home.path(STORE)).unwrap();
    store.execute_batch("DELETE FROM ui_sdk_messages WHERE conversation_id = 'c2'").unwrap();
    drop(store);
    assert_eq!(push(&home, &on), [0, 0, 1]);
    fs::remove_file(home.path(STORE)).unwrap();
    assert_eq!(push(&home, &on), [0, 0, 1]);
    assert_eq!(push(&importer, "--agent catpaw"), [0; 3]);
    assert_eq!(home.tokens_by("agent --team"), ["catpaw=9"]);
    assert_eq!(push(&home, &format!("{as_bob} {setup}")), [0, 0, 2], "the older copy may also come first");
}

#[test]
fn a_restored_ledger_takes_what_a_snapshot_drops_off_the_server() {
    let server = Server::ready();
    let home = fixture("catpaw").0.with_variable("PAWTRAIL_TEAM_URL", server.url("ada"));
    let on = "--platform macos --agent catpaw";
    assert_eq!(push(&home, on), [3, 0, 0]);
    home.text(&format!("export --bundle backup {on}"));
    fs::remove_dir_all(home.path(DATA)).unwrap();
    home.text("import backup");
    assert_eq!(push(&home, on), [0; 3]);
    fs::remove_file(home.path(STORE)).unwrap();
    assert_eq!(push(&home, on), [0, 0, 2]);
    assert_eq!(home.tokens_by("agent --team"), ["catpaw=9"]);
    assert_eq!(home.json(&format!("team push --dry-run {on}"))["sources"], json!([]));
}

#[test]
fn what_is_forgotten_on_one_machine_leaves_the_server_and_stays_away() {
    let server = Server::ready();
    let secret = [answer("x", 0, [7, 0, 0, 0]).with("sessionId", "f00d").with("cwd", "/home/ada/merger")];
    let [laptop, desk] = ["laptop", "desk"].map(|name| server.home("ada", name).with_log(LOG, &answers(0..2)));
    for home in [&laptop, &desk] {
        home.log(".claude/projects/merger/f00d.jsonl", &secret);
        push(home, "");
    }
    laptop.text("forget --project merger --usage --yes");
    assert_eq!(laptop.json("team push --dry-run")["forgotten"]["calls"].as_array().unwrap().len(), 1);
    assert_eq!(push(&laptop, ""), [0, 0, 1]);
    assert!(server.dump().contains("shop") && !server.dump().contains("merger"));
    desk.log(LOG, &answers(2..3));
    assert_eq!(push(&desk, ""), [1, 0, 0]);
    assert_eq!(desk.tokens_by("project --team"), ["shop=300"]);
}

#[test]
fn no_text_title_branch_or_path_leaves_the_machine() {
    let server = Server::ready();
    let home = server.home("ada", "laptop");
    fs::create_dir_all(home.path("private/shop/.git")).unwrap();
    let said = answer("a", 1, [9, 0, 0, 0]).with("message.content", json!([{ "type": "text", "text": "private" }]));
    let placed = |line: serde_json::Value| {
        let line = line.with("cwd", home.path("private/shop/private").to_str().unwrap());
        line.with("gitBranch", "private").with("sessionId", "-home-private-shop")
    };
    let local = answer("b", 2, [1, 0, 0, 0]).with("message.model", "/home/private/qwen.gguf");
    home.log(".claude/projects/private/private.jsonl", &[user("u", 0, "private"), said, local].map(placed));
    let shown = [home.text("team push --dry-run --json"), home.text("team push --dry-run --format csv")];
    push(&home, "");

    for text in shown.into_iter().chain([server.dump()]) {
        assert!(text.contains("shop") && text.contains("qwen.gguf") && !text.contains("private"), "{text}");
    }
    home.append(CONFIG, "[prices.'/home/private/qwen.gguf']\ninput = 1000000\noutput = 0\n");
    let own = home.json("daily --team --model /home/private/qwen.gguf --session=-home-private-shop");
    assert_eq!((&own["totals"]["calls"], &own["totals"]["totalCost"]), (&json!(1), &json!(1.0)));
    for (question, cause) in [("--by branch", "never leave"), ("--by day --project /home/ada", "by name only")] {
        let run = home.run(&format!("report --team {question}"));
        assert!(run.status == 2 && run.stderr.contains(cause), "{}", run.stderr);
    }
    assert_eq!(home.run("export --team --bundle out").status, 2);
    assert!(home.run("search --team word").stderr.contains("only usage"));
}

#[test]
fn a_renamed_machine_keeps_its_calls() {
    let server = Server::ready();
    let home = server.home("ada", "laptop").with_log(LOG, &answers(0..2));
    push(&home, "");
    home.write(CONFIG, "machine = 'travel'");
    assert_eq!(push(&home, ""), [0, 2, 0]);
    assert_eq!(home.tokens_by("machine --team"), ["travel=200"]);

    home.files(DATA).iter().for_each(|(name, bytes)| home.write(home.path("moved").join(name), bytes));
    home.write(CONFIG, "machine = 'voyage'");
    assert_eq!(push(&home, "--data-dir moved"), [0, 2, 0]);
    assert_eq!(home.tokens_by("machine --team"), ["voyage=200"]);
}

#[test]
fn watching_pushes_each_change_and_outlives_a_restart() {
    let server = Server::ready();
    let home = server.home("ada", "laptop").with_log(LOG, &answers(0..1));
    let watcher = Watcher::start(&home, "team push --watch");
    // The first push must be over, and not only committed.
    watcher.wait_for_a_line(|_| true);
    assert_eq!(server.sql("ada", "SELECT count(*) FROM pawtrail.call"), "1");
    assert!(server.control("stop", "").status.success());
    home.log(LOG, &answers(1..3));
    assert!(server.control("start", "").status.success());
    server.wait_for("SELECT count(*) FROM pawtrail.call", "3");
}

#[test]
fn a_dry_run_needs_no_server() {
    let shown = Home::new().with_log(LOG, &answers(0..2)).text("team push --dry-run");
    assert!(shown.contains("2 records and 0 running totals would go") && shown.contains("shop"), "{shown}");
}
