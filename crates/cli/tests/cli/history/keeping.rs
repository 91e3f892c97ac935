use std::process::Stdio;

use super::{answer, with_prompts};
use crate::home::{CONFIG, DATA, Home, Running};
use crate::stores::{Edit, claude, codex};
use crate::watcher::Watcher;

#[test]
fn only_the_first_use_says_what_is_copied_and_until_then_the_overview_warns() {
    let home = with_prompts(&["otter"]).with_log(claude::LOG, &[answer("a", 1, "hi")]);
    std::fs::File::open(home.path(claude::LOG)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(home.text("").contains("soon delete 1 conversation; `pawtrail sync`"));
    assert!(!home.path(DATA).join("history.db").exists());
    assert!(home.run("sync").stderr.contains("history.db"));
    assert_eq!(home.run("sync").stderr, "");
    assert!(!home.text("").contains("soon delete"));
}

#[test]
fn a_sync_with_nothing_new_writes_nothing_and_its_usage_is_a_reports() {
    let (home, apart) = (Home::fixture(), Home::fixture());
    home.text("sync");
    let before = home.files(DATA);
    assert_eq!(home.text("sync"), "Up to date.\n");
    assert_eq!(home.totals(), apart.totals());
    assert!(home.files(DATA) == before);
}

#[cfg(unix)]
#[test]
fn every_file_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let home = with_prompts(&["otter"]);
    home.text("sync");
    for name in home.files(DATA).into_keys().chain(["".into(), "index".into()]) {
        assert_eq!(home.path(DATA).join(&name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name:?}");
    }
}

#[test]
fn history_can_be_off_for_all_projects_or_for_some() {
    let home = with_prompts(&["otter"]).with_log(claude::LOG, &[answer("a", 1, "hi")]);
    home.log(
        ".claude/projects/p/two.jsonl",
        &[claude::user("q", 0, "otter").with("sessionId", "two").with("cwd", "/home/ada/blog")],
    );
    home.write(CONFIG, "[history]\nenabled = false");
    home.text("sync");
    assert!(home.run("search otter").stderr.contains("history is off") && !home.path(DATA).join("history.db").exists());

    home.write(CONFIG, "[history]\nexclude = ['shop']");
    assert_eq!(home.json("sync")["messagesAdded"], 1);
    assert_eq!((home.hits("otter", "session"), home.tokens()), (vec!["two".into()], 2000));
    home.write(CONFIG, "");
    assert_eq!(home.hits("otter", "session").len(), 2);
}

#[test]
fn a_kill_in_mid_sync_loses_nothing() {
    let home = Home::new();
    for session in 0..20 {
        let line = |number| {
            answer(&format!("{session}-{number}"), number, &"otter ".repeat(200)).with("sessionId", session.to_string())
        };
        home.log(format!(".claude/projects/p/{session}.jsonl"), &(0..20).map(line).collect::<Vec<_>>());
    }
    // Each of these shows that one more stage of the sync has begun.
    for sign in ["history.db", "history.db-journal", "ledger.db", "index", "index/meta.json"] {
        let _ = std::fs::remove_dir_all(home.path(DATA));
        let mut sync = Running(home.command("sync").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        while !home.path(DATA).join(sign).exists() && sync.0.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        drop(sync);
        assert_eq!((home.hits("otter --limit 0", "role").len(), home.tokens()), (400, 800_000), "killed at {sign}");
    }
}

#[test]
fn watching_sees_appends_and_roots_that_appear_later() {
    let home = with_prompts(&["otter"]);
    let watcher = Watcher::start(&home, "sync --watch");
    let wait_for_a_message = || watcher.wait_for("kept 1 new message");
    wait_for_a_message();
    home.log(claude::LOG, &[claude::user("b", 1, "heron")]);
    wait_for_a_message();
    let said = codex::line(0, "event_msg", serde_json::json!({ "type": "user_message", "message": "stoat" }));
    home.log(codex::log("new"), &[codex::meta("new", 0), said]);
    wait_for_a_message();

    drop(watcher);
    [".claude", ".codex"].iter().for_each(|store| std::fs::remove_dir_all(home.path(store)).unwrap());
    assert_eq!(home.messages(), ["prompt: otter", "prompt: heron", "prompt: stoat"]);
}
