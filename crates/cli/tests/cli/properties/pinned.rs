//! Cuts and orders that once went wrong, which the one seed of a usual run may not hit.

use std::fs;

use serde_json::Value;

use crate::every_agent::{backdate, fixture};
use crate::home::Home;

/// Reads a fixture without the files below `late`, or with them cut after `mark`, and then whole.
#[track_caller]
fn assert_catches_up(id: &str, late: &str, mark: Option<&str>) {
    let (home, setup) = fixture(id);
    let records = |home: &Home, folder: &str| -> Vec<Value> {
        let lines = home.text(&format!("export {setup} --agent {id} --data-dir {folder}"));
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let mut files = home.files("");
    files.retain(|path, _| path.to_string_lossy().contains(late));
    assert!(!files.is_empty(), "{late}");
    let whole = records(&home, "whole");
    for (path, bytes) in &files {
        match mark.map(|mark| str::from_utf8(bytes).unwrap().find(mark).unwrap() + mark.len()) {
            Some(end) => home.write(path, &bytes[..end]),
            None => fs::remove_file(home.path(path)).unwrap(),
        }
    }
    home.text(&format!("sync {setup} --agent {id} --data-dir split"));
    for (path, bytes) in &files {
        home.write(path, bytes);
        backdate(&home.path(path));
    }
    assert_eq!(records(&home, "split"), whole, "{id}");
}

#[test]
fn a_store_that_is_read_before_the_files_that_it_leans_on_catches_up() {
    assert_catches_up("openhands", "c1/events", None);
    assert_catches_up("mistral-vibe", "bbbb/messages.jsonl", None);
    assert_catches_up("mistral-vibe", "u2/CURRENT", None);
}

#[test]
fn half_a_header_is_the_start_of_lm_studios_next_entry() {
    assert_catches_up("lmstudio", ".log", Some("[2026-03-01 10:00:05"));
}

#[test]
fn a_title_that_comes_before_the_first_message_is_kept() {
    assert_catches_up("codex", "rollout-", None);
}
