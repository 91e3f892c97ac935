use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{event, read, rows, send, states};
use crate::home::{CONFIG, Home, Running};
use crate::stores::{Edit, claude};

fn with_sessions() -> Home {
    let home = Home::new();
    send(&home, "claude", event("Stop", "abc-1"));
    send(&home, "claude", event("UserPromptSubmit", "abd-2"));
    send(&home, "codex", event("PermissionRequest", "xyz"));
    home
}

fn windows(home: &Home) -> Vec<String> {
    rows(home, "windows", &["key", "label", "state"])
}

#[test]
fn a_pet_is_named_by_its_agent_its_sessions_start_or_its_own_name() {
    let home = with_sessions();
    home.text("pet rename codex My reviewer");
    home.text("pet hide abc");
    assert_eq!(windows(&home), ["codex My reviewer waiting_for_input"]);
    assert!(home.text("pet").contains("hidden"));
    home.text("pet dismiss 'my reviewer'");
    home.text("pet force-idle Claude");
    home.text("pet show claude:abc");
    assert_eq!(windows(&home), ["claude_code shop standby", "codex My reviewer idle"]);
    home.text("pet prune abc");
    assert_eq!(states(&home), ["codex xyz idle", "claude_code abd-2 idle"]);
    home.text("pet hide codex");
    home.text("pet show --all");
    assert_eq!(windows(&home).len(), 2);
}

#[test]
fn a_doubtful_name_or_value_changes_nothing() {
    let home = with_sessions();
    let before = home.files(".codogotchi");
    for (arguments, status, cause) in [
        ("pet hide ab", 2, "claude_code:abc-1 or claude_code:abd-2"),
        ("pet prune claude", 2, "name one"),
        ("pet hide nobody", 1, "`pawtrail pet` lists them"),
        ("pet hide ''", 1, "`pawtrail pet` lists them"),
        ("pet show pi", 1, "no session"),
        ("pet dismiss pi", 1, "no session"),
        ("pet mode nobody off", 2, "no agent `nobody`"),
        ("pet set session-cap many", 2, "a whole number"),
        ("pet set rpg on codex", 2, "the same for all agents"),
    ] {
        let run = home.run(arguments);
        assert!(run.status == status && run.stderr.contains(cause), "{arguments}: {}", run.stderr);
    }
    assert_eq!(home.files(".codogotchi"), before);
}

#[test]
fn modes_and_settings_shape_the_windows() {
    let home = with_sessions();
    home.text("pet mode codex Combined");
    home.text("pet set session-pets on --agent claude");
    send(&home, "claude", event("Stop", "new"));
    let expected = [
        "claude_code:abd-2 Session 1 thinking",
        "claude_code:new Session 2 standby",
        "combined shop waiting_for_input",
    ];
    assert_eq!(windows(&home), expected);
    home.text("pet set session-cap 1 claude");
    home.text("pet hide codex");
    assert_eq!(windows(&home), expected[..1]);
    assert_eq!(read(&home, ".codogotchi/customization.json")["session_cap"], json!({"claude_code": 1}));
    assert_eq!(home.json("pet set")["settings"]["mode"]["codex"], "combined");
}

#[test]
fn a_package_is_installed_listed_and_assigned() {
    let home = with_sessions();
    home.write(
        "otter/pet.json",
        json!({"id": "otter", "displayName": "Otter", "spritesheetPath": "sheet.png"}).to_string(),
    );
    pawtrail_pets::RgbaImage::from_raw(64, 72, vec![200; 64 * 72 * 4])
        .unwrap()
        .save(home.path("otter/sheet.png"))
        .unwrap();
    assert_eq!((home.run("pet assign otter").status, home.run("pet install otter --home .").status), (1, 2));
    home.text("pet install otter");
    home.text("pet assign otter codex");
    assert_eq!(rows(&home, "windows", &["key", "pet"]), ["claude_code tally", "codex otter"]);
    let listed = home.json("pet list")["pets"].take();
    assert_eq!([&listed[0]["assignedTo"], &listed[1]["assignedTo"]], [&json!(["default"]), &json!(["codex"])]);
    home.text("pet assign default --agent codex");
    assert_eq!(rows(&home, "windows", &["pet"]), ["tally", "tally"]);
}

#[test]
fn the_level_follows_the_ledger_with_no_viewer() {
    for arguments in ["pet", "sync"] {
        let home = Home::new().with_log(claude::LOG, &[claude::answer("a", 0, [0, 0, 0, 700_000])]);
        home.text("pet set rpg on");
        home.text(arguments);
        assert_eq!(read(&home, ".codogotchi/rpg-state.json")["level"], 2, "{arguments}");
    }
}

#[test]
fn a_scan_sweeps_the_own_folder_and_never_makes_one() {
    for arguments in ["sync", "statusline --refresh-for other other.jsonl"] {
        let home = Home::new();
        home.text(arguments);
        assert!(!home.path(".codogotchi").exists());
        send(&home, "codex", event("Stop", "old"));
        let prompts = json!({"by_session": {"codex:old": {"summary": "Hi", "updated_at": "2020-01-01T00:00:00Z"}}});
        home.write(".codogotchi/prompt-attention.json", prompts.to_string());
        let slice = home.path(".codogotchi/state.d").read_dir().unwrap().next().unwrap().unwrap().path();
        File::open(&slice).unwrap().set_modified(SystemTime::now() - Duration::from_secs(25 * 3600)).unwrap();
        home.text(&format!("{arguments} --home ."));
        assert!(slice.exists());
        home.text(arguments);
        assert!(!slice.exists(), "{arguments}");
        assert_eq!(read(&home, ".codogotchi/prompt-attention.json"), json!({"by_session": {}}));
    }
}

#[test]
fn forget_takes_a_sessions_words_from_the_folder() {
    for (config, selection) in
        [("", "--session on"), ("", "--until 2026-12-02"), ("history.enabled = false", "--project shop")]
    {
        let home = Home::new().with_log(claude::LOG, &[claude::user("p", 0, "zanzibar")]);
        home.write(CONFIG, config);
        let prompt =
            |session, word: &str| event("UserPromptSubmit", session).with("prompt", word).with("session_title", word);
        send(&home, "claude", prompt("one", "zanzibar"));
        send(&home, "claude", event("Stop", "one"));
        send(&home, "claude", prompt("two", "heron").with("cwd", "/home/ada/blog"));
        home.text("sync");
        assert!(home.text(&format!("forget {selection} --yes")).contains("live state of 1 session"), "{selection}");
        let folder = String::from_utf8(home.files(".codogotchi").into_values().flatten().collect()).unwrap();
        assert!(!folder.contains("zanzibar") && folder.contains("heron"), "{selection}");
        assert!(!home.text("live").contains("zanzibar"));
    }
}

/// Runs a command in a session, and lets a viewer log that.
fn log_command(home: &Home, session: &str, cwd: &str, command: &str) {
    let call = event("PreToolUse", session).with("cwd", cwd).with("tool_name", "Bash");
    send(home, "claude", call.with("tool_input", json!({ "command": command })));
    let mut viewer = Running(home.command("live --follow --json").stdout(Stdio::piped()).spawn().unwrap());
    BufReader::new(viewer.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
}

fn folder_holds(home: &Home, word: &str) -> bool {
    home.files(".codogotchi").values().any(|bytes| String::from_utf8_lossy(bytes).contains(word))
}

#[test]
fn forget_takes_a_sessions_commands_from_the_logs_long_after_its_state_is_gone() {
    for selection in ["--session on", "--project shop"] {
        let home = Home::new();
        log_command(&home, "one", "/home/ada/shop", "echo zanzibar");
        let log = home.path(".codogotchi/state-transitions.log");
        fs::copy(&log, log.with_added_extension("1")).unwrap();
        fs::remove_dir_all(home.path(".codogotchi/state.d")).unwrap();
        log_command(&home, "two", "/home/ada/blog", "echo heron");
        assert!(folder_holds(&home, "zanzibar"));
        home.text(&format!("forget {selection} --yes"));
        assert!(!folder_holds(&home, "zanzibar"), "{selection}");
        assert!(fs::read_to_string(log).unwrap().contains("heron"), "{selection}");
    }
}

#[test]
fn what_another_machine_forgets_leaves_the_folder_too() {
    let [here, there] = [(); 2].map(|()| Home::new().with_log(claude::LOG, &[claude::user("p", 0, "otter")]));
    log_command(&here, "one", "/home/ada/shop", "echo zanzibar");
    here.text("sync");
    there.write(CONFIG, "machine = 'there'");
    there.text("forget --session one --yes");
    there.text(&format!("export --bundle {}", here.path("in.bundle").display()));
    assert!(folder_holds(&here, "zanzibar"));
    here.text("import in.bundle");
    assert!(!folder_holds(&here, "zanzibar"));
}
