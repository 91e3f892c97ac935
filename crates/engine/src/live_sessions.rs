//! Which sessions are working or waiting now, with what the ledger knows of each.

use std::cmp::Reverse;

use itertools::Itertools;
use pawtrail_live::{Attention, Folder, Hooked, SessionKey, Slice, State, agent_of, origin_label};
use pawtrail_model::{AgentId, MachineId, Moment};
use pawtrail_report::{Dimension, Figures, Filter, Sums};
use serde::{Serialize, Serializer};

use crate::{Engine, Snapshot};

/// How long a write to its store shows an agent as active.
const ACTIVE_FOR: i64 = 5 * Moment::MINUTE;

#[derive(Clone, Debug, PartialEq)]
pub struct LiveSession {
    pub origin: String,
    pub agent: String,
    pub agent_label: String,
    /// `None` if only the store's write is known.
    pub session: Option<String>,
    /// `None` without hooks: it is active by its store's last write.
    pub state: Option<State>,
    pub needs_user: bool,
    pub attention: Option<Attention>,
    pub project: Option<String>,
    pub title: Option<String>,
    /// When the wait or the turn began; without hooks, the last write.
    pub since: Option<Moment>,
    /// Of all time. `None` if the ledger has no call of it.
    pub sums: Option<Sums>,
    waits_for: Option<String>,
    unpriced_models: Vec<String>,
}

impl LiveSession {
    pub fn state_label(&self) -> &'static str {
        self.state.map_or("Active", State::label)
    }

    /// Its title, or else its id, or else its agent.
    pub fn name(&self) -> String {
        let named = |id: &String| crate::text::session_title(self.title.as_deref(), id);
        self.session.as_ref().map_or_else(|| self.agent_label.clone(), named)
    }

    pub fn waits_for(&self) -> Option<String> {
        self.waits_for.clone()
    }

    fn active(agent: &crate::Agent, session: Option<&str>, since: Moment) -> Self {
        Self {
            origin: Hooked::named(agent.id).map_or(agent.id, |hooked| hooked.origin()).into(),
            agent: agent.id.into(),
            agent_label: agent.label.into(),
            session: session.map(Into::into),
            state: None,
            needs_user: false,
            attention: None,
            project: None,
            title: None,
            since: Some(since),
            sums: None,
            waits_for: None,
            unpriced_models: Vec::new(),
        }
    }

    fn hooked(slice: Slice) -> Self {
        Self {
            agent: agent_of(&slice.key.origin).into(),
            agent_label: origin_label(&slice.key.origin).into(),
            state: Some(slice.state),
            needs_user: slice.needs_user(),
            since: slice.since(),
            waits_for: slice.waits_for(),
            origin: slice.key.origin,
            session: Some(slice.key.session),
            attention: slice.attention,
            project: slice.repo_root,
            title: None,
            sums: None,
            unpriced_models: Vec::new(),
        }
    }

    fn key(&self) -> Option<SessionKey> {
        Some(SessionKey { origin: self.origin.clone(), session: self.session.clone()? })
    }

    /// Antigravity's editor and its command line have two stores, and one hook.
    fn is_of(&self, agent: &str) -> bool {
        self.agent == agent || (self.agent == "antigravity" && agent == "antigravity-cli")
    }

    /// Blocked, failed, finished: each with the longest wait first. Then working, then idle: the latest first.
    fn urgency(&self) -> impl Ord + use<> {
        let group = match self.state {
            Some(State::WaitingForInput) => 0,
            Some(State::Errored) => 1,
            _ if self.needs_user => 2,
            Some(state) if !state.is_in_flight() => 4,
            _ => 3,
        };
        (group, self.since.filter(|_| self.needs_user), Reverse(self.since))
    }
}

impl Serialize for LiveSession {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let unpriced = || self.unpriced_models.iter().map(String::as_str).collect();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("origin", &self.origin)?;
        map.serialize_entry("agent", &self.agent)?;
        map.serialize_entry("agentLabel", &self.agent_label)?;
        map.serialize_entry("session", &self.session)?;
        map.serialize_entry("state", self.state.map_or("active", Into::into))?;
        map.serialize_entry("needsUser", &self.needs_user)?;
        map.serialize_entry("attention", &self.attention)?;
        map.serialize_entry("waitsFor", &self.waits_for)?;
        map.serialize_entry("since", &self.since.map(|since| since.to_string()))?;
        map.serialize_entry("project", &self.project)?;
        map.serialize_entry("title", &self.title)?;
        map.serialize_entry("usage", &self.sums.map(|sums| Figures::new(&sums, unpriced())))?;
        map.end()
    }
}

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
            let dearest = || row.split_by(|part| part.project).into_iter().find_map(|(project, _)| project);
            live.project = live.project.take().or_else(|| dearest().map(Into::into));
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
