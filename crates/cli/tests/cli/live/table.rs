use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{event, read, rows, send, states};
use crate::home::Home;
use crate::stores::claude::{LOG, answer};
use crate::stores::{Edit, gemini};
use crate::watcher::Watcher;

#[test]
fn those_that_need_the_user_come_first_with_what_they_wait_for_and_their_cost() {
    let home = Home::new().with_log(LOG, &[answer("a", 0, [500_000, 0, 0, 0])]);
    send(&home, "codex", event("UserPromptSubmit", "done").with("prompt", "Tidy \u{1b}[31m up"));
    send(&home, "codex", event("Stop", "done"));
    send(&home, "qwen", event("StopFailure", "failed").with("error", "Overloaded"));
    send(
        &home,
        "claude",
        event("PermissionRequest", "one").with("tool_name", "Bash").with("tool_input.command", "rm -r build"),
    );
    send(&home, "claude", event("Notification", "one").with("notification_type", "permission_prompt"));
    send(&home, "droid", event("PreToolUse", "busy").with("tool_name", "Edit"));
    send(&home, "gemini", event("SessionStart", "new"));
    let expected = [
        "one waiting_for_input Approval: rm -r build",
        "failed errored Overloaded",
        "done standby Your next prompt",
        "busy editing null",
        "new idle null",
    ];
    assert_eq!(rows(&home, "sessions", &["session", "state", "waitsFor"]), expected);
    let sessions = home.json("live")["sessions"].take();
    assert_eq!((&sessions[0]["usage"]["totalCost"], &sessions[1]["usage"]), (&json!(1.5), &Value::Null));
    assert_eq!(
        (&sessions[0]["project"], &sessions[0]["attention"]["summary"]),
        (&json!("/home/ada/shop"), &json!("Approval required"))
    );

    let table = home.with_variable("COLUMNS", "120").text("live --agent claude,codex");
    let line = |start| table.lines().find(|line| line.starts_with(start)).unwrap_or_default();
    assert!(
        ["shop", "Waiting", "Approval: rm -r build", "$1.50"].iter().all(|part| line("claude").contains(part)),
        "{table}"
    );
    assert!(
        line("codex").contains("Tidy")
            && line("codex").ends_with('–')
            && line("qwen").is_empty()
            && !table.contains('\u{1b}')
    );
}

#[test]
fn an_agent_without_hooks_is_active_for_five_minutes_after_its_stores_last_write() {
    let home = Home::new().with_log(gemini::LOG, &[gemini::header("chat"), gemini::answer("a", 0, [10, 0, 5, 0])]);
    assert_eq!(states(&home), ["gemini chat active"]);
    assert!(home.text("live").contains("pawtrail hooks install") && !home.path(".codogotchi").exists());
    File::open(home.path(gemini::LOG)).unwrap().set_modified(SystemTime::now() - Duration::from_secs(301)).unwrap();
    assert!(home.text("live").starts_with("No agent is working or waiting."));
}

#[test]
fn following_prints_each_change_of_state_and_of_cost() {
    let home = Home::new().with_log(LOG, &[answer("a", 0, [1_000_000, 0, 0, 0])]);
    let live = Watcher::start(&home, "live --follow --json");
    let wait_for = |state: &str, cost: f64| {
        live.wait_for_a_line(|line| {
            let first = serde_json::from_str::<Value>(line).unwrap()["sessions"][0].take();
            first["state"] == state && first["usage"]["totalCost"] == cost
        })
    };
    wait_for("active", 3.0);
    send(&home, "claude", event("Stop", "one"));
    wait_for("standby", 3.0);
    home.log(LOG, &[answer("b", 1, [1_000_000, 0, 0, 0])]);
    wait_for("standby", 6.0);
    assert!(home.path(".codogotchi/state-transitions.log").exists());
}

#[test]
fn the_pets_level_is_earned_by_the_ledgers_tokens_each_counted_once() {
    let call = answer("a", 0, [2, 697_000, 200, 100]);
    let home = Home::new().with_log(LOG, &[call.clone(), call]);
    home.text("pet set rpg on");
    home.text("live --since 2030-01-01 --agent codex");
    let rpg = read(&home, ".codogotchi/rpg-state.json");
    assert_eq!((&rpg["level"], &rpg["level_fraction"]), (&json!(2), &json!(0.0)));
}

#[test]
fn neither_the_demo_nor_a_look_at_another_home_changes_its_folder() {
    let home = Home::new();
    let temporary = home.path("tmp");
    let home = home.with_variable("TMPDIR", temporary);
    send(&home, "codex", event("Stop", "real"));
    home.write(".codogotchi/state.json", "{}");
    let before = home.files(".codogotchi");
    assert_eq!(home.json("live --demo")["sessions"][0]["session"], "demo");
    assert_eq!(home.json("live --home .")["sessions"][0]["session"], "real");
    let home = home.with_variable("CODOGOTCHI_DEMO", "1");
    home.text("pet hide claude");
    assert_eq!((states(&home), home.files(".codogotchi")), (vec!["claude_code demo thinking".into()], before));
    let home = home.with_variable("CODOGOTCHI_DEMO", "");
    assert!(states(&home) == ["codex real standby"] && !home.path(".codogotchi/state.json").exists());
}
