//! Warp's agent: running totals for each conversation, and its messages as protobuf.
//!
//! The file also holds shell history and account data, so only the agent's own three tables are read.

mod account;
mod fork;
mod query;
mod task;
mod usage;

use account::Account;
use foldhash::HashMap;
use pawtrail_model::{Moment, Name, Origin};
use serde::Deserialize;

use super::tokscale;
use crate::read::table::{Stamps, Table};
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source, database, decode_cursor, json};
use crate::{Agent, Evidence, Fields, Files, Platform, Root, Store};

const FAMILY: &str = "warp";

pub const WARP: Agent = Agent {
    id: "warp",
    label: "Warp",
    stores: &[Store {
        roots: &[
            Root::xdg_state("warp-terminal").on(&[Platform::Linux]),
            Root::home("Library/Group Containers/2BBY89MBSN.dev.warp/Library/Application Support/dev.warp.Warp-{Stable,Preview}")
                .on(&[Platform::Macos]),
            Root::local_app_data("warp/Warp/data"),
        ],
        files: &[Files::new("warp.sqlite", &Conversations), Files::new("tui/warp.sqlite", &Conversations)],
    }, Store { roots: tokscale::cache!("warp-cache"), files: &[Files::new("usage.json", &Account)] }],
    fields: &[&USAGE_FIELDS],
    caveats: &[
        "It keeps sums for its last 200 conversations. One that used several models has no model, and so no price.",
        "Older conversations have only credits and a total that is not split into buckets.",
        "A continued fork counts beyond what it copied, where that is known. Reports mark it as unclear either way.",
        "The account's spend that tokscale has fetched counts only if no conversation has usage.",
    ],
    evidence: Evidence::AgentSource,
    ..Agent::DEFAULTS
};

const USAGE_FIELDS: Fields = Fields { kind: "conversation", names: &["credits_spent", "token_usage"] };

struct Conversations;

#[derive(Default, Deserialize)]
struct Summary {
    title: Option<String>,
    initial_query: Option<String>,
    initial_working_directory: Option<Name>,
}

/// A row of `agent_conversations`.
struct Saved {
    id: Name,
    at: Moment,
    summary: Summary,
    data: usage::Data,
}

#[derive(Default)]
struct Conversation {
    /// A fork does not copy the rows that this is taken from.
    first_asked: Option<Moment>,
    parent: Option<Name>,
    cwd: Option<Name>,
}

impl Conversation {
    fn origin<'a>(&'a self, id: &'a str) -> Origin<&'a str> {
        let (session, subagent) = (self.parent.as_deref().unwrap_or(id), self.parent.as_ref().map(|_| id));
        Origin { session, subagent, cwd: self.cwd.as_deref(), ..Origin::default() }
    }
}

impl Reader for Conversations {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let mut all = HashMap::<Name, Conversation>::default();
            let columns = ["conversation_id", "working_directory", "start_ts"];
            Table::optional(connection, "ai_queries", &columns)?.each("", [], sink, |row, _| {
                let conversation = all.entry(row.name("conversation_id").unwrap_or_default()).or_default();
                conversation.cwd = conversation.cwd.take().or_else(|| row.name("working_directory"));
                conversation.first_asked = conversation.first_asked.or_else(|| row.moment("start_ts"));
                Ok(())
            })?;

            let (columns, mut saved) =
                (["conversation_id", "conversation_data", "last_modified_at", "summary"], Vec::new());
            Table::optional(connection, "agent_conversations", &columns)?.each("", [], sink, |row, sink| {
                let (id, data) = (Name::from(row.needed("conversation_id")?), row.needed("conversation_data")?);
                let mut summary: Summary =
                    row.text("summary").and_then(|text| json::parse(&text).ok()).unwrap_or_default();
                let mut data: usage::Data = json::parse(&data)?;
                let conversation = all.entry(id.clone()).or_default();
                conversation.parent = data.parent_conversation_id.take();
                conversation.cwd = summary.initial_working_directory.take().or(conversation.cwd.take());
                if conversation.parent.is_none() {
                    sink.title(&id, summary.title.as_deref().unwrap_or_default(), false);
                }
                let at = row.moment("last_modified_at").ok_or(Flaw::Missing("last_modified_at"))?;
                saved.push(Saved { id, at, summary, data });
                Ok(())
            })?;
            saved.iter().for_each(|one| one.count(&all[&one.id], &saved, sink));
            if sink.batch.has_usage() {
                sink.claim(account::scope(), 0);
            }
            if !sink.wants_conversation() {
                return Ok(Progress::WHOLE);
            }

            let (read_tasks, read_queries) = cursor.and_then(decode_cursor::<(Stamps, Stamps)>).unzip();
            let tasks = Table::optional(connection, "agent_tasks", &["conversation_id", "task", "last_modified_at"])?;
            let changed = tasks.changed_rows("task_id || ' ' || octet_length(task)", "rowid", read_tasks)?;
            tasks.each_of(changed.rowids, sink, |row, sink| {
                let id = row.needed("conversation_id")?;
                let origin = all.entry(id.as_ref().into()).or_default().origin(&id);
                task::read(row.bytes("task").unwrap_or_default(), origin, row.moment("last_modified_at"), sink)
            })?;
            let queries = query::read(connection, &all, read_queries, sink)?;
            Ok(Progress::new(changed.extent, &(changed.stamps, queries)))
        })
    }
}
