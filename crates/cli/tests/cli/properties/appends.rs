use std::fs;
use std::path::Path;

use itertools::Itertools;
use pawtrail_engine::AGENTS;
use rusqlite::Connection;
use serde_json::Value;

use super::for_each_fixture;
use crate::every_agent::{backdate, fixture};
use crate::home::Home;

const CUTS_IN_A_LOG: usize = 4;
/// These sum up a log, so their agents write them after it: a whole file, or a table of a database.
const WRITTEN_LAST: [(&str, Option<&str>); 3] = [
    (".settings.json", None),
    ("session-store.db", Some("assistant_usage_events")),
    ("runtime-state.sqlite", Some("local_runtime_token_usage")),
];

fn ends_in(path: &Path, ends: &[&str]) -> bool {
    ends.iter().any(|end| path.to_string_lossy().ends_with(end))
}

fn is_log(path: &Path) -> bool {
    ends_in(path, &[".jsonl", ".ndjson", ".jsonl.zstd", ".log", ".history.md"])
}

/// Every call and message, and what the run warned of.
fn exported(home: &Home, options: &str) -> Vec<String> {
    let run = home.run(&format!("export {options}"));
    assert_eq!(run.status, 0, "{}", run.stderr);
    let record = |line| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        record.to_string()
    };
    let warnings = run.stderr.lines().filter(|line| line.starts_with("warning"));
    run.stdout.lines().map(record).chain(warnings.map(Into::into)).collect()
}

#[track_caller]
fn assert_same(options: &str, found: &[String], whole: &[String]) {
    let only_in = |one: &[String], other: &[String]| one.iter().filter(|it| !other.contains(it)).join("\n");
    assert!(found == whole, "{options}\nmissing:\n{}\nextra:\n{}", only_in(whole, found), only_in(found, whole));
}

#[test]
fn any_split_of_any_agents_logs_into_appends_equals_one_read() {
    for_each_fixture(|home, options, random| {
        let mut files = home.files("");
        let written_last = |path: &Path| WRITTEN_LAST.into_iter().find(|(end, _)| ends_in(path, &[end]));
        files.retain(|path, _| is_log(path) || written_last(path).is_some());
        // Cortex's answers grow only on the day that they begin.
        for (path, bytes) in files.iter_mut().filter(|(path, _)| ends_in(path, &[".history.jsonl"])) {
            let today = jiff::Timestamp::now().strftime("%FT").to_string();
            *bytes = str::from_utf8(bytes).unwrap().replace("2026-11-03T", &today).into();
            home.write(path, &*bytes);
            backdate(&home.path(path));
        }
        let whole = exported(home, &format!("{options} --data-dir whole"));
        for path in files.keys().map(|path| home.path(path)) {
            match written_last(&path).and_then(|(_, table)| table) {
                Some(table) => Connection::open(path).unwrap().execute_batch(&format!("DELETE FROM {table}")).unwrap(),
                None => fs::remove_file(path).unwrap(),
            }
        }
        for (path, bytes) in files.iter().sorted_by_key(|(path, _)| !is_log(path)) {
            let cut = |number: usize| {
                let anywhere = random.usize(..bytes.len());
                let start_of_line = bytes[..anywhere].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
                if number.is_multiple_of(2) { anywhere } else { start_of_line }
            };
            let mut written = 0;
            for end in (0..if is_log(path) { CUTS_IN_A_LOG } else { 0 }).map(cut).sorted().dedup() {
                home.append(path, &bytes[std::mem::replace(&mut written, end)..end]);
                home.text(&format!("sync {options} --data-dir split"));
            }
            if is_log(path) {
                home.append(path, &bytes[written..])
            } else {
                home.write(path, bytes)
            }
            backdate(&home.path(path));
        }
        assert_same(options, &exported(home, &format!("{options} --data-dir split")), &whole);
    });
}

#[test]
fn bare_carriage_returns_end_lines_in_any_agents_json_lines() {
    for_each_fixture(|home, options, _| {
        let mut logs = home.files("");
        logs.retain(|path, _| ends_in(path, &[".jsonl", ".ndjson"]));
        let whole = exported(home, &format!("{options} --data-dir whole"));
        for (path, bytes) in logs {
            home.write(&path, String::from_utf8(bytes).unwrap().replace('\n', "\r"));
            backdate(&home.path(path));
        }
        assert_same(options, &exported(home, &format!("{options} --data-dir changed")), &whole);
    });
}

#[test]
fn every_agent_that_writes_json_lines_has_some_in_its_fixture() {
    let appends = |agent: &&pawtrail_engine::Agent| {
        agent.stores.iter().flat_map(|store| store.files).any(|files| files.pattern.contains("jsonl"))
    };
    let has_none = |id: &&str| !fixture(id).0.files("").keys().any(|path| is_log(path));
    assert_eq!(AGENTS.iter().filter(appends).map(|agent| agent.id).filter(has_none).collect_vec(), [""; 0]);
}
