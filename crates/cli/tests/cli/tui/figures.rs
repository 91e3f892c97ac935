use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::{Terminal, dashboard, two_agents};
use crate::home::{CONFIG, Home};
use crate::stores::{Edit, claude};

#[test]
fn figures_equal_the_command_lines() {
    let home = Home::fixture();
    let terminal = Terminal::running(&home, &home.command("tui"));
    terminal.resize(200, 120);
    terminal.shows(&["as of"]);
    terminal.press("T T T 2 Right Right Right");
    let report = home.json("report --by agent");
    let agents = home.json("agents");
    let label =
        |id| agents["agents"].as_array().unwrap().iter().find(|agent| agent["id"] == id).unwrap()["label"].clone();
    let rows = report["rows"].as_array().unwrap().iter().map(|row| (label(row["agent"].clone()), row));
    let mut checked = 0;
    for (name, row) in rows.chain([(json!("Total"), &report["totals"])]) {
        let (cost, tokens) = (row["totalCost"].to_string().parse().unwrap(), row["totalTokens"].as_u64().unwrap());
        if row["totalCost"].as_f64().unwrap() >= 0.01 {
            let figures = [pawtrail_engine::text::short_count(tokens), pawtrail_engine::text::dollars(cost)];
            terminal.shows(&[name.as_str().unwrap(), &figures[0], &figures[1]]);
            checked += 1;
        }
    }
    assert!(checked > 2);
}

#[test]
fn an_appended_call_appears_and_an_unpriced_one_is_named() {
    let home = two_agents();
    let terminal = dashboard(&home);
    terminal.shows(&["$5.90", "400K tokens"]);
    terminal.shows(&["Claude Code", "$4.50"]);
    home.log(claude::LOG, &[claude::answer("a3", 1442, [0, 0, 0, 100_000])]);
    terminal.shows(&["$7.40", "500K tokens"]);
    home.log(claude::LOG, &[claude::answer("a4", 1443, [700, 0, 0, 0]).with("message.model", "homebrew")]);
    terminal.shows(&["≥$7.40"]);
    terminal.press("!");
    terminal.shows(&["• Cost leaves out 700 tokens of homebrew"]);
}

#[test]
fn a_day_drills_down_to_a_transcript_and_back() {
    let home = two_agents();
    let terminal = dashboard(&home);
    terminal.press("2");
    terminal.shows(&["Wed, Dec 2", "$3.00"]);
    terminal.press("Down Enter");
    terminal.shows(&["blog", "$1.40"]);
    terminal.shows(&["Total", "$2.90"]);
    terminal.press("Enter");
    terminal.shows(&["Dec 1", "› shop"]);
    terminal.shows(&["Mend the basket", "Claude Code", "$1.50"]);
    terminal.press("Enter");
    terminal.shows(&["Turn 2", "$3.00"]);
    terminal.press("BSpace BSpace BSpace");
    terminal.shows(&["Total", "$5.90"]);
    terminal.press("Enter");
    terminal.shows(&["Total", "$2.90"]);
}

#[test]
fn the_mouse_goes_the_same_way() {
    let home = two_agents();
    let terminal = dashboard(&home);
    terminal.click("blog");
    terminal.shows(&["1 session by"]);
    terminal.click("Esc goes back");
    terminal.shows(&["Top projects"]);
    terminal.click("2 Usage");
    terminal.click(" model ");
    terminal.shows(&["Model", "Calls"]);
    terminal.click("gpt-5.2");
    terminal.click("gpt-5.2");
    terminal.shows(&["› gpt-5.2"]);
    terminal.shows(&["Total", "$1.40"]);
}

#[test]
fn budgets_and_who_waits_are_on_the_first_screen() {
    let home = two_agents();
    home.write(CONFIG, "[[budgets]]\nper = 'day'\nusd = 20\nname = 'Pocket money'");
    let terminal = dashboard(&home);
    terminal.shows(&["Pocket money", "0%"]);
    terminal.shows(&["$0.00 of $20.00"]);
    let event = json!({"hook_event_name": "PermissionRequest", "session_id": "one", "tool_name": "Bash"});
    let mut hook = home.command("hook claude").stdin(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
    assert!(hook.wait().unwrap().success());
    terminal.shows(&["1 waiting for you"]);
    terminal.press("5");
    terminal.shows(&["Waiting", "Claude Code", "$4.50"]);
    let first = terminal.shows(&["▄"]);
    let pet = |screen: &str| screen.lines().skip(1).take(13).collect::<String>();
    terminal.until("the pet to move", |screen| pet(screen) != pet(&first));
}

#[test]
fn an_empty_home_shows_no_zero_and_health_says_where_it_looked() {
    let home = Home::new();
    let terminal = dashboard(&home);
    assert!(!terminal.shows(&["No agent's logs were found"]).contains('$'));
    home.log(claude::LOG, &[claude::answer("a1", 1, [0, 0, 0, 100_000])]);
    terminal.press("6");
    terminal.shows(&["Claude Code", "ok", "$1.50"]);
    terminal.press("Home");
    terminal.shows(&["found", "~/.claude"]);
}
