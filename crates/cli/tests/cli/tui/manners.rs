//! How it treats the terminal.

use std::env;
use std::process::Command;

use super::{Terminal, dashboard, two_agents};
use crate::home::{DATA, Home};
use crate::stores::claude;

#[test]
fn it_helps_survives_any_size_and_gives_the_terminal_back() {
    let home = two_agents();
    let terminal = dashboard(&home);
    terminal.shows(&["From now on pawtrail copies"]);
    terminal.press("?");
    terminal.shows(&["Ctrl-C", "quit"]);
    terminal.press("Escape");
    terminal.lacks("Ctrl-C");
    terminal.resize(1, 1);
    terminal.until("one cell", |screen| screen.trim() == "…");
    terminal.press("2");
    terminal.resize(34, 9);
    terminal.shows(&["Total", "$5.90"]);
    terminal.resize(120, 40);
    terminal.shows(&["Cache read"]);
    terminal.press("q");
    terminal.is_given_back(0);
}

#[test]
fn the_first_frame_and_the_keys_do_not_wait_for_the_scan() {
    let home = two_agents();
    home.text("daily");
    home.log(claude::LOG, &[claude::answer("a3", 1442, [0, 0, 0, 1])]);
    let ledger = rusqlite::Connection::open(home.path(DATA).join("ledger.db")).unwrap();
    ledger.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").unwrap();
    let terminal = Terminal::running(&home, &home.command("tui --since 2026-01-01"));
    terminal.shows(&["Reading your agents' logs"]);
    terminal.press("2");
    drop(ledger);
    terminal.shows(&["Total", "$5.90"]);
}

#[test]
fn no_color_leaves_colours_out_and_still_marks_what_is_chosen() {
    for (home, has_colour) in [(two_agents(), true), (two_agents().with_variable("NO_COLOR", "1"), false)] {
        let terminal = dashboard(&home);
        for (key, sign) in [("1", "Top models"), ("5", "State")] {
            terminal.press(key);
            terminal.shows(&[sign]);
            let styled = terminal.tmux(&["capture-pane", "-p", "-e"]);
            assert_eq!(styled.contains("38;"), has_colour, "{styled:?}");
            assert!(has_colour || styled.contains("[7m"), "{styled:?}");
        }
    }
}

#[test]
fn a_signal_to_end_gives_the_terminal_back() {
    let home = two_agents();
    let mut noted = Command::new("sh");
    let tui = home.command("tui");
    noted.args(["-c", r#"echo $$ > pid; exec "$0" tui"#]).arg(tui.get_program()).env("TZ", "UTC");
    let terminal = Terminal::running(&home, &noted);
    terminal.shows(&["as of"]);
    assert!(Command::new("sh").args(["-c", "kill $(cat pid)"]).current_dir(home.path("")).status().unwrap().success());
    terminal.is_given_back(0);
}

/// It runs itself in the terminal, and there it panics.
#[test]
fn a_panic_gives_the_terminal_back_and_stays_in_sight() {
    const IS_INSIDE: &str = "PANIC_IN_THE_TERMINAL";
    if env::var_os(IS_INSIDE).is_some() {
        let _ =
            pawtrail_tui::with_terminal::<()>(|screen| screen.draw(|_| {}).map(|_| panic!("a fault while drawing")));
    }
    let (home, mut itself) = (Home::new(), Command::new(env::current_exe().unwrap()));
    itself.args(["--nocapture", "a_panic_gives_the_terminal_back"]).env(IS_INSIDE, "1");
    let terminal = Terminal::running(&home, &itself);
    terminal.is_given_back(101);
    terminal.shows(&["a fault while drawing"]);
}

#[test]
fn without_a_terminal_it_says_what_to_do() {
    let run = Home::new().run("tui");
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(run.stderr.contains("needs a terminal"), "{}", run.stderr);
}
