//! What the ledger keeps as logs grow, change and vanish.

use std::fs;

use serde_json::Value;

use crate::home::{DATA, Home, lines};
use crate::stores::claude::{LOG, answer};
use crate::stores::{Edit, claude, codex, gemini};

fn input(id: &str, count: u64) -> Value {
    answer(id, 0, [count, 0, 0, 0])
}

#[test]
fn deleted_logs_lose_no_usage() {
    let home = Home::fixture();
    let before = home.json("session");
    for folder in [".claude", ".codex", ".gemini", ".local/share/opencode"] {
        fs::remove_dir_all(home.path(folder)).unwrap();
    }
    assert_eq!(home.json("session"), before);
    assert_eq!(home.json("agents claude")["agents"][0]["status"], "archived");
}

#[test]
fn a_rewritten_log_keeps_what_was_billed() {
    let home = Home::new().with_log(LOG, &[input("a", 100), input("b", 20)]);
    assert_eq!(home.tokens(), 120);
    home.write(LOG, lines(&[input("b", 20)]));
    assert_eq!(home.tokens(), 120);
    home.write(LOG, lines(&[input("c", 3), input("d", 4000), input("b", 20)]));
    assert_eq!(home.tokens(), 4123);
}

#[test]
fn a_moved_log_is_the_same_session() {
    let home = Home::new().with_log(LOG, &[input("a", 100)]);
    assert_eq!(home.tokens(), 100);
    fs::rename(home.path(LOG), home.place(".config/claude/projects/moved/one.jsonl")).unwrap();
    assert_eq!(home.tokens_by("session"), ["one=100"]);
}

#[test]
fn half_a_line_waits_for_its_rest_without_a_warning() {
    let (home, second) = (Home::new().with_log(LOG, &[input("a", 100)]), lines(&[input("b", 20)]));
    let (start, rest) = second.split_at(second.len() / 2);
    home.append(LOG, start);
    assert_eq!(home.tokens(), 100);
    home.append(LOG, rest);
    assert_eq!(home.tokens(), 120);
}

#[test]
fn any_split_of_a_log_into_appends_equals_one_read() {
    let unnumbered = |counts| answer("gateway", 2, counts).without("requestId");
    let transcript = [
        claude::user("u", 0, "Où est le café ?"),
        answer("a", 1, [100, 0, 0, 1]),
        answer("a", 1, [100, 0, 0, 9]),
        answer("a", 2, [100, 0, 0, 9]),
        unnumbered([20, 0, 0, 1]),
        unnumbered([20, 0, 0, 5]),
        unnumbered([30, 0, 0, 5]),
        claude::cost_state(claude::MODEL, [157, 0, 0, 19]),
    ];
    let event = |last, total| codex::count(1, [last, 0, 0], [total, 0, 0]);
    let rollout = [
        codex::meta("one", 0),
        event(1000, 1000),
        codex::turn("t1", 1),
        event(1000, 1000),
        event(200, 1200),
        codex::record("r", 2, [30, 0, 0]),
        event(30, 1230),
    ];
    let copy = |count| gemini::answer("a", 1, [count, 0, 0, 0]);
    let chat = [gemini::header("chat"), copy(50_000), gemini::answer("b", 2, [4, 0, 0, 0]), copy(40_000)];
    let logs =
        [(LOG.into(), lines(&transcript)), (codex::log("one"), lines(&rollout)), (gemini::LOG.into(), lines(&chat))];

    let calls_after_appends = |seed: u64, appends: usize| {
        let home = Home::new();
        let mut unwritten = logs.each_ref().map(|(_, text)| text.as_bytes());
        for left in (1..=appends).rev() {
            for ((path, _), rest) in logs.iter().zip(&mut unwritten) {
                let random = xxhash_rust::xxh3::xxh3_64_with_seed(rest, seed) as usize;
                let length = if left == 1 { rest.len() } else { random % (2 * rest.len() / left + 1) };
                home.append(path, rest.split_off(..length).unwrap());
            }
            home.totals();
        }
        assert_eq!(home.tokens_by("agent"), ["claude=176", "codex=1230", "gemini=40004"], "seed {seed}");
        let mut calls = home.json("explain")["calls"].as_array().unwrap().clone();
        calls.sort_by_key(|call| call["key"].to_string());
        calls.into_iter().map(|call| call.without("file").without("droppedCopies")).collect::<Vec<_>>()
    };
    let whole = calls_after_appends(0, 1);
    (1..=6).for_each(|seed| assert_eq!(calls_after_appends(seed, 8), whole, "seed {seed}"));
}

#[test]
fn a_run_that_finds_nothing_new_reads_and_writes_nothing() {
    let home = Home::fixture();
    home.totals();
    let modified = || fs::metadata(home.path(DATA).join("ledger.db")).unwrap().modified().unwrap();
    let before = (home.files(""), modified());
    assert!(home.run("daily --debug").stderr.starts_with("9 files found, 0 read"));
    assert!((home.files(""), modified()) == before);
}

#[test]
fn the_ledger_holds_no_conversation() {
    let home = Home::new().with_log(LOG, &[claude::user("u", 0, "my secret plan"), input("a", 100)]);
    assert_eq!(home.tokens(), 100);
    let stored = home.files(DATA).into_values().flatten().collect::<Vec<_>>();
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains("/home/ada/shop") && !stored.contains("secret plan") && !stored.contains("Done."));
}

#[test]
fn runs_at_once_agree_and_save_each_call_once() {
    let home = Home::fixture();
    // One that waits too long for a slow disk says so, and answers from the logs.
    let tokens = || {
        let report = home.json("daily");
        let warnings = report["warnings"].as_array().unwrap();
        assert!(warnings.iter().all(|warning| warning.to_string().contains("locked")), "{warnings:?}");
        report["totals"]["totalTokens"].as_u64().unwrap()
    };
    let totals = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(tokens)).map(|run| run.join().unwrap()));
    assert_eq!((totals, home.tokens()), ([1_480_260; 4], 1_480_260));
}

#[test]
fn another_homes_calls_stay_out_of_the_users_ledger() {
    let home = Home::new().with_log(LOG, &[input("a", 100)]).with_log(format!("old/{LOG}"), &[input("b", 20)]);
    let home = home.with_variable("CLAUDE_CONFIG_DIR", "~/.claude");
    assert_eq!(home.tokens_by("agent --home old"), ["claude=20"]);
    assert!(!home.path(DATA).exists());
    assert_eq!(home.tokens(), 100);
}

#[test]
fn a_worktree_stays_with_its_repository_after_it_is_deleted() {
    let home = Home::new();
    let (shop, fix) = (home.path("shop").display().to_string(), home.path("fix").display().to_string());
    home.write("shop/.git/HEAD", "");
    home.write("fix/.git", format!("gitdir: {shop}/.git/worktrees/fix\n"));
    home.log(LOG, &[input("a", 100).with("cwd", format!("{shop}/src")), input("b", 20).with("cwd", fix)]);
    assert_eq!(home.tokens_by("project"), [format!("{shop}=120")]);
    fs::remove_dir_all(home.path("fix")).unwrap();
    assert_eq!(home.tokens_by("project"), [format!("{shop}=120")]);
}

#[test]
fn a_scan_that_is_saved_in_lots_keeps_every_call_with_its_project() {
    let home = Home::new();
    let shop = home.path("shop").display().to_string();
    home.write("shop/.git/HEAD", "");
    for number in 0..70 {
        // A long name makes up the size of a lot with few calls.
        let call = input(&number.to_string(), 3).with("gitBranch", "b".repeat(100_000));
        home.log(format!(".claude/projects/shop/{number}.jsonl"), &[call.with("cwd", format!("{shop}/{number}"))]);
    }
    assert_eq!(home.tokens_by("project"), [format!("{shop}=210")]);
    [".claude", "shop"].into_iter().for_each(|folder| fs::remove_dir_all(home.path(folder)).unwrap());
    assert_eq!(home.tokens_by("project"), [format!("{shop}=210")]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_log_is_read_in_less_memory_than_it_takes() {
    let home = Home::new();
    let padding = lines(&[claude::user("u", 0, "x".repeat(1 << 20))]);
    (0..128).for_each(|_| home.append(LOG, &padding));
    home.log(LOG, &crate::manners::calls(0..500));
    let (peak_kib, tokens) = crate::manners::peak_of_report(&home);
    assert_eq!(tokens, 500);
    assert!(peak_kib < 96 << 10, "{peak_kib} KiB");
}
