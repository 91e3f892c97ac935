//! Damaged logs cost only themselves, and wrong calls say what is wrong.

use serde_json::{Value, json};

use crate::home::{CONFIG, Home, lines};
use crate::stores::claude::{LOG, answer};
use crate::stores::{Edit, gemini};

fn input(id: &str, count: u64) -> Value {
    answer(id, 0, [count, 0, 0, 0])
}

#[test]
fn null_and_unknown_fields_and_another_spacing_lose_nothing() {
    let odd =
        input("a", 100).with("message.usage.cache_creation", Value::Null).with("message.usage.speed", Value::Null);
    let spaced = serde_json::to_string_pretty(&input("b", 20)).unwrap().replace('\n', " ");
    let home = Home::new().with_log(LOG, &[odd.with("message.usage.novel", json!({ "deep": [null] }))]);
    home.append(LOG, spaced + "\n");
    assert_eq!(home.tokens(), 120);
}

#[test]
fn a_byte_order_mark_windows_line_ends_and_invalid_text_lose_nothing() {
    let (home, text) = (Home::new(), lines(&[input("a", 100), input("b", 20)]).replace('\n', "\r\n"));
    let (before, after) = text.split_once("Done.").unwrap();
    home.write(LOG, ["\u{feff}".as_bytes(), before.as_bytes(), b"\xff\\ud83d", after.as_bytes()].concat());
    assert_eq!(home.tokens(), 120);
}

#[test]
fn a_broken_line_or_file_costs_only_itself_and_every_run_names_it() {
    let home = Home::new().with_log(LOG, &[input("a", 100)]);
    home.append(LOG, "{\"message\": oops\n");
    home.log(LOG, &[input("b", 20)]);
    home.write(gemini::LOG.replace(".jsonl", ".json"), "{\"messages\": [");
    for _ in 0..2 {
        let run = home.run("daily");
        assert!(run.status == 0 && run.stdout.contains(" 120 "), "{}", run.stdout);
        assert!(run.stderr.contains("one.jsonl: skipped line 2") && run.stderr.contains("chat.json"), "{}", run.stderr);
    }
}

#[test]
fn impossible_counts_are_skipped_and_counted() {
    let odd = [json!(-5), json!(u64::MAX), json!(1e300), json!("many")].into_iter().enumerate();
    let odd = odd.map(|(id, count)| input(&id.to_string(), 1).with("message.usage.output_tokens", count));
    let home = Home::new().with_log(LOG, &odd.chain([input("a", 100)]).collect::<Vec<_>>());
    let health = &home.json("agents claude")["agents"][0];
    assert_eq!([&health["totalTokens"], &health["skippedRecords"]], [100, 4]);
}

#[test]
fn a_store_with_text_and_no_counts_is_a_problem_and_never_an_estimate() {
    let silent = gemini::answer("a", 1, [0; 4]).without("tokens").with("content", "word ".repeat(500));
    let home = Home::new().with_log(gemini::LOG, &[gemini::header("chat"), silent]);
    let health = &home.json("agents gemini")["agents"][0];
    assert_eq!([&health["status"], &health["totalTokens"]], [&json!("problems"), &json!(null)]);
    assert!(health["problems"][0].as_str().unwrap().contains("gives no calls"));
}

#[test]
fn escape_codes_and_formulas_in_a_log_are_made_harmless() {
    let call = input("a", 100).with("message.model", "=cmd()\u{1b}[2J\u{9b}0m").with("cwd", "/x/\u{1b}]0;title\u{7}");
    let home = Home::new().with_log(LOG, &[call]);
    for arguments in ["", "session -b", "explain", "explain --json", "report --by model,project --format markdown"] {
        let run = home.run(arguments);
        let printed = run.stdout + &run.stderr;
        assert!(printed.contains("cmd()"), "{arguments}");
        assert!(!printed.contains(|letter: char| letter.is_control() && letter != '\n'), "{arguments}");
    }
    assert!(home.text("report --by model --format csv").lines().nth(1).unwrap().starts_with("'=cmd()"));
}

#[test]
fn a_wrong_call_exits_2_and_names_its_cause() {
    let home = Home::new();
    for (arguments, cause) in [
        ("daily --since 2026-02-30", "--since `2026-02-30` is not on the calendar"),
        ("daily --until 01/02/2026", "day or the month first"),
        ("daily --since 2026-12-05 --until 2026-12-01", "is after --until"),
        ("daily --timezone Mars", "no time zone `Mars`"),
        ("daily --agent nope", "no agent `nope`"),
        ("daily --home nowhere", "nowhere is not a folder"),
        ("daily --plan 20", "pawtrail monthly"),
        ("daily --sections weekly --format csv", "one table"),
        ("monthly --billing-day 32", "--billing-day"),
        ("report --by colour", "possible values: hour, day"),
        ("report --by model --last 2", "--last needs"),
        ("blocks --session-length 0", "number of hours"),
        ("price gpt-5.2 --at noon", "`noon` is not a time"),
        ("price gpt-5.2 --cache-write-1h 5", "a part of --cache-write"),
        ("prices set new --input 1,5 --output 2", "`1,5` is not an amount"),
        ("prices set '' --input 1 --output 2", "<MODEL>"),
        ("prices set new --input 1 --output 2 --home .", "name a file with --config"),
        ("prices alias new nope", "`nope` cannot lend its price"),
        ("prices unset new", "no price or alias for `new`"),
    ] {
        let run = home.run(arguments);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{arguments}");
        assert!(run.stderr.contains(cause), "{arguments}: {}", run.stderr);
    }
    assert!(home.files("").is_empty());
}

#[test]
fn a_bad_config_exits_1_and_names_the_file_the_place_and_the_cause() {
    let home = Home::new();
    for (text, place, cause) in [
        ("\ntimezone = UTC", "line 2", "quoted"),
        ("time_zone = 'UTC'", "line 1", "unknown field `time_zone`"),
        ("timezone = 'Mars'", "line 1", "no time zone `Mars`"),
        ("billing_day = 0", "line 1", "from 1 to 31"),
        ("[agents.nope]", "[agents.nope]", "no agent `nope`"),
        ("[prices.new]\ninput = -1\noutput = 2", "line 2", "not an amount"),
        ("[prices.new]\ninput = 1", "line 1", "missing field `output`"),
        ("[prices.gpt-5.9]\ninput = 1\noutput = 2", "line 1", "unknown field `9`"),
    ] {
        home.write(CONFIG, text);
        let run = home.run("daily");
        assert_eq!(run.status, 1, "{text}");
        assert!(["config.toml", place, cause].iter().all(|part| run.stderr.contains(part)), "{}", run.stderr);
    }
    assert!(home.run("daily --config missing.toml").stderr.starts_with("error: missing.toml"));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let home = Home::fixture();
    for arguments in ["daily --no-cost", "explain --json --no-cost", "prices list"] {
        let (_, closed) = std::io::pipe().unwrap();
        let run = home.command(arguments).stdout(closed).output().unwrap();
        assert_eq!((run.status.code(), String::from_utf8(run.stderr).unwrap()), (Some(0), String::new()));
    }
}
