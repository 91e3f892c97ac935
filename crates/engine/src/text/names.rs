//! Short names that still tell things apart.

use itertools::Itertools;
use pawtrail_model::Role;
use pawtrail_report::{Dimension, Row, project_name};

use super::printable;
use crate::Engine;

impl Engine {
    /// The id itself for an agent that is not known here, such as another machine's plugin.
    pub fn agent_label<'a>(&self, id: &'a str) -> &'a str {
        self.agents.iter().find(|agent| agent.id == id).map_or(id, |agent| agent.label)
    }

    /// What a report's key is called.
    pub fn key_name<'k>(&self, dimension: Dimension, key: &'k str, projects: &ProjectNames) -> &'k str {
        match dimension {
            Dimension::Agent => self.agent_label(key),
            Dimension::Project => projects.shown(key),
            _ => key,
        }
    }
}

pub fn speaker(role: Role, tool: Option<&str>) -> String {
    let name = match role {
        Role::Prompt => "You",
        Role::Task => "Task",
        Role::Answer => "Agent",
        Role::Thinking => "Thinking",
        Role::ToolCall | Role::ToolResult => tool.unwrap_or("Tool"),
    };
    printable(name).into()
}

/// Shows projects by name, with as many folders above as tell two of one name apart.
pub struct ProjectNames(Vec<String>);

impl ProjectNames {
    pub fn of(totals: &Row) -> Self {
        Self::among(totals.distinct(|part| part.project).into_iter().flatten())
    }

    pub fn among<'a>(projects: impl IntoIterator<Item = &'a str>) -> Self {
        let namesakes = projects.into_iter().into_group_map_by(|path| project_name(path));
        Self(namesakes.into_values().filter(|paths| paths.len() > 1).flatten().map(Into::into).collect())
    }

    pub fn shown<'p>(&self, path: &'p str) -> &'p str {
        let mut endings =
            path.rmatch_indices(['/', '\\']).map(|(place, _)| &path[place + 1..]).filter(|end| !end.is_empty());
        let is_unique = |ending: &&str| !self.0.iter().any(|other| other != path && other.ends_with(ending));
        if self.0.iter().any(|own| own == path) { endings.find(is_unique).unwrap_or(path) } else { project_name(path) }
    }
}

/// Shows each id by a start that no other in the table has.
pub struct ShortIds<'a>(Vec<&'a str>);

impl<'a> ShortIds<'a> {
    pub fn of(ids: impl Iterator<Item = &'a str>) -> Self {
        Self(ids.sorted_unstable().dedup().collect())
    }

    pub fn shown<'i>(&self, id: &'i str) -> &'i str {
        const SHORTEST: usize = 8;
        let place = self.0.partition_point(|other| *other < id);
        let neighbours = [place.wrapping_sub(1), place + 1].into_iter().filter_map(|place| self.0.get(place));
        let shared = neighbours.map(|other| id.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count()).max();
        &id[..id.ceil_char_boundary(SHORTEST.max(shared.unwrap_or_default() + 1))]
    }
}
