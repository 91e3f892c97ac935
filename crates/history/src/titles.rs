//! Sessions' titles.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use pawtrail_model::Name;

use crate::entries::IS_WITHIN;
use crate::threads::name;
use crate::{History, Result, Within};

#[derive(Default)]
pub struct Titles(HashMap<(Name, Name), String>);

pub struct StoredTitle {
    pub text: String,
    /// By the user or a model, and not just the start of the first prompt.
    pub is_given: bool,
}

impl Titles {
    pub fn get(&self, agent: &str, session: &str) -> Option<&str> {
        self.0.get(&(agent.into(), session.into())).map(String::as_str)
    }
}

impl History {
    pub fn title_of(&self, agent: &str, session: &str) -> Result<Option<StoredTitle>> {
        let query = "SELECT text, rank > 0 FROM title WHERE agent = ?1 AND session = ?2 AND text != ''";
        let title = |row: &rusqlite::Row| Ok(StoredTitle { text: row.get(0)?, is_given: row.get(1)? });
        Ok(self.connection.prepare_cached(query)?.query_map([agent, session], title)?.next().transpose()?)
    }

    pub fn titles(&self) -> Result<Titles> {
        let title = |row: &rusqlite::Row| Ok((session_in(row)?, row.get(2)?));
        let mut statement = self.connection.prepare("SELECT agent, session, text FROM title WHERE text != ''")?;
        Ok(Titles(statement.query_map([], title)?.collect::<rusqlite::Result<_>>()?))
    }

    /// Those that tell of nothing outside `within`. One that was given may tell of any part of its session, and a fork
    /// inherits it.
    pub fn titles_within(&self, within: &Within) -> Result<Titles> {
        let mut titles = self.titles()?;
        if within.is_everything() {
            return Ok(titles);
        }
        let has = |condition| format!("EXISTS (SELECT 1 FROM message WHERE thread = thread.id AND {condition})");
        let query = format!(
            "SELECT id FROM thread WHERE id NOT IN (SELECT value FROM json_each(?1)) OR {} OR {}",
            has("at < ?2"),
            has("at >= ?3")
        );
        let mut statement = self.connection.prepare(&query)?;
        let outside: Vec<i64> = statement.query_map(within.parameters(), |row| row.get(0))?.try_collect()?;
        let outside: HashSet<_> = outside
            .into_iter()
            .filter_map(|id| within.threads.get(id))
            .map(|thread| (Name::new(thread.agent.as_str()), thread.session.clone()))
            .collect();

        let query = format!(
            "SELECT agent, session, rank > 0, EXISTS (SELECT 1 FROM message WHERE key = prompt AND {IS_WITHIN})
             FROM title"
        );
        let mut statement = self.connection.prepare(&query)?;
        let (mut rows, mut withheld) = (statement.query(within.parameters())?, HashSet::<String>::default());
        while let Some(row) = rows.next()? {
            let (session, is_given, has_prompt_within): (_, bool, bool) = (session_in(row)?, row.get(2)?, row.get(3)?);
            if is_given && outside.contains(&session) {
                withheld.extend(titles.0.remove(&session));
            } else if !is_given && !has_prompt_within {
                titles.0.remove(&session);
            }
        }
        titles.0.retain(|_, title| !inheritable(title).any(|start| withheld.contains(start)));
        Ok(titles)
    }
}

fn session_in(row: &rusqlite::Row) -> rusqlite::Result<(Name, Name)> {
    Ok((name(row, 0)?.unwrap_or_default(), name(row, 1)?.unwrap_or_default()))
}

/// What the title of its parent may be, if it is a fork's: the same, or that with `(fork #1)` or `#2` after it.
pub(crate) fn inheritable(title: &str) -> impl Iterator<Item = &str> {
    let ends = [" (", " #"].into_iter().flat_map(|mark| title.match_indices(mark));
    ends.map(|(end, _)| &title[..end]).chain([title])
}
