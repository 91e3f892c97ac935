//! The line holds what `daily`, `session` and `blocks` say, whether or not its cache answers.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{NOW, answer, codex_call, configure, home_with, payload, run_line, scan_once, zone_at};
use crate::clock::{A_NEW_HOUR, keep_clear_of};
use crate::home::{DATA, Home, Lock, lines};
use crate::stores::Edit;
use crate::stores::claude::{LOG, MODEL, cost_state, user};

const CACHE: bool = true;
const LEDGER: bool = false;
const PARENT: &str = ".claude/projects/-home-ada-shop/parent.jsonl";

struct Session {
    home: Home,
    _lock: Lock,
}

impl Session {
    /// Beside an older session, and a call of Codex's.
    fn new(parent: &[Value]) -> Self {
        let parent: Vec<_> = parent.iter().map(|line| line.clone().with("sessionId", "parent")).collect();
        let home = home_with("").with_log(PARENT, &parent);
        codex_call(&home, "t");
        Self { _lock: scan_once(&home), home }
    }

    fn caches(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.home.path(format!("{DATA}/statusline"))).unwrap().map(|it| it.unwrap().path());
        files.filter(|path| path.extension().is_some_and(|ending| ending == "cache")).collect()
    }

    #[track_caller]
    fn append(&self, lines: &[Value], is_from_cache: bool) {
        self.home.log(LOG, lines);
        self.agrees("", is_from_cache);
    }

    /// The reports run on a copy of the ledger, so that they leave the line's own as it is.
    #[track_caller]
    fn agrees(&self, options: &str, is_from_cache: bool) -> Value {
        let home = &self.home;
        let run = run_line(home, &format!("--json --debug {options}"), payload(home));
        let line: Value = serde_json::from_str(&run.stdout).unwrap();
        fs::copy(home.path(format!("{DATA}/ledger.db")), home.place("copy/ledger.db")).unwrap();
        let report = |command: &str| home.json(&format!("{command} {options} --data-dir copy"));
        let figures = |row: &Value, cost: &str| json!([row[cost], row["totalTokens"], row["unpricedTokens"]]);
        let of_line = |part: &str| figures(&line[part], "totalCost");
        assert_eq!(of_line("today"), figures(&report("daily --since today --until today")["totals"], "totalCost"));
        assert_eq!(of_line("session"), figures(&report("session --session one")["totals"], "totalCost"));
        let block = &report("blocks --active")["blocks"][0];
        assert_eq!((of_line("block"), &line["block"]["endsAt"]), (figures(block, "costUSD"), &block["endTime"]));
        assert_eq!(run.stderr.trim(), format!("answered from the {}", if is_from_cache { "cache" } else { "ledger" }));
        line
    }
}

#[test]
fn new_calls_are_added_to_the_cache_and_a_further_line_of_a_cached_one_is_not() {
    let session = Session::new(&[]);
    session.agrees("", LEDGER);
    session.append(&[answer("a", 50, 1)], CACHE);
    session.append(&[answer("a", 50, 2), answer("b", 40, 1)], CACHE);
    session.home.text("daily");
    session.agrees("", LEDGER);
    session.append(&[], CACHE);
    session.append(&[answer("b", 40, 3)], LEDGER);

    let whole = lines(&[answer("c", 30, 1)]);
    for half in <[&str; 2]>::from(whole.split_at(100)) {
        session.home.append(LOG, half);
        session.agrees("", CACHE);
    }
    assert_eq!(session.agrees("", CACHE)["session"]["totalCost"], 9.0);
}

#[test]
fn a_forks_copies_count_once_however_old_and_however_stamped() {
    let session = Session::new(&[answer("old", 9000, 7), answer("recent", 90, 5)]);
    session.append(&[user("u", *NOW - 60, "Go on")], LEDGER);
    session.append(&[answer("old", 59, 7)], LEDGER);
    session.append(&[answer("recent", 90, 5)], LEDGER);
    session.append(&[answer("own", 5, 1)], CACHE);
    assert_eq!(session.agrees("", CACHE)["session"]["totalCost"], 1.5);
}

#[test]
fn running_totals_and_replays_are_settled_against_the_whole_ledger() {
    let session = Session::new(&[answer("p", 200, 1)]);
    let replay = answer("c", 30, 1).with("requestId", "req_replay").with("isSidechain", true).with("agentId", "aside");
    session.home.log(".claude/projects/-home-ada-shop/one/subagents/agent-aside.jsonl", &[replay]);
    session.home.text("daily");
    session.append(&[answer("a", 50, 1)], LEDGER);
    session.append(&[cost_state(MODEL, [0, 0, 0, 700_000])], LEDGER);
    // The total already held this call, which was written late.
    session.append(&[answer("late", 55, 2)], LEDGER);
    session.append(&[answer("b", 20, 1)], CACHE);
    session.append(&[answer("c", 10, 1)], LEDGER);
}

#[test]
fn blocks_are_cut_from_a_chain_that_is_older_than_the_cache() {
    keep_clear_of(A_NEW_HOUR, "UTC");
    let every_70_minutes: Vec<_> = (1..70).rev().map(|step| answer(&format!("p{step}"), step * 70, 1)).collect();
    let session = Session::new(&every_70_minutes);
    session.append(&[answer("a", 1, 1)], LEDGER);
    session.append(&[answer("b", 0, 1)], CACHE);
}

#[test]
fn today_starts_afresh_at_midnight_though_nothing_is_written() {
    let Session { home, _lock } = Session::new(&[]);
    let midnight = jiff::Timestamp::now().as_second() + 2;
    let behind = jiff::Timestamp::from_second(midnight).unwrap().strftime("WEST%T").to_string();
    let home = home.with_variable("TZ", behind).with_log(LOG, &[answer("a", 5, 1)]);
    let costs = || super::line(&home, "--template '{session} {today}'", payload(&home));
    costs();
    crate::clock::wait_until(|| jiff::Timestamp::now().as_second() >= midnight);
    assert_eq!(costs().replace('≥', ""), "$1.50 $0.00");
}

#[test]
fn zones_prices_and_agents_are_as_they_are_now() {
    let session = Session::new(&[answer("p", 20 * 60, 3), answer("q", 5 * 60, 2)]);
    session.append(&[answer("a", 5, 1)], LEDGER);
    let today = |options: &str, from| session.agrees(options, from)["today"]["totalCost"].clone();
    assert_eq!([2, 12, 22].map(|hour| today(&format!("-z {}", zone_at(hour)), CACHE)), [2.9, 5.9, 10.4]);
    session.home.text(&format!("prices set {MODEL} --input 1 --output 100"));
    assert_eq!(today("", LEDGER), 31.4);
    configure(&session.home, "agents.codex.enabled = false");
    assert_eq!(today("", LEDGER), 4.5);
}

#[test]
fn what_was_forgotten_stays_so_and_leaves_no_cache() {
    let session = Session::new(&[answer("p", 30, 3)]);
    session.append(&[answer("a", 20, 1)], LEDGER);
    session.home.text("forget --session parent --usage --yes");
    assert_eq!(session.caches(), Vec::<PathBuf>::new());
    session.agrees("", LEDGER);
    session.append(&[answer("p", 10, 3)], LEDGER);
    assert_eq!(session.agrees("", CACHE)["today"]["totalCost"], 2.9);
}

#[test]
fn a_rewritten_transcript_or_a_damaged_cache_changes_nothing() {
    let session = Session::new(&[]);
    session.home.log(LOG, &[answer("a", 20, 1), answer("b", 15, 1)]);
    session.home.text("daily");
    session.agrees("", LEDGER);
    session.home.write(LOG, lines(&[answer("c", 10, 1)]));
    session.agrees("", LEDGER);
    for cache in session.caches() {
        let mut bytes = fs::read(&cache).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(cache, bytes).unwrap();
    }
    assert_eq!(session.agrees("", LEDGER)["session"]["totalCost"], 4.5);
}
