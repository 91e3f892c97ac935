//! Records as the agents write them, with keys in the agents' own order. Times are minutes from 2026-12-01T10:00Z.

use serde_json::{Value, json};

pub fn millis(minute: i64) -> i64 {
    1_796_119_200_000 + minute * 60_000
}

pub fn time(minute: i64) -> String {
    jiff::Timestamp::from_millisecond(millis(minute)).unwrap().to_string()
}

/// Changes to a record, by a path such as `message.usage.speed`.
pub trait Edit {
    fn with(self, path: &str, value: impl Into<Value>) -> Self;
    fn without(self, path: &str) -> Self;
}

impl Edit for Value {
    fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path.split('.').fold(&mut self, |object, key| &mut object[key]) = value.into();
        self
    }

    fn without(mut self, path: &str) -> Self {
        let mut keys = path.split('.');
        let last = keys.next_back().unwrap();
        keys.fold(&mut self, |object, key| &mut object[key]).as_object_mut().unwrap().shift_remove(last).unwrap();
        self
    }
}

pub mod claude {
    use super::*;

    /// The transcript of the session `one`, to which the records here belong.
    pub const LOG: &str = ".claude/projects/-home-ada-shop/one.jsonl";
    /// $3 for a million tokens of input, $0.30 of cache reads, $3.75 of writes ($6 for an hour) and $15 of output.
    pub const MODEL: &str = "claude-sonnet-4-6";

    fn chained(line: Value, kind: &str, id: &str, minute: i64) -> Value {
        let line = line.with("type", kind).with("uuid", format!("uuid-{id}")).with("timestamp", time(minute));
        line.with("cwd", "/home/ada/shop").with("sessionId", "one").with("version", "2.1.358").with("gitBranch", "main")
    }

    /// `content` is a string or a list of blocks.
    pub fn user(id: &str, minute: i64, content: impl Into<Value>) -> Value {
        let message = json!({ "role": "user", "content": content.into() });
        let line = json!({ "parentUuid": null, "isSidechain": false, "type": "user", "message": message });
        chained(line, "user", id, minute)
    }

    pub fn usage([input, cache_read, cache_write, output]: [u64; 4]) -> Value {
        json!({
            "input_tokens": input,
            "cache_creation_input_tokens": cache_write,
            "cache_read_input_tokens": cache_read,
            "output_tokens": output,
        })
    }

    /// The counts are input, cache read, cache write and output.
    pub fn answer(id: &str, minute: i64, counts: [u64; 4]) -> Value {
        let message = json!({
            "id": format!("msg_{id}"),
            "model": MODEL,
            "role": "assistant",
            "content": [{ "type": "text", "text": "Done." }],
            "stop_reason": "end_turn",
            "usage": usage(counts),
        });
        let line =
            json!({ "parentUuid": null, "isSidechain": false, "message": message, "requestId": format!("req_{id}") });
        chained(line, "assistant", id, minute)
    }

    pub fn cost_state(model: &str, [input, cache_read, cache_write, output]: [u64; 4]) -> Value {
        let usage = json!({
            "inputTokens": input,
            "cacheReadInputTokens": cache_read,
            "cacheCreationInputTokens": cache_write,
            "outputTokens": output,
        });
        json!({ "type": "cost-state", "sessionId": "one", "startTime": millis(0), "modelUsage": { model: usage } })
    }
}

pub mod codex {
    use super::*;

    /// $1.75 for a million tokens of input, $0.175 of cache reads and $14 of output.
    pub const MODEL: &str = "gpt-5.2";

    pub fn log(thread: &str) -> String {
        format!(".codex/sessions/2026/12/01/rollout-2026-12-01T10-00-00-{thread}.jsonl")
    }

    pub fn line(minute: i64, kind: &str, payload: Value) -> Value {
        json!({ "timestamp": time(minute), "type": kind, "payload": payload })
    }

    pub fn meta(thread: &str, minute: i64) -> Value {
        let payload =
            json!({ "id": thread, "cwd": "/home/ada/shop", "cli_version": "0.177.4", "model_provider": "openai" });
        line(minute, "session_meta", payload)
    }

    pub fn turn(id: &str, minute: i64) -> Value {
        line(minute, "turn_context", json!({ "turn_id": id, "model": MODEL }))
    }

    fn usage([input, cached, output]: [u64; 3]) -> Value {
        json!({ "input_tokens": input, "cached_input_tokens": cached, "output_tokens": output })
    }

    /// The counts are input, the cached part of it, and output.
    pub fn record(response: &str, minute: i64, counts: [u64; 3]) -> Value {
        line(minute, "token_usage_record", json!({ "response_id": response, "model": MODEL, "usage": usage(counts) }))
    }

    /// A legacy event, with the last call's counts and the running total.
    pub fn count(minute: i64, last: [u64; 3], total: [u64; 3]) -> Value {
        let info = json!({ "total_token_usage": usage(total), "last_token_usage": usage(last) });
        line(minute, "event_msg", json!({ "type": "token_count", "info": info }))
    }
}

pub mod gemini {
    use super::*;

    pub const LOG: &str = ".gemini/tmp/shop/chats/session-2026-12-01T10-00-chat.jsonl";

    pub fn header(session: &str) -> Value {
        json!({ "sessionId": session, "projectHash": "0", "startTime": time(0), "kind": "main" })
    }

    /// The counts are input, the cached part of it, output, and the thoughts beside that.
    pub fn answer(id: &str, minute: i64, [input, cached, output, thoughts]: [u64; 4]) -> Value {
        let total = input + output + thoughts;
        json!({
            "id": id,
            "timestamp": time(minute),
            "type": "gemini",
            "content": "Done.",
            "tokens": { "input": input, "output": output, "cached": cached, "thoughts": thoughts, "tool": 0, "total": total },
            "model": "gemini-2.5-flash",
        })
    }
}

pub mod opencode {
    use std::path::Path;

    use rusqlite::{Connection, params};

    use super::*;

    pub const DATABASE: &str = ".local/share/opencode/opencode.db";

    /// The counts are input, cache read, cache write and output.
    pub fn tokens([input, read, write, output]: [u64; 4]) -> Value {
        json!({ "input": input, "output": output, "reasoning": 0, "cache": { "read": read, "write": write } })
    }

    pub fn answer(minute: i64, counts: [u64; 4]) -> Value {
        json!({
            "role": "assistant",
            "modelID": claude::MODEL,
            "providerID": "anthropic",
            "cost": 0,
            "tokens": tokens(counts),
            "time": { "created": millis(minute), "completed": millis(minute) + 900 },
        })
    }

    /// Open for as long as it lives, as while the agent runs. It starts with the session `ses_one`.
    pub struct Database(pub Connection);

    impl Database {
        pub fn create(path: &Path) -> Self {
            let schema = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
                CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, version, time_created);
                CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, data);
                CREATE TABLE part (id TEXT PRIMARY KEY, message_id, data);
                CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, type, time_created, data);";
            let database = Self(Connection::open(path).unwrap());
            database.0.execute_batch(schema).unwrap();
            database.session("ses_one", None, 0);
            database
        }

        pub fn session(&self, id: &str, parent: Option<&str>, minute: i64) {
            let insert = "INSERT INTO session VALUES (?, ?, '/home/ada/shop', 'A title', '1.19.5', ?)";
            self.0.execute(insert, params![id, parent, millis(minute)]).unwrap();
        }

        /// Updates it in place if it is there.
        pub fn message(&self, id: &str, session: &str, data: &Value) {
            let upsert = "INSERT INTO message VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET data = ?4";
            self.0.execute(upsert, params![id, session, data["time"]["created"].as_i64(), data.to_string()]).unwrap();
        }

        pub fn part(&self, id: &str, message: &str, data: &Value) {
            self.0.execute("INSERT INTO part VALUES (?, ?, ?)", [id, message, &data.to_string()]).unwrap();
        }

        /// Stores an [`answer`] as the newest generation does.
        pub fn session_message(&self, id: &str, session: &str, answer: Value) {
            let model = json!({ "id": answer["modelID"], "providerID": answer["providerID"] });
            let data = answer.without("role").without("modelID").without("providerID").with("model", model);
            let insert = "INSERT INTO session_message VALUES (?, ?, 'assistant', ?, ?)";
            self.0.execute(insert, params![id, session, data["time"]["created"].as_i64(), data.to_string()]).unwrap();
        }
    }
}
