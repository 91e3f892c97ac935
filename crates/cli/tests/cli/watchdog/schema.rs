use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};

use super::{DAY, assert_says, new_home, watch};
use crate::home::Home;
use crate::stores::claude::{LOG, answer, usage, user};
use crate::stores::{Edit, codex, gemini, millis, opencode};

const NEWER: &str = "2.1.1000";

fn calls(count: i64, day: i64, version: &str, change: impl Fn(Value) -> Value) -> Vec<Value> {
    let call = |n| answer(&format!("{day}-{version}-{n}"), day * DAY + n, [10, 20, 30, 40]).with("version", version);
    (0..count).map(|n| change(call(n).with("message.usage.speed", "standard"))).collect()
}

/// Healthy on the first day, and then as given.
fn home_then(later: &[Value]) -> Home {
    let home = new_home();
    home.log(LOG, &calls(6, 0, "2.1.358", |call| call));
    home.log(LOG, later);
    home
}

fn without_speed(call: Value) -> Value {
    call.without("message.usage.speed")
}

#[test]
fn a_lost_field_is_a_finding_with_the_version_where_it_stopped() {
    for field in ["message.usage.speed", "message.usage.cache_read_input_tokens", "message.model", "cwd"] {
        let lacking =
            [(5, NEWER), (9, "2.2.0")].map(|(day, version)| calls(6, day, version, |call| call.without(field)));
        let run = watch(&home_then(&lacking.concat()), "--offline");
        assert_eq!(run.ids(), [format!("schema/claude/assistant/lost/{field}")]);
        assert_eq!((run.status, &run.only()["version"]), (3, &json!(NEWER)));
    }
}

#[test]
fn a_lost_tool_use_id_is_a_finding() {
    let result = |day: i64, key: &str| user("u", day * DAY, json!([{ "type": "tool_result", key: "toolu_1" }]));
    let home = home_then(&[result(0, "tool_use_id")]);
    home.log(LOG, &vec![result(9, "call_id"); 6]);
    assert_eq!(watch(&home, "--offline").ids(), ["schema/claude/tool_result/lost/tool_use_id"]);
}

#[test]
fn a_renamed_usage_is_one_finding_and_the_reports_that_it_touches_say_so() {
    let renamed = |call: Value| call.without("message.usage").with("message.tokens", usage([1, 2, 3, 4]));
    let home = home_then(&calls(6, 9, NEWER, renamed));
    let run = watch(&home, "--offline");
    assert_says(run.only()["summary"].as_str().unwrap(), &["usage.input_tokens", "usage.output_tokens", NEWER]);
    assert_says(home.run("daily").stderr.lines().next().unwrap(), &["no longer logs", "pawtrail watchdog"]);
    for untouched in ["--until 2026-12-05", "--agent codex"] {
        assert!(!home.run(&format!("daily {untouched}")).stderr.contains("watchdog"), "{untouched}");
    }
}

#[test]
fn a_renamed_count_is_both_lost_and_new() {
    let renamed = |call: Value| call.without("message.usage.output_tokens").with("message.usage.answer_tokens", 40);
    let run = watch(&home_then(&calls(6, 9, NEWER, renamed)), "--offline");
    let ids = ["lost/message.usage.output_tokens", "new-count/answer_tokens"];
    assert_eq!(run.ids(), ids.map(|id| format!("schema/claude/assistant/{id}")));
}

#[test]
fn an_older_version_is_no_evidence_and_hides_nothing() {
    let older = calls(6, 9, "2.1.99", without_speed);
    assert_eq!(watch(&home_then(&older), "--offline").check("schema").0, "clean");
    let beside_a_broken_one = [calls(6, 9, "2.1.358", |call| call), calls(6, 9, NEWER, without_speed), older];
    assert_eq!(watch(&home_then(&beside_a_broken_one.concat()), "--offline").only()["version"], NEWER);
}

#[test]
fn a_field_that_the_same_version_still_writes_at_times_is_not_lost() {
    let later = [calls(1, 8, NEWER, |call| call), calls(6, 9, NEWER, without_speed)];
    assert_eq!(watch(&home_then(&later.concat()), "--offline").check("schema").0, "clean");
}

#[test]
fn too_few_recent_records_are_skipped_and_not_clean() {
    let few_of_a_new_version = [calls(6, 9, "2.1.358", |call| call), calls(2, 9, NEWER, without_speed)].concat();
    for later in [calls(2, 9, NEWER, |call| call), calls(2, 9, NEWER, without_speed), few_of_a_new_version] {
        let run = watch(&home_then(&later), "--offline");
        assert_eq!((run.status, run.check("schema").0), (0, "skipped"));
        assert_says(run.check("schema").1, &["too few"]);
    }
}

#[test]
fn a_sum_that_disagrees_with_the_agents_total_is_a_finding() {
    let home = new_home();
    home.log(gemini::LOG, &[gemini::header("chat"), gemini::answer("a", 1, [100, 0, 10, 0]).with("tokens.total", 150)]);
    assert_eq!(watch(&home, "--offline").ids(), ["schema/gemini/gemini/wrong-sum"]);
}

#[test]
fn every_agents_fields_are_watched() {
    let home = new_home();
    let database = opencode::Database::create(&home.place(opencode::DATABASE));
    home.log(gemini::LOG, &[gemini::header("chat")]);
    home.log(codex::log("t"), &[codex::meta("t", 0)]);
    for (n, minute) in [0].into_iter().chain(9 * DAY..9 * DAY + 6).enumerate() {
        let (id, aged) = (format!("id{n}"), |record: Value, field| if n == 0 { record } else { record.without(field) });
        home.log(gemini::LOG, &[aged(gemini::answer(&id, minute, [9, 0, 1, 0]), "tokens.cached")]);
        home.log(codex::log("t"), &[aged(codex::record(&id, minute, [9, 0, 1]), "payload.usage.cached_input_tokens")]);
        database.message(&id, "ses_one", &aged(opencode::answer(minute, [9, 0, 0, 1]), "tokens.cache.read"));
    }
    let ids = [
        "schema/codex/token_usage_record/lost/usage.cached_input_tokens",
        "schema/gemini/gemini/lost/tokens.cached",
        "schema/opencode/assistant/lost/tokens.cache.read",
    ];
    assert_eq!(watch(&home, "--offline").ids(), ids);
}

#[test]
fn a_store_that_grows_without_calls_is_a_finding_until_it_gives_one() {
    const LATER: &str = ".claude/projects/-home-ada-shop/later.jsonl";
    let home = home_then(&[]);
    let touch = |path, day| {
        let at = UNIX_EPOCH + Duration::from_millis(millis(day * DAY) as u64);
        File::options().append(true).open(home.path(path)).unwrap().set_modified(at).unwrap();
    };
    let unknown_kind = |count| calls(count, 9, NEWER, |call| call.with("type", "reply"));
    touch(LOG, 0);
    home.log(LATER, &unknown_kind(3));
    assert_eq!(watch(&home, "--offline").check("schema").0, "clean");
    home.log(LATER, &unknown_kind(400));
    assert_eq!(watch(&home, "--offline").ids(), ["schema/claude/no-calls"]);
    touch(LATER, 9);
    home.log(LOG, &calls(6, 10, NEWER, |call| call));
    assert_eq!(watch(&home, "--offline").check("schema").0, "clean");
}

#[test]
fn a_store_that_never_had_usage_is_a_finding() {
    let home = new_home();
    home.log(LOG, &calls(6, 0, NEWER, |call| call.without("message.usage")));
    assert_eq!(watch(&home, "--offline").ids(), ["schema/claude/no-calls"]);
}
