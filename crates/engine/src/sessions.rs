//! Sessions by title, with or without usage.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use pawtrail_model::{AgentId, Moment, Name};
use pawtrail_report::{Dimension, Row, Sums, Usage};

use crate::{Archive, Engine, EngineError};

#[derive(Clone, Debug)]
pub struct SessionRow {
    pub agent: AgentId,
    pub id: Name,
    pub title: Option<String>,
    /// Where most of its cost fell.
    pub project: Option<Name>,
    /// Of the calls that the filter takes. It has no span if the session has no usage at all.
    pub sums: Sums,
    pub last: Moment,
}

/// Titles go from A to Z, and the others from the largest down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum SessionOrder {
    #[default]
    Latest,
    Cost,
    Tokens,
    Calls,
    Title,
}

/// Where most of its cost fell.
pub fn main_project<'a>(row: &Row<'a>) -> Option<&'a str> {
    row.split_by(|part| part.project).into_iter().find_map(|(project, _)| project)
}

impl Engine {
    /// Without an archive there are no titles, and no sessions of agents that store no counts.
    pub fn sessions(
        &self,
        usage: &Usage,
        archive: Option<&Archive>,
        order: SessionOrder,
    ) -> Result<Vec<SessionRow>, EngineError> {
        let counted = |row: &Row| {
            Some(SessionRow {
                agent: AgentId::new(row.key(0)?),
                id: row.key(1)?.into(),
                title: None,
                project: main_project(row).map(Name::new),
                sums: row.sums,
                last: row.sums.last()?,
            })
        };
        let report = usage.report(&[Dimension::Agent, Dimension::Session], &self.filter, &self.calendar);
        let mut sessions: Vec<_> = report.rows.iter().filter_map(counted).collect();
        if let Some(archive) = archive {
            sessions.extend(self.uncounted_sessions(usage, archive)?);
            let titles = archive.checked(archive.history.titles())?;
            for session in &mut sessions {
                session.title = titles.get(session.agent.as_str(), &session.id).map(Into::into);
            }
        }
        sessions.sort_by(|left, right| (right.last, &left.id).cmp(&(left.last, &right.id)));
        match order {
            SessionOrder::Latest => {}
            SessionOrder::Cost => sessions.sort_by_cached_key(|it| Reverse((it.sums.cost, it.sums.tokens.total()))),
            SessionOrder::Tokens => sessions.sort_by_cached_key(|it| Reverse(it.sums.tokens.total())),
            SessionOrder::Calls => sessions.sort_by_cached_key(|it| Reverse(it.sums.calls)),
            SessionOrder::Title => {
                sessions.sort_by_cached_key(|it| (it.title.is_none(), it.title.as_deref().map(str::to_lowercase)))
            }
        }
        Ok(sessions)
    }

    fn uncounted_sessions(&self, usage: &Usage, archive: &Archive) -> Result<Vec<SessionRow>, EngineError> {
        if !self.filter.models.is_empty() {
            return Ok(Vec::new());
        }
        let settled = &usage.settled;
        let origins = settled.calls.chunk_by(|left, right| left.origin == right.origin).map(|run| run[0].origin);
        let counted: HashSet<_> = origins.map(|id| (settled.agent(id), &settled.origin(id).session)).collect();
        let mut within = self.within(archive, &self.filter);
        within.retain(|thread| !counted.contains(&(&thread.agent, &thread.session)));
        let mut sessions = HashMap::default();
        for (thread, last) in archive.checked(archive.history.last_messages(&within))? {
            let session = sessions.entry((&thread.agent, &thread.session)).or_insert_with(|| SessionRow {
                agent: thread.agent.clone(),
                id: thread.session.clone(),
                title: None,
                project: thread.project.clone(),
                sums: Sums::default(),
                last,
            });
            session.last = session.last.max(last);
        }
        Ok(sessions.into_values().collect())
    }
}
