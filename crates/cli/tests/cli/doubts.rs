//! What a store cannot tell is said, and is not taken for a fault.

use std::fs;

use serde_json::{Value, json};

use crate::every_agent::fixture;
use crate::home::Home;
use crate::stores::{Edit, millis, time};

fn status(home: &Home, agent: &str) -> Value {
    home.json(&format!("agents {agent}"))["agents"][0]["status"].take()
}

fn shown(home: &Home) -> String {
    let run = home.run("daily");
    run.stdout + &run.stderr
}

#[test]
fn a_droid_session_is_marked_if_any_answer_has_another_model() {
    let mixed = || json!(["mixedModels"]);
    for (models, doubts) in [(["a"; 3], Value::Null), (["a", "b", "a"], mixed()), (["b"; 3], mixed())] {
        let answer = |(model, day): (&str, i64)| {
            let message = json!({ "role": "assistant", "modelId": model });
            json!({ "type": "message", "id": "m", "timestamp": format!("2026-03-0{day}T10:00:00Z"), "message": message })
        };
        let home =
            Home::new().with_log(".factory/sessions/s.jsonl", &Vec::from_iter(models.into_iter().zip(1..).map(answer)));
        home.write(".factory/sessions/s.settings.json", r#"{"model":"a","tokenUsage":{"inputTokens":5}}"#);
        assert_eq!(home.totals()["doubts"], doubts);
        assert_eq!(home.tokens_by("day"), ["2026-03-03=5"]);
    }
}

#[test]
fn a_chat_turns_last_prompt_costs_at_least_what_it_would_from_the_cache() {
    let metadata = json!({ "responseId": "x", "resolvedModel": "claude-sonnet-4-5" });
    let request = json!({ "timestamp": millis(0), "promptTokens": 100_000, "completionTokens": 10_000, "result": { "metadata": metadata } });
    let home = Home::new().with_log(
        ".config/Code/User/globalStorage/emptyWindowChatSessions/a.json",
        &[json!({ "requests": [request] })],
    );
    // At $0.30 and $15 for a million.
    let totals = home.totals();
    assert_eq!([&totals["totalCost"], &totals["costIsLowerBound"]], [&json!(0.18), &json!(true)]);
    assert!(shown(&home).contains("In copilot-vscode, only each turn's last prompt"));
    assert!(home.text("export --only calls").contains(r#""doubt":"lastPrompt""#));
}

#[test]
fn chat_turns_from_before_counts_were_kept_are_no_fault() {
    let request = json!({ "timestamp": millis(0), "requestId": "r", "result": {} });
    let chat = ".config/Code/User/globalStorage/emptyWindowChatSessions/a.json";
    assert_eq!(status(&Home::new().with_log(chat, &[json!({ "requests": [request] })]), "copilot-vscode"), "no-tokens");
}

#[test]
fn an_agent_that_shares_a_folder_is_not_blamed_for_the_others_files() {
    for (present, absent) in [("positron", "copilot-vscode"), ("codebuff", "freebuff")] {
        let (home, setup) = fixture(present);
        assert_eq!(home.json(&format!("agents {absent} {setup}"))["agents"][0]["status"], "empty", "{absent}");
        assert_eq!(home.json(&format!("daily {setup}"))["notRecorded"], json!([present]));
    }
}

#[test]
fn continues_extension_stores_no_counts_and_that_is_no_fault() {
    let history = json!([{ "message": { "role": "assistant", "content": "Done." } }]);
    let home = Home::new().with_log(".continue/sessions/a.json", &[json!({ "sessionId": "a", "history": history })]);
    home.log(".continue/sessions/b.json", &[json!({ "sessionId": "b", "history": [] })]);
    assert_eq!(status(&home, "continue"), "no-tokens");
    assert!(shown(&home).contains("No readable token counts are stored by continue."));
}

#[test]
fn a_continue_session_counts_before_the_index_lists_it_and_then_takes_its_date() {
    const SESSION: &str = ".continue/sessions/a.json";
    let answer = json!({ "role": "assistant", "usage": { "prompt_tokens": 100, "completion_tokens": 20 } });
    let home = Home::new().with_log(SESSION, &[json!({ "sessionId": "a", "history": [{ "message": answer }] })]);
    assert_eq!(home.tokens(), 120);
    home.log(".continue/sessions/sessions.json", &[json!([{ "sessionId": "a", "dateCreated": "1700000000000" }])]);
    home.append(SESSION, " ");
    assert_eq!(home.tokens_by("day"), ["2023-11-14=120"]);
}

#[test]
fn iflows_zeros_are_calls_without_counts() {
    const LOG: &str = ".iflow/projects/shop/session-a.jsonl";
    let answer = |uuid: &str, input: u64| {
        let message = json!({ "model": "glm-4.7", "usage": { "input_tokens": input, "output_tokens": 0 } });
        json!({ "type": "assistant", "uuid": uuid, "timestamp": time(0), "message": message })
    };
    let home = Home::new().with_log(LOG, &[answer("a", 0)]);
    assert_eq!(status(&home, "iflow"), "no-tokens");
    home.log(LOG, &[answer("b", 100)]);
    assert_eq!([status(&home, "iflow"), home.totals()["doubts"].take()], [json!("ok"), json!(["partial"])]);
    assert!(shown(&home).contains("Some calls are stored without readable counts by iflow."));
}

#[test]
fn a_call_that_kilo_code_could_not_measure_is_not_taken_as_free() {
    let call = |ts: i64, usage: Value| json!({ "ts": millis(ts), "say": "api_req_started", "text": usage.to_string() });
    let messages = json!([call(0, json!({ "tokensIn": 5 })), call(1, json!({ "tokensIn": 0, "usageMissing": true }))]);
    let home = Home::new().with_log(".kilocode/cli/global/tasks/a/ui_messages.json", &[messages]);
    assert_eq!((home.tokens(), home.json("daily")["notRecorded"].take()), (5, json!(["kilocode"])));
}

#[test]
fn auggies_subagents_are_billed_once_whether_or_not_their_exchanges_are_stored() {
    const SESSION: &str = ".augment/sessions/a.json";
    let exchange = |id: &str, credits: f64| {
        let bill = json!({ "billing_metadata": { "transaction_id": id, "credits_consumed": credits } });
        json!({ "exchange": { "request_id": id, "response_nodes": [bill] }, "finishedAt": time(0) })
    };
    let session = json!({ "chatHistory": [exchange("own", 100.0)], "subAgentCreditsUsed": 20.0 });
    let home = Home::new();
    let billed = |session: Value| {
        fs::write(home.place(SESSION), session.to_string()).unwrap();
        let mut totals = home.totals();
        [totals["credits"].take(), totals["reportedCost"].take(), totals["doubts"].take()]
    };
    let stored = session.clone().with("subAgents", json!([{ "chatHistory": [exchange("delegated", 20.0)] }]));
    assert_eq!(billed(stored), [json!(120.0), Value::Null, Value::Null]);
    let later = session.with("subAgentCreditsUsed", 23.0).with("subAgentCostUsd", 0.5);
    assert_eq!(billed(later), [json!(123.0), json!(0.5), json!(["partial"])]);
}
