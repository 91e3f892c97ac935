//! Agents that the config adds: a known format in another place, or a program.

use std::fs::File;
use std::path::Path;

use serde_json::{Value, json};

use crate::home::{CONFIG, Home, files_in};
use crate::stores::Edit;
use crate::stores::claude::{LOG, answer};

const START: &str = r#"echo '{"type":"start","protocol":1}'"#;
const END: &str = r#"echo '{"type":"end","cursor":"next"}'"#;

fn call(id: &str, change: Value) -> String {
    let mut call = json!({
        "type": "call", "id": id, "at": "2026-12-02T10:00:00Z", "session": "s", "inputTokens": 100, "outputTokens": 20,
    });
    call.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
    format!("echo '{call}'")
}

/// The plugin `own`, a shell script, has given one call of 120 tokens.
fn home_with_script() -> Home {
    let home = Home::new().with_variable("PATH", std::env::var_os("PATH").unwrap());
    allow_seconds(&home, 600);
    next_script(&home, &[START, &call("a", json!({})), END]);
    assert_eq!(home.tokens(), 120);
    home
}

fn allow_seconds(home: &Home, seconds: u32) {
    home.write(
        CONFIG,
        format!("[plugins.own]\ncommand = ['sh', 'own.sh']\nroots = ['~/own.log']\ntimeout = {seconds}"),
    );
}

/// Also makes the log grow, so that the script is run.
fn next_script(home: &Home, lines: &[&str]) {
    home.write(".config/pawtrail/own.sh", lines.join("\n"));
    home.append("own.log", "more\n");
}

#[test]
fn a_fork_is_read_by_its_parents_reader_under_its_own_id() {
    let home = Home::new().with_log(LOG, &[answer("a", 0, [100, 0, 0, 0])]);
    home.log(LOG.replace(".claude", ".fork"), &[answer("b", 1, [20, 0, 0, 0])]);
    home.write(CONFIG, "[plugins.fork]\nlike = 'claude'\nroots = ['~/.fork']\n[agents.fork]\nenabled = true");
    assert_eq!(home.tokens_by("agent"), ["claude=100", "fork=20"]);
    assert_eq!(home.tokens_by("agent --agent fork"), ["fork=20"]);
    assert_eq!(home.json("agents fork")["agents"][0]["roots"], json!([{ "path": home.path(".fork"), "exists": true }]));
    assert_eq!(home.tokens_by("agent --home ."), ["claude=100"]);
}

#[test]
fn a_wrong_entry_stops_the_run_and_says_why() {
    let home = Home::new();
    for (id, keys, cause) in [
        ("claude", "like = 'codex'", "reads this agent itself"),
        ("Own", "like = 'codex'", "a-z"),
        ("own", "like = 'nope'", "no agent `nope`"),
        ("own", "", "either `like` or `command`"),
        ("own", "like = 'codex'\nfiles = '*'", "go with `command`"),
        ("own", "command = []", "names no program"),
        ("own", "command = ['own']\nfiles = 'logs/**'", "must follow `**`"),
    ] {
        home.write(CONFIG, format!("[plugins.{id}]\nroots = ['~']\n{keys}"));
        let run = home.run("daily");
        assert!(run.status == 1 && run.stderr.contains(cause), "{keys}: {}", run.stderr);
    }
}

#[test]
#[cfg(unix)]
fn the_example_gives_calls_and_messages() {
    let home = Home::new().with_variable("PATH", std::env::var_os("PATH").unwrap());
    let example = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/plugin"));
    example.iter().for_each(|(below, bytes)| home.write(below, bytes));
    assert_eq!(home.tokens_by("agent --config config.toml"), ["scribe=1230"]);
    let first = String::from_utf8(example[Path::new("logs/naming.jsonl")].clone()).unwrap();
    home.append("logs/naming.jsonl", first.replace("t1", "t2"));
    assert_eq!(home.tokens_by("agent --config config.toml"), ["scribe=2460"]);
    assert_eq!(home.text("export --only messages --config config.toml").matches("Steep Hill.").count(), 2);
}

#[test]
#[cfg(unix)]
fn a_program_gets_its_cursor_back_and_is_run_only_for_a_change() {
    let home = home_with_script();
    next_script(&home, &["cat >> requests", START, &call("a", json!({})), &call("b", json!({})), END]);
    assert_eq!([home.tokens(), home.tokens()], [240, 240]);
    let requests = std::fs::read(home.path(".config/pawtrail/requests")).unwrap();
    let wanted = json!({ "protocol": 1, "path": home.path("own.log"), "cursor": "next", "conversation": false });
    assert_eq!(serde_json::from_slice::<Value>(&requests).unwrap(), wanted);
}

#[test]
#[cfg(unix)]
fn a_program_that_fails_hangs_or_floods_is_reported_and_its_earlier_calls_stay() {
    let (home, good) = (home_with_script(), call("b", json!({})));
    for (lines, cause) in [
        (&[START, &good, END, "exit 3"][..], "failed (exit status: 3)"),
        (&[START, &good, "exec sleep 600"], "had not finished"),
        (&[START, &good, "exec cat /dev/zero"], "more than 128 MiB"),
        (&[START, &good], "`end` line"),
        (&[&START.replace('1', "2"), &good, END], "speaks protocol 2"),
        (&[START, &good, &call("c", json!({ "cachedTokens": 5 })), END], "line 3: unknown field `cachedTokens`"),
        (&[START, &call("c", json!({ "inputTokens": "private" })), END], "line 2: bad JSON, type or value"),
        (&[START, &call("", json!({})), END], "empty `id`"),
    ] {
        allow_seconds(&home, if cause == "had not finished" { 1 } else { 600 });
        next_script(&home, lines);
        let report = home.json("daily");
        assert_eq!(report["totals"]["totalTokens"], 120, "{cause}");
        assert!(report["warnings"][0].as_str().unwrap().contains(cause), "{}", report["warnings"]);
    }
    next_script(&home, &[START, &good, END]);
    assert_eq!(home.tokens(), 240);
}

#[test]
#[cfg(unix)]
fn a_program_that_keeps_hanging_is_not_run_for_every_file() {
    let home =
        Home::new().with_variable("PATH", std::env::var_os("PATH").unwrap()).with_variable("RAYON_NUM_THREADS", "1");
    home.write(CONFIG, "[plugins.own]\ncommand = ['sleep', '600']\nroots = ['~/logs']\nfiles = '*'\ntimeout = 1");
    (0..10).for_each(|number| home.write(format!("logs/{number}"), "log"));
    let problems = home.json("agents own")["agents"][0]["problems"].to_string();
    assert_eq!(["had not finished", "keeps hanging"].map(|cause| problems.matches(cause).count()), [3, 7]);
}

#[test]
#[cfg(unix)]
fn a_timeout_also_ends_what_the_program_started() {
    let home = home_with_script();
    let pipe = home.path(".config/pawtrail/pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // The pipe ends when the last process that holds it does.
    let heard_within = |seconds| {
        let own_end = File::options().read(true).write(true).open(&pipe).unwrap();
        let heard = File::open(&pipe).unwrap();
        allow_seconds(&home, seconds);
        next_script(&home, &["(echo started; sleep 120; echo survived) > pipe &", "wait"]);
        assert!(home.json("daily")["warnings"][0].as_str().unwrap().contains("had not finished"));
        drop(own_end);
        std::io::read_to_string(heard).unwrap()
    };
    // On a busy machine the time may be up before anything has been started.
    assert_eq!([1, 10, 60].into_iter().map(heard_within).find(|heard| !heard.is_empty()).unwrap(), "started\n");
}

#[test]
#[cfg(unix)]
fn the_program_and_what_it_started_end_with_pawtrail() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let home = home_with_script();
    home.write(CONFIG, "[plugins.own]\ncommand = ['sh', 'own.sh']\nroots = ['~/own.log']\ntimeout = 600");
    next_script(&home, &["exec 3> pipe", "(sleep 60; echo survived >&3) &", "echo running >&3", "wait"]);
    let pipe = home.path(".config/pawtrail/pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let pawtrail = crate::home::Running(home.command("daily").stdout(Stdio::null()).spawn().unwrap());
    let mut heard = BufReader::new(std::fs::File::open(pipe).unwrap()).lines().map(Result::unwrap);
    assert_eq!(heard.next().as_deref(), Some("running"));
    // A kill leaves it even less chance to clean up than Ctrl-C does.
    drop(pawtrail);
    assert_eq!(heard.next(), None);
}

#[test]
fn the_watchdog_checks_a_forks_format() {
    let drifted = answer("a", 0, [100, 0, 0, 0]).with("message.usage.audio_tokens", 7);
    let home = Home::new().with_log(LOG.replace(".claude", ".fork"), &[drifted]);
    home.write(CONFIG, "[plugins.fork]\nlike = 'claude'\nroots = ['~/.fork']");
    let watched: Value = serde_json::from_str(&home.run("watchdog --offline --json").stdout).unwrap();
    assert!(watched["findings"].to_string().contains("schema/fork/assistant/new-count/audio"), "{watched}");
}

#[test]
#[cfg(unix)]
fn a_program_without_calls_is_a_problem_unless_it_keeps_no_tokens() {
    let home = Home::new().with_variable("PATH", std::env::var_os("PATH").unwrap());
    next_script(&home, &[START, END]);
    for (key, status) in [("", "problems"), ("tokens = false", "no-tokens")] {
        home.write(CONFIG, format!("[plugins.own]\ncommand = ['sh', 'own.sh']\nroots = ['~/own.log']\n{key}"));
        assert_eq!(home.json("agents own")["agents"][0]["status"], status);
    }
}
