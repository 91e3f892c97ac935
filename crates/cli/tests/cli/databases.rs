//! Stores whose rows change in place between two runs, and agents that keep something other than tokens.

use crate::every_agent::fixture;
use crate::home::Home;

/// The total before and after a change to a fixture's database.
fn totals_around(agent: &str, database: &str, change: &str) -> [u64; 2] {
    let (home, setup) = fixture(agent);
    let total = || home.json(&format!("daily {setup}"))["totals"]["totalTokens"].as_u64().unwrap();
    let before = total();
    execute(&home, database, change);
    [before, total()]
}

fn execute(home: &Home, database: &str, script: &str) {
    rusqlite::Connection::open(home.path(database)).unwrap().execute_batch(script).unwrap();
}

#[test]
fn goose_sums_that_the_ledger_carries_forward_count_once() {
    let resume =
        "UPDATE sessions SET accumulated_input_tokens = 100, accumulated_output_tokens = 9 WHERE name = 'Imported';
        INSERT INTO usage_ledger VALUES (3, '20260101_090000', 1790000100, NULL, 80, 0, 0, 8, NULL, 'carried_forward'),
            (4, '20260101_090000', 1790000100, 'gpt-5', 20, 0, 0, 1, NULL, 'estimated')";
    assert_eq!(totals_around("goose", ".local/share/goose/sessions/sessions.db", resume), [1713, 1713 + 21]);
}

#[test]
fn hermes_sums_that_move_into_rows_count_once() {
    let upgrade =
        "CREATE TABLE session_model_usage AS SELECT id AS session_id, started_at AS last_seen, * FROM sessions";
    assert_eq!(totals_around("augure-desktop", ".augure-desktop/state.db", upgrade), [244, 244]);
}

#[test]
fn a_zed_thread_that_is_saved_again_adds_only_its_growth() {
    let save = "UPDATE threads SET updated_at = '2026-09-22T10:00:00Z',
        data = json_set(data, '$.cumulative_token_usage.output_tokens', 35) WHERE id = 'z1'";
    assert_eq!(totals_around("zed", ".local/share/zed/threads/threads.db", save), [1039, 1039 + 5]);
}

#[test]
fn a_crush_answer_is_kept_once_it_is_finished() {
    let (home, setup) = fixture("crush");
    let messages = || home.text(&format!("export --only messages {setup}"));
    assert!(!messages().contains("Still stream"));
    let parts = r#"[{"type":"text","data":{"text":"Still streaming no more"}},{"type":"finish","data":{}}]"#;
    execute(&home, "kiln/.crush/crush.db", &format!("UPDATE messages SET parts = '{parts}' WHERE id = 'm5'"));
    assert!(messages().contains("Still streaming no more"));
}

#[test]
fn what_is_not_tokens_has_its_own_column_beside_dashes() {
    for (agent, day, heading, figure) in [
        ("crush", "2026-09-21", "Reported", "$0.25"),
        ("kiro", "2026-09-21", "Credits", "0.75"),
        ("warp", "2026-09-20", "Unsplit", "444"),
    ] {
        let (home, setup) = fixture(agent);
        let table = home.with_variable("COLUMNS", "160").text(&format!("daily {setup}"));
        let row: Vec<_> = table.lines().find(|line| line.starts_with(day)).unwrap().split_whitespace().collect();
        assert!(table.contains(heading) && row.contains(&figure), "{table}");
        assert_eq!(row[1..8], ["–"; 7], "{table}");
    }
}
