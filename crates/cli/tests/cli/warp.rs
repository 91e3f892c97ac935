use rusqlite::Connection;
use serde_json::{Value, json};

use crate::home::Home;

struct Warp(Home, Connection);

impl Warp {
    fn new() -> Self {
        let home = Home::new();
        let database = Connection::open(home.place(".local/state/warp-terminal/warp.sqlite")).unwrap();
        let schema = "CREATE TABLE agent_conversations (conversation_id PRIMARY KEY, conversation_data, last_modified_at, summary);
            CREATE TABLE agent_tasks (conversation_id, task_id, task);
            CREATE TABLE ai_queries (conversation_id, start_ts, input, output_status)";
        database.execute_batch(schema).unwrap();
        Self(home, database)
    }

    fn save(&self, id: &str, hour: u8, title: &str, mut data: Value, input: u64) {
        let charged = json!({ "input_tokens": input, "output_tokens": 0, "input_cache_read_tokens": 0, "input_cache_write_tokens": 0 });
        data["conversation_usage_metadata"] = json!({ "total_charged_usage": charged });
        let row = (id, data.to_string(), time(hour), json!({ "title": title }).to_string());
        self.1.execute("REPLACE INTO agent_conversations VALUES (?, ?, ?, ?)", row).unwrap();
    }

    fn ask(&self, id: &str, hour: u8, text: &str) {
        let row = (id, time(hour), json!([{ "Query": { "text": text } }]).to_string());
        self.1.execute(r#"INSERT INTO ai_queries VALUES (?, ?, ?, '"Completed"')"#, row).unwrap();
    }
}

fn time(hour: u8) -> String {
    format!("2026-09-21 {hour:02}:00:00.000000")
}

fn token(token: &str) -> Value {
    json!({ "server_conversation_token": token })
}

#[test]
fn a_fork_that_was_seen_unused_counts_only_its_growth() {
    let warp = Warp::new();
    warp.save("a", 1, "Glaze", token("t"), 100);
    warp.save("b", 2, "Another title", json!({ "forked_from_server_conversation_token": "t" }), 100);
    assert_eq!((warp.0.tokens(), warp.0.totals()["doubts"].take()), (100, Value::Null));
    warp.save("b", 3, "Another title", token("u"), 120);
    assert_eq!(warp.0.tokens_by("session"), ["a=100", "b=20"]);
}

#[test]
fn a_continued_fork_counts_beyond_its_resting_source_even_after_that_goes_on() {
    let linked = json!({ "server_conversation_token": "u", "forked_from_server_conversation_token": "t" });
    for (title, data) in [("(Fork) Glaze", token("u")), ("Another title", linked)] {
        let warp = Warp::new();
        warp.save("a", 1, "Glaze", token("t"), 100);
        warp.ask("b", 2, "Go on.");
        warp.save("b", 3, title, data, 120);
        assert_eq!(warp.0.tokens_by("session"), ["a=100", "b=20"]);
        warp.save("a", 4, "Glaze", token("t"), 103);
        assert_eq!(warp.0.tokens_by("session"), ["a=103", "b=20"]);
    }
}

#[test]
fn a_fork_whose_start_is_not_known_counts_in_full_and_says_so() {
    let warp = Warp::new();
    warp.ask("b", 2, "Go on.");
    warp.save("b", 3, "(Fork) Glaze", token("u"), 120);
    warp.save("a", 4, "Glaze", token("t"), 103);
    assert_eq!((warp.0.tokens(), warp.0.totals()["doubts"].take()), (223, json!(["unclearFork"])));
    let report = warp.0.run("daily");
    assert!((report.stdout + &report.stderr).contains("In warp, a fork's total may or may not"));
}

#[test]
fn the_accounts_spend_counts_only_until_a_conversation_has_usage() {
    let warp = Warp::new();
    let cache = json!({ "syncedAt": "2026-09-21T10:00:00Z", "usage": { "requestsUsed": 4, "spendCents": 125 } });
    warp.0.write(".config/tokscale/warp-cache/usage.json", cache.to_string());
    assert_eq!(warp.0.totals()["reportedCost"], 1.25);
    warp.save("a", 1, "Glaze", token("t"), 100);
    assert_eq!(warp.0.totals()["reportedCost"], Value::Null);
}

#[test]
fn a_prompt_is_taken_from_the_queries_only_if_its_conversation_was_never_read() {
    let warp = Warp::new();
    warp.ask("deleted", 1, "Mix the celadon.");
    warp.ask("kept", 2, "More celadon.");
    warp.1.execute_batch("INSERT INTO agent_tasks VALUES ('kept', 't', x'')").unwrap();
    let sessions = || {
        let found = warp.0.json("search celadon");
        found["hits"].as_array().unwrap().iter().map(|hit| hit["session"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(sessions(), ["deleted"]);
    warp.1.execute_batch("DELETE FROM agent_tasks").unwrap();
    assert_eq!(sessions(), ["deleted"]);
}
