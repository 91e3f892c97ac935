//! Stores that lie inside a project, which only another store names.

use serde_json::json;

use crate::home::Home;

const PROJECT: &str = "code/clay/kiln";

/// With one call of 11 tokens in the project.
fn home() -> Home {
    let home = Home::new();
    let usage = json!({ "input_tokens": 10, "output_tokens": 1 });
    let answer = json!({ "id": "m", "role": "assistant", "content": [{ "type": "text", "text": "Done." }], "token_usage": usage });
    let session =
        json!({ "created_at": "2026-03-01T10:00:00Z", "working_dir": home.path(PROJECT), "messages": [answer] });
    home.with_log(".jcode/sessions/session_fox.json", &[session])
}

#[test]
fn the_first_search_finds_a_history_inside_a_project() {
    let home = home();
    let chat = "# aider chat started at 2026-03-01 11:00:00\n#### Mix the celadon.  \n\nIt is mixed.\n";
    home.write(format!("{PROJECT}/.aider.chat.history.md"), chat);
    assert_eq!(home.json("search celadon")["hits"][0]["agent"], "aider");
}

#[test]
fn the_first_report_counts_a_store_inside_a_project() {
    let (home, at) = (home(), "2026-03-01T11:00:00Z");
    let usage = json!({ "input": 200, "output": 20, "cacheRead": 0, "cacheWrite": 0 });
    let message = json!({ "role": "assistant", "model": "owl", "timestamp": 1_772_362_800_000u64, "usage": usage });
    let header = json!({ "type": "session", "id": "s", "timestamp": at, "cwd": home.path(PROJECT) });
    let answer = json!({ "type": "message", "id": "a", "timestamp": at, "message": message });
    home.log(format!("{PROJECT}/.senpi/agent/sessions/kiln/s.jsonl"), &[header, answer]);
    assert_eq!([home.tokens(), home.tokens()], [231, 231]);
}
