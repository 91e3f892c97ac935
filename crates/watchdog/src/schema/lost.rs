//! Fields that older records had and recent ones lack.

use std::collections::BTreeMap;

use itertools::Itertools;
use pawtrail_model::Sighting;

use super::{FEWEST_RECORDS, Kind, Onset, Version, records};
use crate::wording::{code, counted, slug};
use crate::{Checked, Wording};

/// Returns whether any field is lost. Those that stopped together make one finding.
pub fn check(kind: &Kind, checked: &mut Checked) -> bool {
    let always_seen = kind.recent.iter().fold(u32::MAX, |bits, seen| bits & seen.fields_seen);
    let (mut lost, mut doubtful) = (BTreeMap::<Onset, (Vec<&str>, u64)>::new(), Vec::new());
    for (place, name) in kind.fields.names.iter().enumerate().filter(|(place, _)| always_seen & 1 << place == 0) {
        match loss(kind, 1 << place) {
            Some((onset, count @ FEWEST_RECORDS..)) => lost.entry(onset).or_insert((Vec::new(), count)).0.push(name),
            Some(_) => doubtful.push(code(name)),
            None => {}
        }
    }
    if !doubtful.is_empty() {
        checked.skipped.push(format!("{}, of which too few lack {} to tell", kind.name(), doubtful.join(", ")));
    }
    for (onset, (names, count)) in &lost {
        let listed = names.iter().map(|name| code(name)).join(", ");
        let wording = Wording {
            title: format!("{} no longer logs {}", kind.agent.label, code(names[0])),
            summary: format!(
                "{} lack {listed} {onset}: {}. Older ones had {}.",
                kind.name(),
                counted(*count, "recent record"),
                if names.len() == 1 { "it" } else { "them" }
            ),
            consequence: "Calls since then may be missed, too cheap or misplaced, by an unknown amount.".into(),
        };
        let problem = format!("lost/{}", slug(&names[0].to_lowercase()));
        checked.findings.push(kind.finding(&problem, format!("no {listed} {onset}"), wording, onset));
    }
    !lost.is_empty()
}

/// Where a field stopped, and how many recent records show that. Only the newest version that had it, and newer ones,
/// are evidence: an older one may never have written it.
fn loss(kind: &Kind, field: u32) -> Option<(Onset, u64)> {
    let has = |seen: &Sighting| seen.fields_seen & field != 0;
    let newest_with_it = kind.recent.iter().filter(|seen| has(seen)).map(|seen| Version::of(seen)).max();
    let suspects = kind.recent.iter().copied().filter(|seen| Some(Version::of(seen)) > newest_with_it).collect_vec();
    // A healthy store leaves here, before its history is searched.
    suspects.first()?;
    let last_with_it = kind.ever(has).map(|seen| (Version::of(seen), seen.day)).max()?;
    let is_later = |seen: &Sighting| (Version::of(seen), seen.day) > last_with_it;
    let evidence = suspects.into_iter().filter(|seen| is_later(seen)).collect_vec();
    evidence.first()?;
    Some((Onset::of(kind.ever(|seen| !has(seen) && is_later(seen)))?, records(&evidence)))
}
