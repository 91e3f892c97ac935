//! Each reader's key recipe, byte by byte. A changed recipe would count archived calls a second time.

use serde_json::json;
use xxhash_rust::xxh3::xxh3_128;

use crate::home::Home;
use crate::stores::{Edit, claude, codex, gemini, opencode, time};

/// A text is its length and its bytes, and a small number is one byte.
#[track_caller]
fn assert_keys(home: &Home, recipes: &[&[u8]]) {
    let calls = home.json("explain")["calls"].take();
    let mut found: Vec<_> = calls.as_array().unwrap().iter().map(|call| call["key"].as_str().unwrap()).collect();
    let mut wanted: Vec<_> = recipes.iter().map(|recipe| format!("{:032x}", xxh3_128(recipe))).collect();
    found.sort();
    wanted.sort();
    assert_eq!(found, wanted);
}

/// A Claude Code key that is made from another: the high half, then the low, and then more.
fn derived(recipe: &[u8], more: &[u8]) -> Vec<u8> {
    let key = xxh3_128(recipe);
    [&b"\x06claude"[..], &((key >> 64) as u64).to_le_bytes(), &(key as u64).to_le_bytes(), more].concat()
}

#[test]
fn claude_code_goes_by_message_and_request() {
    let advice = json!([claude::usage([1; 4]).with("type", "advisor_message")]);
    let result = claude::user("r", 2, json!([{ "type": "tool_result", "tool_use_id": "t" }]));
    let came = json!({ "type": "model_call", "came": { "requestId": "s", "usage": claude::usage([1; 4]) } });
    let transcript = [
        claude::answer("a", 0, [1; 4]).with("message.usage.iterations", advice),
        claude::answer("b", 1, [1, 2, 3, 4]).without("requestId"),
        result.with("toolUseResult.searchCount", 1),
    ];
    let home = Home::new().with_log(claude::LOG, &transcript).with_log(
        ".claude/projects/p/one/subagents/model-calls/calls.jsonl.record",
        &[json!({ "type": "attachment", "attachment": came, "timestamp": time(3) })],
    );
    let answer = b"\x06claude\x05msg_a\x05req_a";
    let (advice, unnumbered) = (derived(answer, &[1]), derived(b"\x06claude\x05msg_b", &[1, 2, 3]));
    assert_keys(&home, &[answer, &advice, &unnumbered, b"\x06claude\x06search\x01t", b"\x06claude\x04side\x01s"]);
}

#[test]
fn codex_goes_by_response_or_by_turn_and_total() {
    let rollout = [
        codex::meta("one", 0),
        codex::count(1, [5, 0, 0], [5, 0, 0]),
        codex::turn("t1", 2),
        codex::count(3, [25, 20, 7], [30, 20, 7]),
        codex::record("resp", 4, [1, 0, 0]),
    ];
    let (by_thread, by_turn) = (b"\x05codex\x03one\x05\0\0\0\0\0", b"\x05codex\x02t1\x0a\x14\0\0\x07\0");
    assert_keys(&Home::new().with_log(codex::log("one"), &rollout), &[by_thread, by_turn, b"\x05codex\x04resp"]);
}

#[test]
fn gemini_goes_by_message() {
    assert_keys(&Home::new().with_log(gemini::LOG, &[gemini::answer("id", 0, [1; 4])]), &[b"\x06gemini\x02id"]);
}

#[test]
fn opencode_goes_by_time_model_counts_and_step() {
    let home = Home::new();
    let database = opencode::Database::create(&home.place(opencode::DATABASE));
    database.message("msg_a", "ses_one", &opencode::answer(0, [1, 2, 3, 4]));
    // 1,796,119,200,000 milliseconds, doubled for the sign, in groups of seven bits.
    let time = b"\x08opencode\x80\x84\xe0\x90\xc6\x68";
    let (model, counts_and_step) = (b"\x01\x09anthropic\x01\x11claude-sonnet-4-6", [1, 4, 0, 2, 3, 0]);
    assert_keys(&home, &[&[&time[..], model, &counts_and_step].concat()]);
}
