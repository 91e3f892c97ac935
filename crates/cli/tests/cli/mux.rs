use serde_json::{Value, json};

use crate::home::Home;
use crate::stores::millis;

fn spent(minute: i64, input: u64) -> Value {
    json!({ "timestamp": millis(minute), "model": "openai:gpt-5", "usage": { "inputTokens": input } })
}

fn answer(minute: i64, input: u64) -> Value {
    json!({ "id": format!("m{minute}"), "role": "assistant", "metadata": spent(minute, input) })
}

fn workspace(home: &Home, id: &str, chat: &[Value], last_minute: i64, total: u64) {
    let [input, none] = [total, 0].map(|tokens| json!({ "tokens": tokens }));
    let buckets = json!({ "input": input, "cached": none, "cacheCreate": none, "output": none, "reasoning": none });
    let total = json!({ "byModel": { "openai:gpt-5": buckets }, "lastRequest": { "timestamp": millis(last_minute) } });
    home.log(format!(".xum/sessions/{id}/chat.jsonl"), chat);
    home.write(format!(".xum/sessions/{id}/session-usage.json"), total.to_string());
}

#[test]
fn a_workspace_with_a_fork_keeps_what_was_cleared_from_it_whether_or_not_the_forks_total_holds_the_copies() {
    // A total of 110 has either 90 that were cleared, or the copies and not all of the fork's own.
    let cases = [(20, 0, false), (120, 0, false), (124, 4, true), (24, 4, true), (110, 0, true)];
    for (total_of_fork, cleared_from_fork, is_unclear) in cases {
        let home = Home::new();
        let listed = json!({ "projects": [["/home/ada/shop", { "workspaces": [{ "id": "z" }, { "id": "fork" }] }]] });
        home.write(".xum/config.json", listed.to_string());
        workspace(&home, "z", &[answer(1, 100)], 1, 103);
        workspace(&home, "fork", &[answer(1, 100), answer(2, 20)], 2, total_of_fork);
        assert_eq!(home.tokens_by("session"), [format!("fork={}", 20 + cleared_from_fork), "z=103".into()]);
        assert_eq!(home.totals()["doubts"], json!(is_unclear.then_some(["unclearFork"])), "{total_of_fork}");
    }
}

#[test]
fn a_call_without_a_message_after_the_last_request_counts_once() {
    let home = Home::new().with_log(".xum/sessions/a/headless-usage.jsonl", &[spent(5, 20)]);
    workspace(&home, "a", &[answer(1, 100)], 1, 120);
    assert_eq!(home.tokens(), 120);
}
