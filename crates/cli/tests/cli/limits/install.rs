use std::fs;

use serde_json::{Value, json};

use super::{answer, home_with, payload, scan_once};
use crate::home::Home;
use crate::stores::claude::LOG;

const SETTINGS: &str = ".claude/settings.json";

fn text_of(home: &Home, file: &str) -> String {
    fs::read_to_string(home.path(file)).unwrap()
}

fn settings(home: &Home) -> Value {
    serde_json::from_str(text_of(home, SETTINGS).trim_start_matches('\u{feff}')).unwrap()
}

#[cfg(unix)]
#[test]
fn the_installed_command_runs_in_a_shell_from_any_folder() {
    let home = home_with("").with_log(LOG, &[answer("a", 5, 1)]);
    home.write("my config.toml", "statusline.deadline_ms = 120000");
    let _lock = scan_once(&home);
    home.text(r#"--config "my config.toml" statusline --install --template "it's {session} | $HOME" --json"#);
    home.write("input.json", payload(&home).to_string());
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", settings(&home)["statusLine"]["command"].as_str().unwrap()]).current_dir(home.path(".claude"));
    shell.env_clear().env("HOME", home.path("")).stdin(fs::File::open(home.path("input.json")).unwrap());
    assert_eq!(String::from_utf8(shell.output().unwrap().stdout).unwrap(), "it's $1.50 | $HOME\n");
}

#[test]
fn uninstalling_brings_back_the_line_that_was_there() {
    let home = Home::new();
    let theirs = json!({ "type": "command", "command": "bun x ccusage statusline", "padding": 0 });
    let before = format!("\u{feff}{{\"model\": \"opus\",\r\n \"statusLine\": {theirs}}}");
    home.write(SETTINGS, &before);
    assert!(home.text("statusline --install").contains("bun x ccusage statusline"));
    assert!(settings(&home)["statusLine"]["command"].as_str().unwrap().ends_with("pawtrail statusline --color"));
    assert_eq!(settings(&home)["statusLine"]["padding"], 0);
    assert!(home.text("statusline --install").contains("already"));
    home.text("statusline --uninstall");
    assert_eq!(text_of(&home, SETTINGS), before);

    home.text("statusline --install");
    home.text("statusline --install -B emoji");
    home.write(SETTINGS, text_of(&home, SETTINGS).replace("opus", "sonnet"));
    home.text("statusline --uninstall");
    assert_eq!(settings(&home), json!({ "model": "sonnet", "statusLine": theirs }));
    assert!(home.text("statusline --uninstall").contains("is not in"));
    assert_eq!(settings(&home)["statusLine"], theirs);
}

#[test]
fn it_follows_claude_config_dir_and_leaves_nothing_where_nothing_was() {
    let home = Home::new();
    let folder = home.path("elsewhere");
    let home = home.with_variable("CLAUDE_CONFIG_DIR", folder);
    home.text("statusline --install");
    assert!(text_of(&home, "elsewhere/settings.json").contains("statusLine"));
    home.text("statusline --uninstall");
    assert!(home.files("").is_empty());
}

#[test]
fn broken_settings_and_another_home_are_refused() {
    let home = Home::new();
    home.write(SETTINGS, "{ \"model\": ");
    let run = home.run("statusline --install");
    assert!(run.status == 1 && run.stderr.contains("left as it is"), "{}", run.stderr);
    assert_eq!(home.run("statusline --install --home .").status, 2);
    assert_eq!(home.files("").into_values().collect::<Vec<_>>(), [b"{ \"model\": "]);
}

#[test]
fn a_command_that_does_more_than_run_pawtrail_is_the_users() {
    for rest in ["--color; ~/bin/branch.sh", "--color|cut -c-80", "&&date", "\ndate", "2>log", "--template \"$(date)\""]
    {
        let home = Home::new();
        let theirs = json!({ "type": "command", "command": format!("pawtrail statusline {rest}") });
        home.write(SETTINGS, json!({ "statusLine": theirs }).to_string());
        assert!(home.text("statusline --uninstall").contains("is not in"), "{rest}");
        home.text("statusline --install -jB text");
        assert!(settings(&home)["statusLine"]["command"].as_str().unwrap().ends_with(" statusline -B text --color"));
        home.text("statusline --uninstall");
        assert_eq!(settings(&home)["statusLine"], theirs);
    }
}

#[test]
fn the_original_outlasts_hooks_and_status_line_together() {
    const LONG: &str = "123456789012345678901234567890";
    for undoing in [["statusline --uninstall", "hooks uninstall"], ["hooks uninstall", "statusline --uninstall"]] {
        let (home, original) = (Home::new(), format!(r#"{{"id": {LONG}, "hooks": {{"Stop":[]}}}}"#));
        home.write(SETTINGS, &original);
        for step in ["hooks install claude", "statusline --install"].into_iter().chain(undoing) {
            home.text(step);
            assert_eq!(text_of(&home, ".claude/settings.json.pawtrail-backup"), original, "{step}");
            assert!(text_of(&home, SETTINGS).contains(LONG), "{step}");
        }
        assert_eq!(text_of(&home, SETTINGS), original);
    }
}
