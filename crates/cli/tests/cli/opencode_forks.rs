//! What changes in place in the databases of MiMo Code and ZCode.

use rusqlite::Connection;

use crate::home::Home;
use crate::stores::opencode::{Database, answer};

#[test]
fn an_import_that_is_noted_late_and_lists_no_messages_takes_back_those_before_it() {
    let home = Home::new();
    let path = home.place(".local/share/mimocode/mimocode.db");
    let (database, own) = (Database::create(&path), answer(2, [20, 0, 0, 0]));
    database.message("msg_a", "ses_one", &answer(1, [100, 0, 0, 0]));
    database.message("msg_b", "ses_one", &own);
    assert_eq!(home.tokens(), 120);
    let import = format!(
        "CREATE TABLE claude_import AS SELECT 'ses_one' AS session_id, {} AS time_imported",
        own["time"]["created"]
    );
    Connection::open(path).unwrap().execute_batch(&import).unwrap();
    assert_eq!(home.tokens(), 20);
}

#[test]
fn a_request_that_zcode_completes_in_place_counts_once_with_its_final_counts() {
    let home = Home::new();
    let database = Connection::open(home.place(".zcode/cli/db/db.sqlite")).unwrap();
    let running = "CREATE TABLE model_usage (id, session_id, status, started_at,
            input_tokens, cache_read_input_tokens, output_tokens);
        INSERT INTO model_usage VALUES ('a', 'sess_one', 'running', 1796896800000, 100, 0, 0)";
    database.execute_batch(running).unwrap();
    assert_eq!(home.tokens(), 100);
    let completed = "UPDATE model_usage SET status = 'completed', cache_read_input_tokens = 90, output_tokens = 20";
    database.execute_batch(completed).unwrap();
    assert_eq!(home.tokens(), 120);
}

#[test]
fn a_fork_of_an_imported_session_has_neither_its_counts_nor_its_text() {
    let home = Home::new();
    let database = Database::create(&home.place(".local/share/mimocode/mimocode.db"));
    database.session("ses_fork", None, 5);
    let messages = [("a", "ses_fork", 1, 100), ("b", "ses_one", 1, 100), ("c", "ses_fork", 6, 20)];
    for (id, session, minute, input) in messages {
        database.message(id, session, &answer(minute, [input, 0, 0, 0]));
        database.part(id, id, &serde_json::json!({ "type": "text", "text": format!("Celadon {minute}") }));
    }
    let import =
        r#"CREATE TABLE external_import AS SELECT 'ses_one' AS session_id, 1 AS time_imported, '["b"]' AS message_ids"#;
    database.0.execute_batch(import).unwrap();
    assert_eq!(home.json("search celadon")["hits"].as_array().unwrap().len(), 1);
    assert_eq!(home.tokens(), 20);
}
