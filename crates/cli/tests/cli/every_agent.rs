//! What each entry of the registry must have: a fixture, a snapshot of what it gives, and a row in the manual.
//!
//! `PAWTRAIL_TEST_AGENTS=ID,…` narrows the fixtures to some agents. `INSTA_UPDATE=always` rewrites their snapshots and
//! the table in `docs/agents.md`.

use std::fs::{self, File};
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use itertools::Itertools;
use pawtrail_engine::{AGENTS, Agent};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::home::{Home, files_in};

/// Their fixture is `fixtures/home`, which the manual uses too.
pub const IN_THE_SAMPLE_HOME: [&str; 4] = ["claude", "codex", "gemini", "opencode"];
/// Of every file, since some stores are dated by nothing else: 2026-12-15T00:00:00Z.
pub const MODIFIED: Duration = Duration::from_secs(1_797_292_800);
const TABLE_START: &str = "<!-- Generated from the registry by the test `every_agent`. -->\n";
const TABLE_END: &str = "<!-- End of what is generated. -->\n";

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn backdate(file: &Path) {
    File::options().write(true).open(file).unwrap().set_modified(UNIX_EPOCH + MODIFIED).unwrap();
}

/// An agent's fixture as a home, and the options that read it.
///
/// `NAME.sql` stands for the database that it makes, `NAME.to-zst` for `NAME` compressed, and `platform` names the layout.
pub fn fixture(id: &str) -> (Home, String) {
    let folder =
        if IN_THE_SAMPLE_HOME.contains(&id) { "fixtures/home".into() } else { format!("fixtures/agents/{id}") };
    assert!(in_repository(&folder).is_dir(), "{id} has no fixture in {folder}");
    fixture_in(&folder)
}

pub fn fixture_in(folder: &str) -> (Home, String) {
    let (home, mut platform) = (Home::new(), "linux".to_owned());
    for (below, bytes) in files_in(&in_repository(folder)) {
        let (mut made, text) = (below.with_extension(""), String::from_utf8_lossy(&bytes));
        match below.extension().and_then(|extension| extension.to_str()) {
            Some("sql") => rusqlite::Connection::open(home.place(&made)).unwrap().execute_batch(&text).unwrap(),
            Some("to-zst") => home.write(&made, zstd::encode_all(&bytes[..], 0).unwrap()),
            _ if below == Path::new("platform") => {
                platform = text.trim().into();
                continue;
            }
            _ => {
                home.write(&below, &bytes);
                made = below;
            }
        }
        backdate(&home.path(made));
    }
    (home, format!("--home . --platform {platform}"))
}

#[test]
fn each_fixture_gives_its_snapshot_with_no_warning_or_finding() {
    let named = std::env::var("PAWTRAIL_TEST_AGENTS").ok();
    let ids = AGENTS.iter().map(|agent| agent.id);
    let ids = ids.filter(|id| named.as_ref().is_none_or(|named| named.split(',').contains(id))).collect_vec();
    assert!(!ids.is_empty(), "PAWTRAIL_TEST_AGENTS names no agent");
    let failed: Vec<_> = ids.into_par_iter().filter(|id| catch_unwind(|| check(id)).is_err()).collect();
    assert!(failed.is_empty(), "failed: {failed:?}");
}

fn check(id: &str) {
    let (home, setup) = fixture(id);
    let options = format!("{setup} --agent {id}");
    let report = home.json(&format!("daily {options}"));
    let mut lines = Vec::new();
    for kind in ["calls", "messages"] {
        let exported = home.run(&format!("export --only {kind} {options}"));
        assert!(exported.status == 0 && !exported.stderr.contains("warning"), "{id}: {}", exported.stderr);
        lines.extend(outline(exported.stdout.lines().map(|line| serde_json::from_str(line).unwrap())));
    }
    assert!(!lines.is_empty(), "{id}'s fixture gives nothing: {}", home.text(&format!("agents {options}")));
    lines.push(format!(
        "totals{}",
        pairs(&report["totals"], &["totalTokens", "unsplitTokens", "credits", "reportedCost"])
    ));
    let scratch = home.path("").canonicalize().unwrap();
    let shown = lines.join("\n").replace(&*scratch.to_string_lossy(), "~");
    insta::with_settings!({ snapshot_path => "snapshots/agents", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(id, shown);
    });

    assert_eq!(report["warnings"], json!([]), "{id}");
    assert_eq!(home.json(&format!("agents {options}"))["agents"][0]["problems"], json!([]), "{id}");
    let watched: Value =
        serde_json::from_str(&home.run(&format!("watchdog --offline --json {options}")).stdout).unwrap();
    let findings = watched["findings"].as_array().unwrap().iter().map(|finding| finding["id"].as_str().unwrap());
    assert_eq!(findings.filter(|id| id.starts_with("schema/")).collect_vec(), [""; 0]);
}

/// A line for each record, under a heading for what its neighbours share. List prices are left out, since they move.
fn outline(records: impl Iterator<Item = Value>) -> Vec<String> {
    let (mut lines, mut last_heading) = (Vec::new(), String::new());
    for record in records {
        let shared = pairs(&record, &["session", "subagent", "project", "branch", "provider", "model", "title"]);
        let heading = format!("{}s{shared}", record["type"].as_str().unwrap());
        if heading != last_heading {
            lines.push(heading.clone());
            last_heading = heading;
        }
        let counts = ["input", "cacheRead", "cacheCreation", "cacheCreation1h", "output", "reasoning"];
        let counts = counts.map(|name| pairs(&record, &[&format!("{name}Tokens")]).replace("Tokens", "")).concat();
        let own = if record["totalTokens"].is_null() { &["reportedCost", "credits", "unsplitTokens"][..] } else { &[] };
        let rest = pairs(&record, own)
            + &pairs(&record, &["webSearches", "coarse", "role", "tool", "failed", "text", "edits"]);
        lines.push(format!("  {} {}{counts}{rest}", record["key"].as_str().unwrap(), record["at"].as_str().unwrap()));
    }
    lines
}

/// ` name=value` for each of these fields that says something.
fn pairs(record: &Value, names: &[&str]) -> String {
    let is_blank = |value: &Value| value.is_null() || *value == false || *value == "" || value.as_f64() == Some(0.0);
    names.iter().filter(|name| !is_blank(&record[**name])).map(|name| format!(" {name}={}", record[*name])).collect()
}

#[test]
fn counts_that_an_agent_does_not_keep_are_unknown() {
    let health = |id| {
        let (home, setup) = fixture(id);
        home.json(&format!("agents {setup} --agent {id}"))["agents"][0].take()
    };
    let (text_only, sums_only) = (health("aider"), health("droid"));
    assert_eq!(text_only["status"], "no-tokens");
    assert_eq!([&text_only["calls"], &text_only["totalTokens"], &sums_only["calls"]], [&Value::Null; 3]);
    assert!(sums_only["totalTokens"].as_u64() > Some(0));
}

#[test]
fn an_export_holds_records_without_tokens_and_a_header_without_records() {
    let (home, setup) = fixture("crush");
    let record: Value = serde_json::from_str(&home.text(&format!("export --only calls {setup}"))).unwrap();
    assert_eq!(json!([record["reportedCost"], record["totalTokens"], record["cost"]]), json!([0.25, null, null]));
    let [whole, empty] =
        ["", "--since 2030-01-01"].map(|since| home.text(&format!("export --only calls --format csv {setup} {since}")));
    assert!(empty.starts_with("type,key,at,") && empty.lines().count() == 1, "{empty}");
    assert!(whole.starts_with(&empty) && whole.lines().count() == 2, "{whole}");
}

#[test]
fn ids_and_labels_each_name_one_agent() {
    let names = |agent: &Agent| [agent.id, agent.label].map(str::to_lowercase).into_iter().dedup();
    assert_eq!(AGENTS.iter().flat_map(names).duplicates().collect_vec(), [""; 0]);
}

#[test]
fn the_manuals_table_is_the_registrys() {
    let path = in_repository("docs/agents.md");
    let manual = fs::read_to_string(&path).unwrap();
    let (before, after) = (manual.split_once(TABLE_START).unwrap().0, manual.rsplit_once(TABLE_END).unwrap().1);
    let rows: String = AGENTS.iter().sorted_by_key(|agent| agent.id).map(row).collect();
    let head = "| Agent | Roots | Keeps | Rests on | Caveats |\n|---|---|---|---|---|";
    let current = format!("{before}{TABLE_START}\n{head}\n{rows}\n{TABLE_END}{after}");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(path, current).unwrap();
    } else {
        assert!(manual == current, "docs/agents.md is out of date: run this test with INSTA_UPDATE=always");
    }
}

fn row(agent: &Agent) -> String {
    let roots = agent.stores.iter().flat_map(|store| store.roots).map(ToString::to_string).unique();
    let deletion = agent.deletes_after_days.map(|days| format!("It deletes its logs after {days} days by default."));
    let opt_in = agent.opt_in.then(|| "Off until it is enabled.".to_owned());
    let cells = [
        format!("{} (`{}`)", agent.label, agent.id),
        roots.format("<br>").to_string(),
        agent.keeps.iter().join(", "),
        agent.evidence.to_string(),
        opt_in.into_iter().chain(agent.caveats.iter().map(ToString::to_string)).chain(deletion).join(" "),
    ];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}
