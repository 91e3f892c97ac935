use serde_json::{Value, json};

use crate::home::Home;

const TASK: &str = ".cline/data/tasks/7/ui_messages.json";
const START: i64 = 1_780_000_000_000;

fn spent(second: i64, kind: &str, input: u64) -> Value {
    let text = json!({ "tokensIn": input, "tokensOut": 0 }).to_string();
    json!({ "ts": START + 1000 * second, "type": "say", "say": kind, "text": text })
}

#[test]
fn calls_that_were_read_before_a_rollback_are_not_counted_again_in_its_sum() {
    let home = Home::new();
    home.write(TASK, json!([spent(1, "api_req_started", 100), spent(2, "api_req_started", 20)]).to_string());
    assert_eq!(home.tokens(), 120);
    // The sum also holds a call of 3 tokens that came and went between the two reads.
    home.write(TASK, json!([spent(1, "api_req_started", 100), spent(9, "deleted_api_reqs", 23)]).to_string());
    assert_eq!(home.tokens(), 123);
}

#[test]
fn a_resumed_session_stands_in_for_its_task_only_until_the_task_is_found() {
    let home = Home::new();
    let messages = json!({ "messages": [
        { "id": "a", "role": "assistant", "ts": START, "content": [], "metrics": { "inputTokens": 100 } },
        { "id": "b", "role": "user", "content": "Warning: this is a legacy conversation." },
    ] });
    home.write(".cline/data/sessions/7/7.messages.json", messages.to_string());
    assert_eq!(home.tokens(), 100);
    home.write(TASK, json!([spent(1, "api_req_started", 100)]).to_string());
    assert_eq!(home.tokens(), 100);
}

#[test]
fn a_reads_result_is_taken_from_what_was_sent_to_the_model() {
    let read = |second: i64, path: &str| {
        let text = json!({ "tool": "readFile", "path": path }).to_string();
        json!({ "ts": START + 1000 * second, "type": "say", "say": "tool", "text": text })
    };
    let text = |text: &str| json!({ "type": "text", "text": text });
    let sent = json!([
        { "role": "assistant", "content": [text("<read_file><path>old.txt</path></read_file>")] },
        { "role": "user", "content": [text("[read_file for 'old.txt'] Result:"), text("ash"), text("<environment_details>")] },
        { "role": "assistant", "content": [{ "type": "tool_use", "id": "t", "name": "read_file", "input": { "path": "new.txt" } }] },
        { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "t", "content": "celadon" }] },
    ]);
    let home = Home::new().with_log(TASK, &[json!([read(1, "dropped.txt"), read(2, "old.txt"), read(3, "new.txt")])]);
    home.write(".cline/data/tasks/7/api_conversation_history.json", sent.to_string());
    let exported = home.text("export --only messages");
    let first_line = |line| {
        serde_json::from_str::<Value>(line).unwrap()["text"].as_str().unwrap().lines().next().unwrap().to_owned()
    };
    assert_eq!(
        Vec::from_iter(exported.lines().map(first_line)),
        ["dropped.txt", "old.txt", "ash", "new.txt", "celadon"]
    );
}
