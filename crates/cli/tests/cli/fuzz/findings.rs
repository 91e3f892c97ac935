//! Each crash that was found, as the smallest input that shows it. Those of size and depth are in `input_limits`.

use itertools::Itertools;
use pawtrail_engine::model::{
    Batch, Call, Counts, Extras, Includes, Key, Moment, Origin, OriginId, RunningTotal, Tokens, TotalPart,
};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::targets::questions::{PRICES, ask};
use crate::every_agent::fixture;
use crate::home::{Home, lines};
use crate::input_limits::{command, run};
use crate::stores::{Edit, claude, codex};

#[track_caller]
fn totals(home: &Home, options: &str) -> Value {
    let run = run(&mut command(home, &format!("daily --json {options}")));
    assert!(run.status == 0 && !run.stderr.contains("panicked"), "{}", run.stderr);
    serde_json::from_str::<Value>(&run.stdout).unwrap()["totals"].take()
}

#[test]
fn impossible_credits_are_left_out_and_their_tokens_count() {
    const THREAD: &str = ".local/share/amp/threads/T-1.json";
    let [sound, absent, impossible] = ["1.5", "null", "1e308"].map(|credits| {
        let (home, options) = fixture("amp");
        let thread = std::fs::read_to_string(home.path(THREAD)).unwrap();
        home.write(THREAD, thread.replace(r#""credits":1.5"#, &format!(r#""credits":{credits}"#)));
        totals(&home, &options)
    });
    assert_ne!(sound, absent);
    assert_eq!(impossible, absent);
}

#[test]
fn rows_may_have_the_largest_and_smallest_numbers() {
    for (id, database, table) in [
        ("antigravity", ".gemini/antigravity/conversations/g1.db", "gen_metadata"),
        ("kilo", ".local/share/kilo/kilo.db", "message"),
        ("kilo", ".local/share/kilo/kilo.db", "part"),
        ("zed", ".local/share/zed/threads/threads.db", "threads"),
        ("zcode", ".zcode/cli/db/db.sqlite", "model_usage"),
        ("mcode", ".minimax/v2/sqlite/runtime-state.sqlite", "local_runtime_token_usage"),
    ] {
        let ((home, options), (sound, _)) = (fixture(id), fixture(id));
        let database = Connection::open(home.path(database)).unwrap();
        let renumber = |end: &str, number: i64| {
            let which = format!("rowid = (SELECT {end}(rowid) FROM {table})");
            database.execute(&format!("UPDATE {table} SET rowid = ? WHERE {which}"), [number]).unwrap();
        };
        renumber("max", i64::MAX);
        let expected = totals(&sound, &options);
        assert_eq!(totals(&home, &options), expected, "{id}");
        database.execute_batch("CREATE TABLE later (a)").unwrap();
        assert_eq!(totals(&home, &options), expected, "{id}");
        renumber("min", i64::MIN);
        totals(&home, &format!("{options} --data-dir fresh"));
    }
}

#[test]
fn rotated_logs_that_name_each_other_are_not_followed_for_ever() {
    let (home, options) = fixture("copilot");
    let expected = totals(&home, &options);
    for (log, earlier) in [("events", "a"), ("a", "b"), ("b", "a")] {
        let link = json!({ "type": "session.journal_link", "data": { "previousFile": format!("{earlier}.jsonl") } });
        home.log(format!(".copilot/session-state/firing/{log}.jsonl"), &[link.clone(), link]);
    }
    assert_eq!(totals(&home, &format!("{options} --data-dir fresh")), expected);
}

#[test]
fn a_patch_of_many_hunks_does_not_repeat_a_long_path_for_each() {
    let patch = format!("*** Update File: {}\n{}", "a".repeat(100_000), "@@\n+b\n".repeat(20_000));
    let call = json!([{ "type": "tool_use", "id": "c", "name": "apply_patch", "input": { "patch": patch } }]);
    let home = Home::new().with_log(claude::LOG, &[claude::answer("a", 0, [1, 0, 0, 0]).with("message.content", call)]);
    let exported = run(&mut command(&home, "export --only messages")).stdout;
    assert_eq!(exported.matches("b\\n").count(), 20_000);
}

#[test]
fn a_prompt_is_not_copied_for_each_block_in_it() {
    let (home, options) = fixture("catpaw");
    let prompt = json!({ "content": format!("Mend it.{}", "<sandbox_context></sandbox_context>".repeat(300_000)) });
    let path = home.path("Library/Application Support/catpaw-moon/catpaw-memory-1001.db");
    Connection::open(path)
        .unwrap()
        .execute("UPDATE ui_sdk_messages SET payload = ? WHERE role = 'user'", [prompt.to_string()])
        .unwrap();
    assert!(
        run(&mut command(&home, &format!("export {options} --agent catpaw"))).stdout.contains(r#""text":"Mend it.""#)
    );
}

#[test]
fn a_struct_that_holds_its_own_kind_does_not_overflow_the_stack() {
    let home = Home::new().with_log(codex::log("t"), &[codex::meta("t", 0), codex::record("r", 1, [100, 0, 0])]);
    for field in ["item", "msg"] {
        let deep = format!(r#"{{"type":"item_completed","{field}":"#).repeat(250) + "null" + &"}".repeat(250);
        home.append(codex::log("t"), lines(&[codex::line(2, "event_msg", "DEEP".into())]).replace("\"DEEP\"", &deep));
    }
    assert!(run(&mut command(&home, "export")).stdout.contains(r#""totalTokens":100"#));
}

fn input(count: u64) -> Tokens {
    Counts { input: count, ..Counts::default() }.into()
}

#[test]
fn the_observations_of_one_total_may_name_different_sessions() {
    let total = |minute: i64, origin: u32| RunningTotal {
        series: Key::of("test", 0),
        at: Moment::default().plus(minute * Moment::MINUTE),
        includes: Includes::SessionCalls,
        inherited: false,
        scope: None,
        parts: vec![TotalPart { tokens: input(100), extras: Extras::default(), origin: OriginId(origin) }],
    };
    let origins = ["one", "two"].map(|session| Origin { session: session.into(), ..Origin::default() }).to_vec();
    let calls = vec![Call::new(Key::of("test", 1), Moment::default(), input(40))];
    for totals in [total(1, 0), total(2, 1)].into_iter().permutations(2) {
        assert_eq!(
            ask([Batch { origins: origins.clone(), calls: calls.clone(), totals, ..Batch::default() }], &PRICES),
            100
        );
    }
}

#[test]
fn a_stored_time_beyond_the_calendar_is_refused() {
    let read = |millis: i64| postcard::from_bytes::<Moment>(&postcard::to_stdvec(&millis).unwrap()).ok();
    assert_eq!([i64::MIN, -1, 5, i64::MAX].map(read), [None, None, Moment::from_millis(5), None]);
}
