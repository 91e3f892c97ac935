//! What a run must not do to the machine, or take from it.

use std::fs;
use std::net::TcpListener;

use crate::home::{DATA, Home, lines};
use crate::stores::claude::{LOG, answer};
use crate::stores::{Edit, codex};

pub fn calls(numbers: std::ops::Range<u64>) -> Vec<serde_json::Value> {
    numbers.map(|number| answer(&number.to_string(), number as i64 % 3000 * 60, [1, 0, 0, 0])).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn no_credential_is_opened() {
    use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
    let home = Home::fixture();
    let credentials = [
        ".claude/.credentials.json",
        ".codex/auth.json",
        ".gemini/oauth_creds.json",
        ".local/share/opencode/auth.json",
        ".qwen/oauth_creds.json",
        ".pi/agent/auth.json",
        ".config/github-copilot/apps.json",
    ];
    let (sender, events) = std::sync::mpsc::channel();
    let mut watcher = RecommendedWatcher::new(sender, Config::default().with_event_kinds(EventKindMask::ALL)).unwrap();
    for name in credentials.iter().chain(&["last"]) {
        home.write(name, "{}");
        watcher.watch(&home.path(name), RecursiveMode::NonRecursive).unwrap();
    }
    for command in ["", "sync", "limits", "agents", "blocks --active", "export --conversations --bundle backup"] {
        home.text(command);
    }
    home.run("watchdog --offline");
    fs::read(home.path("last")).unwrap();
    assert_eq!(events.recv().unwrap().unwrap().paths, [home.path("last")]);
}

#[test]
fn reports_use_no_network_and_an_agents_settings_change_no_price() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let home = Home::fixture().with_variable("ALL_PROXY", format!("http://{}", proxy.local_addr().unwrap()));
    let before = home.totals();
    home.write(".codex/config.toml", "service_tier = 'fast'");
    home.write(".claude/settings.json", r#"{"fastMode": true}"#);
    assert_eq!(home.json("daily --data-dir fresh")["totals"], before);
    assert!(before["totalCost"].as_f64() > Some(0.0) && before["unpricedTokens"].as_u64() > Some(0));
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
}

#[test]
fn one_more_call_rewrites_only_a_few_pages_of_the_ledger() {
    let home = Home::new().with_log(LOG, &calls(0..6000));
    let pages = || {
        home.totals();
        let ledger = fs::read(home.path(DATA).join("ledger.db")).unwrap();
        ledger.chunks(16 << 10).map(<[u8]>::to_vec).collect::<Vec<_>>()
    };
    let before = pages();
    home.log(LOG, &calls(6000..6001));
    let after = pages();
    let changed = (0..after.len()).filter(|page| before.get(*page) != after.get(*page)).count();
    assert!(before.len() > 20 && (1..=6).contains(&changed), "{changed} of {} pages", before.len());
}

#[test]
fn a_log_that_grows_is_read_only_from_where_it_was_left() {
    let (home, mut text) = (Home::new(), lines(&calls(0..20)));
    home.write(LOG, &text);
    assert_eq!(home.tokens(), 20);
    // Reading this again would find another call.
    text = text.replace("msg_10", "msg_xx") + &lines(&calls(20..21));
    home.write(LOG, text);
    assert_eq!(home.tokens(), 21);
}

#[test]
fn only_the_folders_of_stores_are_watched() {
    let watched = |unrelated: usize| {
        let home = Home::new().with_log(LOG, &calls(0..1));
        for folder in [".claude/plugins", ".codex/tmp", "shop/node_modules"] {
            (0..=unrelated).for_each(|number| home.write(format!("{folder}/{number}/package.json"), "{}"));
        }
        let mut command = home.command("sync --watch");
        let command = command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::piped());
        let mut run = crate::home::Running(command.spawn().unwrap());
        let told = std::io::BufRead::lines(std::io::BufReader::new(run.0.stderr.take().unwrap()));
        told.map(Result::unwrap).find(|line| line.contains("Watching")).unwrap()
    };
    assert_eq!(watched(0), watched(50));
}

/// The peak of a report's memory in KiB, and its tokens.
#[cfg(target_os = "linux")]
pub fn peak_of_report(home: &Home) -> (u64, u64) {
    // The answer is longer than a pipe holds, so the run waits there, with its peak behind it.
    let mut run = home.command("report --by hour --json").stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut answer = std::io::BufReader::new(run.stdout.take().unwrap());
    std::io::BufRead::fill_buf(&mut answer).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", run.id())).unwrap();
    let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    let report: serde_json::Value = serde_json::from_reader(answer).unwrap();
    assert!(run.wait().unwrap().success());
    (peak, report["totals"]["totalTokens"].as_u64().unwrap())
}

#[cfg(target_os = "linux")]
#[test]
fn a_call_takes_less_memory_than_its_line() {
    let home = Home::new().with_log(LOG, &calls(0..3000)).with_variable("RAYON_NUM_THREADS", "2");
    let (few, _) = peak_of_report(&home);
    let line = lines(&[answer("NUMBER", 0, [1, 0, 0, 0]).with("message.content", "word ".repeat(100))]);
    for file in 0..50 {
        let text: String = (0..1000).map(|number| line.replace("NUMBER", &format!("{file}-{number}"))).collect();
        home.write(format!(".claude/projects/p/{file}.jsonl"), text);
    }
    let (many, tokens) = peak_of_report(&home);
    assert!(tokens == 53_000 && many.saturating_sub(few) << 10 < 50_000 * line.len() as u64, "{few} and {many} KiB");
}

#[test]
fn a_locked_database_is_named_and_keeps_its_calls() {
    let (home, setup) = crate::every_agent::fixture("goose");
    let path = home.files("").into_keys().find(|path| path.ends_with("sessions.db")).unwrap();
    let before = home.json(&format!("daily {setup} --data-dir data"));
    let agent = rusqlite::Connection::open(home.path(&path)).unwrap();
    agent.execute_batch("PRAGMA journal_mode = DELETE; CREATE TABLE later (id); BEGIN EXCLUSIVE").unwrap();
    let during = home.json(&format!("daily {setup} --data-dir data"));
    assert_eq!(during["totals"], before["totals"]);
    assert!(during["warnings"][0].as_str().unwrap().contains("sessions.db: database is locked"), "{during}");
}

#[test]
fn a_windows_project_is_its_recorded_folder_and_not_its_encoded_one() {
    let home = Home::new();
    for (name, input) in [("my-shop", 100), ("blog", 20)] {
        let call =
            answer(name, 0, [input, 0, 0, 0]).with("cwd", format!(r"C:\Users\ada\{name}")).with("sessionId", name);
        home.log(format!(".claude/projects/C--Users-ada-{name}/{name}.jsonl"), &[call]);
    }
    home.log(
        codex::log("one"),
        &[codex::meta("one", 0).with("payload.cwd", r"C:\Users\ada\blog"), codex::record("r", 1, [3, 0, 0])],
    );
    assert_eq!(home.tokens_by("project"), [r"C:\Users\ada\blog=23", r"C:\Users\ada\my-shop=100"]);
    assert_eq!(home.tokens_by("agent --project my-shop"), ["claude=100"]);
}
