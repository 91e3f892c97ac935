//! Which sessions are working or waiting now, with what the ledger knows of each.

mod session;

use std::cmp::Reverse;

use itertools::Itertools;
use pawtrail_live::Folder;
use pawtrail_model::{AgentId, MachineId, Moment};
use pawtrail_report::{Dimension, Filter};

pub use self::session::LiveSession;
use crate::{Engine, Snapshot, main_project};

/// How long a write to its store shows an agent as active.
const ACTIVE_FOR: i64 = 5 * Moment::MINUTE;

impl Engine {
    /// Those that need the user come first.
    pub fn live_sessions(&self, snapshot: &Snapshot, folder: &Folder, now: Moment) -> Vec<LiveSession> {
        let mut sessions = folder.sessions(now).into_iter().map(LiveSession::hooked).collect_vec();
        if !folder.is_demo() {
            for active in written_lately(snapshot, now) {
                let is_listed = |known: &LiveSession| {
                    known.is_of(&active.agent) && (active.session.is_none() || known.session == active.session)
                };
                if !sessions.iter().any(is_listed) {
                    sessions.push(active);
                }
            }
        }
        self.add_usage(&mut sessions, snapshot);
        sessions.retain_mut(|live| {
            let cwd = live.project.take();
            live.project = cwd.as_deref().map(|cwd| snapshot.usage.ownership.project_of(MachineId::THIS, cwd).into());
            self.filter.takes_agent(&AgentId::new(&live.agent))
                && self.filter.takes_session(live.session.as_deref().unwrap_or_default(), None)
                && self.filter.takes_project(live.project.as_deref(), cwd.as_deref())
        });

        let (labels, prompts) = (folder.labels(), folder.prompts(now));
        let archived =
            self.titles_of(sessions.iter().map(|live| (&*live.agent, live.session.as_deref().unwrap_or_default())));
        for (live, archived) in sessions.iter_mut().zip(archived) {
            let Some(key) = live.key() else { continue };
            let own = labels.of_session(&key).or(archived.as_ref().map(|title| title.text.as_str()));
            live.title = own.or(prompts.of_session(&key)).map(Into::into);
        }
        sessions.sort_by_key(LiveSession::urgency);
        sessions
    }

    fn add_usage(&self, sessions: &mut [LiveSession], snapshot: &Snapshot) {
        let ids = sessions.iter().filter_map(|live| live.session.clone()).collect_vec();
        if ids.is_empty() {
            return;
        }
        let filter = Filter { sessions: ids, whole_ids: true, ..Filter::default() };
        for row in snapshot.usage.report(&[Dimension::Agent, Dimension::Session], &filter, &self.calendar).rows {
            let is_it = |live: &&mut LiveSession| {
                row.key(0).is_some_and(|agent| live.is_of(agent)) && row.key(1) == live.session.as_deref()
            };
            let Some(live) = sessions.iter_mut().find(is_it) else { continue };
            *live.sums.get_or_insert_default() += row.sums;
            let models = row.split_by(|part| part.model_name()).into_iter();
            live.unpriced_models
                .extend(models.filter(|(_, row)| row.sums.why_unpriced.is_some()).map(|(name, _)| name.into()));

            live.project = live.project.take().or_else(|| main_project(&row).map(Into::into));
        }
    }
}

/// Each session whose store was just written, and after them each store whose session is unknown.
fn written_lately(snapshot: &Snapshot, now: Moment) -> Vec<LiveSession> {
    let is_recent = |at: Moment| (now.millis() - at.millis()).abs() <= ACTIVE_FOR;
    let recent = snapshot.sources.iter().filter(|source| is_recent(source.modified));
    let recent = recent.sorted_by_key(|source| Reverse(source.modified)).collect_vec();
    if recent.is_empty() {
        return Vec::new();
    }
    let settled = &snapshot.usage.settled;
    let places: foldhash::HashMap<_, _> =
        recent.iter().enumerate().map(|(place, source)| (source.key, place)).collect();
    let place_of_source = settled.sources.iter().map(|name| places.get(&name.key()).copied()).collect_vec();
    let mut last_calls = vec![foldhash::HashMap::<&str, Moment>::default(); recent.len()];
    for run in settled.calls.chunk_by(|left, right| left.origin == right.origin) {
        let origin = run[0].origin;
        if let Some(place) = place_of_source[settled.source_id(origin).index()] {
            let last = last_calls[place].entry(&settled.origin(origin).session).or_default();
            *last = run.iter().map(|call| call.at).fold(*last, Moment::max);
        }
    }
    let mut active = Vec::new();
    for (source, calls) in recent.into_iter().zip(last_calls) {
        let row = |session, since| LiveSession::active(source.agent, session, since);
        // The write to a store of many sessions is told only by a call.
        match calls.iter().exactly_one() {
            Ok((session, _)) if !source.is_database => active.push(row(Some(session), source.modified)),
            _ => {
                let busy = calls.iter().filter(|(_, last)| is_recent(**last)).sorted();
                active
                    .extend(busy.map(|(session, last)| row(Some(session), *last)).chain([row(None, source.modified)]));
            }
        }
    }
    active.sort_by_key(|live| live.session.is_none());
    active
}
