//! One row of the live table.

use std::cmp::Reverse;

use pawtrail_live::{Attention, Hooked, SessionKey, Slice, State, agent_of, origin_label};
use pawtrail_model::Moment;
use pawtrail_report::{Figures, Sums};
use serde::{Serialize, Serializer};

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
    pub(super) unpriced_models: Vec<String>,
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

    pub(super) fn active(agent: &crate::Agent, session: Option<&str>, since: Moment) -> Self {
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

    pub(super) fn hooked(slice: Slice) -> Self {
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

    pub(super) fn key(&self) -> Option<SessionKey> {
        Some(SessionKey { origin: self.origin.clone(), session: self.session.clone()? })
    }

    /// Antigravity's editor and its command line have two stores, and one hook.
    pub(super) fn is_of(&self, agent: &str) -> bool {
        self.agent == agent || (self.agent == "antigravity" && agent == "antigravity-cli")
    }

    /// Blocked, failed, finished: each with the longest wait first. Then working, then idle: the latest first.
    pub(super) fn urgency(&self) -> impl Ord + use<> {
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
