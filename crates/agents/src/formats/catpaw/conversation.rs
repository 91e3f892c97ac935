//! The prompts, answers and tool calls of the sessions that are not deleted.

use foldhash::{HashMap, HashSet};
use pawtrail_model::{Key, Origin, Role};
use rusqlite::Connection;
use serde::Deserialize;

use super::{FAMILY, Place, time_of};
use crate::read::database::{Columns, text};
use crate::read::json::{self, Raw};
use crate::read::tags::without_blocks;
use crate::read::tools::text_of_content;
use crate::read::utterance::{Draft, Utterance};
use crate::{ReadError, Sink};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    #[serde(borrow)]
    content: Option<Raw<'a>>,
    reasoning: Option<Raw<'a>>,
    finished: Option<Raw<'a>>,
    tool_name: Option<Raw<'a>>,
    tool_result: Option<Raw<'a>>,
    model_data: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct WithContent<'a> {
    #[serde(borrow)]
    content: Raw<'a>,
}

pub fn read(connection: &Connection, place: &Place, sink: &mut Sink) -> Result<(), ReadError> {
    let deleted = deleted_conversations(connection)?;
    let mut statement = connection.prepare(
        "SELECT conversation_id, message_id, role, payload, seq, created_at_ms, updated_at_ms FROM ui_sdk_messages
        WHERE (conversation_id, seq) IN (
            SELECT conversation_id,
                first_value(seq) OVER (PARTITION BY conversation_id, message_id ORDER BY updated_at_ms DESC, seq DESC)
            FROM ui_sdk_messages)
        ORDER BY conversation_id, seq",
    )?;
    let (mut rows, mut workspaces) = (statement.query([])?, HashMap::<String, String>::default());
    while let Some(row) = rows.next()? {
        let [session, id, role, payload] = [0, 1, 2, 3].map(|column| text(row, column).unwrap_or_default());
        if deleted.contains(&*session) {
            continue;
        }
        let (seq, at) = (row.get::<_, i64>("seq")?, time_of(row));
        let Some(payload) = sink.unless_flawed(format_args!("seq {seq}"), json::parse::<Payload>(&payload)) else {
            continue;
        };
        let identity = Key::of(FAMILY, ("message", place.edition.folder, place.file_name, &session, &id));
        let messages = match &*role {
            "user" => {
                let (typed, workspace) = without_sandbox(text_of_content(&payload.content));
                workspaces.extend(workspace.map(|path| (session.to_string(), path)));
                vec![Draft::text(Role::Prompt, typed)]
            }
            "assistant" if json::loosely(&payload.finished) != Some(false) => vec![
                Draft::text(Role::Thinking, inner_content(&payload.reasoning)),
                Draft::text(Role::Answer, text_of_content(&payload.content)),
            ],
            "tool" => {
                let Some(result) = &payload.tool_result else { continue };
                let name = json::string(&payload.tool_name).unwrap_or_default();
                vec![
                    Draft::call(&id, &name, inner_content(&payload.model_data)),
                    Draft::result(&id, false, readable(result)),
                ]
            }
            _ => continue,
        };
        let origin =
            Origin { session: &*session, cwd: workspaces.get(&*session).map(|path| &**path), ..Origin::default() };
        messages.into_iter().for_each(|draft| Utterance { origin: &origin, at, identity }.send(draft, sink));
    }

    let columns = Columns::of(connection, "sessions")?.select(&["conversation_id", "title"]);
    let mut statement = connection.prepare(&format!("SELECT {columns} FROM sessions"))?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        if let Some((session, title)) = text(row, 0).filter(|session| !deleted.contains(&**session)).zip(text(row, 1)) {
            sink.title(&session, &title, false);
        }
    }
    Ok(())
}

fn deleted_conversations(connection: &Connection) -> rusqlite::Result<HashSet<String>> {
    if !Columns::of(connection, "deleted_sessions")?.exist() {
        return Ok(HashSet::default());
    }
    let query =
        "SELECT coalesce(conversation_id, session_id) FROM deleted_sessions LEFT JOIN sessions ON id = session_id";
    connection.prepare(query)?.query_map([], |row| Ok(text(row, 0).unwrap_or_default().into_owned()))?.collect()
}

fn inner_content(holder: &Option<Raw>) -> String {
    json::loosely::<WithContent>(holder).map(|holder| readable(&holder.content)).unwrap_or_default()
}

/// The text of a value, or its JSON if it is of a shape that holds none.
fn readable(value: &Raw) -> String {
    let text = text_of_content(value);
    if text.is_empty() && value.get().starts_with(['{', '[']) { value.get().into() } else { text }
}

/// What the person typed, and the working directory if an injected block names it.
fn without_sandbox(prompt: String) -> (String, Option<String>) {
    let (typed, blocks) = without_blocks(&prompt, "<sandbox_context>", "</sandbox_context>");
    let mut lines = blocks.iter().rev().flat_map(|block| block.lines());
    let workspace = lines.find_map(|line| line.trim().strip_prefix("Workspace directory:"));
    (typed.trim().to_owned(), workspace.map(|path| path.trim().to_owned()))
}
