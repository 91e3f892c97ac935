//! How the line looks, and what it does with odd input.

use serde_json::{Value, json};

use super::{answer, codex_call, configure, home_with, line, payload, run_line, scan_once, start_line};
use crate::home::{CONFIG, DATA, Home, Lock};
use crate::stores::Edit;
use crate::stores::claude::LOG;

fn scanned_home() -> (Home, Lock) {
    let home = home_with("").with_log(LOG, &[answer("old", 3000, 4), answer("a", 40, 1), answer("b", 10, 1)]);
    codex_call(&home, "t");
    let lock = scan_once(&home);
    (home, lock)
}

fn full_payload(home: &Home) -> Value {
    let prompt =
        json!({ "input_tokens": 1000, "cache_creation_input_tokens": 9000, "cache_read_input_tokens": 110_000 });
    let context = json!({ "total_input_tokens": 999_999, "context_window_size": 200_000, "current_usage": prompt });
    payload(home).with("effort.level", "high").with("cost.total_cost_usd", 9.25).with("context_window", context)
}

#[test]
fn the_default_line_has_ccusages_layout() {
    let (home, _lock) = scanned_home();
    let line = line(&home, "--offline --no-cache -B emoji-text", full_payload(&home));
    let (start, rest) = line.split_once(" block (").unwrap();
    assert_eq!(start, "🤖 Sonnet 4.6 (high) | 💰 $9.00 session / $4.40 today / $3.00");
    assert_eq!(rest.split_once(" left) ").unwrap().1, "est. | 🔥 $6.00/hr 🚨 (High) | 🧠 120,000 (60%)");
}

#[test]
fn the_layout_is_the_users_and_a_part_with_nothing_to_say_is_left_out() {
    let (home, _lock) = scanned_home();
    configure(&home, r#"statusline.format = "q {quota} | {Today} today | w {waiting} | plain\n{context}""#);
    assert_eq!(line(&home, "", full_payload(&home)), "$4.40 today | plain\n120,000 (60%)");
    assert_eq!(line(&home, "--agent codex", payload(&home)), "$1.40 today | plain");
    assert_eq!(line(&home, "--no-cost", payload(&home)), "plain");
    assert_eq!(line(&home, "--color --template {context}", full_payload(&home)), "120,000 (\x1b[33m60%\x1b[0m)");
    let both = line(&home, "--template {session} --cost-source both", full_payload(&home));
    assert_eq!(both, "($9.25 cc / $9.00 pawtrail)");

    let run = run_line(&home, "--template {cost}", payload(&home));
    assert!(run.status == 2 && run.stderr.contains("there is no field {cost}; use {model}, "), "{}", run.stderr);
}

#[test]
fn odd_input_costs_only_itself_and_bad_input_is_named() {
    let (home, _lock) = scanned_home();
    let odd = payload(&home).with("model.display_name", "A\x1b[2J\nB").with("effort", 3).with("rate_limits", "none");
    let shown = line(&home, "--template '{model} | {today}'", format!("\u{feff}{odd:#}\r\n"));
    assert_eq!(shown, "A\u{fffd}[2J B | $4.40");
    for (input, cause) in [("", "EOF"), ("{}", "missing field `session_id`"), (&"[".repeat(9999), "invalid type")] {
        let run = run_line(&home, "", input);
        assert!(run.status == 1 && run.stdout.is_empty() && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn unpriced_calls_are_not_free() {
    let (home, _lock) = scanned_home();
    let other = ".claude/projects/p/two.jsonl";
    home.log(other, &[answer("c", 5, 1).with("sessionId", "two").with("message.model", "claude-unheard-9")]);
    let input = payload(&home).with("session_id", "two").with("transcript_path", json!(home.path(other)));
    assert_eq!(line(&home, "--template '{session} {today} {burn}'", input), "unpriced ≥$4.40 ≥$5.14/hr");
}

#[test]
fn a_session_with_no_transcript_is_free_only_if_claude_code_agrees() {
    let (home, _lock) = scanned_home();
    let new = payload(&home).with("session_id", "new").with("transcript_path", json!(home.path("none.jsonl")));
    assert_eq!(line(&home, "--template {session}", &new), "$0.00");
    assert_eq!(line(&home, "--template '{session} {today}'", new.with("cost.total_cost_usd", 2)), "– ≥$4.40");
    configure(&home, "agents.claude.enabled = false");
    assert_eq!(line(&home, "--template '{session} {today} {block}'", payload(&home)), "– $1.40 – block");
}

#[test]
fn costs_are_unknown_once_the_deadline_passes() {
    let (home, _lock) = scanned_home();
    home.write(CONFIG, "statusline.deadline_ms = 50");
    let ledger = rusqlite::Connection::open(home.path(format!("{DATA}/ledger.db"))).unwrap();
    ledger.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let run = run_line(&home, "", payload(&home));
    assert!(run.status == 0 && run.stderr.contains("no answer within 50 ms"), "{}", run.stderr);
    assert!(run.stdout.ends_with("💰 – session / – today / – block\n"), "{}", run.stdout);

    // Input that never comes is no reason to stay either.
    let mut waiting = start_line(&home, "", "{");
    let _open = waiting.stdin.take();
    assert!(waiting.wait().unwrap().success());
}

#[test]
fn other_sessions_that_wait_are_named_and_its_own_is_not() {
    let (home, _lock) = scanned_home();
    let hook = |agent: &str, session: &str, event: &str| {
        let event =
            json!({ "hook_event_name": event, "session_id": session, "cwd": "/home/ada/blog", "tool_name": "Bash" });
        home.write("event.json", event.to_string());
        let input = std::fs::File::open(home.path("event.json")).unwrap();
        assert!(home.command(&format!("hook {agent}")).stdin(input).status().unwrap().success());
    };
    let waiting = || line(&home, "--template {waiting}", payload(&home));
    hook("claude", "one", "PermissionRequest");
    hook("codex", "t", "PreToolUse");
    assert_eq!(waiting(), "");
    hook("codex", "t", "PermissionRequest");
    assert!(waiting().starts_with("Codex waits in blog ("), "{}", waiting());
    ["two", "three"].into_iter().for_each(|session| hook("claude", session, "PermissionRequest"));
    assert!(waiting().ends_with("m), 1 more"), "{}", waiting());
}
