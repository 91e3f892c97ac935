//! Folders that Pi's descendants share, and the turns that OpenClaw has Codex or Claude Code run.

use std::fs;

use serde_json::{Value, json};

use crate::home::Home;
use crate::stores::Edit;

const AT: &str = "2026-12-10T10:00:00.000Z";
const TRANSCRIPT: &str = ".openclaw/agents/main/sessions/one.jsonl";

fn header(id: &str) -> Value {
    json!({ "type": "session", "id": id, "timestamp": AT, "cwd": "/home/ada/shop" })
}

fn answer(input: u64, more: &[(&str, &str)]) -> Value {
    let usage = json!({ "input": input, "output": 0, "cacheRead": 0, "cacheWrite": 0 });
    let mut message = json!({ "role": "assistant", "model": "gpt-5", "timestamp": 1, "usage": usage });
    more.iter().for_each(|(name, value)| message[name] = json!(value));
    json!({ "type": "message", "id": "e1", "timestamp": AT, "message": message })
}

/// A turn of two calls, of 100 and 20 tokens.
fn rollout() -> Vec<Value> {
    let line = |kind, payload| json!({ "timestamp": AT, "type": kind, "payload": payload });
    let call = |input: u64| {
        let usage = json!({ "input_tokens": input, "output_tokens": 0 });
        line("token_usage_record", json!({ "response_id": format!("resp_{input}"), "usage": usage }))
    };
    let context = json!({ "turn_id": "turn", "model": "gpt-5" });
    vec![line("session_meta", json!({ "id": "thread" })), line("turn_context", context), call(100), call(20)]
}

fn codex_mirror(turn: &str, input: u64) -> Value {
    answer(input, &[("idempotencyKey", &format!("codex-app-server:thread:{turn}:assistant"))])
}

#[test]
fn a_turn_that_codex_ran_counts_once_whichever_store_is_deleted() {
    for (codex_home, owner) in [(".codex", "codex=120"), (".openclaw/agents/main/agent/codex-home", "openclaw=120")] {
        let path = format!("{codex_home}/sessions/rollout-a.jsonl");
        for deleted in [path.as_str(), TRANSCRIPT] {
            let home = Home::new().with_log(TRANSCRIPT, &[header("one"), codex_mirror("turn", 20)]);
            assert_eq!(home.tokens_by("agent"), ["openclaw=20"]);
            home.log(&path, &rollout());
            assert_eq!(home.tokens_by("agent"), [owner]);
            fs::remove_file(home.path(deleted)).unwrap();
            assert_eq!(home.tokens_by("agent"), [owner]);
        }
    }
}

#[test]
fn a_mirrored_turn_that_the_rollout_lacks_counts() {
    let home = Home::new().with_log(".codex/sessions/rollout-a.jsonl", &rollout());
    home.log(TRANSCRIPT, &[header("one"), codex_mirror("turn", 20), codex_mirror("later", 3)]);
    assert_eq!(home.tokens_by("agent"), ["codex=120", "openclaw=3"]);
}

#[test]
fn a_turn_that_claude_code_ran_counts_once_whichever_store_is_deleted() {
    const CLAUDES: &str = ".claude/projects/shop/two.jsonl";
    let message = json!({ "id": "msg_1", "model": "claude-sonnet-4-6", "usage": { "input_tokens": 20 } });
    let original =
        [json!({ "type": "assistant", "timestamp": "2026-12-10T09:59:50Z", "requestId": "req_1", "message": message })];
    let mirror = [header("one"), answer(20, &[("api", "cli"), ("provider", "claude-cli"), ("timestamp", AT)])];
    for deleted in [CLAUDES, TRANSCRIPT] {
        let home = Home::new().with_log(TRANSCRIPT, &mirror);
        assert_eq!((home.tokens(), home.totals()["doubts"].take()), (20, json!(["partial"])));
        home.log(CLAUDES, &original);
        assert_eq!(home.tokens_by("agent"), ["claude=20"]);
        fs::remove_file(home.path(deleted)).unwrap();
        assert_eq!(home.tokens_by("agent"), ["claude=20"]);
    }
}

#[test]
fn openclaws_database_goes_on_after_new_rows_and_after_a_session_leaves_it() {
    let home = Home::new();
    let database = rusqlite::Connection::open(home.place(".openclaw/agents/main/agent/openclaw-agent.sqlite")).unwrap();
    database.execute_batch("CREATE TABLE transcript_events (session_id, seq, created_at, event_json)").unwrap();
    let add = |session: &str, seq: i64, event: Value| {
        database
            .execute("INSERT INTO transcript_events VALUES (?, ?, 1, ?)", (session, seq, event.to_string()))
            .unwrap()
    };
    add("one", 0, header("one"));
    add("one", 1, answer(100, &[]));
    assert_eq!(home.tokens(), 100);
    add("one", 2, answer(20, &[]));
    assert_eq!(home.tokens_by("project"), ["/home/ada/shop=120"]);
    database.execute_batch("DELETE FROM transcript_events").unwrap();
    add("two", 0, answer(3, &[]));
    assert_eq!(home.tokens(), 123);
}

#[test]
fn a_folder_that_pis_variable_names_is_shared_out_by_the_title_line() {
    let home = Home::new().with_variable("PI_CODING_AGENT_DIR", "~/both");
    home.log("both/sessions/a.jsonl", &[header("a"), answer(100, &[])]);
    home.log("both/sessions/b.jsonl", &[json!({ "type": "title", "title": "" }), header("b"), answer(20, &[])]);
    home.log("both/sessions/no-header.jsonl", &[answer(3, &[])]);
    assert_eq!(home.tokens_by("agent"), ["omp=20", "pi=100"]);
}

#[test]
fn kimchis_sessions_stay_its_own_inside_one_of_its_tools() {
    let home = Home::new().with_variable("PI_CODING_AGENT_DIR", "~/.config/kimchi/harness");
    home.log(".config/kimchi/harness/sessions/a.jsonl", &[header("a"), answer(100, &[])]);
    home.log(".pi/agent/sessions/b.jsonl", &[header("b"), answer(20, &[])]);
    assert_eq!(home.tokens_by("agent"), ["kimchi=100", "pi=20"]);
    assert_eq!(home.json("agents omp")["agents"][0]["problems"], json!([]));
}

#[test]
fn a_folder_that_pis_settings_name_is_read() {
    let home = Home::new().with_log("elsewhere/a.jsonl", &[header("a"), answer(100, &[])]);
    home.write(".pi/agent/settings.json", r#"{"sessionDir": "~/elsewhere"}"#);
    assert_eq!(home.tokens(), 100);
}

#[test]
fn a_tools_own_call_has_no_model_for_the_watchdog_to_miss() {
    let result = answer(100, &[("role", "toolResult")]);
    let home = Home::new().with_log(".pi/agent/sessions/a.jsonl", &[header("a"), result]);
    assert_eq!(home.tokens_by("model"), ["unknown=100"]);
    assert_eq!(home.json("watchdog --offline")["findings"], json!([]));
}

#[test]
fn archives_that_openclaw_packs_into_its_database_are_read() {
    let home = Home::new();
    let database = rusqlite::Connection::open(home.place(".openclaw/agents/main/agent/openclaw-agent.sqlite")).unwrap();
    let schema = "CREATE TABLE transcript_events (session_id, seq, created_at, event_json);
        CREATE TABLE session_transcript_archives (session_id, archive_blob, encoding DEFAULT 'zstd');
        CREATE TABLE session_transcript_cold_archives (session_id, archive_blob)";
    database.execute_batch(schema).unwrap();
    let cold = json!({ "kind": "event", "row": { "event_json": answer(20, &[]).to_string() } });
    for (table, line) in [("archives", answer(100, &[])), ("cold_archives", cold)] {
        let packed = zstd::encode_all(format!("{line}\n").as_bytes(), 0).unwrap();
        let insert = format!("INSERT INTO session_transcript_{table} (session_id, archive_blob) VALUES (?, ?)");
        database.execute(&insert, (table, packed)).unwrap();
    }
    assert_eq!(home.tokens(), 120);
}

#[test]
fn sessions_in_or_above_the_folder_that_pawtrail_is_run_in_are_found() {
    let home = Home::new();
    home.write(".pi/agent/settings.json", "\u{feff}{\"sessionDir\": \".pi/kept\"}");
    home.log("code/shop/.pi/kept/a.jsonl", &[header("a"), answer(100, &[])]);
    home.log("code/.senpi/agent/sessions/b.jsonl", &[header("b"), answer(20, &[])]);
    let here = home.path("code/shop");
    assert_eq!(home.with_variable("PWD", here).tokens_by("agent"), ["pi=100", "senpi=20"]);
}

#[test]
fn moving_a_gjc_session_moves_the_calls_that_were_read_before() {
    const SESSION: &str = ".gjc/agent/sessions/v2-a/a.jsonl";
    let home = Home::new().with_log(SESSION, &[header("a"), answer(100, &[])]);
    assert_eq!(home.tokens_by("project"), ["/home/ada/shop=100"]);
    home.log(SESSION, &[json!({ "type": "header_patch", "patch": { "cwd": "/home/ada/store" } })]);
    assert_eq!(home.tokens_by("project"), ["/home/ada/store=100"]);
    home.log(SESSION, &[answer(20, &[])]);
    assert_eq!(home.tokens_by("project"), ["/home/ada/store=120"]);
}

#[test]
fn a_kimchi_session_is_a_subagent_only_if_its_parent_names_it_or_waits_for_one() {
    let mut asking = answer(100, &[]);
    asking["message"]["content"] = json!([{ "type": "toolCall", "id": "t", "name": "Agent" }]);
    let result =
        |file| json!({ "type": "message", "message": { "role": "toolResult", "details": { "sessionFile": file } } });
    let mut child = header("b");
    child["parentSession"] = json!("/old/home/a.jsonl");
    let cases: [(_, &[&str]); 3] =
        [(None, &["a=120"]), (Some("/old/home/b.jsonl"), &["a=120"]), (Some("/old/home/c.jsonl"), &["a=100", "b=20"])];
    for (named, sessions) in cases {
        let home = Home::new().with_log(".config/kimchi/harness/sessions/b.jsonl", &[child.clone(), answer(20, &[])]);
        let parent = [header("a"), asking.clone()].into_iter().chain(named.map(result));
        home.log(".config/kimchi/harness/sessions/a.jsonl", &Vec::from_iter(parent));
        assert_eq!(home.tokens_by("session"), sessions);
    }
}

#[test]
fn an_openclaw_subagent_whose_transcript_is_a_file_belongs_to_the_session_that_spawned_it() {
    let home =
        Home::new().with_log(".openclaw/agents/main/sessions/two.jsonl.deleted.1", &[header("two"), answer(20, &[])]);
    let script = "CREATE TABLE session_windows (session_id, session_key, spawned_by, created_at);
        INSERT INTO session_windows VALUES ('one', 'main', NULL, 1), ('two', 'subagent', 'main', 2)";
    let database = home.place(".openclaw/agents/main/agent/openclaw-agent.sqlite");
    rusqlite::Connection::open(database).unwrap().execute_batch(script).unwrap();
    assert_eq!(home.tokens_by("session"), ["one=20"]);
}

#[test]
fn a_call_that_may_be_in_two_records_is_marked_until_its_original_corrects_it() {
    let home = Home::new();
    home.log(".senpi/agent/sessions/a.jsonl", &[header("a"), answer(3, &[("provider", "claude-sdk-oauth")])]);
    let copy = |input: u64| answer(input, &[]).with("message.usage.totalTokens", 100);
    home.log(".prime/agent/sessions/fork.jsonl", &[header("fork"), copy(120)]);
    let totals = |agent: &str| {
        let mut totals = home.json(&format!("daily --agent {agent}"))["totals"].take();
        [totals["totalTokens"].take(), totals["doubts"].take()]
    };
    assert_eq!(totals("senpi"), [json!(3), json!(["mayRepeat"])]);
    assert_eq!(totals("prime-agent"), [json!(120), json!(["mayRepeat"])]);
    home.log(".prime/agent/sessions/b.jsonl", &[header("b").with("timestamp", "2026-12-10T09:00:00Z"), copy(100)]);
    assert_eq!(totals("prime-agent"), [json!(100), Value::Null]);
}
