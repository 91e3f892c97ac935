//! Which files were edited, and which tools ran.

use itertools::Itertools;
use pawtrail_model::{AgentId, Name, Role};

use crate::entries::{COLUMNS, IS_WITHIN};
use crate::threads::name;
use crate::{Entry, History, Result, Within};

/// One tool call's change to one file. A call that failed is none.
pub struct FileEdit<'a> {
    pub path: String,
    pub entry: Entry<'a>,
}

pub struct ToolCount<'a> {
    pub agent: &'a AgentId,
    pub tool: Name,
    pub calls: u64,
    pub failures: u64,
}

impl ToolCount<'_> {
    /// For a name like `mcp__SERVER__TOOL`.
    pub fn server(&self) -> Option<&str> {
        Some(self.tool.strip_prefix("mcp__")?.split_once("__")?.0)
    }
}

impl History {
    /// In order of time.
    pub fn edits<'a>(&self, within: &Within<'a>) -> Result<Vec<FileEdit<'a>>> {
        // The `+` keeps the planner to the few rows of `edit`.
        let query = format!(
            "SELECT {COLUMNS}, path FROM edit CROSS JOIN message ON id = message WHERE +{IS_WITHIN} ORDER BY at, id"
        );
        let edit = |row: &rusqlite::Row| {
            let path = row.get(9)?;
            Ok(Entry::from_row(row, within.threads)?.map(|entry| FileEdit { path, entry }))
        };
        let mut statement = self.connection.prepare(&query)?;
        Ok(statement.query_map(within.parameters(), edit)?.filter_map(rusqlite::Result::transpose).try_collect()?)
    }

    /// For each agent and tool, in no order.
    pub fn tools<'a>(&self, within: &Within<'a>) -> Result<Vec<ToolCount<'a>>> {
        let query =
            format!("SELECT thread, tool, failed FROM message WHERE role = {} AND +{IS_WITHIN}", Role::ToolCall as u8);
        let mut statement = self.connection.prepare(&query)?;
        let mut rows = statement.query(within.parameters())?;
        let mut counts = foldhash::HashMap::<_, (u64, u64)>::default();
        while let Some(row) = rows.next()? {
            let Some(thread) = within.threads.get(row.get(0)?) else { continue };
            let (calls, failures) = counts.entry((&thread.agent, name(row, 1)?.unwrap_or_default())).or_default();
            *calls += 1;
            *failures += u64::from(row.get::<_, bool>(2)?);
        }
        Ok(counts
            .into_iter()
            .map(|((agent, tool), (calls, failures))| ToolCount { agent, tool, calls, failures })
            .collect())
    }
}
