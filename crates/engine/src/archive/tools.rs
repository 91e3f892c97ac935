//! Which tools ran, and how often they failed.

use std::cmp::Reverse;

use itertools::Itertools;
use pawtrail_history::ToolCount;

use crate::{Archive, Engine, EngineError};

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ToolKey {
    Tool,
    /// An MCP server.
    Server,
    Agent,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Runs {
    pub calls: u64,
    pub failures: u64,
}

pub struct ToolReport {
    /// The most called first, each with its keys.
    pub rows: Vec<(Vec<Option<String>>, Runs)>,
    pub total: Runs,
}

impl ToolKey {
    fn of<'a>(self, count: &'a ToolCount) -> Option<&'a str> {
        match self {
            Self::Tool => Some(&count.tool),
            Self::Server => count.server(),
            Self::Agent => Some(count.agent.as_str()),
        }
    }
}

impl Runs {
    pub fn failure_rate(self) -> f64 {
        self.failures as f64 / self.calls as f64
    }

    fn plus(self, count: &ToolCount) -> Self {
        Self { calls: self.calls + count.calls, failures: self.failures + count.failures }
    }
}

impl Engine {
    pub fn tools(&self, archive: &Archive, by: &[ToolKey]) -> Result<ToolReport, EngineError> {
        let counts = archive.checked(archive.history.tools(&self.within(archive, &self.filter)))?;
        let keys = |count: &&ToolCount| by.iter().map(|key| key.of(count).map(String::from)).collect_vec();
        let rows = counts.iter().into_grouping_map_by(keys).fold(Runs::default(), |runs, _, count| runs.plus(count));
        Ok(ToolReport {
            rows: rows.into_iter().sorted_by_key(|(keys, runs)| (Reverse(*runs), keys.clone())).collect(),
            total: counts.iter().fold(Runs::default(), Runs::plus),
        })
    }
}
