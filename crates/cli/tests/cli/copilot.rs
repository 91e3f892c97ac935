use serde_json::{Value, json};

use crate::home::{Home, lines};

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
