use serde_json::{Value, json};

use super::mirrors::Mirrors;
use super::{assert_says, home_using, new_home, watch};

#[test]
fn a_healthy_home_is_clean() {
    let home = home_using(&["claude-sonnet-4-6", "claude-haiku-4-5-20251001", "claude-3-haiku"]);
    let run = watch(&home, &Mirrors::start().options());
    assert_eq!(["models", "rates", "schema"].map(|name| run.check(name).0), ["clean"; 3]);
    assert_eq!((run.status, run.ids()), (0, vec![]));
    assert_eq!(home.json("daily")["warnings"], json!([]));
}

#[test]
fn an_empty_ledger_is_skipped() {
    let run = watch(&new_home(), "--offline");
    assert_eq!(["models", "rates", "schema"].map(|name| run.check(name).0), ["skipped"; 3]);
}

#[test]
fn a_made_up_id_resolves_to_null() {
    let run = watch(&home_using(&["claude-opus-4-6-acme-ft"]), "--offline");
    let facts = ["check", "model", "calls", "totalTokens", "resolvesTo", "new"].map(|key| run.only()[key].clone());
    assert_eq!(json!(facts), json!(["models", "claude-opus-4-6-acme-ft", 6, 1_000_000, Value::Null, true]));
    assert_eq!(run.status, 3);
}

#[test]
fn an_alias_or_a_suffix_says_whose_rates_and_how_many_dollars() {
    for (id, how) in [("claude-opus-5.0", "alias"), ("claude-opus-5-20990101", "suffix")] {
        let run = watch(&home_using(&[id]), "--offline");
        assert_eq!(run.only()["resolvesTo"], "anthropic/claude-opus-5");
        assert_says(run.only()["summary"].as_str().unwrap(), &[id, how, "`anthropic/claude-opus-5`", "$25.00"]);
    }
}

#[test]
fn the_users_lists_prices_and_aliases_make_an_id_known() {
    let home = home_using(&["claude-opus-5.0", "mine", "dear", "nickname"]);
    let config = "[watchdog]\npriced = ['claude-opus-5.0']\nintentionallyUnpriced = ['mine']\n\
        [prices.dear]\ninput = 1\noutput = 2\n[aliases]\nnickname = 'claude-opus-5'\n";
    home.write("own.toml", config);
    assert_eq!(watch(&home, "--offline").findings().len(), 4);
    assert_eq!(watch(&home, "--offline --config own.toml").check("models").0, "clean");
}

#[test]
fn a_report_says_in_one_line_when_borrowed_rates_touch_it() {
    let home = home_using(&["claude-opus-5.0", "claude-opus-5-20990101", "claude-sonnet-4-6", "unheard-of"]);
    let stderr = home.run("daily").stderr;
    assert_eq!(stderr.lines().count(), 1);
    assert_says(&stderr, &["is billed as `anthropic/claude-opus-5`, and 1 more finding;", "pawtrail watchdog"]);
    for untouched in ["--model claude-sonnet-4-6", "--model unheard-of", "--since 2026-12-02", "--agent codex"] {
        assert_eq!(home.json(&format!("daily {untouched}"))["warnings"], json!([]), "{untouched}");
    }
}

#[test]
fn a_finding_reads_in_80_columns_and_in_csv() {
    let home = home_using(&["claude-opus-5.0"]);
    let drawn = home.run("watchdog --offline").stdout;
    assert_says(&drawn, &["models  1 finding\n", "rates   skipped\n", "new     models/claude-opus-5.0\n", "$25.00"]);
    assert!(drawn.lines().all(|line| line.chars().count() <= 80), "{drawn}");
    let csv = home.text("watchdog --offline --format csv --no-cost");
    assert_says(&csv, &["check,status,id,summary", "models,known,models/claude-opus-5.0,"]);
    assert!(!csv.contains('$'));
}

#[test]
fn a_filter_that_would_hide_findings_is_refused() {
    assert_eq!(new_home().run("watchdog --offline --since 7d").status, 2);
}
