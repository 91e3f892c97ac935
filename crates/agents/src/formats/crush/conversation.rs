use foldhash::HashMap;
use pawtrail_model::{Edit, Key, Name, Origin, Role};
use rusqlite::Connection;
use serde::Deserialize;

use super::FAMILY;
use crate::read::database::LastRow;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::table::{Row, Table};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Progress, ReadError, Sink, edits};

#[derive(Deserialize)]
struct Part<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    data: Data<'a>,
}

#[derive(Deserialize)]
struct Data<'a> {
    #[serde(borrow, alias = "thinking", alias = "content", alias = "output")]
    text: Option<Text<'a>>,
    #[serde(alias = "tool_call_id")]
    id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    #[serde(alias = "command")]
    input: Option<Raw<'a>>,
    is_error: Option<bool>,
    exit_code: Option<i64>,
}

/// An answer grows in place until it has a `finish` part, so the cursor also lists the rows to read again.
pub fn read(
    connection: &Connection,
    project: &Origin<&str>,
    parents: &HashMap<Name, Name>,
    cursor: Option<(LastRow, Vec<i64>)>,
    sink: &mut Sink,
) -> Result<Progress, ReadError> {
    let columns = ["id", "session_id", "role", "parts", "model", "provider", "is_summary_message", "created_at"];
    let messages = Table::required(connection, "messages", &columns)?;
    let (last, again) = cursor.unzip();
    let new = messages.new_rows("id", last)?;
    let mut running = Vec::new();
    let mut take = |row: &Row, sink: &mut Sink| {
        let (session, role, parts) = (row.needed("session_id")?, row.needed("role")?, row.needed("parts")?);
        if row.is_set("is_summary_message") || role == "system" {
            return Ok(());
        }
        let parts = json::parse::<Raw>(&parts)?;
        let parts = json::items::<Part>(&parts);
        if role == "assistant" && !parts.iter().any(|part| &*part.r#type == "finish") {
            running.push(row.rowid);
            return Ok(());
        }
        let (parent, model, provider) = (parents.get(&*session), row.text("model"), row.text("provider"));
        let origin = Origin {
            session: parent.map_or(&*session, Name::as_str),
            subagent: parent.map(|_| &*session),
            model: model.as_deref(),
            provider: provider.as_deref(),
            ..project.clone()
        };
        let at = row.moment("created_at").ok_or(Flaw::Missing("created_at"))?;
        let said = Utterance { origin: &origin, at, identity: Key::of(FAMILY, row.needed("id")?) };
        let speaker = if role == "user" { Role::Prompt } else { Role::Answer };
        parts.iter().for_each(|part| read_part(part, speaker, &said, connection, sink));
        Ok(())
    };
    messages.each_of(again.into_iter().flatten().filter(|rowid| *rowid <= new.after), sink, &mut take)?;
    messages.each("WHERE rowid > ? ORDER BY created_at, rowid", [new.after], sink, &mut take)?;
    Ok(Progress::new(new.extent, &(new.last, running)))
}

fn read_part(Part { r#type, data }: &Part, speaker: Role, said: &Utterance, connection: &Connection, sink: &mut Sink) {
    let [text, id, name] = [&data.text, &data.id, &data.name].map(|text| filled(text).unwrap_or_default());
    match &**r#type {
        "text" => said.say(speaker, text, sink),
        "reasoning" => said.say(Role::Thinking, text, sink),
        "tool_call" => {
            let written = data.input.as_ref().filter(|_| name == "write");
            let edit = written.and_then(|input| overwriting(input, said.origin, connection));
            said.call(id, name, data.input.as_ref(), Vec::from_iter(edit), sink);
        }
        "tool_result" => said.result(id, data.is_error == Some(true), text, sink),
        "shell_command" => {
            said.call(r#type, r#type, data.input.as_ref(), Vec::new(), sink);
            said.result(r#type, data.exit_code.is_some_and(|code| code != 0), text, sink);
        }
        _ => {}
    }
}

/// A `write` gives only the new content. The `files` table has the version before it.
fn overwriting(input: &Raw, origin: &Origin<&str>, connection: &Connection) -> Option<Edit> {
    #[derive(Deserialize)]
    struct Written {
        file_path: String,
        content: String,
    }
    const BEFORE: &str = "WITH own AS (SELECT * FROM files WHERE session_id = ?1 AND path IN (?2, ?3 || '/' || ?2))
        SELECT content FROM own WHERE version < (SELECT min(version) FROM own WHERE content = ?4)
        ORDER BY version DESC LIMIT 1";
    let Written { file_path, content } = json::parse(&json::string(input)?).ok()?;
    let values = (origin.subagent.unwrap_or(origin.session), &file_path, origin.cwd, &content);
    let before = connection.prepare_cached(BEFORE).ok()?.query_row(values, |row| row.get(0)).ok()?;
    Some(edits::between(&file_path, Some(before), Some(content)))
}
