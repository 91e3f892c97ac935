use std::ops::Range;

use pawtrail_model::{AgentId, Moment};

const SEPARATORS: [char; 2] = ['/', '\\'];

/// An empty list lets everything through.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub time: Range<Moment>,
    pub agents: Vec<AgentId>,
    /// Whole ids, in any letter case.
    pub models: Vec<String>,
    /// A project's name, or a path at or above it.
    pub projects: Vec<String>,
    /// The start of a session's id.
    pub sessions: Vec<String>,
    /// `sessions` holds whole ids, of which one may be the start of another.
    pub whole_ids: bool,
    /// `projects` holds keys of a report, so a project below one of them is another.
    pub whole_projects: bool,
    /// Whole names, in any letter case.
    pub machines: Vec<String>,
    /// Whole names, in any letter case.
    pub users: Vec<String>,
}

impl Default for Filter {
    fn default() -> Self {
        Self {
            time: Moment::ALWAYS,
            agents: Vec::new(),
            models: Vec::new(),
            projects: Vec::new(),
            sessions: Vec::new(),
            whole_ids: false,
            whole_projects: false,
            machines: Vec::new(),
            users: Vec::new(),
        }
    }
}

fn any_or_all<T>(wanted: &[T], fits: impl Fn(&T) -> bool) -> bool {
    wanted.is_empty() || wanted.iter().any(fits)
}

fn is_among(name: Option<&str>, wanted: &[String]) -> bool {
    any_or_all(wanted, |wanted| name.is_some_and(|name| name.to_lowercase() == wanted.to_lowercase()))
}

impl Filter {
    pub fn within(&self, time: Range<Moment>) -> Self {
        Self { time: self.time.start.max(time.start)..self.time.end.min(time.end), ..self.clone() }
    }

    pub fn only_session(&mut self, id: &str) {
        (self.sessions, self.whole_ids) = (vec![id.into()], true);
    }

    pub fn narrows_beyond_agent_and_project(&self) -> bool {
        let lists = [&self.models, &self.sessions, &self.machines, &self.users];
        self.time != Moment::ALWAYS || lists.iter().any(|named| !named.is_empty())
    }

    pub fn takes_agent(&self, agent: &AgentId) -> bool {
        any_or_all(&self.agents, |wanted| wanted == agent)
    }

    pub fn takes_model(&self, model: Option<&str>) -> bool {
        any_or_all(&self.models, |wanted| wanted.eq_ignore_ascii_case(model.unwrap_or("unknown")))
    }

    pub fn takes_machine(&self, name: Option<&str>) -> bool {
        is_among(name, &self.machines)
    }

    pub fn takes_user(&self, name: Option<&str>) -> bool {
        is_among(name, &self.users)
    }

    pub fn takes_session(&self, session: &str, subagent: Option<&str>) -> bool {
        let is_it = |wanted: &String| if self.whole_ids { session == wanted } else { session.starts_with(wanted) };
        any_or_all(&self.sessions, |wanted| is_it(wanted) || subagent == Some(wanted))
    }

    /// A path also matches the working directory, so that one worktree or subfolder can be asked for.
    pub fn takes_project(&self, project: Option<&str>, cwd: Option<&str>) -> bool {
        any_or_all(&self.projects, |wanted| {
            if self.whole_projects {
                return project == Some(wanted);
            }
            if !wanted.contains(SEPARATORS) {
                return project.is_some_and(|project| project_name(project).to_lowercase() == wanted.to_lowercase());
            }
            let below = [project, cwd]
                .into_iter()
                .flatten()
                .filter_map(|path| path.strip_prefix(wanted.trim_end_matches(SEPARATORS)));
            below.into_iter().any(|rest| rest.is_empty() || rest.starts_with(SEPARATORS))
        })
    }
}

pub fn project_name(path: &str) -> &str {
    path.rsplit(SEPARATORS).find(|name| !name.is_empty()).unwrap_or(path)
}
