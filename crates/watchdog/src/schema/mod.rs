//! The `schema` check: signs that an agent no longer writes what its reader expects.

mod barren;
mod lost;
mod version;

pub use barren::Growth;
use itertools::Itertools;
use pawtrail_agents::{AGENTS, Agent, Fields};
use pawtrail_model::{AgentId, Moment, Settled, Sighting};
use pawtrail_report::Filter;

use self::version::Version;
use crate::wording::{code, counted, date, digest, slug};
use crate::{Check, Checked, Finding, Subject, Wording};

const RECENT_DAYS: i64 = 3;
/// Fewer can all lack a field by chance, such as a run of failed requests.
const FEWEST_RECORDS: u64 = 5;

/// What is known of one agent's store.
#[derive(Default)]
struct Store<'a> {
    sightings: Vec<&'a Sighting>,
    last_day: i64,
    growth: Vec<Growth>,
}

/// One kind of record of one agent.
struct Kind<'a> {
    agent: &'static Agent,
    fields: &'static Fields,
    /// Of every kind.
    history: &'a [&'a Sighting],
    recent: Vec<&'a Sighting>,
}

pub fn check(settled: &Settled, growth: impl Iterator<Item = Growth>, filter: &Filter, now: Moment) -> Checked {
    let growth = growth.collect_vec();
    let found = growth.iter().map(|source| source.agent).dedup_by(|left, right| left.id == right.id);
    // Only its sources tell of a plugin.
    let agents = AGENTS.iter().chain(found).unique_by(|agent| agent.id).collect_vec();
    // Sources come in runs of one agent, so the registry is seldom searched.
    let mut last = 0;
    let mut place_of = |id: &str| {
        if agents[last].id != id {
            last = agents.iter().position(|agent| agent.id == id)?;
        }
        Some(last)
    };
    let mut stores: Vec<Store> = agents.iter().map(|_| Store::default()).collect();
    for of_source in settled.sightings.chunk_by(|left, right| left.0 == right.0) {
        let Some(place) = place_of(settled.sources[of_source[0].0.index()].agent.as_str()) else { continue };
        // One record from a wrong clock must not become the agent's latest activity.
        for (_, sighting) in of_source.iter().filter(|(_, sighting)| sighting.day <= now.day() + 1) {
            stores[place].last_day = stores[place].last_day.max(sighting.day);
            stores[place].sightings.push(sighting);
        }
    }
    for source in growth {
        place_of(source.agent.id).into_iter().for_each(|place| stores[place].growth.push(source));
    }

    let mut checked = Checked::new(Check::Schema);
    for (agent, store) in agents.iter().zip(&stores) {
        let is_here = !store.sightings.is_empty() || !store.growth.is_empty();
        if is_here && filter.takes_agent(&AgentId::new(agent.id)) {
            check_store(agent, store, settled, &mut checked);
        }
    }
    if checked.examined.is_empty() && checked.skipped.is_empty() {
        checked.skipped.push("no agent's records were found".into());
    }
    checked
}

fn check_store(agent: &'static Agent, store: &Store, settled: &Settled, checked: &mut Checked) {
    let recent = store.sightings.iter().copied().filter(|seen| seen.day > store.last_day - RECENT_DAYS).collect_vec();
    let (mut most_records, mut has_lost_fields) = (0, false);
    for &fields in agent.fields {
        let recent = recent.iter().copied().filter(|seen| seen.kind == fields.kind).collect();
        let kind = Kind { agent, fields, history: &store.sightings, recent };
        most_records = most_records.max(records(&kind.recent));
        has_lost_fields |= lost::check(&kind, checked);
        checked.findings.extend(kind.new_counts().chain(kind.wrong_sums()));
    }
    // A lost field already says why there are no calls.
    if !has_lost_fields {
        checked.findings.extend(barren::check(agent, &store.growth, settled));
    }
    let how_many = counted(most_records, "recent record");
    match most_records {
        FEWEST_RECORDS.. => checked.examined.push(format!("{} ({how_many})", agent.label)),
        _ => checked.skipped.push(format!("{}, with too few records ({how_many} of {FEWEST_RECORDS})", agent.label)),
    }
}

impl<'a> Kind<'a> {
    fn ever(&self, fits: impl Fn(&Sighting) -> bool) -> impl Iterator<Item = &'a Sighting> {
        self.history.iter().copied().filter(move |seen| fits(seen) && seen.kind == self.fields.kind)
    }

    fn new_counts(&self) -> impl Iterator<Item = Finding> {
        let keys = self.recent.iter().flat_map(|seen| &seen.unknown_counts).sorted().dedup();
        keys.filter_map(|key| {
            let onset = Onset::of(self.ever(|seen| seen.unknown_counts.contains(key)))?;
            // A store may key its counts by a path or a name.
            let is_plain = key.len() <= 64 && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let shared_key = if is_plain { key.to_string() } else { format!("masked-{}", digest(key)) };
            let worded = |key: &str| Wording {
                title: format!("{} logs a count that is not read, {}", self.agent.label, code(key)),
                summary: format!("{} hold the count {} {onset}, and the reader ignores it.", self.name(), code(key)),
                consequence: "If it is billed, tokens and cost are too low by an unknown amount.".into(),
            };
            let id = format!("new-count/{}", slug(&shared_key));
            let finding = self.finding(&id, format!("{} is not read", code(&shared_key)), worded(&shared_key), &onset);
            Some(Finding { wording: worded(key), ..finding })
        })
    }

    fn wrong_sums(&self) -> Option<Finding> {
        let count: u64 = self.recent.iter().map(|seen| u64::from(seen.disagreeing)).sum();
        let onset = (count > 0).then(|| Onset::of(self.ever(|seen| seen.disagreeing > 0)))??;
        let wording = Wording {
            title: format!("{}'s counts do not add up to its own total", self.agent.label),
            summary: format!(
                "{} disagree with the agent's own total {onset}: {}.",
                self.name(),
                counted(count, "recent record")
            ),
            consequence: "Tokens are missed or counted twice, so cost is wrong by an unknown amount.".into(),
        };
        Some(self.finding("wrong-sum", format!("sums disagree {onset}"), wording, &onset))
    }

    fn name(&self) -> String {
        format!("{}'s {} records", self.agent.label, code(self.fields.kind))
    }

    fn finding(&self, problem: &str, evidence: String, wording: Wording, onset: &Onset) -> Finding {
        let id = format!("{}/{}/{}/{problem}", Check::Schema, self.agent.id, slug(self.fields.kind));
        let (agent, version) = (AgentId::new(self.agent.id), onset.version.clone());
        Finding::public(id, evidence, wording, Subject::Schema { agent, version, since: onset.since })
    }
}

fn records(sightings: &[&Sighting]) -> u64 {
    sightings.iter().map(|seen| u64::from(seen.records)).sum()
}

/// Where a change first shows.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Onset {
    since: Moment,
    version: Option<String>,
}

impl Onset {
    fn of<'a>(sightings: impl Iterator<Item = &'a Sighting>) -> Option<Self> {
        let first = sightings.min_by_key(|seen| (seen.day, Version::of(seen)))?;
        Some(Self { since: Moment::default().plus(first.day * Moment::DAY), version: Version::of(first).shown() })
    }
}

impl std::fmt::Display for Onset {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.version {
            Some(version) => write!(formatter, "since version {version} ({})", date(self.since)),
            None => write!(formatter, "since {} (no version is recorded)", date(self.since)),
        }
    }
}
