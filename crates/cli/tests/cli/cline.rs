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

const ROO_TASK: &str = ".vscode-mock/global-storage/tasks/7/ui_messages.json";

#[test]
fn a_roo_rollback_keeps_the_sum_of_an_earlier_one_that_it_removes_and_says_that_one_may_be_lost() {
    let home = Home::new();
    let kept = spent(1, "api_req_started", 4000);
    home.log(ROO_TASK, &[json!([kept, spent(2, "api_req_started", 100), spent(5, "api_req_deleted", 20)])]);
    assert_eq!(home.tokens(), 4120);
    // The sum holds the call of 100 and an unseen one of 3, but not the earlier sum.
    let last_state = json!([kept, spent(9, "api_req_deleted", 103)]);
    home.write(ROO_TASK, last_state.to_string());
    assert_eq!(home.tokens(), 4123);
    let late = Home::new().with_log(ROO_TASK, &[last_state]);
    assert_eq!((late.tokens(), late.totals()["doubts"].take()), (4103, json!(["mayBeShort"])));
}

#[test]
fn an_old_roo_call_holds_its_cache_in_its_input_unless_it_spoke_anthropics_protocol() {
    for (protocol, total) in [(Some("anthropic"), 160), (Some("openai"), 100), (None, 100)] {
        let text = json!({ "tokensIn": 100, "cacheReads": 60, "apiProtocol": protocol }).to_string();
        let call = json!({ "ts": 1_750_000_000_000_i64, "say": "api_req_started", "text": text });
        assert_eq!(Home::new().with_log(ROO_TASK, &[json!([call])]).tokens(), total, "{protocol:?}");
    }
}

#[test]
fn condensing_is_a_call_without_counts() {
    let condensed = json!({ "ts": START, "say": "condense_context", "contextCondense": { "cost": 0.5 } });
    let home = Home::new().with_log(ROO_TASK, &[json!([condensed, spent(1, "api_req_started", 100)])]);
    assert_eq!(home.json("daily")["notRecorded"], json!(["roo"]));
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
