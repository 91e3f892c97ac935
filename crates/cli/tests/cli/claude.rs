//! Claude Code's counting rules and roots.

use serde_json::{Value, json};

use crate::home::{Home, buckets};
use crate::stores::claude::{LOG, MODEL, answer, cost_state, usage, user};
use crate::stores::{Edit, time};

const FORK: &str = ".claude/projects/-home-ada-shop/fork.jsonl";

fn home_with(lines: &[Value]) -> Home {
    Home::new().with_log(LOG, lines)
}

fn in_fork(line: Value) -> Value {
    line.with("sessionId", "fork")
}

fn of_subagent(line: Value, id: &str) -> Value {
    line.with("isSidechain", true).with("agentId", id)
}

#[test]
fn the_lines_of_one_answer_count_once_with_their_largest_counts() {
    for outputs in [[1, 40, 90], [90, 40, 1], [90, 90, 90]] {
        let totals = home_with(&outputs.map(|output| answer("a", 0, [10, 200, 30, output]))).totals();
        assert_eq!((buckets(&totals), &totals["calls"]), ([10, 200, 30, 90], &json!(1)));
    }
}

#[test]
fn a_forks_copies_stay_with_the_session_that_made_them() {
    let home = Home::new();
    let copy = in_fork(answer("a", 0, [100, 0, 0, 0])).with("requestSessionId", "one");
    home.log(FORK, &[copy, in_fork(answer("b", 5, [20, 0, 0, 0]))]);
    assert_eq!(home.tokens_by("session"), ["fork=20", "one=100"]);
    home.log(LOG, &[answer("a", 0, [100, 0, 0, 0])]);
    assert_eq!(home.tokens_by("session"), ["fork=20", "one=100"]);
}

#[test]
fn an_unmarked_copy_belongs_to_the_oldest_session() {
    let home = home_with(&[user("u", 0, "Hello"), answer("a", 1, [100, 0, 0, 0])]);
    home.log(FORK, &[answer("a", 1, [100, 0, 0, 0]), answer("b", 5, [20, 0, 0, 0])].map(in_fork));
    assert_eq!(home.tokens_by("session"), ["fork=20", "one=100"]);
}

#[test]
fn a_side_questions_replay_of_its_parent_is_dropped() {
    let home = home_with(&[answer("a", 0, [100, 0, 0, 5])]);
    let aside = [answer("a", 1, [100, 50_000, 0, 5]).with("requestId", "req_replay"), answer("b", 2, [7, 0, 0, 0])];
    home.log(
        ".claude/projects/p/one/subagents/agent-aside_question-1.jsonl",
        &aside.map(|line| of_subagent(line, "aside")),
    );
    assert_eq!(home.tokens_by("subagent"), ["none=105", "aside=7"]);
}

#[test]
fn subagents_are_found_at_any_depth_and_their_parents_summary_is_not_added() {
    let result = user("r", 3, json!([{ "type": "tool_result", "tool_use_id": "toolu_1", "content": "Found it." }]));
    let progress = json!({ "type": "progress", "data": { "message": answer("b", 1, [20, 0, 0, 0]) } });
    let home = home_with(&[answer("a", 0, [1, 0, 0, 0]), progress, result.with("toolUseResult.usage", usage([20; 4]))]);
    for (file, id, input) in
        [("one/subagents/agent-b", "b", 20), ("one/subagents/workflows/w/agent-c", "c", 300), ("agent-d", "d", 4000)]
    {
        home.log(format!(".claude/projects/p/{file}.jsonl"), &[of_subagent(answer(id, 1, [input, 0, 0, 0]), id)]);
    }
    home.log(".claude/projects/p/one/subagents/workflows/w/journal.jsonl", &[answer("e", 1, [50_000, 0, 0, 0])]);
    assert_eq!(home.tokens_by("session"), ["one=4321"]);
}

#[test]
fn without_request_ids_the_message_id_tells_calls_apart() {
    let lines = [answer("a", 0, [100, 0, 0, 1]), answer("a", 0, [100, 0, 0, 9]), answer("b", 1, [100, 0, 0, 9])];
    let lines = lines.map(|line| line.without("requestId"));
    let home = home_with(&lines);
    home.log(FORK, &lines.map(in_fork));
    assert_eq!(buckets(&home.totals()), [200, 0, 0, 18]);
}

#[test]
fn a_gateway_with_one_message_id_for_everything_loses_no_call() {
    let counts = [[100, 0, 0, 1], [100, 0, 0, 9], [150, 0, 0, 20], [10, 200, 0, 300]];
    let totals = home_with(&counts.map(|counts| answer("same", 0, counts).without("requestId"))).totals();
    assert_eq!((buckets(&totals), &totals["calls"]), ([260, 200, 0, 329], &json!(3)));
}

#[test]
fn a_subagent_behind_such_a_gateway_is_not_taken_for_a_replay() {
    let call = |request, input| answer(request, 0, [input, 0, 0, 0]).with("message.id", "gateway");
    assert_eq!(home_with(&[call("a", 100), of_subagent(call("b", 20), "child")]).tokens(), 120);
}

#[test]
fn an_advisors_tokens_are_a_call_under_its_own_model() {
    let main = usage([100, 0, 0, 10]).with("type", "message");
    let advice = usage([2000, 0, 0, 300]).with("type", "advisor_message").with("model", "claude-opus-4-8");
    let line = answer("a", 0, [100, 0, 0, 10]).with("message.usage.iterations", json!([main, advice, advice]));
    assert_eq!(home_with(&[line.clone(), line]).tokens_by("model"), ["claude-opus-4-8=4600", "claude-sonnet-4-6=110"]);
}

#[test]
fn a_compaction_is_counted_from_the_side_call_record() {
    let side = |attachment: Value| json!({ "attachment": attachment, "type": "attachment", "timestamp": time(2), "sessionId": "one" });
    let sent = json!({ "type": "model_call", "sent": { "model": "claude-haiku-4-5[1m]" } });
    let came = json!({ "type": "model_call", "came": { "requestId": "req_side", "usage": usage([900, 0, 0, 50]) } });
    let home = home_with(&[answer("a", 0, [10, 0, 0, 0])]);
    home.log(".claude/projects/p/one/subagents/model-calls/calls.jsonl.record", &[side(sent), side(came)]);
    assert_eq!(home.tokens_by("model"), ["claude-haiku-4-5=950", "claude-sonnet-4-6=10"]);
}

#[test]
fn web_searches_are_billed_from_the_usage_or_from_the_result() {
    let result = user("r", 1, json!([{ "type": "tool_result", "tool_use_id": "toolu_1", "content": "Links" }]));
    let searching = answer("a", 0, [1000, 0, 0, 0]).with("message.usage.server_tool_use.web_search_requests", 2);
    let totals = home_with(&[searching, result.with("toolUseResult.searchCount", 3)]).totals();
    // Five searches at a cent, and 1,000 tokens at $3 a million.
    assert_eq!([&totals["webSearches"], &totals["totalCost"], &totals["calls"]], [&json!(5), &json!(0.053), &json!(1)]);
}

#[test]
fn cost_state_adds_only_what_no_line_holds() {
    let wide = format!("{MODEL}[1m]");
    let home = home_with(&[answer("a", 0, [100, 0, 0, 10]), cost_state(&wide, [130, 0, 0, 15])]);
    home.log(LOG, &[answer("b", 1440, [1000, 0, 0, 0]), cost_state(&wide, [1130, 0, 0, 17])]);
    assert_eq!(home.tokens_by("model"), ["claude-sonnet-4-6=1147"]);
    assert_eq!(home.tokens_by("day"), ["2026-12-01=145", "2026-12-02=1002"]);
    assert_eq!(home.totals()["coarseTokens"], 37);
}

#[test]
fn cost_state_below_the_calls_in_any_bucket_adds_nothing() {
    assert_eq!(home_with(&[answer("a", 0, [100, 0, 0, 10]), cost_state(MODEL, [500, 0, 0, 9])]).tokens(), 110);
}

#[test]
fn a_forks_cost_state_starts_from_its_parents() {
    let home = home_with(&[answer("a", 0, [100, 0, 0, 0]), cost_state(MODEL, [105, 0, 0, 0])]);
    let fork = [
        answer("a", 0, [100, 0, 0, 0]).with("requestSessionId", "one"),
        answer("b", 5, [20, 0, 0, 0]),
        cost_state(MODEL, [125, 0, 0, 0]),
        answer("c", 9, [40, 0, 0, 0]),
        cost_state(MODEL, [168, 0, 0, 0]),
    ];
    home.log(FORK, &fork.map(in_fork));
    assert_eq!(home.tokens_by("session"), ["fork=63", "one=105"]);
}

#[test]
fn a_local_notice_is_no_call_and_no_model() {
    let notice = answer("b", 1, [0; 4]).with("message.model", "<synthetic>").with("isApiErrorMessage", true);
    assert_eq!(home_with(&[answer("a", 0, [5, 0, 0, 0]), notice]).tokens_by("model"), ["claude-sonnet-4-6=5"]);
}

#[test]
fn desktop_sessions_are_found_on_every_platform_under_their_chosen_folder() {
    for (platform, base) in [
        ("linux", ".config/Claude"),
        ("macos", "Library/Application Support/Claude"),
        ("windows", "AppData/Roaming/Claude"),
        ("windows", "AppData/Local/Packages/Claude_x1/LocalCache/Roaming/Claude"),
    ] {
        let (home, sandbox) = (Home::new(), format!("old/{base}/local-agent-mode-sessions/org/space/local_1"));
        home.write(format!("{sandbox}.json"), json!({ "userSelectedFolders": ["/Users/ada/taxes"] }).to_string());
        home.log(format!("{sandbox}/.claude/projects/p/one.jsonl"), &[answer("a", 0, [5, 0, 0, 0])]);
        home.log(format!("{sandbox}/outputs/projects/p/two.jsonl"), &[answer("b", 0, [70, 0, 0, 0])]);
        assert_eq!(home.tokens_by(&format!("project --home old --platform {platform}")), ["/Users/ada/taxes=5"]);
    }
}

#[test]
fn the_config_variable_lists_roots_in_place_of_the_default() {
    let home = home_with(&[answer("a", 0, [1, 0, 0, 0])]);
    for (root, input) in [("work", 20), ("play", 300), (".config/claude", 4000)] {
        home.log(format!("{root}/projects/p/one.jsonl"), &[answer(root, 0, [input, 0, 0, 0])]);
    }
    let list = format!("{},~/play/projects", home.path("work").display());
    assert_eq!(home.with_variable("CLAUDE_CONFIG_DIR", list).tokens(), 4320);
}
