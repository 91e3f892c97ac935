//! Short names that still tell things apart.

use itertools::Itertools;
use pawtrail_report::{Row, project_name};

/// Shows projects by name, with as many folders above as tell two of one name apart.
pub struct ProjectNames<'a>(Vec<&'a str>);

impl<'a> ProjectNames<'a> {
    pub fn of(totals: &Row<'a>) -> Self {
        let projects = totals.distinct(|part| part.project).into_iter().flatten();
        let namesakes = projects.into_group_map_by(|path| project_name(path));
        Self(namesakes.into_values().filter(|paths| paths.len() > 1).flatten().collect())
    }

    pub fn shown<'p>(&self, path: &'p str) -> &'p str {
        let mut endings =
            path.rmatch_indices(['/', '\\']).map(|(place, _)| &path[place + 1..]).filter(|end| !end.is_empty());
        let is_unique = |ending: &&str| !self.0.iter().any(|other| *other != path && other.ends_with(ending));
        if self.0.contains(&path) { endings.find(is_unique).unwrap_or(path) } else { project_name(path) }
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
