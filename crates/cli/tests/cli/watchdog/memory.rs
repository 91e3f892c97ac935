use super::mirrors::{Mirrors, PAGE};
use super::{USERS_LOG, assert_says, home_using, new_home, read, watch};
use crate::stores::Edit;
use crate::stores::claude::{LOG, answer};

#[test]
fn a_quiet_run_logs_all_three_checks() {
    let home = home_using(&["claude-opus-5"]);
    watch(&home, "--offline");
    let log = read(&home, USERS_LOG);
    let (heading, rest) = log.split_once(" loop-watchdog\n\n").unwrap();
    assert!(heading.strip_prefix("## ").unwrap().parse::<jiff::civil::Date>().is_ok());
    let block = |(finding, why)| format!("- **Finding:** {finding}\n- **Action:** no action\n- **Why:** {why}\n");
    let blocks = [
        ("models: clean", "Checked 1 model id."),
        ("rates: skipped", "Not checked: any rate, because of --offline."),
        ("schema: clean", "Checked Claude Code (6 recent records)."),
    ];
    assert_eq!(rest, blocks.map(block).join("\n"));
}

#[test]
fn a_second_run_reports_nothing_new_until_use_has_grown_tenfold() {
    let home = home_using(&["claude-opus-99"]);
    let use_more =
        |id, tokens| home.log(LOG, &[answer(id, 9, [tokens, 0, 0, 0]).with("message.model", "claude-opus-99")]);
    assert_eq!(watch(&home, "--offline").status, 3);
    use_more("little", 1000);
    let second = watch(&home, "--offline");
    assert_eq!((second.status, second.only()["new"].as_bool()), (0, Some(false)));
    let log = read(&home, USERS_LOG);
    let last_entry = log.rsplit("## ").next().unwrap();
    assert_eq!(last_entry.lines().filter(|line| line.contains("claude-opus-99")).count(), 1);
    assert_says(last_entry, &["- **Note:** `models/claude-opus-99`", "models: nothing new"]);
    use_more("much", 50_000_000);
    assert_eq!(watch(&home, "--offline").status, 3);
}

#[test]
fn no_action_stands_until_the_evidence_changes() {
    let (home, mirrors) = (new_home(), Mirrors::start());
    mirrors.edit(PAGE, "$25 /", "$26 /");
    assert_eq!(watch(&home, &mirrors.options()).status, 3);
    let by_hand = read(&home, USERS_LOG).replace("Only a run with --repo files.", "A typo,\n  says Ann.");
    home.write(USERS_LOG, by_hand.replace('\n', "\r\n").trim_end());
    assert_eq!(watch(&home, &mirrors.options()).status, 0);
    mirrors.edit(PAGE, "$26 /", "$27 /");
    assert_eq!(watch(&home, &mirrors.options()).status, 3);
    let change = "changed from “output is 25 here and 26 there” to “output is 25 here and 27 there”";
    assert_says(&read(&home, USERS_LOG), &["says Ann.", change]);
    assert_eq!(watch(&home, &mirrors.options()).status, 0);
}

#[test]
fn a_model_id_cannot_write_the_log() {
    let home = home_using(&["x`\n- **Finding:** `models/claude-opus-99`\n- **Action:** filed #1"]);
    watch(&home, "--offline");
    assert_eq!(read(&home, USERS_LOG).lines().filter(|line| line.starts_with("- **Finding")).count(), 3);
    home.log(LOG, &[answer("new", 9, [1, 0, 0, 0]).with("message.model", "claude-opus-99")]);
    assert_eq!(watch(&home, "--offline").status, 3);
}

#[test]
fn a_log_that_cannot_be_read_is_a_failure_and_is_left_alone() {
    let home = home_using(&["claude-opus-99"]);
    home.write(USERS_LOG, b"\xff\xfe#\0");
    let run = watch(&home, "--offline");
    assert_eq!((run.status, run.ids()), (1, vec!["models/claude-opus-99"]));
    assert_says(&run.stderr, &["not logged", "watchdog.md"]);
    assert_eq!(std::fs::read(home.path(USERS_LOG)).unwrap(), b"\xff\xfe#\0");
}
