use serde_json::{Value, json};

use super::{NOW, answer, five_hours, home_with, in_minutes, line, payload, refresher_lock};
use crate::home::{DATA, Home};
use crate::stores::claude::LOG;
use crate::stores::{Edit, codex, millis};

fn home() -> Home {
    home_with("limits.notify = false")
}

fn window(used: f64, minutes: u32, resets_in_minutes: i64) -> Value {
    json!({ "used_percent": used, "window_minutes": minutes, "resets_at": in_minutes(resets_in_minutes) })
}

fn codex_reading(home: &Home, thread: &str, minutes_ago: i64, limits: Value) {
    let event = codex::count(*NOW - minutes_ago, [1, 0, 1], [1, 0, 1]).with("payload.rate_limits", limits);
    home.log(codex::log(thread), &[codex::meta(thread, *NOW - minutes_ago), event]);
}

fn from_now(time: &Value) -> i64 {
    (time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_millisecond() - millis(*NOW)) / 60_000
}

#[test]
fn codex_windows_go_by_their_length_and_an_expired_one_has_no_percentage() {
    let home = home();
    let limits =
        json!({ "primary": window(12.5, 10_080, 3000), "secondary": window(90.0, 300, -10), "plan_type": "plus" });
    codex_reading(&home, "a", 30, limits);
    let quotas = &home.json("limits")["quotas"];
    let summary =
        |quota: &Value| json!([quota["label"], quota["usedPercent"], quota["expired"], quota["subscription"]]);
    assert_eq!(summary(&quotas[0]), json!(["Codex 5h", null, true, "plus"]));
    assert_eq!(summary(&quotas[1]), json!(["Codex 7d", 12.5, false, "plus"]));
    assert_eq!((from_now(&quotas[1]["at"]), from_now(&quotas[1]["resetsAt"])), (-30, 3000));
    let text = home.text("limits");
    assert!(text.contains("expired") && text.contains("as of 3") && !text.contains("90%"), "{text}");
    assert!(home.text("").contains("Codex 7d") && !home.text("").contains("Codex 5h"));
}

#[test]
fn a_models_own_limit_is_not_the_accounts() {
    let home = home();
    let limits = |id: &str, used, resets| json!({ "limit_id": id, "primary": window(used, 300, resets) });
    codex_reading(&home, "a", 9, limits("codex", 97.0, 60));
    codex_reading(&home, "a", 5, limits("codex_spark", 2.0, 290));
    codex_reading(&home, "b", 1, limits("premium", 3.0, 295));
    assert_eq!(home.json("limits")["quotas"][0]["usedPercent"], 97.0);
}

#[test]
fn codexs_pace_does_not_depend_on_when_it_was_scanned() {
    for scans_between in [false, true] {
        let home = home();
        codex_reading(&home, "a", 40, json!({ "primary": window(10.0, 300, 119) }));
        if scans_between {
            assert_eq!(home.json("limits")["quotas"][0]["estimatedRunOut"], Value::Null);
        }
        // 75% in the window's first 180 minutes leave 60.
        codex_reading(&home, "a", 0, json!({ "primary": window(75.0, 300, 120) }));
        assert_eq!(from_now(&home.json("limits")["quotas"][0]["estimatedRunOut"]), 60);
    }
}

#[test]
fn claude_codes_pace_is_the_recent_one_and_is_called_an_estimate() {
    let home = home();
    let keep = |minutes_ago: i64, used: f64, resets: i64| {
        let (at, resets_at) = (millis(*NOW - minutes_ago), millis(*NOW + resets));
        let reading = json!({ "at": at, "window_minutes": 300, "used_percent": used, "resets_at": resets_at });
        home.log(format!("{DATA}/claude-quotas.jsonl"), &[reading]);
    };
    // 10% in the first 140 minutes would last.
    keep(40, 10.0, 120);
    assert_eq!(home.json("limits")["quotas"][0]["estimatedRunOut"], Value::Null);
    // 40 more in 40 minutes leave 50 minutes. This reading also puts the reset a minute earlier.
    keep(0, 50.0, 119);
    assert_eq!(from_now(&home.json("limits")["quotas"][0]["estimatedRunOut"]), 50);
    assert!(home.text("limits").contains("m (estimate)"));
}

#[test]
fn claude_codes_readings_are_kept_and_an_old_one_sent_again_changes_nothing() {
    let home = home();
    let _lock = refresher_lock(&home);
    let shown = |limits: Value| line(&home, "--template {quota}", payload(&home).with("rate_limits", limits));
    let used = || home.json("limits")["quotas"][0]["usedPercent"].clone();
    assert_eq!(shown(five_hours(95.0, -1)), "5h expired");
    assert_eq!(used(), Value::Null);
    assert!(shown(five_hours(23.4, 30)).starts_with("5h 23% (resets "));
    assert!(!shown(five_hours(41.0, 30)).contains("ago"));
    for old in [five_hours(41.0, 30), five_hours(23.4, 30), five_hours(95.0, -1), Value::Null] {
        assert!(shown(old).starts_with("5h 41% "));
    }
    assert!(shown(Value::Null).ends_with("m ago)"));
    // Neither a time in milliseconds nor a time in place of the percentage may outrank what is true.
    shown(five_hours(7.0, 30).with("five_hour.resets_at", in_minutes(30) * 1000));
    shown(five_hours(in_minutes(30) as f64, 30));
    assert_eq!(used(), json!(41.0));
    let kept = std::fs::read_to_string(home.path(format!("{DATA}/claude-quotas.jsonl"))).unwrap();
    assert_eq!(kept.matches("used_percent").count(), 3);

    shown(five_hours(2.0, 290));
    assert_eq!(used(), json!(2.0));
    assert!(shown(five_hours(41.0, 30)).starts_with("5h 41% "), "a session on another account shows its own");
}

#[test]
fn the_block_is_called_an_estimate() {
    let home = home().with_log(LOG, &[answer("a", 40, 1), answer("b", 10, 1)]);
    let block = &home.json("limits")["block"];
    assert_eq!(block["costSummary"], "$3.00, $6.00/hr");
    assert_eq!(block["endsAt"], home.json("blocks --active")["blocks"][0]["endTime"]);
    assert!(home.text("limits").contains("(estimate)"));
}

#[test]
fn old_readings_make_way_and_each_kind_keeps_its_latest() {
    let home = home();
    let _lock = refresher_lock(&home);
    let send = |limits: Value| line(&home, "", payload(&home).with("rate_limits", limits));
    send(json!({ "seven_day": { "used_percentage": 12, "resets_at": in_minutes(5000) } }));
    send(five_hours(1.0, 30));
    let file = format!("{DATA}/claude-quotas.jsonl");
    let kept = || std::fs::read_to_string(home.path(&file)).unwrap();
    home.append(&file, format!("\n{}", kept().lines().last().unwrap()).repeat(1000) + "\n{\"at\":1");
    send(five_hours(2.0, 30));
    assert!(kept().lines().count() < 200);
    let quotas = &home.json("limits")["quotas"];
    assert_eq!([&quotas[0]["usedPercent"], &quotas[1]["usedPercent"]], [2.0, 12.0]);
}
