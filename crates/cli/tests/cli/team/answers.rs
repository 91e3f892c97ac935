//! A team's answer equals the local one over the same calls.

use itertools::Itertools;
use pawtrail_engine::AGENTS;
use pawtrail_engine::report::project_name;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::push;
use super::server::Server;
use crate::every_agent::fixture;
use crate::home::{CONFIG, Home};
use crate::mcp::Client;
use crate::stores::Edit;
use crate::stores::claude::{LOG, answer, cost_state};

/// Less what a server is not told, and in no particular order where that decides.
fn comparable(value: &Value) -> Value {
    let unsent = ["warnings", "file", "droppedCopies", "branch", "user", "shared", "quotas", "title"];
    let field = |(key, value): (&String, &Value)| match value.as_str() {
        Some(path) if key.starts_with("project") => (key.clone(), project_name(path).into()),
        _ => (key.clone(), comparable(value)),
    };
    match value {
        Value::Object(fields) => fields.iter().filter(|(key, _)| !unsent.contains(&key.as_str())).map(field).collect(),
        Value::Array(items) => items.iter().map(comparable).sorted_by_cached_key(Value::to_string).collect(),
        other => other.clone(),
    }
}

#[track_caller]
fn assert_same(home: &Home, question: &str) {
    let [local, team] = ["", "--team"].map(|option| comparable(&home.json(&format!("{question} {option}"))));
    assert!(local == team, "{question}\n local: {local}\n team: {team}");
}

#[test]
fn every_agents_fixture_counts_the_same_on_the_server() {
    let server = Server::ready();
    let role = |place| format!("member{place}");
    let create = |place| format!("CREATE ROLE {} LOGIN IN ROLE pawtrail_member;", role(place));
    server.sql("postgres", &(0..AGENTS.len()).map(create).join(""));
    server.put("data/pg_hba.conf", Some(b"host all all 127.0.0.1/32 trust"));
    assert!(server.control("restart", "").status.success());
    AGENTS.par_iter().enumerate().for_each(|(place, agent)| {
        let (home, setup) = fixture(agent.id);
        let home = home.with_variable("PAWTRAIL_TEAM_URL", server.url(&role(place)));
        push(&home, &format!("{setup} --agent {}", agent.id));
        assert_same(&home, &format!("report --by hour,provider,model,project {setup} --agent {}", agent.id));
    });
}

/// Rates that change inside every kind of stored sum: on a date, at a quarter hour, at an odd minute, and at a prompt
/// size that is no band's. None has a rate for writing to the cache.
fn catalogue() -> Value {
    let rates = |input: Value| json!({ "input_mtok": input, "cache_read_mtok": 0.125, "output_mtok": 7 });
    let tiered = |start: u64| rates(json!({ "base": 1, "tiers": [{ "start": start, "price": 5 }] }));
    let changing = |constraint: Value| json!([{ "prices": tiered(200_000) }, { "constraint": constraint, "prices": rates(3.into()) }]);
    let models = [
        ("claude-dated", changing(json!({ "start_date": "2026-11-03" }))),
        ("claude-nightly", changing(json!({ "start_time": "22:15:00Z", "end_time": "03:45:00Z" }))),
        ("claude-tiered", tiered(150_000)),
        ("gpt-odd", changing(json!({ "start_time": "05:07:00Z", "end_time": "17:53:00Z" }))),
        ("gemini-flat", rates(2.into())),
    ];
    let models = models.map(|(id, prices)| json!({ "id": id, "match": { "equals": id }, "prices": prices }));
    json!(
        [("anthropic", &models[..3]), ("openai", &models[3..4]), ("google", &models[4..])]
            .map(|(id, models)| json!({ "id": id, "models": models }))
    )
}

/// Six days around 2026-11-01, when a month begins and summer time ends in New York.
pub fn busy_home(server: &Server) -> Home {
    let home = server.home("ada", "laptop");
    home.write("data.json", catalogue().to_string());
    home.text("prices update --from data.json");
    home.append(CONFIG, "[prices.mine]\ninput = 0.7\noutput = 1.1\n[aliases]\nnick = 'claude-tiered'\n");
    let mut draws = (0u64..).map(|count| xxhash_rust::xxh3::xxh3_64(&count.to_le_bytes()));
    let mut below = |limit: usize| draws.next().unwrap() as usize % limit;
    let models = [
        "claude-dated",
        "claude-nightly",
        "claude-tiered",
        "gpt-odd",
        "claude-sonnet-4-5",
        "mine",
        "nick",
        "unheard-of",
    ];
    for session in 0..24 {
        let (model, mut minute) = (models[session % models.len()], -33 * 1440 + below(5 * 1440) as i64);
        let mut line = |number| {
            minute += [0, 1, 2, 90][below(4)];
            let prompt = [900, 150_000, 150_001, 170_000, 200_000, 200_001, 400_000][below(7)];
            let (read, write) = (below(2) as u64 * 500, u64::from(below(5) == 0) * 300);
            let line =
                answer(&format!("{session}-{number}"), minute, [prompt - read - write, read, write, below(900) as u64]);
            let line = if below(9) == 0 { line.with("isSidechain", true).with("agentId", "a1") } else { line };
            line.with("message.model", model).with("message.usage.server_tool_use.web_search_requests", below(9) / 8)
        };
        let lines = (0..60).map(&mut line).chain([cost_state(model, [90_000_000, 1 << 20, 1 << 20, 1 << 20])]);
        let placed = |line: Value| {
            line.with("sessionId", format!("{session:04}")).with("cwd", format!("/work/p{}", session % 3))
        };
        home.log(format!(".claude/projects/p/{session:04}.jsonl"), &lines.map(placed).collect_vec());
    }
    home
}

#[test]
fn reports_are_the_same_to_the_last_digit_in_any_zone() {
    let server = Server::ready();
    let home = busy_home(&server);
    assert_eq!(push(&home, ""), [24 * 60, 0, 0]);
    let totals = home.json("monthly --team")["totals"].take();
    assert!(
        ["totalCost", "unpricedTokens", "coarseTokens", "webSearches"]
            .iter()
            .all(|key| totals[key].as_f64() > Some(0.0))
    );
    assert_eq!((&totals["calls"], &totals["costIsLowerBound"]), (&json!(24 * 60), &json!(true)));
    assert!(
        server.sql("ada", "SELECT count(*) FROM pawtrail.quarter_sum WHERE calls > 1").parse::<u32>().unwrap() > 50
    );

    let zones = ["UTC", "America/New_York", "Asia/Kathmandu", "Pacific/Kiritimati"];
    let questions =
        ["report --by model", "report --by hour,model", "daily", "report --by week,month,provider", "monthly"];
    let mut all =
        zones.iter().cartesian_product(questions).map(|(zone, question)| format!("{question} -z {zone}")).collect_vec();
    all.extend(
        [
            "",
            "report --by project,machine --since 2026-10-31 --until 2026-11-01 -z Asia/Kolkata",
            "report --by session,subagent,day --model claude-tiered,mine --project P1",
            "report --by model --session 001",
            "weekly -w sunday -z Australia/Adelaide",
            "monthly --billing-day 2",
            "session",
            "session --id 0002",
            "blocks --since 2026-11-01",
            "explain --project p0 --since 2026-11",
        ]
        .map(String::from),
    );
    all.par_iter().for_each(|question| assert_same(&home, question));
    let exported = |option| {
        let lines = home.text(&format!("export --only calls {option}"));
        lines.lines().map(|line| comparable(&serde_json::from_str(line).unwrap())).collect_vec()
    };
    assert!(exported("") == exported("--team"));
}

#[test]
fn an_agent_can_ask_for_the_teams_usage_and_for_nothing_else() {
    let server = Server::ready();
    for (role, calls) in [("ada", 0..3), ("bob", 3..4)] {
        push(&server.home(role, "pc").with_log(LOG, &super::answers(calls)), "");
    }
    let viewer = server.home("vera", "pc").with_log(LOG, &super::answers(9..20));
    let client = Client::of(&viewer, "--team");
    let usage = client.call("usage", json!({ "by": "user,day", "since": "2026-12-01" }));
    assert_eq!((&usage["rows"][0]["user"], &usage["totals"]["totalTokens"]), (&json!("ada"), &json!(400)));
    assert_eq!(client.call("usage", json!({}))["totals"]["calls"], 4);
    assert!(
        client.try_call("limits", json!({})).is_err() && client.try_call("search", json!({ "text": "Done" })).is_err()
    );
}

#[test]
fn an_export_of_many_pages_has_each_call_once_and_too_many_are_not_explained() {
    let server = Server::ready();
    let home = server.home("ada", "pc").with_log(LOG, &super::answers(0..300));
    push(&home, "");
    // Pages are cut by what the sums say, so this makes a page of every few quarters of an hour.
    server.sql("owner", "UPDATE pawtrail.quarter_sum SET calls = 20000; UPDATE pawtrail.day_sum SET calls = 500001");
    let keys = |option| {
        let lines = home.text(&format!("export --only calls {option}"));
        lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["key"].take()).collect_vec()
    };
    assert_eq!((keys("--team").len(), keys("--team")), (300, keys("")));
    let run = home.run("explain --team");
    assert!(run.status == 2 && run.stderr.contains("more than 500,000"), "{}", run.stderr);
}
