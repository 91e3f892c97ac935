//! Calendars, filters, plans, and views that agree.

use serde_json::{Value, json};

use crate::home::{CONFIG, Home};
use crate::stores::Edit;
use crate::stores::claude::{LOG, MODEL, answer};

/// Added up from the fixture's files.
const FIXTURE_TOKENS: u64 = 1_480_260;

fn home_with_inputs(calls: &[(&str, u64)]) -> Home {
    let call = |(time, input): &(&str, u64)| answer(time, 0, [*input, 0, 0, 0]).with("timestamp", *time);
    Home::new().with_log(LOG, &calls.iter().map(call).collect::<Vec<_>>())
}

fn sum(rows: &Value) -> u64 {
    rows.as_array().unwrap().iter().map(|row| row["totalTokens"].as_u64().unwrap()).sum()
}

#[test]
fn every_view_and_grouping_adds_up_to_the_same_total() {
    let home = Home::fixture();
    for command in ["daily", "weekly", "monthly", "session"] {
        assert_eq!(sum(&home.json(command)[command]), FIXTURE_TOKENS, "{command}");
    }
    for key in "hour day week month agent provider model project branch session subagent machine user".split(' ') {
        assert_eq!(sum(&home.json(&format!("report --by {key}"))["rows"]), FIXTURE_TOKENS, "{key}");
    }
    assert_eq!(sum(&home.json("blocks --agent claude,codex,gemini,opencode")["blocks"]), FIXTURE_TOKENS);
    assert_eq!(sum(&home.json("explain")["calls"]), FIXTURE_TOKENS);
    assert_eq!(sum(&home.json("agents")["agents"]), FIXTURE_TOKENS);
    assert_eq!(home.json("")["totals"], home.totals());
}

#[test]
fn days_are_cut_in_the_zone_that_is_asked_for_and_a_change_of_zone_adds_nothing() {
    // Paris goes from +02:00 to +01:00 between these two.
    let home = home_with_inputs(&[("2026-10-24T22:30:00Z", 100), ("2026-10-25T22:30:00Z", 20)]);
    assert_eq!(home.tokens_by("day"), ["2026-10-24=100", "2026-10-25=20"]);
    assert_eq!(home.tokens_by("day --timezone Europe/Paris"), ["2026-10-25=120"]);
    let home = home.with_variable("TZ", "Asia/Tokyo");
    assert_eq!(home.tokens_by("day"), ["2026-10-25=100", "2026-10-26=20"]);
    home.write(CONFIG, "timezone = 'Europe/Paris'");
    assert_eq!(home.tokens_by("day --since 2026-10-25 --until 2026-10-25"), ["2026-10-25=120"]);
}

#[test]
fn a_date_filter_takes_calls_and_not_whole_sessions() {
    let home = home_with_inputs(&[("2026-12-01T23:59:59.999Z", 100), ("2026-12-02T00:00:00Z", 20)]);
    assert_eq!(home.json("session --until 2026-12-01")["session"][0]["totalTokens"], 100);
    assert_eq!(home.json("session --since 2026/12/02")["session"][0]["totalTokens"], 20);
}

#[test]
fn filters_narrow_every_agent_and_one_that_matches_nothing_warns() {
    let home = Home::fixture();
    for (filter, rows) in [
        ("--since 2026-12-04 --until 2026-12-04", &["gemini=85123", "opencode=35455"][..]),
        ("--agent codex,gemini --project /home/ada/shop", &["codex=144300"]),
        ("--project blog --model claude-sonnet-4-6", &["claude=199547"]),
        ("--session 3f9", &["claude=317370"]),
    ] {
        assert_eq!(home.tokens_by(&format!("agent {filter}")), rows, "{filter}");
    }
    assert_eq!(home.json("daily --model opus")["warnings"], json!(["no call has the model `opus`"]));
}

#[test]
fn a_month_can_start_on_the_billing_day() {
    let home =
        home_with_inputs(&[("2026-11-14T00:00:00Z", 100), ("2026-12-13T23:59:00Z", 20), ("2026-12-14T00:00:00Z", 3)]);
    assert_eq!(home.tokens_by("month --billing-day 14"), ["2026-11=120", "2026-12=3"]);
    home.write(CONFIG, "billing_day = 14");
    let days = &home.json("monthly")["monthly"][0]["metadata"];
    assert_eq!([&days["firstDay"], &days["lastDay"]], ["2026-11-14", "2026-12-13"]);
}

#[test]
fn a_plan_stands_beside_the_list_value_of_its_own_agent() {
    let home = Home::fixture();
    home.write(CONFIG, "[agents.gemini]\nplan = 20");
    let month = &home.json("monthly")["monthly"][0];
    // 36,379 at $0.75, 45,056 at $0.075 and 3,688 at $3.75 a million.
    assert_eq!([&month["planCost"], &month["planListValue"]], [20.0, 0.04449345]);
    let table = home_with_inputs(&[("2026-12-01T00:00:00Z", 10_000_000)]).text("monthly --plan 20");
    assert!(table.contains("$30.00  $20.00   1.5×"), "{table}");
}

#[test]
fn the_config_adds_roots_names_the_owner_and_switches_agents_off() {
    let home = Home::fixture().with_log("wsl/projects/p/x.jsonl", &[answer("a", 0, [7, 0, 0, 0])]);
    assert_eq!(home.tokens(), FIXTURE_TOKENS);
    home.write(
        CONFIG,
        "machine = 'desk'\nuser = 'ada'\nagents.claude.roots = ['~/wsl']\nagents.gemini.enabled = false",
    );
    assert_eq!(home.tokens_by("machine"), [format!("desk={}", FIXTURE_TOKENS + 7 - 85_123)]);
    assert_eq!(home.tokens_by("user --agent gemini"), ["ada=85123"]);
}

#[test]
fn explain_names_a_calls_file_its_dropped_copy_and_its_rates() {
    let (call, copy) = (answer("a", 0, [1000, 0, 0, 0]), ".claude/projects/p/two.jsonl");
    let home = Home::new().with_log(LOG, std::slice::from_ref(&call)).with_log(copy, &[call.with("sessionId", "two")]);
    let explained = &home.json("explain")["calls"][0];
    assert_eq!([&explained["file"], &explained["droppedCopies"]], [&json!(home.path(LOG)), &json!([home.path(copy)])]);
    assert_eq!([&explained["pricing"]["usd"], &explained["pricing"]["rates"]["input"]], ["0.003", "3"]);
}

#[test]
fn thousands_of_calls_are_written_in_order_under_one_header() {
    let inputs = 1..=2500;
    let calls = inputs.clone().map(|input| answer(&input.to_string(), input as i64, [input, 0, 0, 0]));
    let (home, inputs) = (Home::new().with_log(LOG, &calls.collect::<Vec<_>>()), inputs.collect::<Vec<_>>());
    for command in ["explain", "export --only calls"] {
        let text = home.text(&format!("{command} --format csv"));
        let mut sheet = csv::Reader::from_reader(text.as_bytes());
        let column = sheet.headers().unwrap().iter().position(|key| key == "inputTokens").unwrap();
        let written: Vec<u64> = sheet.records().map(|row| row.unwrap()[column].parse().unwrap()).collect();
        assert_eq!(written, inputs, "{command}");
    }
    assert_eq!(home.text("explain --format markdown").lines().count(), 2 + inputs.len());
    let costless = home.text("explain --json --no-cost");
    assert_eq!(costless.matches("\"inputTokens\"").count(), inputs.len() + 1);
    assert!(!costless.contains("Cost") && !costless.contains("pricing"));
}

#[test]
fn with_no_agent_it_says_where_it_looked_and_writes_nothing() {
    let home = Home::new();
    let text = home.text("");
    assert!(["~/.claude", "~/.codex", "--home fixtures/home"].iter().all(|part| text.contains(part)), "{text}");
    assert!(text.lines().count() < 20, "{text}");
    assert_eq!(home.json("daily")["daily"], json!([]));
    assert_eq!(
        home.json("agents codex")["agents"][0]["roots"],
        json!([{ "path": home.path(".codex"), "exists": false }])
    );
    assert!(home.files("").is_empty());
}

#[test]
fn a_plans_value_is_unknown_or_a_lower_bound_where_calls_have_no_price_or_no_counts() {
    let call = |id, model| answer(id, 0, [10_000_000, 0, 0, 0]).with("message.model", model);
    let (priced, unpriced) = (call("a", MODEL), call("b", "new"));
    for (calls, config, value, multiple) in [
        (vec![&unpriced], "agents.claude.plan = 20", json!(null), "–"),
        (vec![&priced], "agents.cursor.plan = 20", json!(null), "–"),
        (vec![&priced, &unpriced], "agents.claude.plan = 20", json!(30.0), "≥1.5×"),
        (vec![&priced], "agents.claude.plan = 10\nagents.cursor.plan = 10", json!(30.0), "≥1.5×"),
    ] {
        let home = Home::new().with_log(LOG, &calls.into_iter().cloned().collect::<Vec<_>>());
        home.write(CONFIG, config);
        assert_eq!(home.json("monthly")["monthly"][0].get("planListValue"), Some(&value), "{config}");
        let table = home.text("monthly --compact");
        assert!(table.lines().any(|line| line.contains("$20.00") && line.ends_with(multiple)), "{table}");
    }
}
