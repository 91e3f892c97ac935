//! Rules of single readers that need more than one state of a store, or that a fixture cannot hold.

use std::fs;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::every_agent::fixture;
use crate::home::Home;
use crate::stores::Edit;

/// The text of each message with this role.
fn said(home: &Home, options: &str, role: &str) -> Vec<String> {
    let exported = home.text(&format!("export --only messages {options}"));
    let records = exported.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    records.filter(|record| record["role"] == role).map(|record| record["text"].as_str().unwrap().into()).collect()
}

fn change(home: &Home, database: &str, statements: &str) {
    Connection::open(home.path(database)).unwrap().execute_batch(statements).unwrap();
}

/// Fresh for as long as a test can take.
fn soon() -> jiff::Timestamp {
    jiff::Timestamp::now() + std::time::Duration::from_secs(120)
}

#[test]
fn a_kimi_alias_takes_the_model_of_the_nearest_call_in_another_log() {
    let log = |session: &str| format!(".kimi-code/sessions/wd/{session}/agents/main/wire.jsonl");
    let bill = |time: u64, alias: &str, output: u64| json!({ "type": "usage.record", "model": alias, "usage": { "output": output }, "time": time });
    let end = |model: Option<&str>, output: u64| json!({ "type": "context.append_loop_event", "event": { "type": "step.end", "model": model, "usage": { "output": output } } });
    let home = Home::new()
        .with_log(log("far"), &[bill(1000, "daily", 1), end(Some("kimi-k2"), 1)])
        .with_log(log("near"), &[bill(9000, "daily", 20), end(Some("kimi-k2.5"), 20)])
        .with_log(log("old"), &[end(None, 300), bill(8000, "daily", 300), bill(8001, "own/rare", 4000)]);
    assert_eq!(home.tokens_by("model"), ["kimi-k2=1", "kimi-k2.5=320", "rare=4000"]);
}

#[test]
fn a_kimi_import_is_history_only_without_its_original_wherever_that_is() {
    for has_original in [true, false] {
        let home = Home::new();
        let (original, copy) = (home.path("moved/sessions/0/a"), ".kimi-code/sessions/wd/ses_a");
        let custom = json!({ "imported_from_kimi_cli": true, "kimi_cli_source_path": original });
        home.log(format!("{copy}/state.json"), &[json!({ "createdAt": 1_790_000_000_000_u64, "custom": custom })]);
        let copied = json!({ "type": "context.append_message", "message": { "role": "user", "content": "Hello" } });
        home.log(format!("{copy}/agents/main/wire.jsonl"), &[copied]);
        if has_original {
            let turn = json!({ "type": "TurnBegin", "payload": { "user_input": "Hello" } });
            home.log(original.join("wire.jsonl"), &[json!({ "timestamp": 1_780_000_000, "message": turn })]);
        }
        let moved = home.path("moved");
        assert_eq!(said(&home.with_variable("KIMI_SHARE_DIR", moved), "", "prompt"), ["Hello"], "{has_original}");
    }
}

#[test]
fn an_fx_line_that_fails_its_checksum_is_skipped_and_named() {
    let ((home, setup), log) = (fixture("fx"), ".fx/sessions/v2/s1/log.jsonl");
    let text = fs::read_to_string(home.path(log)).unwrap();
    home.write(log, text.replace(r#""input_tokens":200"#, r#""input_tokens":900"#));
    assert!(home.tokens_by(&format!("session {setup}")).contains(&"s1=110".into()));
    let warnings = home.json(&format!("daily {setup}"))["warnings"].to_string();
    assert!(warnings.contains("line 7: it does not match its checksum"), "{warnings}");
}

#[test]
fn unsloth_sees_a_row_that_is_finished_in_place_and_a_new_request() {
    let ((home, _), database) = (fixture("unsloth"), ".unsloth/studio/studio.db");
    let before = home.tokens();
    let running = r#"('m3', 't1', 'assistant', '[{"type":"text","text":"Do"}]', NULL, 1772359300000)"#;
    change(&home, database, &format!("INSERT INTO chat_messages VALUES {running}"));
    assert_eq!((home.tokens(), said(&home, "", "answer").len()), (before, 1));
    change(
        &home,
        database,
        r#"UPDATE chat_messages SET content_json = replace(content_json, 'Do', 'Done.'),
           metadata_json = '{"contextUsage":{"promptTokens":7,"completionTokens":3}}' WHERE id = 'm3';
           INSERT INTO api_usage_events VALUES ('r2', 'owl', 200, 100, 1772359400000)"#,
    );
    assert_eq!(home.tokens(), before + 310);
    assert_eq!(said(&home, "", "answer"), ["The limit is now 900.", "Done."]);
    change(&home, database, "INSERT INTO api_usage_events VALUES ('late', 'owl', 4000, 0, 1772359300000)");
    assert_eq!(home.tokens(), before + 4310);
}

#[test]
fn a_cortex_answer_is_archived_only_once_it_has_stopped_growing() {
    let (home, log) = (Home::new(), ".snowflake/cortex/conversations/s.history.jsonl");
    let message = |id: &str, role: &str, text: &str| json!({ "id": id, "role": role, "assistant_sent_time": soon().to_string(), "content": [{ "type": "text", "text": text }] });
    home.log(log, &[message("a", "user", "Name it."), message("b", "assistant", "Steep")]);
    assert_eq!(said(&home, "", "answer"), [""; 0]);
    assert_eq!(home.json("sync")["filesRead"], 1, "what is held back is read again");
    home.log(log, &[message("b", "assistant", "Steep Hill."), message("c", "user", "Thanks.")]);
    assert_eq!(said(&home, "", "answer"), ["Steep Hill."]);
    home.log(log, &[message("d", "assistant", "Restored.").with("assistant_sent_time", "2026-11-03T10:00:00Z")]);
    assert_eq!(said(&home, "", "answer"), ["Restored.", "Steep Hill."]);
}

#[test]
fn a_cursor_answer_is_archived_only_once_it_has_stopped_growing() {
    let (home, database) = (Home::new(), ".config/Cursor/User/globalStorage/state.vscdb");
    let connection = Connection::open(home.place(database)).unwrap();
    connection.execute_batch("CREATE TABLE cursorDiskKV (key PRIMARY KEY, value)").unwrap();
    let set = |key: &str, value: Value| {
        connection.execute("REPLACE INTO cursorDiskKV VALUES (?, ?)", [key, &value.to_string()]).unwrap()
    };
    set("composerData:s", json!({ "fullConversationHeadersOnly": [{ "bubbleId": "a" }] }));
    set("bubbleId:s:a", json!({ "type": 2, "text": "Steep", "createdAt": soon().to_string() }));
    assert_eq!(said(&home, "", "answer"), [""; 0]);
    set("bubbleId:s:a", json!({ "type": 2, "text": "Steep Hill.", "createdAt": "2026-09-01T10:00:00Z" }));
    assert_eq!(said(&home, "", "answer"), ["Steep Hill."]);
}

#[test]
fn junies_last_prompt_is_archived_unless_it_can_still_be_taken_back() {
    for (at, wanted) in [(1_790_000_000_000, 1), (soon().as_millisecond(), 0)] {
        let prompt = json!({ "kind": "UserPromptEvent", "requestId": "r", "prompt": "Hello", "timestampMs": at });
        let home = Home::new().with_log(".junie/sessions/session-260901-100000-abcd/events.jsonl", &[prompt]);
        assert_eq!(said(&home, "", "prompt").len(), wanted);
    }
}

#[test]
fn a_vibe_session_in_a_newer_layout_is_named() {
    let home = Home::new();
    home.write(".vibe/logs/session/unified/a/CURRENT", r#"{"session_id":"a","layout":"tape"}"#);
    home.write(".vibe/logs/session/unified/a/logs/1.jsonl", "{}\n");
    assert!(home.json("daily")["warnings"].to_string().contains("its usage is missing"));
}

#[test]
fn a_vibe_log_is_read_from_its_last_checkpoint() {
    let (home, session) = (Home::new(), ".vibe/logs/session/unified/a");
    let state = |input: u64| {
        let usage = json!({ "inputTokens": input, "outputTokens": 0 });
        json!({ "session": { "createdAt": 1_790_000_000_000_u64, "updatedAt": 1_790_000_000_000 + input, "tokenUsage": usage } })
    };
    let advance = |input| json!({ "type": "projection_advanced", "payload": { "snapshot": state(input) } });
    let checkpoint = |name: &str| {
        let documents = json!({ "runtime_state": { "path": "runtime.json" }, "projection_state": { "path": name, "chunks": ["0a"] } });
        json!({ "type": "checkpoint", "payload": documents })
    };
    let prompt = json!({ "id": "m", "createdAt": 1_790_000_000_000_u64, "generationStatus": "completed", "type": "message", "role": "user", "content": "Hello" });
    for (name, document) in [
        ("CURRENT", json!({ "session_id": "a", "layout": "log" })),
        ("documents/runtime.json", json!({ "session_metadata": {}, "identity": { "kind": "root" } })),
        ("documents/kept.json", json!({ "snapshot": state(100) })),
        ("chunks/0a.json", json!([prompt])),
        ("logs/0000000000000001-aa.jsonl", checkpoint("collected.json")),
    ] {
        home.log(format!("{session}/{name}"), &[document]);
    }
    let log = format!("{session}/logs/0000000000000007-bb.jsonl");
    let header = json!({ "type": "log_header", "payload": { "parent": { "kind": "continuation" } } });
    home.log(&log, &[header, checkpoint("collected.json"), advance(70), checkpoint("kept.json")]);
    assert_eq!((home.tokens(), said(&home, "", "prompt")), (100, vec!["Hello".to_owned()]));
    home.log(&log, &[advance(130)]);
    assert_eq!((home.tokens(), home.totals()["doubts"].take()), (130, Value::Null));

    let forked = fs::read_to_string(home.path(&log)).unwrap().replace("continuation", "fork");
    home.write(&log, forked);
    home.log(&log, &[advance(140)]);
    assert_eq!(home.totals()["doubts"], json!(["unclearFork"]));
}

#[test]
fn a_grok_answer_is_archived_whole_once_its_turn_has_ended() {
    let (home, log) = (Home::new(), ".grok/sessions/p/s/updates.jsonl");
    let line = |update: Value| json!({ "timestamp": soon().as_second(), "params": { "update": update } });
    let chunk = |text: &str| line(json!({ "sessionUpdate": "agent_message_chunk", "content": { "text": text } }));
    home.log(log, &[chunk("Steep")]);
    assert_eq!(said(&home, "", "answer"), [""; 0]);
    home.log(log, &[chunk(" Hill."), line(json!({ "sessionUpdate": "turn_completed" }))]);
    assert_eq!(said(&home, "", "answer"), ["Steep Hill."]);
}

#[test]
fn a_result_adds_the_files_that_its_call_did_not_name_and_keeps_the_calls_edits() {
    let patch = "*** Update File: /shop/a.py\n*** Move to: /shop/b.py\n-7\n+9";
    let at = "2026-03-01T10:00:00Z";
    let event = |kind: &str, data: Value| json!({ "type": kind, "id": kind, "timestamp": at, "data": data });
    let edited = json!([{ "path": "/shop/a.py", "kind": "delete" }, { "path": "/shop/b.py", "kind": "create" }]);
    let copilot = [
        event("tool.execution_start", json!({ "toolCallId": "t", "toolName": "apply_patch", "arguments": patch })),
        event("tool.execution_complete", json!({ "toolCallId": "t", "success": true, "fileEdits": edited })),
    ];
    let message = |role: &str, block: Value| json!({ "type": "message", "id": role, "timestamp": at, "message": { "role": role, "content": [block] } });
    let files = ["/shop/a.py", "/shop/b.py"].map(|path| json!({ "file_path": path, "display_operation": "update" }));
    let result = json!({ "success": true, "files": files }).to_string();
    let droid = [
        message(
            "assistant",
            json!({ "type": "tool_use", "id": "t", "name": "ApplyPatch", "input": { "input": patch } }),
        ),
        message("user", json!({ "type": "tool_result", "tool_use_id": "t", "content": result })),
    ];
    for (log, lines) in [(".copilot/session-state/a/events.jsonl", copilot), (".factory/sessions/a.jsonl", droid)] {
        let home = Home::new().with_log(log, &lines);
        let exported = home.text("export --only messages");
        let edits = exported.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["edits"].take());
        let edit = |path: &str, before: &str, after: &str| json!([{ "path": path, "before": before, "after": after }]);
        assert_eq!(Vec::from_iter(edits), [edit("/shop/a.py", "7\n", "9\n"), edit("/shop/b.py", "", "")], "{log}");
        assert!(home.text("files /shop/a.py --json").contains("+9"), "{log}");
        assert!(home.text("files /shop/b.py --json").contains("\"a\""), "{log}");
    }
}

#[test]
fn a_vibe_subagent_of_a_named_type_has_no_known_model() {
    let home = fixture("mistral-vibe").0;
    let state = ".vibe/logs/session/unified/u1/generations/0000000000000004/runtime-state.json";
    home.write(state, fs::read_to_string(home.path(state)).unwrap().replace("null", "\"explore\""));
    assert_eq!(home.totals()["unpricedTokens"], 25);
}

#[test]
fn reasonix_reports_yuan_apart_from_dollars() {
    let home = fixture("reasonix").0;
    let totals = home.totals();
    assert_eq!(
        json!([
            totals["totalTokens"],
            totals["reportedCost"],
            totals["reportedCostTokens"],
            totals["reportedCostYuan"]
        ]),
        json!([220, 0.01, 110, 0.01])
    );
    for (command, has_yuan) in
        [("export --only calls", true), ("export --only calls --no-cost", false), ("daily --json --no-cost", false)]
    {
        assert_eq!(home.text(command).contains(r#""reportedCostYuan":0.01"#), has_yuan, "{command}");
    }
}

#[test]
fn a_variable_replaces_the_default_root() {
    for (id, variable) in [("qwen", "QWEN_RUNTIME_DIR"), ("cortex", "CORTEX_HOME")] {
        let home = fixture(id).0.with_variable(variable, "/nowhere");
        assert_eq!(home.json(&format!("agents {id}"))["agents"][0]["files"], 0, "{id}");
    }
}

#[test]
fn lm_studios_pointer_is_followed_however_it_is_saved() {
    let entry = "[2026-03-01 10:00:00][INFO] Generated prediction: {\n\"usage\": {\"prompt_tokens\": 7}\n}\n";
    for form in ["PATH\n", "\"PATH\"", "\u{feff}PATH\r\n"] {
        let home = Home::new();
        home.write("disk/server-logs/2026-03/2026-03-01.1.log", entry);
        home.write(".lmstudio-home-pointer", form.replace("PATH", home.path("disk").to_str().unwrap()));
        assert_eq!(home.tokens_by("agent"), ["lmstudio=7"], "{form}");
    }
}

#[test]
fn a_store_that_holds_only_part_of_a_bill_says_so() {
    let doubts = |home: &Home| home.totals()["doubts"].clone();
    for id in ["hindsight", "openhands", "octofriend"] {
        assert_eq!(doubts(&fixture(id).0), json!(["partial"]), "{id}");
    }
    assert_eq!(doubts(&fixture("mistral-vibe").0), json!(["mayBeShort"]));
    let local = fixture("unsloth").0;
    let statement = "UPDATE chat_messages SET metadata_json = replace(metadata_json, 'anthropic', 'local')";
    change(&local, ".unsloth/studio/studio.db", statement);
    assert_eq!(doubts(&local), json!(["lastPrompt"]));
    let answer = json!({ "id": "a", "role": "assistant", "token_usage": { "input_tokens": 1, "output_tokens": 1 } });
    let session = json!({ "created_at": "2026-03-01T10:00:00Z", "model": "gemini-2.5-pro", "messages": [answer] });
    assert_eq!(doubts(&Home::new().with_log(".jcode/sessions/s.json", &[session])), json!(["partial"]));
}

#[test]
fn a_sum_that_may_hold_only_the_last_request_says_so() {
    let at = "2026-03-01T10:00:00Z";
    let update =
        json!({ "sessionUpdate": "usage_update", "timestamp": at, "_meta": { "cognition.ai/inputTokens": 5 } });
    let devin = Home::new().with_log(".config/Devin/User/acp-events/s.ndjson", &[json!({ "notification": update })]);
    let message = json!({ "role": "user", "created": 1_790_000_000, "content": [] });
    let goose = |head: Value| Home::new().with_log(".local/share/goose/sessions/s.jsonl", &[head, message.clone()]);
    for (home, is_doubted) in [
        (devin, true),
        (goose(json!({ "input_tokens": 5 })), true),
        (goose(json!({ "accumulated_input_tokens": 5 })), false),
    ] {
        assert_eq!((home.tokens(), home.totals()["doubts"].take()), (5, json!(is_doubted.then_some(["mayBeShort"]))));
    }
}

#[test]
fn a_compaction_without_counts_is_named() {
    let entry = |kind: &str| json!({ "type": kind, "id": kind, "timestamp": "2026-03-01T10:00:00Z" });
    let (home, log) = (Home::new(), ".omp/agent/sessions/p/s.jsonl");
    let mut counted = entry("model_usage");
    counted["usage"] = json!({ "input": 5 });
    home.log(log, &[entry("session"), counted]);
    assert_eq!((home.tokens(), home.json("daily")["notRecorded"].take()), (5, json!([])));
    home.log(log, &[entry("compaction")]);
    assert_eq!(home.json("daily")["notRecorded"], json!(["omp"]));
}

#[test]
fn aiders_analytics_log_adds_no_estimated_tokens_and_no_second_cost() {
    let home = fixture("aider").0;
    let before = home.totals();
    let sent = json!({ "prompt_tokens": 900, "completion_tokens": 90, "cost": 0.02, "total_cost": 0.02 });
    home.log("kiln/analytics.jsonl", &[json!({ "event": "message_send", "time": 1_790_000_000, "properties": sent })]);
    home.write(crate::home::CONFIG, "[agents.aider]\nroots = ['~/kiln/analytics.jsonl']");
    assert_eq!(home.json("agents aider")["agents"][0]["files"], 2);
    assert_eq!(home.totals(), before);
}

#[test]
fn calls_without_counts_are_unknown_and_no_problem() {
    let turn = json!({ "timestamp": 1_790_000_000, "params": { "update": { "sessionUpdate": "turn_completed" } } });
    let answer = json!({ "id": "a", "timestamp": "2026-03-01T10:00:00Z", "role": "assistant", "content": "Hi" });
    let home = Home::new()
        .with_log(".grok/sessions/p/s/updates.jsonl", &[turn])
        .with_log(".zcode/projects/p/s.jsonl", std::slice::from_ref(&answer))
        .with_log(".commandcode/projects/p/s.jsonl", &[answer]);
    home.write(".lmstudio/server-logs/2026-03/1.log", "[2026-03-01 10:00:00][INFO] Generated packet: {\n}\n");
    let old = Connection::open(home.place(".local/share/octofriend/sqlite.db")).unwrap();
    old.execute_batch("CREATE TABLE input_history (id, input)").unwrap();
    for id in ["grok", "zcode", "commandcode", "lmstudio", "octofriend"] {
        let health = home.json(&format!("agents {id}"))["agents"][0].take();
        assert_eq!(json!([health["status"], health["totalTokens"]]), json!(["no-tokens", null]), "{id}");
    }
}
