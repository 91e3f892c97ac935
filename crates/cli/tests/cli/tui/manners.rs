//! How it treats the terminal.

use std::env;
use std::process::Command;

use super::{Terminal, dashboard, two_agents};
use crate::home::Home;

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
