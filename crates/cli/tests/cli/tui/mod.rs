//! The terminal dashboard, in a real terminal.

mod conversations;
mod figures;
mod manners;
mod terminal;
mod typing_ahead;

use serde_json::Value;

use self::terminal::Terminal;
use crate::home::Home;
use crate::stores::{Edit, claude, codex};

/// With all time chosen, once the first scan is done.
fn dashboard(home: &Home) -> Terminal<'_> {
    let terminal = Terminal::running(home, &home.command("tui --since 2026-01-01"));
    terminal.shows(&["as of"]);
    terminal
}

/// Claude Code spends $1.50 and $3 on `shop` on Dec 1 and 2, and Codex $1.40 on `blog` on Dec 1.
fn two_agents() -> Home {
    let home = Home::new();
    let prompts = [claude::user("p1", 0, "Mend the basket"), claude::user("p2", 1440, "Now the checkout")];
    let answers = [claude::answer("a1", 1, [0, 0, 0, 100_000]), claude::answer("a2", 1441, [0, 0, 0, 200_000])];
    home.log(claude::LOG, &itertools::interleave(prompts, answers).collect::<Vec<Value>>());
    let meta = codex::meta("two", 5).with("payload.cwd", "/home/ada/blog");
    home.log(codex::log("two"), &[meta, codex::turn("t", 5), codex::record("two", 6, [0, 0, 100_000])]);
    home
}
