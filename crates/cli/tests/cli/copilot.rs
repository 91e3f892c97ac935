use serde_json::{Value, json};

use crate::home::{Home, buckets, lines};

fn event(second: u8, kind: &str, data: Value) -> Value {
    json!({ "type": kind, "data": data, "id": format!("e{second}"), "timestamp": format!("2026-05-28T10:00:{second:02}Z") })
}

fn shutdown(second: u8, input: u64) -> Value {
    event(second, "session.shutdown", json!({ "modelMetrics": { "gpt-5.2": { "usage": { "inputTokens": input } } } }))
}

#[test]
fn a_rotated_log_is_read_from_its_first_file() {
    let mut replayed = shutdown(4, 7);
    replayed["checkpoint"] = true.into();
    let link = event(3, "session.journal_link", json!({ "previousFile": "events.1.jsonl" }));
    let home = Home::new()
        .with_log(".copilot/session-state/a/events.1.jsonl", &[event(1, "session.start", json!({})), shutdown(2, 100)])
        .with_log(
            ".copilot/session-state/a/events.jsonl",
            &[link, replayed, event(5, "session.resume", json!({})), shutdown(6, 130)],
        );
    assert_eq!(home.tokens(), 130);
}

#[test]
fn a_chat_turn_that_was_read_while_it_ran_counts_once_and_stays_after_a_retry() {
    const CHAT: &str = ".config/Code/User/globalStorage/emptyWindowChatSessions/a.jsonl";
    let request =
        json!({ "requestId": "r", "timestamp": 1_780_000_000_000_i64, "modelId": "copilot/auto", "promptTokens": 50 });
    let home = Home::new().with_log(CHAT, &[json!({ "kind": 0, "v": { "requests": [request] } })]);
    assert_eq!(home.tokens(), 50);
    let changes = [
        json!({ "kind": 1, "k": ["requests", 0, "promptTokens"], "v": 80 }),
        json!({ "kind": 1, "k": ["requests", 0, "result"], "v": { "metadata": { "responseId": "x" } } }),
        json!({ "kind": 2, "k": ["requests"], "i": 0 }),
    ];
    home.append(CHAT, lines(&changes));
    assert_eq!(home.tokens(), 80);
}

fn desktop_total(home: &Home, session: &str, [input, cached, output]: [u64; 3]) {
    let script = format!(
        "CREATE TABLE IF NOT EXISTS sessions (id PRIMARY KEY, model, total_input_tokens, total_cached_tokens,
            total_output_tokens, total_nano_aiu, created_at);
        REPLACE INTO sessions VALUES ('{session}', 'gpt-5.2', {input}, {cached}, {output}, 2e9, '2026-05-28 09:00:00')"
    );
    rusqlite::Connection::open(home.place(".copilot/data.db")).unwrap().execute_batch(&script).unwrap();
}

#[test]
fn the_desktop_total_adds_what_calls_with_cache_writes_and_other_models_leave_out_even_once_their_log_is_gone() {
    const LOG: &str = ".copilot/session-state/a/events.jsonl";
    let usage =
        json!({ "model": "owl", "inputTokens": 100, "cacheReadTokens": 60, "cacheWriteTokens": 30, "outputTokens": 5 });
    let events = [event(1, "session.start", json!({})), event(2, "session.usage_record", json!({ "usage": usage }))];
    let home = Home::new().with_log(LOG, &events);
    desktop_total(&home, "a", [150, 100, 8]);
    assert_eq!((buckets(&home.totals()), home.totals()["credits"].take()), ([20, 100, 30, 8], json!(2.0)));
    std::fs::remove_file(home.path(LOG)).unwrap();
    desktop_total(&home, "a", [151, 100, 8]);
    assert_eq!(home.tokens(), 159);
}

#[test]
fn a_forks_first_desktop_total_is_a_baseline_and_its_sources_is_not() {
    let copied = [event(1, "session.start", json!({})), shutdown(2, 100)];
    let mark = event(3, "session.info", json!({ "infoType": "fork", "message": "Forked from a" }));
    let home = Home::new().with_log(".copilot/session-state/a/events.jsonl", &copied);
    home.log(".copilot/session-state/b/events.jsonl", &[&copied[..], &[mark]].concat());
    desktop_total(&home, "a", [103, 0, 0]);
    desktop_total(&home, "b", [103, 0, 0]);
    assert_eq!(home.tokens_by("session"), ["a=103", "b=0"]);
    assert_eq!(home.totals()["doubts"], json!(["unclearFork"]));
    desktop_total(&home, "b", [123, 0, 0]);
    assert_eq!((home.tokens(), home.totals()["doubts"].take()), (123, json!(["unclearFork"])));
}
