//! Conversations: keeping, finding, reading, exporting and forgetting them.

mod forget;
mod keeping;
mod readers;
mod reading;
mod search;

use serde_json::{Value, json};

use crate::home::Home;
use crate::stores::{Edit, claude};

const FORK: &str = ".claude/projects/-home-ada-shop/a-fork.jsonl";

fn saying(id: &str, minute: i64, block: Value) -> Value {
    claude::answer(id, minute, [1000, 0, 0, 1000]).with("message.content", json!([block]))
}

fn answer(id: &str, minute: i64, text: &str) -> Value {
    saying(id, minute, json!({ "type": "text", "text": text }))
}

/// A tool call and its result.
fn tool(id: &str, minute: i64, name: &str, input: Value, output: Result<&str, &str>) -> [Value; 2] {
    let result = json!([{ "tool_use_id": id, "type": "tool_result", "content": output.unwrap_or_else(|error| error), "is_error": output.is_err() }]);
    [
        saying(id, minute, json!({ "type": "tool_use", "id": id, "name": name, "input": input })),
        claude::user(&format!("{id}-result"), minute, result),
    ]
}

/// The same lines as a fork copies them. Its id sorts before its parent's.
fn forked(lines: &[Value]) -> Vec<Value> {
    let copy = |line: &Value| match line["type"].as_str() {
        Some("assistant") => line.clone().with("requestSessionId", "one").with("sessionId", "a-fork"),
        _ => line.clone().with("sessionId", "a-fork"),
    };
    lines.iter().map(copy).collect()
}

fn with_prompts(prompts: &[&str]) -> Home {
    let lines: Vec<_> =
        (0..).zip(prompts).map(|(minute, prompt)| claude::user(&format!("p{minute}"), minute, *prompt)).collect();
    Home::new().with_log(claude::LOG, &lines)
}

impl Home {
    /// One field of each hit, the best first.
    #[track_caller]
    fn hits(&self, arguments: &str, field: &str) -> Vec<String> {
        let found = self.json(&format!("search {arguments}"));
        found["hits"].as_array().unwrap().iter().map(|hit| hit[field].as_str().unwrap_or("none").to_owned()).collect()
    }

    /// `ROLE: TEXT` for each archived message, with `!` after the role if it failed.
    #[track_caller]
    fn messages(&self) -> Vec<String> {
        let message = |line: &str| {
            let message: Value = serde_json::from_str(line).unwrap();
            let failed = if message["failed"] == true { "!" } else { "" };
            format!("{}{failed}: {}", message["role"].as_str().unwrap(), message["text"].as_str().unwrap())
        };
        self.text("export --only messages").lines().map(message).collect()
    }
}
