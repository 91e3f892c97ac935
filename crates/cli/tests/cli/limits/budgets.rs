use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{answer, codex_call, configure, home_with};
use crate::home::Home;
use crate::stores::Edit;
use crate::stores::claude::LOG;
use crate::stores::opencode::DATABASE;

/// Today: $3 of Claude Code's in the shop, and $1.40 of Codex's in the blog. $15 more, 40 days ago.
fn home(budgets: &str) -> Home {
    let home = home_with(&format!("limits.notify = false\nbudgets = [{budgets}]"));
    codex_call(&home, "t");
    home.with_log(LOG, &[answer("old", 40 * 1440, 10), answer("a", 5, 2)])
}

fn each(limits: &Value, key: &str) -> Value {
    limits["budgets"].as_array().unwrap().iter().map(|budget| budget[key].clone()).collect()
}

#[test]
fn a_budget_counts_its_own_period_agent_and_project() {
    let home = home(
        r#"{ per = "day", usd = 5.5 }, { per = "Week", usd = 3, agent = "Claude Code" },
        { per = "monthly", usd = 1, project = "/home/ada/blog" }, { per = "day", usd = 30, project = "shop", name = "Work" }"#,
    );
    let limits = home.json("limits");
    assert_eq!(each(&limits, "label"), json!(["Daily", "Weekly, Claude Code", "Monthly, blog", "Work"]));
    assert_eq!(each(&limits, "spentCost"), json!([4.4, 3.0, 1.4, 3.0]));
    assert_eq!(each(&limits, "usedPercent"), json!([80.0, 100.0, 140.0, 10.0]));
    assert_eq!(each(&limits, "level"), json!(["warning", "warning", "over", "ok"]));
    // 80% went in half a day, and 10% will not come to 100.
    assert!(limits["budgets"][0]["estimatedRunOut"].is_string() && limits["budgets"][3]["estimatedRunOut"].is_null());

    assert_eq!(each(&home.json("limits --project shop"), "spentCost"), json!([4.4, 3.0, 3.0]));
    assert_eq!(each(&home.json("limits --agent codex"), "spentCost"), json!([4.4, 1.4, 3.0]));
}

#[test]
fn the_check_fails_only_over_a_budget() {
    let home = home(r#"{ per = "day", usd = 4.4 }"#);
    assert_eq!(home.run("limits --check").status, 0);
    home.log(LOG, &[answer("b", 1, 1)]);
    let run = home.run("limits --check");
    assert_eq!(run.status, 3);
    assert!(run.stdout.contains("over budget, $5.90 of $4.40"), "{}", run.stdout);
    assert_eq!((home.run("limits --check --json").status, home.run("limits").status), (3, 0));
    assert!(!home.text("limits --no-cost").contains('$') && !home.text("limits --no-cost --json").contains("5.9,"));

    configure(&home, "");
    let run = home.run("limits --check");
    assert!(run.status == 0 && run.stderr.contains("no budget to check"), "{}", run.stderr);
}

#[test]
fn what_a_budget_cannot_see_is_said() {
    let home = home(
        r#"{ per = "day", usd = 9 }, { per = "day", usd = 9, project = "lab" },
        { per = "day", usd = 9, project = "shpo" }, { per = "day", usd = 9, agent = "gemini" }]
        agents.gemini.enabled = false # ["#,
    );
    home.log(LOG, &[answer("b", 1, 1).with("message.model", "claude-unheard-9").with("cwd", "/home/ada/lab")]);
    let limits = home.json("limits");
    let expected = ["≥$4.40 of $9.00", "unpriced of $9.00", "$0.00 of $9.00", "– of $9.00"];
    assert_eq!(each(&limits, "costSummary"), json!(expected));
    assert_eq!(
        (&limits["budgets"][1]["usedPercent"], &limits["budgets"][3]["spentCost"]),
        (&Value::Null, &Value::Null)
    );
    for doubt in ["100,000 tokens that have no price", "no call has the project `shpo`", "gemini is switched off"] {
        assert!(limits["warnings"].to_string().contains(doubt), "{}", limits["warnings"]);
    }
}

#[test]
fn the_overview_shows_only_budgets_that_need_attention() {
    let overview =
        home(r#"{ per = "day", usd = 5, name = "Tight" }, { per = "day", usd = 50, name = "Roomy" }"#).text("");
    assert!(overview.contains("Tight") && overview.contains("$4.40 of $5.00") && !overview.contains("Roomy"));
}

#[test]
fn a_bad_budget_names_its_fault() {
    for (budget, cause) in [
        (r#"{ per = "year", usd = 5 }"#, "not `year`"),
        (r#"{ per = "day", usd = 0 }"#, "above 0"),
        (r#"{ per = "day" }"#, "missing field `usd`"),
        (r#"{ per = "day", usd = 5, agent = "codx" }"#, "there is no agent `codx`"),
    ] {
        let run = home(budget).run("limits --check");
        assert!(run.status == 1 && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn a_store_that_cannot_be_read_or_holds_no_counts_is_not_free() {
    let home = home(
        r#"{ per = "day", usd = 9 }, { per = "day", usd = 9, agent = "opencode" },
        { per = "day", usd = 9, agent = "codex" }, { per = "day", usd = 9, agent = "cursor" }"#,
    );
    home.write(DATABASE, "no database ".repeat(999));
    let summaries = || each(&home.json("limits"), "costSummary");
    assert_eq!(summaries(), json!(["≥$4.40 of $9.00", "– of $9.00", "$1.40 of $9.00", "– of $9.00"]));
    let last_week = SystemTime::now() - Duration::from_secs(7 * 86_400);
    File::open(home.path(DATABASE)).unwrap().set_modified(last_week).unwrap();
    assert_eq!(summaries()[0], "$4.40 of $9.00");
}
