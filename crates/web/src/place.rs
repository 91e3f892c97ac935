//! A URL of the dashboard. It holds all the state that a page has.

use std::fmt;
use std::ops::Range;

use axum::http::Uri;
use maud::Render;
use pawtrail_engine::Selection;
use pawtrail_engine::model::{AgentId, Moment};
use pawtrail_engine::report::{Calendar, Unit};

/// `since` and `until` are days, and `from` and `before` are instants.
pub const TIMES: [&str; 4] = ["since", "until", "from", "before"];
pub const NAMES: [&str; 7] = ["agent", "model", "project", ONLY_PROJECT, "machine", "user", "session"];
/// A report's own key. `project` is as the option, and so takes the projects below a path too.
pub const ONLY_PROJECT: &str = "only-project";
/// Names the one long list that is shown whole.
pub const UNFOLD: &str = "unfold";
/// Two more values of `since`.
pub const ALL_TIME: &str = "all";
pub const THIS_MONTH: &str = "month";

#[derive(Clone, Default)]
pub struct Place {
    pub path: String,
    pairs: Vec<(String, String)>,
    /// The value of [`UNFOLD`], which no link takes along.
    pub unfolded: Option<String>,
}

impl Place {
    pub fn at(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub fn of(uri: &Uri) -> Self {
        let pairs = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned();
        // With two slashes first, a browser would take the path for another host.
        let path = format!("/{}", uri.path().trim_start_matches(['/', '\\']));
        let whole = Self { path, pairs: pairs.filter(|(_, value)| !value.trim().is_empty()).collect(), unfolded: None };
        Self { unfolded: whole.get(UNFOLD).map(Into::into), ..whole.without(UNFOLD) }
    }

    pub fn overview_of(selection: &Selection) -> Self {
        let Selection { since, until, agents, models, projects, sessions, machines, users } = selection;
        let lists = [
            ("since", since.as_slice()),
            ("until", until.as_slice()),
            ("agent", agents),
            ("model", models),
            ("project", projects),
            ("session", sessions),
            ("machine", machines),
            ("user", users),
        ];
        let pairs =
            lists.into_iter().flat_map(|(key, values)| values.iter().map(move |value| (key.into(), value.clone())));
        Self { path: "/".into(), pairs: pairs.collect(), unfolded: None }
    }

    pub fn selection(&self) -> Selection {
        let all = |key| self.all(key).map(Into::into).collect();
        Selection {
            since: self.get("since").filter(|since| ![ALL_TIME, THIS_MONTH].contains(since)).map(Into::into),
            until: self.get("until").map(Into::into),
            agents: all("agent"),
            models: all("model"),
            projects: all("project"),
            sessions: all("session"),
            machines: all("machine"),
            users: all("user"),
        }
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.pairs.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn all(&self, wanted: &'static str) -> impl Iterator<Item = &str> {
        self.pairs().filter(move |(key, _)| *key == wanted).map(|(_, value)| value)
    }

    pub fn get(&self, key: &'static str) -> Option<&str> {
        self.all(key).next()
    }

    pub fn has_any(&self, keys: &[&'static str]) -> bool {
        keys.iter().any(|key| self.get(key).is_some())
    }

    fn keeping(&self, keeps: impl Fn(&str, &str) -> bool) -> Self {
        let pairs = self.pairs.iter().filter(|(key, value)| keeps(key, value));
        Self { path: self.path.clone(), pairs: pairs.cloned().collect(), unfolded: self.unfolded.clone() }
    }

    pub fn without(&self, key: &str) -> Self {
        self.without_any(&[key])
    }

    pub fn without_any(&self, keys: &[&str]) -> Self {
        self.keeping(|key, _| !keys.contains(&key))
    }

    pub fn with(&self, key: &str, value: impl ToString) -> Self {
        let mut place = self.without(key);
        place.pairs.push((key.into(), value.to_string()));
        place
    }

    pub fn with_each(&self, key: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut place = self.without(key);
        place.pairs.extend(values.into_iter().map(|value| (key.into(), value.to_string())));
        place
    }

    /// Adds one of a key's values, or takes it away if it is there.
    pub fn toggling(&self, key: &str, value: &str) -> Self {
        let mut place = self.keeping(|own_key, own_value| (own_key, own_value) != (key, value));
        place.pairs.extend((place.pairs.len() == self.pairs.len()).then(|| (key.into(), value.into())));
        place
    }

    /// Another page, with the same filters.
    pub fn to(&self, path: &str) -> Self {
        Self { path: path.into(), ..self.keeping(|key, _| TIMES.contains(&key) || NAMES.contains(&key)) }
    }

    /// As days, if it is whole days.
    pub fn during(&self, time: &Range<Moment>, calendar: &Calendar) -> Self {
        let place = self.without_any(&TIMES);
        match [time.start, time.end].iter().all(|end| calendar.period(Unit::Day, *end).start == *end) {
            true => place.with("since", calendar.date(time.start)).with("until", calendar.date(time.end.plus(-1))),
            false => place.with("from", time.start).with("before", time.end),
        }
    }

    /// The list of sessions with this one beside it.
    pub fn opening(&self, agent: &str, session: &str) -> Self {
        let list = if self.path == "/sessions" { self.clone() } else { self.to("/sessions") };
        list.without_any(&["part", "turn", "message", "subagent"]).with("open", format!("{agent}/{session}"))
    }

    pub fn open_session(&self) -> Option<(AgentId, &str)> {
        self.get("open")?.split_once('/').map(|(agent, session)| (AgentId::new(agent), session))
    }

    /// Scrolled to one message of the open session, which is shown whole.
    pub fn at_message(&self, key: u64) -> String {
        format!("{}#m-{key:x}", self.without_any(&["part", "turn", "subagent"]).with("message", format!("{key:x}")))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.pairs).finish();
        write!(out, "{}{}{query}", self.path, if query.is_empty() { "" } else { "?" })
    }
}

impl Render for Place {
    fn render_to(&self, page: &mut String) {
        self.to_string().render_to(page);
    }
}
