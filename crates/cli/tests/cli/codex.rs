//! Codex's counting rules and roots.

use serde_json::{Value, json};

use crate::home::{Home, buckets, lines};
use crate::stores::Edit;
use crate::stores::codex::{count, line, log, meta, record, turn};

fn home_with(events: &[Value]) -> Home {
    let home = Home::new();
    home.log(log("one"), &[meta("one", 0), turn("t1", 0)]);
    home.log(log("one"), events);
    home
}

fn input(minute: i64, last: u64, total: u64) -> Value {
    count(minute, [last, 0, 0], [total, 0, 0])
}

fn only_totals(totals: &[u64]) -> Vec<Value> {
    (1..).zip(totals).map(|(minute, total)| input(minute, 0, *total).without("payload.info.last_token_usage")).collect()
}

#[test]
fn cache_comes_out_of_input_and_reasoning_stays_inside_output() {
    let call = record("r", 1, [1000, 600, 50]).with("payload.usage.cache_write_input_tokens", 300);
    let totals = home_with(&[call.with("payload.usage.reasoning_output_tokens", 20)]).totals();
    assert_eq!(buckets(&totals), [100, 600, 300, 50]);
    assert_eq!([&totals["reasoningTokens"], &totals["totalTokens"]], [20, 1050]);
}

#[test]
fn cached_tokens_never_exceed_the_input() {
    assert_eq!(buckets(&home_with(&[record("r", 1, [100, 600, 5])]).totals()), [0, 100, 0, 5]);
}

#[test]
fn events_count_only_until_a_file_has_records() {
    assert_eq!(home_with(&[input(1, 100, 100), record("r", 2, [20, 0, 0]), input(2, 20, 120)]).tokens(), 120);
}

#[test]
fn a_repeated_empty_or_context_size_event_is_no_call() {
    let context_size = input(4, 0, 272_000).with("payload.info.last_token_usage.total_tokens", 9000);
    let empty = input(3, 0, 0).with("payload.info", Value::Null);
    let totals = home_with(&[input(1, 100, 100), input(2, 100, 100), empty, context_size]).totals();
    assert_eq!([&totals["calls"], &totals["totalTokens"]], [1, 100]);
}

#[test]
fn calls_after_a_restarted_total_still_count() {
    assert_eq!(home_with(&[input(1, 1000, 1000), input(2, 30, 30), input(3, 4, 34)]).tokens(), 1034);
}

#[test]
fn bare_totals_count_by_their_growth_and_a_fall_is_a_new_baseline() {
    assert_eq!(home_with(&only_totals(&[5000, 5200, 100, 130])).tokens(), 230);
}

#[test]
fn a_stale_total_is_not_a_restart() {
    assert_eq!(home_with(&only_totals(&[1000, 1200, 1100, 1230])).tokens(), 230);
    assert_eq!(home_with(&[input(1, 100, 100), input(2, 20, 120), input(3, 100, 100), input(4, 3, 123)]).tokens(), 123);
}

#[test]
fn a_legacy_forks_restamped_copies_count_once_even_if_the_parent_comes_later() {
    for has_turn_ids in [true, false] {
        let turn =
            |id, minute| if has_turn_ids { turn(id, minute) } else { turn(id, minute).without("payload.turn_id") };
        let home = Home::new();
        for (fork, own) in [("left", 20), ("right", 3)] {
            let start = meta(fork, 1440).with("payload.forked_from_id", "one");
            home.log(log(fork), &[start, meta("one", 1440), turn("t1", 1440), input(1440, 100, 100)]);
            home.log(log(fork), &[turn(fork, 1441), input(1441, own, 100 + own)]);
        }
        assert_eq!(home.tokens(), 123);
        home.log(log("one"), &[meta("one", 0), turn("t1", 0), input(1, 100, 100)]);
        assert_eq!(home.tokens_by("session"), ["left=20", "one=100", "right=3"]);
        assert_eq!(home.tokens_by("day --since 2026-12-02"), ["2026-12-02=23"]);
    }
}

#[test]
fn a_paginated_forks_first_count_is_its_parents() {
    let home = Home::new();
    let start = meta("fork", 0).with("payload.history_base.thread_id", "one");
    let output = line(2, "response_item", json!({ "type": "message", "role": "assistant", "content": [] }));
    home.log(log("fork"), &[start, turn("t2", 0), input(1, 100, 100), output, input(2, 20, 120)]);
    assert_eq!(home.tokens(), 20);
}

#[test]
fn a_subagents_own_calls_go_to_its_parents_session() {
    let home = home_with(&[record("r1", 1, [100, 0, 0])]);
    let start = meta("child", 2).with("payload.source.subagent.thread_spawn.parent_thread_id", "one");
    let start = start.with("payload.subagent_history_start_ordinal", 2).with("ordinal", 0);
    let (inherited, own) = (input(2, 100, 100).with("ordinal", 1), record("r2", 3, [20, 0, 0]).with("ordinal", 2));
    home.log(log("child"), &[start, inherited, own]);
    assert_eq!(home.tokens_by("session"), ["one=120"]);
    assert_eq!(home.tokens_by("subagent"), ["none=100", "child=20"]);
}

#[test]
fn the_compaction_of_a_model_switch_goes_to_the_old_model() {
    for (started_by, model) in [("t1", "o3=100"), ("typed", "gpt-5.2=100")] {
        let home = home_with(&[record("r", 1, [100, 0, 0]).with("payload.turn_id", "t1")]);
        assert_eq!(home.tokens_by("model"), ["gpt-5.2=100"]);
        let resume =
            json!({ "turn_attribution": { "turn_id": started_by }, "previous_turn_settings": { "model": "o3" } });
        home.log(
            log("one"),
            &[line(1, "compacted", json!({ "compaction_response_id": "r", "resume_metadata": resume }))],
        );
        assert_eq!(home.tokens_by("model"), [model]);
    }
}

#[test]
fn a_count_before_any_model_takes_the_one_named_later() {
    let home = Home::new();
    home.log(log("one"), &[meta("one", 0), input(1, 100, 100)]);
    assert_eq!(home.totals()["unpricedTokens"], 100);
    home.log(log("one"), &[turn("t1", 2)]);
    assert_eq!(home.tokens_by("model"), ["gpt-5.2=100"]);
}

#[test]
fn a_resumed_read_remembers_the_model_and_the_tier() {
    let settings = json!({ "type": "thread_settings_applied", "thread_settings": { "service_tier": "flex" } });
    let home = home_with(&[input(1, 1000, 1000), line(2, "event_msg", settings)]);
    assert_eq!(home.totals()["totalCost"], 0.00175);
    home.log(log("one"), &[input(3, 1000, 2000)]);
    assert_eq!(home.totals()["totalCost"], 0.002625);
}

#[test]
fn an_archived_and_compressed_thread_is_the_same_thread() {
    let home = home_with(&[record("r1", 1, [100, 0, 0])]);
    assert_eq!(home.tokens(), 100);
    let whole = lines(&[meta("one", 0), record("r1", 1, [100, 0, 0]), record("r2", 2, [20, 0, 0])]);
    let compressed = zstd::encode_all(whole.as_bytes(), 1).unwrap();
    home.write(".codex/archived_sessions/rollout-2026-12-01T10-00-00-one.jsonl.zst", compressed);
    assert_eq!(home.tokens_by("session"), ["one=120"]);
}

#[test]
fn a_compressed_file_beside_its_plain_one_is_not_opened() {
    let home = home_with(&[record("r", 1, [100, 0, 0])]);
    home.write(log("one") + ".zst", "still being written");
    assert_eq!(home.tokens(), 100);
}

#[test]
fn codex_home_moves_the_root_and_an_odd_cwd_costs_no_call() {
    let home = home_with(&[record("r1", 1, [100, 0, 0])]).with_variable("CODEX_HOME", "~/other");
    let start = meta("two", 0).with("payload.cwd", json!({ "uri": "file:///shop" }));
    home.log(log("two").replace(".codex", "other"), &[start, record("r2", 1, [20, 0, 0])]);
    assert_eq!(home.tokens_by("project"), ["none=20"]);
}

#[test]
fn every_codes_rollout_counts_among_codexs_too() {
    let rollout = include_str!(
        "../../../../fixtures/agents/every-code/.code/sessions/2026/11/03/rollout-2026-11-03T10-00-00-s1.jsonl"
    );
    let home = Home::new();
    home.write(log("s1"), rollout);
    assert_eq!(home.tokens_by("model"), ["gpt-5.4=330", "gpt-5.5=1120"]);
    home.write(".code/sessions/rollout-copy.jsonl", rollout);
    assert_eq!(home.tokens(), 1450);
}

#[test]
fn every_codes_rollouts_in_codexs_folder_are_its_own_and_count_once() {
    let home = Home::new().with_variable("CODEX_HOME", "~/.codex");
    home.log(log("one"), &[meta("one", 0), input(1, 100, 100)]);
    let event = line(1, "event", json!({ "msg": input(1, 20, 20)["payload"] }));
    home.log(log("two"), &[meta("two", 0).with("payload.originator", "code_cli_rs"), event]);
    assert_eq!(home.tokens_by("agent"), ["codex=120"]);
    home.write(".codex/sessions/index/catalog.jsonl", "");
    assert_eq!(home.tokens_by("agent"), ["codex=100", "every-code=20"]);
    assert_eq!(home.json("agents every-code")["agents"][0]["files"], 1);
}
