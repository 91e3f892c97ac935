//! Calls that two sources may both hold.

use serde_json::{Value, json};

use crate::every_agent::fixture;
use crate::home::Home;

#[test]
fn a_total_with_a_model_server_and_another_agent_says_that_it_may_count_twice() {
    let call = json!({ "id": "a", "started_at": "2026-03-02T10:00:00Z", "input_tokens": 30, "output_tokens": 4 });
    let home = Home::new().with_log(".hindsight/usage/2026-03.jsonl", &[call]);
    let response = json!({ "id": "chatcmpl-a", "usage": { "prompt_tokens": 30, "completion_tokens": 4 } });
    let entry = format!("[2026-03-01 10:00:00][INFO][owl] Generated prediction: {response:#}\n");
    home.write(".lmstudio/server-logs/2026-03/2026-03-01.1.log", entry);

    let both = home.json("daily");
    assert_eq!(both["totals"]["totalTokens"], 68);
    assert!(both["warnings"][0].as_str().unwrap().contains("LM Studio served to another agent"));
    for only_one in ["--agent lmstudio", "--agent hindsight", "--since 2026-03-02", "--until 2026-03-01"] {
        assert_eq!(home.json(&format!("daily {only_one}"))["warnings"], json!([]), "{only_one}");
    }
}

#[test]
fn a_response_that_was_half_logged_counts_once_it_is_whole() {
    const LOG: &str = ".lmstudio/server-logs/2026-03/2026-03-01.1.log";
    let entry = "[2026-03-01 10:00:00][INFO][owl] Generated prediction: {\n\"stats\": {\"input_tokens\": 5}\n}\n";
    let (home, (start, end)) = (Home::new(), entry.split_at(70));
    for (piece, tokens) in [(entry, 5), (start, 5), (end, 10), (entry, 15)] {
        home.append(LOG, piece);
        assert_eq!(home.tokens(), tokens);
    }
}

fn fx_usage(seq: u64, output: u64) -> Value {
    let (at, model) = (1_772_359_200_000 + seq, json!({ "model": "a/b", "input_tokens": 0, "output_tokens": output }));
    let value = json!({ "at_ms": at, "snapshot": { "models": [model] } });
    json!({ "seq": seq, "ts": at, "kind": "set", "key": "usage", "value": value })
}

#[test]
fn an_fx_session_counts_once_through_a_conversion_and_a_fork() {
    let home = Home::new();
    home.log(".fx/sessions/old/session.json", &[json!({ "updated_at_ms": 1_772_359_200_000u64 })]);
    home.log(".fx/sessions/old/usage-v2.json", &[fx_usage(0, 10)["value"].take()]);
    assert_eq!(home.tokens(), 10);

    std::fs::remove_dir_all(home.path(".fx/sessions/old")).unwrap();
    home.log(".fx/sessions/v2/old/log.jsonl", &[fx_usage(2, 10), fx_usage(3, 25)]);
    let fork = json!({ "seq": 1, "ts": 0, "kind": "session_created", "forked_from": { "id": "old", "seq": 3 } });
    home.log(".fx/sessions/v2/new/log.jsonl", &[fork, fx_usage(2, 10), fx_usage(3, 25), fx_usage(4, 32)]);
    assert_eq!(home.tokens_by("session"), ["new=7", "old=25"]);
}

#[test]
fn minimax_transcripts_count_until_its_database_is_there() {
    const DATABASE: &str = ".minimax/v2/sqlite/runtime-state.sqlite";
    let (home, _) = fixture("mcode");
    std::fs::rename(home.path(DATABASE), home.path("aside")).unwrap();
    assert_eq!(home.tokens(), 220);
    std::fs::rename(home.path("aside"), home.path(DATABASE)).unwrap();
    assert_eq!(home.tokens(), 220);
}
