//! Only stand-ins for the schedulers are on the `PATH` here.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::{assert_says, home_using, read};
use crate::home::Home;

const SERVICE: &str = ".config/systemd/user/pawtrail-watchdog.service";
const TIMER: &str = ".config/systemd/user/pawtrail-watchdog.timer";

/// Each stand-in notes how it was called.
fn home_with_schedulers(status: u8) -> Home {
    let home = home_using(&["claude-opus-5"]);
    for name in ["systemctl", "launchctl", "schtasks"] {
        let script = format!("#!/bin/sh\necho {name} \"$@\" >> \"$HOME/calls\"\nexit {status}\n");
        home.write_program(&format!("bin/{name}"), &script);
    }
    let programs = home.path("bin");
    home.with_variable("PATH", programs)
}

#[test]
fn a_systemd_timer_is_installed_and_removed() {
    let home = home_with_schedulers(0).with_variable("CODEX_HOME", "/srv/codex").with_variable("GH_TOKEN", "secret");
    home.text("watchdog schedule --platform linux --offline --data-dir '100% $mine'");
    let service = read(&home, SERVICE);
    assert_says(&service, &[r#" "watchdog" "--archive" "--offline" "--data-dir=/"#, "100%% $$mine\"", "ExitStatus=3"]);
    assert_says(&service, &["Environment=\"CODEX_HOME=/srv/codex\""]);
    assert!(!service.contains("secret"));
    assert_eq!(fs::metadata(home.path(SERVICE)).unwrap().mode() & 0o077, 0);
    assert_says(&read(&home, TIMER), &["OnCalendar=*-*-* 12:00:00", "Persistent=true"]);
    home.text("watchdog schedule --platform linux --remove");
    assert_says(&home.text("watchdog schedule --platform linux --remove"), &["No daily run"]);
    assert!(home.files(".config").is_empty());
    let calls = ["daemon-reload", "enable --now pawtrail-watchdog.timer", "disable --now pawtrail-watchdog.timer"];
    assert_eq!(read(&home, "calls"), calls.map(|call| format!("systemctl --user {call}\n")).concat());
}

#[test]
fn the_scheduled_command_archives_calls_before_an_agent_deletes_them() {
    let home = home_with_schedulers(0);
    home.text("watchdog schedule --platform linux --offline");
    let service = read(&home, SERVICE);
    home.text(&service[service.find("\"watchdog\"").unwrap()..].lines().take(1).collect::<String>());
    fs::remove_dir_all(home.path(".claude")).unwrap();
    assert_eq!(home.tokens(), 1_000_000);
}

#[test]
fn a_launch_agent_is_installed_and_removed() {
    let (home, plist) = (home_with_schedulers(0), "Library/LaunchAgents/pawtrail.watchdog.plist");
    home.text("watchdog schedule --platform macos --repo 'R&D' --file");
    assert_says(&read(&home, plist), &["<string>--file</string>", "/R&amp;D</string>", "StartCalendarInterval"]);
    home.text("watchdog schedule --platform macos --remove");
    let path = home.path(plist);
    assert!(read(&home, "calls").ends_with(&format!("load -w {0}\nlaunchctl unload {0}\n", path.display())));
    assert!(!path.exists());
}

#[test]
fn a_windows_task_is_installed_and_removed() {
    let home = home_with_schedulers(0);
    home.text("watchdog schedule --platform windows");
    let bytes = fs::read(home.path("data/pawtrail-watchdog.xml")).unwrap();
    let units: Vec<_> = bytes.chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect();
    assert_says(&String::from_utf16(&units).unwrap(), &["<DaysInterval>1<", r#"<Arguments>"watchdog" "--archive""#]);
    home.text("watchdog schedule --platform windows --remove");
    assert_says(&read(&home, "calls"), &["/Create /F /TN pawtrail-watchdog /XML", "/Delete /F /TN pawtrail-watchdog"]);
}

#[test]
fn a_scheduler_that_refuses_leaves_nothing_behind() {
    let home = home_with_schedulers(1);
    let run = home.run("watchdog schedule --platform linux");
    assert_eq!((run.status, home.files(".config").len()), (1, 0));
    assert_says(&run.stderr, &["systemctl"]);
}

#[test]
fn another_home_is_refused() {
    let home = home_with_schedulers(0);
    assert_eq!(home.run("watchdog schedule --home .").status, 2);
    assert!(!home.path("calls").exists());
}
