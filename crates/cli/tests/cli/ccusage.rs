//! What scripts written for ccusage read.

use serde_json::{Value, json};

use crate::home::Home;
use crate::stores::claude::{LOG, MODEL, answer};
use crate::stores::{Edit, codex};

/// $0.021 at Sonnet's rates.
const COUNTS: [u64; 4] = [1000, 10_000, 2000, 500];

/// One call of Claude Code on Tuesday 1 December, and one of Codex for $0.007 on the Sunday after.
fn home() -> Home {
    let rollout = [codex::meta("two", 7200), codex::record("r", 7200, [4000, 0, 0])];
    Home::new().with_log(LOG, &[answer("a", 0, COUNTS)]).with_log(codex::log("two"), &rollout)
}

/// Objects may have more keys.
#[track_caller]
fn assert_holds(found: &Value, wanted: &Value) {
    match wanted {
        Value::Object(fields) => fields.iter().for_each(|(key, wanted)| {
            assert_holds(found.get(key).unwrap_or_else(|| panic!("no {key} in {found}")), wanted);
        }),
        Value::Array(items) => {
            assert_eq!(found.as_array().unwrap().len(), items.len(), "{found}");
            items.iter().enumerate().for_each(|(place, wanted)| assert_holds(&found[place], wanted));
        }
        _ => assert_eq!(found, wanted),
    }
}

fn tokens() -> Value {
    json!({ "inputTokens": 1000, "outputTokens": 500, "cacheCreationTokens": 2000, "cacheReadTokens": 10_000 })
}

fn totals() -> Value {
    tokens().with("totalTokens", 13_500).with("totalCost", 0.021)
}

fn row() -> Value {
    let breakdown = tokens().with("modelName", MODEL).with("cost", 0.021);
    totals().with("modelsUsed", json!([MODEL])).with("modelBreakdowns", json!([breakdown]))
}

#[test]
fn periods_have_ccusages_keys_and_only_one_name_for_their_date() {
    let home = home();
    for (command, period) in [("daily", "2026-12-01"), ("weekly", "2026-11-30"), ("monthly", "2026-12")] {
        let report = home.json(&format!("{command} -O --all --by-agent --agent claude"));
        let wanted = row().with("period", period).with("agent", "all").with("metadata.agents", json!(["claude"]));
        let wanted = wanted.with("agents", json!([row().with("agent", "claude")]));
        assert_holds(&report, &json!({ command: [wanted], "totals": totals() }));
        assert!(["date", "week", "month"].iter().all(|key| report[command][0].get(key).is_none()));
    }
}

#[test]
fn sessions_come_dearest_first_and_one_can_be_seen_call_by_call() {
    let (home, at) = (home(), "2026-12-01T10:00:00.000Z");
    let dearest = row().with("period", "one").with("agent", "claude").with("metadata.lastActivity", at);
    assert_holds(&home.json("session"), &json!({ "session": [dearest, { "period": "two", "agent": "codex" }] }));
    assert_eq!(home.json("session -o asc")["session"][0]["period"], "two");
    let entry = tokens().with("timestamp", at).with("model", MODEL).with("costUSD", 0.021);
    let wanted = json!({ "sessionId": "one", "totalCost": 0.021, "totalTokens": 13_500, "entries": [entry] });
    assert_holds(&home.json("session -i on"), &wanted);
}

#[test]
fn ccusages_flags_pick_order_and_cut_periods() {
    let home = home();
    for (arguments, periods) in [
        ("daily -o desc", &["2026-12-06", "2026-12-01"][..]),
        ("daily -s 20261202 -b --compact", &["2026-12-06"]),
        ("daily -u=2026-12-01 -z Pacific/Pago_Pago", &["2026-11-30"]),
        ("weekly", &["2026-11-30"]),
        ("weekly --start-of-week sunday", &["2026-11-29", "2026-12-06"]),
        ("monthly -s 2030-01", &[]),
    ] {
        let wanted: Value = periods.iter().map(|period| json!({ "period": period })).collect();
        assert_holds(&home.json(arguments)[arguments.split(' ').next().unwrap()], &wanted);
    }
}

#[test]
fn sections_share_one_object() {
    let wanted = json!({ "daily": [{}, {}], "monthly": [{}], "session": [{}, {}], "totals": { "totalCost": 0.028 } });
    assert_holds(&home().json("daily --sections daily,monthly,session"), &wanted);
}

#[test]
fn no_cost_leaves_no_dollars_in_any_format() {
    let home = home();
    for command in ["daily", "session", "blocks", "explain", "report --by model"] {
        for format in ["table", "json", "csv", "markdown"] {
            let text = home.text(&format!("{command} --no-cost --format {format}"));
            assert!(text.contains("500") && !text.contains("0.02") && !text.contains('$'), "{text}");
        }
    }
}

#[test]
fn blocks_start_on_the_hour_leave_gaps_and_count_claude_code_only() {
    let home = home().with_log(LOG, &[answer("b", 72, COUNTS), answer("c", 630, COUNTS)]);
    let first = json!({
        "id": "2026-12-01T10:00:00.000Z",
        "startTime": "2026-12-01T10:00:00.000Z",
        "endTime": "2026-12-01T15:00:00.000Z",
        "actualEndTime": "2026-12-01T11:12:00.000Z",
        "isActive": false,
        "isGap": false,
        "entries": 2,
        "models": [MODEL],
        "totalTokens": 27_000,
        "costUSD": 0.042,
        "burnRate": null,
        "projection": null,
        "tokenCounts": { "inputTokens": 2000, "outputTokens": 1000, "cacheCreationInputTokens": 4000, "cacheReadInputTokens": 20_000 },
    });
    let gap = json!({ "id": "gap-2026-12-01T16:12:00.000Z", "endTime": "2026-12-01T20:30:00.000Z", "isGap": true });
    assert_holds(&home.json("blocks")["blocks"], &json!([first, gap, { "startTime": "2026-12-01T20:00:00.000Z" }]));
    assert_holds(&home.json("blocks -n 12.5")["blocks"], &json!([{ "entries": 3 }]));
    assert_holds(&home.json("blocks --agent codex")["blocks"], &json!([{ "totalTokens": 4000 }]));
    assert!(home.text("blocks --active").starts_with("No block is running.\nOnly Claude Code"));
}

#[test]
fn the_running_block_has_a_pace_a_limit_and_the_providers_reset_time() {
    let now = jiff::Timestamp::now().as_second();
    let time = |seconds| format!("{:.3}", jiff::Timestamp::from_second(now + seconds).unwrap());
    let notice = answer("n", 0, [0; 4]).with("message.model", "<synthetic>").with("timestamp", time(-60));
    let text = json!([{ "type": "text", "text": format!("Claude AI usage limit reached|{}", now + 3600) }]);
    let calls = [("b", -1860), ("c", -60)].map(|(id, seconds)| answer(id, 0, COUNTS).with("timestamp", time(seconds)));
    let home = home().with_log(LOG, &calls).with_log(LOG, &[notice.with("message.content", text)]);
    let wanted = json!({
        "isActive": true,
        "burnRate": { "tokensPerMinute": 900.0, "tokensPerMinuteForIndicator": 100.0, "costPerHour": 0.084 },
        "projection": {},
        "tokenLimitStatus": { "limit": 13_500, "status": "exceeds" },
        "usageLimitResetTime": time(3600),
    });
    assert_holds(&home.json("blocks -a -t max")["blocks"], &json!([wanted]));
    assert_holds(&home.json("daily --last 2")["totals"], &json!({ "totalTokens": 27_000 }));
}

#[test]
fn forms_that_are_not_taken_name_the_new_one() {
    for (arguments, advice) in [
        ("claude monthly", "pawtrail monthly --agent claude"),
        ("daily --instances", "report --by day,project"),
        ("daily --mode display", "reportedCost"),
        ("daily --no-offline", "prices update"),
        ("daily --jq .totals", "| jq"),
    ] {
        let run = Home::new().run(arguments);
        assert!(run.status == 2 && run.stderr.contains(advice), "{arguments}: {}", run.stderr);
    }
}
