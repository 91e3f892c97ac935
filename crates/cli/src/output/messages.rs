//! Warnings, notices and errors, on standard error.

use std::io::Write;

use super::{BAD, CAUTION, DIM, text};

pub fn warning(message: &str) {
    let _ = writeln!(anstream::stderr(), "{CAUTION}warning:{CAUTION:#} {}", text::printable(message));
}

/// Only the first few, since one cause often has many.
pub fn warnings(messages: &[String]) {
    const MOST_SHOWN: usize = 5;
    messages.iter().take(MOST_SHOWN).for_each(|message| warning(message));
    if let Some(more @ 1..) = messages.len().checked_sub(MOST_SHOWN) {
        warning(&format!("and {} more; `pawtrail agents` lists them", text::count(more as u64)));
    }
}

/// For work that repeats: only those that the round before did not have.
pub fn new_warnings(messages: Vec<String>, before: &mut Vec<String>) {
    warnings(&messages.iter().filter(|message| !before.contains(message)).cloned().collect::<Vec<_>>());
    *before = messages;
}

pub fn notice(message: &str) {
    let _ = writeln!(anstream::stderr(), "{DIM}{}{DIM:#}", text::wrapped(&text::printable(message), 80).join("\n"));
}

pub fn error(message: &str) {
    let message = pawtrail_engine::server::Address::masked(message);
    let lines: Vec<_> = message.lines().map(text::printable).collect();
    let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {}", lines.join("\n"));
}
