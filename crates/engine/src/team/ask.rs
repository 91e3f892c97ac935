//! A snapshot from the team's server, which holds no more than one question needs.

use pawtrail_report::Dimension;
use pawtrail_team::{Server, TeamError};

use super::question::Question;
use super::rebuilt::Rebuilt;
use super::{Detail, failure};
use crate::{Engine, EngineError, Snapshot, text};

const MOST_CALLS: u64 = 500_000;
const CALLS_IN_A_PAGE: i64 = 50_000;

impl Engine {
    /// The ledger's, which can answer anything. With `--team` it is the server's, which answers only for `detail`, and
    /// only for this engine's filter.
    pub fn snapshot(&self, detail: Detail) -> Result<Snapshot, EngineError> {
        if !self.is_team() {
            return Ok(self.refresh(&()));
        }
        if detail.has_any(&[Dimension::Branch]) {
            let cause = "the team's server has no branches: their names never leave a machine";
            return Err(EngineError::wrong_call(cause));
        }
        let snapshot = self.ask(|mut question| match detail {
            Detail::Calls if question.count()? > MOST_CALLS => Ok(None),
            Detail::Calls => question.calls(self.filter.time.clone()).map(Some),
            _ => question.sums(detail).map(Some),
        })?;
        snapshot.ok_or_else(|| {
            EngineError::WrongCall(format!(
                "this needs each call by itself, and more than {} match; choose a user, project or session, or get \
                 them all with `pawtrail export --team`",
                text::count(MOST_CALLS)
            ))
        })
    }

    /// Gives all of the team's calls that the filter takes, some at a time and in order of time.
    pub fn team_pages<E: From<EngineError>>(&self, mut each: impl FnMut(&Snapshot) -> Result<(), E>) -> Result<(), E> {
        self.ask(|mut question| {
            for time in question.pages(CALLS_IN_A_PAGE)? {
                if let Err(error) = each(&question.calls(time)?) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }

    /// Fails as a question would.
    pub fn check_team(&self) -> Result<(), EngineError> {
        self.ask(|_| Ok(()))
    }

    pub(crate) fn snapshot_of_nothing(&self) -> Snapshot {
        Rebuilt::new(&[], &self.price_list()).into_snapshot(self, &[])
    }

    fn ask<T>(&self, answer: impl FnOnce(Question) -> Result<T, TeamError>) -> Result<T, EngineError> {
        if let Some(path) = self.filter.projects.iter().find(|project| project.contains(['/', '\\'])) {
            let cause = format!("the team's server knows projects by name only, and `{path}` is a path");
            return Err(EngineError::WrongCall(cause));
        }
        let address = self.server(None)?;
        Server::connect(&address)
            .and_then(|mut server| answer(Question::new(self, server.read()?)?))
            .map_err(|error| failure(&address, error))
    }
}
