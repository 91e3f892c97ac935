//! Names the way to say in pawtrail what a ccusage user typed.

use std::ffi::OsString;

use pawtrail_engine::AGENTS;

pub fn advice(arguments: impl Iterator<Item = OsString>) -> Option<String> {
    let words: Vec<_> = arguments.skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let has = |flags: &[&str]| words.iter().any(|word| flags.contains(&word.split('=').next().unwrap_or_default()));
    let first = words.first()?;
    let advice = if has(&["--instances"]) || (has(&["daily"]) && has(&["-i"])) {
        "for days by project, use `pawtrail report --by day,project`".into()
    } else if AGENTS.iter().any(|agent| agent.id == first) {
        let command = words.get(1).filter(|word| !word.starts_with('-')).map_or("daily", String::as_str);
        format!("an agent is a filter here: use `pawtrail {command} --agent {first}`")
    } else if has(&["--mode", "-m"]) {
        "there is no --mode: cost is always list value, and JSON has an agent's own figure as `reportedCost`".into()
    } else if has(&["--no-offline"]) {
        "a report never fetches: run `pawtrail prices update` first".into()
    } else if has(&["--jq", "-q"]) {
        "there is no --jq: use `--json | jq FILTER`".into()
    } else {
        return None;
    };
    Some(advice)
}
