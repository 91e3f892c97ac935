//! What an alias stood for in other logs, for a call whose own log never says.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use memchr::memmem::Finder;
use pawtrail_model::{Moment, Name};
use serde::Deserialize;

use super::Usage;
use crate::read::json;
use crate::read::lines::{Position, each_line};

/// About one scan, in which all logs share one pass over the others.
const REMEMBERED_FOR: Duration = Duration::from_secs(60);

/// Each alias's real models, with the time of a call in milliseconds.
type Namings = BTreeMap<Name, Vec<(i64, Name)>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    time: Option<i64>,
    model: Option<Name>,
    model_alias: Option<Name>,
    usage: Option<Usage>,
    #[serde(default, deserialize_with = "crate::read::nesting::limited")]
    event: Option<Box<Line>>,
}

pub fn nearest_model(root: &Path, alias: &str, at: Moment) -> Option<Name> {
    static KNOWN: Mutex<BTreeMap<PathBuf, (Instant, Namings)>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.retain(|_, (read, _)| read.elapsed() < REMEMBERED_FOR);
    let (_, namings) = known.entry(root.into()).or_insert_with(|| {
        let namings = namings_below(root);
        (Instant::now(), namings)
    });
    let named = namings.get(alias)?;
    let later = named.partition_point(|(time, _)| *time < at.millis());
    let neighbours = named[later.saturating_sub(1)..].iter().take(2);
    neighbours.min_by_key(|(time, _)| time.abs_diff(at.millis())).map(|(_, model)| model.clone())
}

fn namings_below(root: &Path) -> Namings {
    let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let agents = inside(root.join("sessions")).flat_map(inside).flat_map(|session| inside(session.join("agents")));
    let mut namings = Namings::new();
    for log in agents.map(|agent| agent.join("wire.jsonl")).filter(|log| log.is_file()) {
        // Its faults are reported when the log itself is read.
        let _ = add_namings(&log, &mut namings);
    }
    namings.values_mut().for_each(|named| named.sort());
    namings
}

fn add_namings(log: &Path, namings: &mut Namings) -> std::io::Result<()> {
    let kinds = ["\"usage.record\"", "\"llm.request\"", "\"step.end\""].map(Finder::new);
    let mut waiting = Vec::new();
    each_line(File::open(log)?, &mut Position::default(), |line| {
        if kinds.iter().all(|kind| kind.find(line.bytes).is_none()) {
            return;
        }
        let mut name = |alias, time, model| namings.entry(alias).or_default().push((time, model));
        match json::parse::<Line>(&json::text_of(line.bytes)) {
            Ok(Line { time: Some(time), model: Some(model), model_alias: Some(alias), .. }) => name(alias, time, model),
            Ok(Line { time: Some(time), model: Some(alias), usage: Some(usage), .. }) => {
                waiting.push((usage.tokens(), alias, time));
            }
            Ok(Line { event: Some(end), .. }) => {
                let tokens = end.usage.as_ref().map(Usage::tokens);
                let own = waiting.drain(..).rfind(|(billed, ..)| Some(*billed) == tokens);
                if let Some(((_, alias, time), model)) = own.zip(end.model) {
                    name(alias, time, model);
                }
            }
            _ => {}
        }
    })
}
