use serde_json::json;

use super::{answer, saying, tool};
use crate::home::Home;
use crate::stores::{Edit, claude, codex, gemini, opencode};

#[test]
fn injected_text_is_no_prompt_in_claude_code() {
    let queued = json!({ "type": "queued_command", "prompt": "also this" });
    let home = Home::new().with_log(
        claude::LOG,
        &[
            claude::user("a", 0, "<system-reminder>rules</system-reminder>\n<div>typed</div>"),
            claude::user("b", 1, "context").with("isMeta", true),
            claude::user("c", 2, "<command-name>/clear</command-name>"),
            claude::user("d", 3, "summary").with("isCompactSummary", true),
            claude::user("e", 4, "").without("message").with("type", "attachment").with("attachment", queued),
            claude::user("f", 5, "look it up").with("isSidechain", true).with("agentId", "helper"),
            saying("g", 6, json!({ "type": "thinking", "thinking": "a \"plan\"" })),
            answer("h", 7, "API Error").with("message.model", "<synthetic>"),
        ],
    );
    home.log(claude::LOG, &tool("t", 8, "Bash", json!({ "command": "false" }), Err("exit\n1")));
    let said = [
        "prompt: <div>typed</div>",
        "prompt: also this",
        "task: look it up",
        "thinking: a \"plan\"",
        "tool_call!: false",
        "tool_result!: exit\n1",
    ];
    assert_eq!(home.messages(), said);
}

#[test]
fn a_legacy_codex_fork_shows_its_copies_once_and_no_context() {
    let event = |minute, kind, text: &str| codex::line(minute, "event_msg", json!({ "type": kind, "message": text }));
    let item = |minute, payload| codex::line(minute, "response_item", payload);
    let turn = |minute| {
        [
            codex::turn("t1", minute),
            event(minute, "user_message", "<environment_context>shell</environment_context>"),
            item(
                minute,
                json!({ "type": "message", "role": "user", "content": [{ "type": "input_text", "text": "go" }] }),
            ),
            event(minute, "user_message", "go"),
            item(
                minute,
                json!({ "type": "function_call", "name": "shell", "call_id": "c", "arguments": r#"{"command":["ls","-l"]}"# }),
            ),
            item(minute, json!({ "type": "function_call_output", "call_id": "c", "output": "Exit code: 2" })),
            event(minute, "agent_message", "done"),
        ]
    };
    let home = Home::new();
    for (thread, minute) in [("fork", 9), ("parent", 0)] {
        home.log(codex::log(thread), &[codex::meta(thread, minute)]);
        home.log(codex::log(thread), &turn(minute));
        home.text("sync");
    }
    assert_eq!(home.messages(), ["prompt: go", "tool_call!: ls -l", "tool_result!: Exit code: 2", "answer: done"]);
    assert_eq!(home.hits("done", "session"), ["parent"]);
}

#[test]
fn what_geminis_compress_writes_again_shows_once() {
    let user = |id, minute, text| json!({ "id": id, "timestamp": crate::stores::time(minute), "type": "user", "content": [{ "text": text }] });
    let home = Home::new().with_log(
        gemini::LOG,
        &[
            gemini::header("chat"),
            user("a", 0, "<session_context>setup</session_context>"),
            user("b", 1, "first"),
            user("c", 2, "<state_snapshot>summary</state_snapshot>"),
            user("d", 2, "first"),
            json!({ "$patch": { "removeIds": ["a", "b"] } }),
            user("e", 3, "second"),
        ],
    );
    assert_eq!(home.messages(), ["prompt: first", "prompt: second"]);
}

#[test]
fn an_opencode_answer_is_kept_only_once_it_is_whole() {
    let home = Home::new();
    let database = opencode::Database::create(&home.place(opencode::DATABASE));
    let answer = opencode::answer(1, [1, 0, 0, 1]);
    database.session("ses", None, 0);
    database.message("m0", "ses", &json!({ "role": "user", "time": { "created": crate::stores::millis(0) } }));
    database.part("p0", "m0", &json!({ "type": "text", "text": "go" }));
    database.part("p1", "m0", &json!({ "type": "text", "text": "<file>", "synthetic": true }));
    database.message("m1", "ses", &answer.clone().without("time.completed"));
    database.part("p2", "m1", &json!({ "type": "text", "text": "hal" }));
    assert_eq!(home.messages(), ["prompt: go"]);
    database.0.execute("UPDATE part SET data = replace(data, 'hal', 'half and half') WHERE id = 'p2'", []).unwrap();
    database.0.execute("UPDATE message SET data = ? WHERE id = 'm1'", [answer.to_string()]).unwrap();
    assert_eq!(home.messages(), ["prompt: go", "answer: half and half"]);
}
