//! Warp keeps its prompts far longer than their conversations.

use foldhash::{HashMap, HashSet};
use pawtrail_model::{Key, Name, Role};
use rusqlite::Connection;
use serde::Deserialize;

use super::{Conversation, FAMILY};
use crate::read::database::Columns;
use crate::read::json::{self, Raw};
use crate::read::table::{Stamps, Table};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, ReadError, Sink};

const TABLE: &str = "ai_queries";

#[derive(Deserialize)]
struct Input {
    #[serde(rename = "Query")]
    query: Query,
}

#[derive(Deserialize)]
struct Query {
    text: String,
}

/// Each row is looked at once, so a prompt that was taken from its task does not come again when the task is deleted.
pub fn read(
    connection: &Connection,
    all: &HashMap<Name, Conversation>,
    before: Option<Stamps>,
    sink: &mut Sink,
) -> Result<Stamps, ReadError> {
    let mut with_tasks = HashSet::default();
    Table::optional(connection, "agent_tasks", &["conversation_id"])?.each("", [], sink, |row, _| {
        with_tasks.extend(row.name("conversation_id"));
        Ok(())
    })?;
    let queries = Table::optional(connection, TABLE, &["conversation_id", "start_ts", "input", "output_status"])?;
    let stamp = Columns::of(connection, TABLE)?.select(&["conversation_id", "start_ts", "output_status"]);
    let changed = queries.changed_rows(&format!("concat({stamp})"), "rowid", before)?;
    queries.each_of(changed.rowids, sink, |row, sink| {
        let id = row.name("conversation_id").unwrap_or_default();
        // Its task may still be saved.
        if with_tasks.contains(&id) || row.text("output_status").as_deref() == Some("\"Pending\"") {
            return Ok(());
        }
        let at = row.moment("start_ts").ok_or(Flaw::Missing("start_ts"))?;
        let said = Utterance { origin: &all[&id].origin(&id), at, identity: Key::of(FAMILY, (&id, at)) };
        for Input { query } in json::items(&json::parse::<Raw>(&row.needed("input")?)?) {
            said.say(Role::Prompt, &query.text, sink);
        }
        Ok(())
    })?;
    Ok(changed.stamps)
}
