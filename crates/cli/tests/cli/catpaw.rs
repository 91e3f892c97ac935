//! CatPaw is opt-in, and each of its databases is a snapshot.

use std::fs;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::every_agent::fixture;
use crate::home::Home;

const DOMESTIC: &str = "Library/Application Support/catpaw-moon/catpaw-memory-1001.db";
const OVERSEAS: &str = "Library/Application Support/catpaw-overseas/catpaw-memory-ada_2.db";
const ON: &str = "--home . --platform macos --agent catpaw";
const FIXTURE_TOKENS: u64 = 520 + 60 + 9;

fn new_home() -> Home {
    fixture("catpaw").0
}

fn change(home: &Home, statements: &str) {
    Connection::open(home.path(DOMESTIC)).unwrap().execute_batch(statements).unwrap();
}

/// The tokens and the number of warnings.
fn outcome(home: &Home, options: &str) -> (u64, usize) {
    let report = home.json(&format!("daily {options}"));
    (report["totals"]["totalTokens"].as_u64().unwrap(), report["warnings"].as_array().unwrap().len())
}

#[test]
fn it_is_off_until_it_is_named_or_enabled_and_both_roots_show_meanwhile() {
    let home = new_home();
    assert_eq!(outcome(&home, "--home . --platform macos"), (0, 0));
    let health = &home.json("agents catpaw --home . --platform windows")["agents"][0];
    let root = |name| json!({ "path": home.path("").canonicalize().unwrap().join("AppData/Roaming").join(name), "exists": false });
    assert_eq!(health["status"], "off");
    assert_eq!(health["roots"], json!([root("catpaw-moon"), root("catpaw-overseas")]));
    assert!(home.text("agents --home . --platform windows").contains("catpaw-overseas"));
    home.write("on.toml", "agents.catpaw.enabled = true");
    assert_eq!(outcome(&home, "--home . --platform macos --config on.toml"), (FIXTURE_TOKENS, 0));
}

#[test]
fn windows_has_the_roaming_folder_whatever_appdata_says_and_linux_has_no_root() {
    let home = new_home().with_variable("APPDATA", "/nowhere");
    for folder in ["AppData/Roaming", ".config"] {
        fs::copy(home.path(OVERSEAS), home.place(format!("{folder}/catpaw-overseas/catpaw-memory-1.db"))).unwrap();
    }
    assert_eq!(outcome(&home, "--platform linux --agent catpaw"), (0, 0));
    assert_eq!(outcome(&home, "--platform windows --agent catpaw"), (9, 0));
}

#[test]
fn only_an_accounts_file_is_read_and_a_root_may_hold_256() {
    let home = new_home();
    let copy = |scope: &str| fs::copy(home.path(OVERSEAS), home.path(OVERSEAS.replace("ada_2", scope))).unwrap();
    for scope in
        ["anon", "", "ada copy", "ada.old"].map(String::from).into_iter().chain((1..256).map(|n| n.to_string()))
    {
        copy(&scope);
    }
    assert_eq!(outcome(&home, ON), (FIXTURE_TOKENS + 255 * 9, 0));
    copy("one-more");
    assert_eq!(outcome(&home, ON), (FIXTURE_TOKENS + 255 * 9, 1));
}

#[test]
fn a_doubtful_row_keeps_the_last_snapshot() {
    for edit in [
        "payload = json_set(payload, '$.extra.contextInfo.usage.totalTokens', 61)",
        "payload = json_set(payload, '$.extra.contextInfo.usage.totalTokens', 61, '$.extra.contextInfo.totalUsageTokens', '60')",
        "payload = json_set(payload, '$.extra.contextInfo.usage.promptTokens', 50.5)",
        "payload = json_remove(payload, '$.extra.contextInfo.usage.cacheReadTokens')",
        "payload = '{'",
        "schema_version = 2",
        "message_id = ''",
    ] {
        let home = new_home();
        assert_eq!(outcome(&home, ON), (FIXTURE_TOKENS, 0));
        change(&home, "DELETE FROM ui_sdk_messages WHERE conversation_id = 'c1'");
        change(&home, &format!("UPDATE ui_sdk_messages SET {edit}"));
        assert_eq!(outcome(&home, ON), (FIXTURE_TOKENS, 1), "{edit}");
    }
}

#[test]
fn a_good_read_replaces_a_snapshot_and_a_removed_file_clears_it() {
    let home = new_home();
    assert_eq!(outcome(&home, ON), (FIXTURE_TOKENS, 0));
    change(
        &home,
        "DELETE FROM ui_sdk_messages WHERE conversation_id = 'c2'; UPDATE sessions SET extra = json_set(extra, '$.persistedModelId', 64)",
    );
    assert_eq!(home.tokens_by(&format!("model {ON}")), ["catpaw-overseas-model-91=9", "deepseek-v4-pro=520"]);
    fs::remove_file(home.path(DOMESTIC)).unwrap();
    assert_eq!(outcome(&home, ON), (9, 0));
}

#[test]
fn exactly_the_budget_of_rows_passes() {
    let home = new_home();
    let add = |first: u32, last: u32| {
        let numbers = format!("WITH RECURSIVE n(i) AS (SELECT {first} UNION ALL SELECT i + 1 FROM n WHERE i < {last})");
        let like_a2 = "SELECT 'c3', i, i, role, payload, 1, 1, 1 FROM n, ui_sdk_messages WHERE message_id = 'a2'";
        change(&home, &format!("{numbers} INSERT INTO ui_sdk_messages {like_a2}"));
    };
    add(4, 100_000);
    assert_eq!(outcome(&home, ON), (FIXTURE_TOKENS + 99_997 * 60, 0));
    add(100_001, 100_001);
    assert_eq!(outcome(&home, ON), (FIXTURE_TOKENS + 99_997 * 60, 1));
}

#[test]
fn auto_and_unknown_numbers_take_only_the_users_own_price() {
    let home = new_home();
    let unpriced =
        |options: &str| -> Value { home.json(&format!("daily {ON} {options}"))["totals"]["unpricedModels"].take() };
    assert_eq!(unpriced(""), json!(["auto", "catpaw-overseas-model-91"]));
    home.write("own.toml", "prices.catpaw-overseas-model-91 = { input = 1, output = 2 }");
    assert_eq!(unpriced("--config own.toml"), json!(["auto"]));
}

#[test]
fn exactly_the_budget_of_bytes_passes() {
    const USAGE: &str =
        r#"{"promptTokens":1,"cacheReadTokens":0,"cacheWriteTokens":0,"completionTokens":0,"totalTokens":1}"#;
    let (home, id_length) = (new_home(), (1 << 20) - USAGE.len() - "big".len());
    let payload = format!(r#"{{"extra":{{"contextInfo":{{"usage":{USAGE}}}}}}}"#);
    change(
        &home,
        &format!(
            "DELETE FROM ui_sdk_messages;
             WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50) INSERT INTO ui_sdk_messages
             SELECT 'big', i, printf('%0{id_length}d', i), 'assistant', '{payload}', 1, 1, 1 FROM n"
        ),
    );
    assert_eq!(outcome(&home, ON), (9 + 50, 0));
    change(&home, "UPDATE ui_sdk_messages SET message_id = message_id || 'x' WHERE seq = 1");
    assert_eq!(outcome(&home, ON), (9 + 50, 1));
}

#[test]
fn a_scan_without_the_lock_answers_and_saves_nothing() {
    let (home, options) = (new_home(), format!("{ON} --data-dir data"));
    assert_eq!(outcome(&home, &options), (FIXTURE_TOKENS, 0));
    let _lock = home.lock("data/snapshots.lock");
    change(&home, "DELETE FROM ui_sdk_messages WHERE conversation_id = 'c2'");
    assert_eq!(outcome(&home, &options), (FIXTURE_TOKENS - 60, 0));
    // A failed read shows which snapshot was saved last.
    change(&home, "UPDATE ui_sdk_messages SET schema_version = 2");
    assert_eq!(outcome(&home, &options), (FIXTURE_TOKENS, 1));
}

#[test]
fn the_config_cannot_add_a_root() {
    let home = new_home();
    for entry in ["[agents.catpaw]", "[plugins.paw]\nlike = 'catpaw'"] {
        home.write("own.toml", format!("{entry}\nroots = ['/mnt/c/catpaw-moon']"));
        let run = home.run("daily --config own.toml");
        assert!(run.status == 1 && run.stderr.contains("only in its own folders"), "{}", run.stderr);
    }
}
