//! OpenCode's counting rules and roots.

use serde_json::{Value, json};

use crate::home::Home;
use crate::stores::opencode::{DATABASE, Database, answer, tokens};
use crate::stores::{Edit, claude};

const ROOT: &str = ".local/share/opencode";

fn home_with_database() -> (Home, Database) {
    let home = Home::new();
    let database = Database::create(&home.place(DATABASE));
    (home, database)
}

fn input(minute: i64, count: u64) -> Value {
    answer(minute, [count, 0, 0, 0])
}

fn step(count: u64) -> Value {
    json!({ "type": "step-finish", "tokens": tokens([count, 0, 0, 0]) })
}

#[test]
fn each_step_is_a_call_and_its_message_is_not() {
    let (home, database) = home_with_database();
    database.message("msg_a", "ses_one", &input(1, 20).without("time.completed"));
    database.part("prt_1", "msg_a", &step(100));
    assert_eq!(home.tokens(), 100);
    database.part("prt_2", "msg_a", &step(100));
    database.part("prt_3", "msg_a", &step(20));
    database.message("msg_a", "ses_one", &input(1, 20));
    assert_eq!(home.tokens(), 220);
}

#[test]
fn a_database_that_the_cores_share_loses_no_row_at_their_borders() {
    let (home, database) = home_with_database();
    database.0.execute_batch("BEGIN").unwrap();
    database.message("msg_running", "ses_one", &input(2000, 5).without("time.completed"));
    for number in 1..=1001 {
        let id = format!("msg_{number}");
        database.message(&id, "ses_one", &input(number, 7));
        database.part(&format!("prt_{number}a"), &id, &step(1000));
        database.part(&format!("prt_{number}b"), &id, &step(7));
    }
    database.0.execute_batch("COMMIT").unwrap();
    assert_eq!(home.tokens(), 1001 * 1007);
    database.message("msg_running", "ses_one", &input(2000, 30));
    assert_eq!(home.tokens(), 1001 * 1007 + 30);
}

#[test]
fn a_running_message_counts_once_it_is_complete_or_followed() {
    let (home, database) = home_with_database();
    database.message("msg_a", "ses_one", &input(1, 5).without("time.completed"));
    assert_eq!(home.tokens(), 0);
    database.message("msg_a", "ses_one", &input(1, 100));
    database.message("msg_b", "ses_one", &input(2, 20).without("time.completed"));
    assert_eq!(home.tokens(), 100);
    database.message("msg_c", "ses_one", &input(3, 3));
    assert_eq!(home.tokens(), 123);
}

#[test]
fn reverted_messages_were_billed_and_their_row_numbers_are_used_again() {
    let (home, database) = home_with_database();
    database.message("msg_a", "ses_one", &input(1, 100));
    database.message("msg_b", "ses_one", &input(2, 20));
    assert_eq!(home.tokens(), 120);
    database.0.execute("DELETE FROM message WHERE id = 'msg_b'", []).unwrap();
    database.message("msg_c", "ses_one", &input(3, 3));
    assert_eq!(home.tokens(), 123);
}

#[test]
fn the_total_or_else_the_version_says_whether_output_holds_reasoning() {
    for (total, version, output) in [
        (json!(150), "1.19.5", 50),
        (json!(170), "1.2.0", 70),
        (Value::Null, "1.3.15", 50),
        (Value::Null, "1.3.16", 70),
    ] {
        let (home, database) = home_with_database();
        database.0.execute("UPDATE session SET version = ?", [version]).unwrap();
        let message = answer(1, [100, 0, 0, 50]).with("tokens.reasoning", 20).with("tokens.total", total);
        database.message("msg_a", "ses_one", &message);
        assert_eq!(home.totals()["outputTokens"], output, "{version}");
    }
}

#[test]
fn a_forks_copies_and_a_subagents_calls_go_to_the_first_session() {
    let (home, database) = home_with_database();
    database.session("ses_fork", None, 5);
    database.session("ses_child", Some("ses_one"), 2);
    database.message("msg_copy", "ses_fork", &input(1, 100));
    database.message("msg_a", "ses_one", &input(1, 100));
    database.message("msg_b", "ses_child", &input(2, 20));
    database.message("msg_c", "ses_fork", &input(6, 3));
    assert_eq!(home.tokens_by("session"), ["ses_fork=3", "ses_one=120"]);
}

#[test]
fn all_three_generations_are_read_and_their_overlap_counts_once() {
    let (home, database) = home_with_database();
    for (id, message) in [("a", input(1, 1)), ("b", input(2, 19))] {
        home.write(format!("{ROOT}/storage/message/ses_one/msg_{id}.json"), message.to_string());
    }
    database.message("msg_b", "ses_one", &input(2, 20));
    database.message("msg_c", "ses_one", &input(3, 300));
    database.session_message("msg_c", "ses_one", input(3, 300));
    database.session_message("msg_d", "ses_one", input(4, 4000));
    assert_eq!(home.tokens(), 4321);
}

#[test]
fn channel_databases_and_a_named_one_are_read_and_backups_are_not() {
    let home = Home::new().with_variable("OPENCODE_DB", "named.sqlite");
    for (name, count) in
        [("opencode.db", 1), ("opencode-next.db", 20), ("named.sqlite", 300), ("opencode.db.bak", 4000)]
    {
        Database::create(&home.place(format!("{ROOT}/{name}"))).message(
            "msg_a",
            "ses_one",
            &input(count as i64, count),
        );
    }
    assert_eq!(home.tokens(), 321);
}

#[test]
fn a_mirror_of_claude_code_counts_only_while_the_transcript_is_missing() {
    let (home, database) = home_with_database();
    let content = json!([{ "type": "text", "text": "Done.", "native": { "sessionID": "one" } }]);
    database.session_message(
        "msg_a",
        "ses_one",
        input(1, 100).with("providerID", "claude-agent").with("content", content),
    );
    assert_eq!(home.tokens_by("agent"), ["opencode=100"]);
    home.log(claude::LOG, &[claude::answer("a", 1, [100, 0, 0, 0])]);
    assert_eq!(home.tokens_by("agent"), ["claude=100"]);
}

#[test]
fn rows_in_a_wal_with_no_index_are_read_without_leaving_a_trace() {
    let (running, database) = home_with_database();
    database.message("msg_a", "ses_one", &input(1, 100));
    let (home, mut copied) = (Home::new(), running.files(ROOT));
    copied.remove(std::path::Path::new("opencode.db-shm")).unwrap();
    copied.iter().for_each(|(name, bytes)| home.write(home.path(ROOT).join(name), bytes));
    assert_eq!(home.tokens(), 100);
    assert!(home.files(ROOT) == copied);
}

#[test]
fn a_closed_database_gains_no_side_files() {
    let (home, database) = home_with_database();
    database.message("msg_a", "ses_one", &input(1, 100));
    drop(database);
    assert_eq!((home.tokens(), home.files(ROOT).len()), (100, 1));
}

#[test]
fn a_database_that_turns_unreadable_is_named_and_keeps_its_calls() {
    let (home, database) = home_with_database();
    database.message("msg_a", "ses_one", &input(1, 100));
    drop(database);
    assert_eq!(home.tokens(), 100);
    home.write(DATABASE, "x".repeat(5000));
    let report = home.json("daily");
    assert_eq!(report["totals"]["totalTokens"], 100);
    assert!(report["warnings"][0].as_str().unwrap().contains("opencode.db"));
}

#[test]
fn a_malformed_row_costs_only_itself() {
    let (home, database) = home_with_database();
    database.0.execute("INSERT INTO message VALUES ('msg_bad', 'ses_one', 1, '{\"role\":')", []).unwrap();
    database.message("msg_a", "ses_one", &input(1, 100));
    let report = home.json("daily");
    assert_eq!(report["totals"]["totalTokens"], 100);
    assert!(report["warnings"][0].as_str().unwrap().contains("msg_bad"));
}

#[test]
fn the_agents_own_cost_stays_apart_and_its_zero_is_not_free() {
    let (home, database) = home_with_database();
    database.message("msg_a", "ses_one", &input(1, 1000).with("cost", 0.5));
    database.message("msg_b", "ses_one", &input(2, 9000));
    let totals = home.totals();
    assert_eq!([&totals["totalCost"], &totals["reportedCost"]], [0.03, 0.5]);
    assert_eq!(totals["reportedCostTokens"], 1000);
}
