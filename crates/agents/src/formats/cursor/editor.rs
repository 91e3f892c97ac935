//! The editor's one large database. Its `ItemTable` holds the login, so only `cursorDiskKV` is read.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;
use pawtrail_model::{Moment, Role};
use rusqlite::{Connection, OptionalExtension};
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::dialogue::{Dialogue, Keeper, output_text};
use crate::editors::path_of_uri;
use crate::read::database::{self, Columns};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::{Extent, Progress, ReadError, Reader, Shape, Sink, Source, decode_cursor};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Composer<'a> {
    #[serde(borrow)]
    name: Option<Text<'a>>,
    created_at: Option<i64>,
    full_conversation_headers_only: Option<Vec<Header<'a>>>,
    conversation: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Header<'a> {
    #[serde(borrow, rename = "bubbleId")]
    id: Text<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bubble<'a> {
    #[serde(rename = "type")]
    kind: Option<u8>,
    #[serde(borrow)]
    text: Option<Text<'a>>,
    thinking: Option<Thinking<'a>>,
    created_at: Option<Raw<'a>>,
    tool_former_data: Option<Tool<'a>>,
}

#[derive(Deserialize)]
struct Thinking<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tool<'a> {
    #[serde(borrow)]
    name: Option<Text<'a>>,
    status: Option<Text<'a>>,
    raw_args: Option<Raw<'a>>,
    params: Option<Raw<'a>>,
    result: Option<Raw<'a>>,
}

pub struct EditorState;

impl Reader for EditorState {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    /// The cursor holds a hash of each conversation that was read to its end, so only changed ones are read again.
    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        if !sink.wants_conversation() {
            return Ok(Progress::WHOLE);
        }
        let read_before: BTreeSet<u64> = cursor.and_then(decode_cursor).unwrap_or_default();
        let folders = LazyCell::new(|| folders_by_conversation(&source.root.join("workspaceStorage")));
        let (mut read_now, modified) = (BTreeSet::new(), source.modified());
        database::read_only(source.path, |connection| {
            if !Columns::of(connection, "cursorDiskKV")?.exist() {
                return Ok(());
            }
            let query = "SELECT substr(key, length('composerData:') + 1), value FROM cursorDiskKV
                WHERE key > 'composerData:' AND key < 'composerData;'";
            let mut statement = connection.prepare(query)?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                let Some((id, text)) = database::text(row, 0).zip(database::text(row, 1)) else { continue };
                let hash = xxh3_64(id.as_bytes()) ^ xxh3_64(text.as_bytes());
                if read_before.contains(&hash) {
                    read_now.insert(hash);
                } else if let Some(composer) = sink.unless_flawed(&id, json::parse::<Composer>(&text)) {
                    let mut dialogue =
                        Dialogue::new(&id, composer.created_at.and_then(Moment::from_millis).unwrap_or(modified));
                    let is_settled = read_bubbles(connection, &id, &composer, &mut dialogue, sink)?;
                    read_now.extend(is_settled.then_some(hash));
                    dialogue.finish(Keeper::Editor, None, folders.get(&*id).map(String::as_str), sink);
                    sink.title(&id, filled(&composer.name).unwrap_or_default(), false);
                }
            }
            Ok(())
        })?;
        Ok(Progress::new(Extent::Whole, &read_now))
    }
}

/// Returns whether nothing is still to come.
fn read_bubbles(
    connection: &Connection,
    id: &str,
    composer: &Composer,
    dialogue: &mut Dialogue,
    sink: &mut Sink,
) -> rusqlite::Result<bool> {
    let mut statement = connection.prepare_cached("SELECT value FROM cursorDiskKV WHERE key = ?")?;
    let (mut is_settled, mut last_start) = (true, 0);
    let mut tell = |bubble: Bubble| {
        last_start = dialogue.messages.len();
        bubble.tell(dialogue)
    };
    for bubble in json::items::<Bubble>(&composer.conversation) {
        is_settled = tell(bubble);
    }
    for header in composer.full_conversation_headers_only.iter().flatten() {
        let key = format!("bubbleId:{id}:{}", &*header.id);
        let text = statement.query_row([key], |row| Ok(database::text(row, 0).map(String::from))).optional()?.flatten();
        let bubble = text.as_deref().and_then(|text| sink.unless_flawed(id, json::parse::<Bubble>(text)));
        is_settled = bubble.is_some_and(&mut tell);
    }
    // The text of an answer's bubble grows in place.
    let ends_in_answer = dialogue.messages.last().is_some_and(|(.., last)| last.role == Role::Answer);
    if ends_in_answer && sink.holds_back(dialogue.at) {
        dialogue.messages.truncate(last_start);
        return Ok(false);
    }
    Ok(is_settled)
}

impl Bubble<'_> {
    /// Returns whether it is finished.
    fn tell(&self, dialogue: &mut Dialogue) -> bool {
        const FROM_THE_USER: Option<u8> = Some(1);
        dialogue.at = json::moment(&json::string(&self.created_at)).unwrap_or(dialogue.at);
        let text = filled(&self.text).unwrap_or_default();
        if self.kind == FROM_THE_USER {
            dialogue.prompt(text);
            return true;
        }
        dialogue.say(
            Role::Thinking,
            self.thinking.as_ref().and_then(|thinking| filled(&thinking.text)).unwrap_or_default(),
        );
        dialogue.say(Role::Answer, text);
        let Some((tool, name)) = self.tool_former_data.as_ref().and_then(|tool| Some((tool, filled(&tool.name)?)))
        else {
            return true;
        };
        dialogue.call("", name, tool.raw_args.as_ref().filter(|raw| raw.get() != "\"\"").or(tool.params.as_ref()));
        let status = filled(&tool.status);
        let has_ended = matches!(status, Some("completed" | "error" | "cancelled") | None);
        if has_ended {
            dialogue.result("", status.is_some_and(|status| status != "completed"), output_text(tool.result.as_ref()));
        }
        has_ended
    }
}

/// A workspace that cannot be read costs its conversations only their folder.
fn folders_by_conversation(workspaces: &Path) -> HashMap<String, String> {
    let workspaces = std::fs::read_dir(workspaces).into_iter().flatten().flatten();
    workspaces.filter_map(|workspace| conversations_in(&workspace.path()).ok()).flatten().collect()
}

fn conversations_in(workspace: &Path) -> Result<Vec<(String, String)>, ReadError> {
    #[derive(Deserialize)]
    struct Workspace {
        folder: String,
    }
    let described: Workspace = json::parse(&json::read_document(&workspace.join("workspace.json"))?)?;
    let folder = path_of_uri(&described.folder);
    database::read_only(&workspace.join("state.vscdb"), |connection| {
        let query = "SELECT listed.value ->> 'composerId'
            FROM ItemTable, json_each(CAST(ItemTable.value AS TEXT), '$.allComposers') AS listed
            WHERE ItemTable.key IN ('composer.composerData', 'composer.composerHeaders')
                AND listed.value ->> 'composerId' NOT NULL";
        let mut statement = connection.prepare(query)?;
        Ok(statement.query_map([], |row| Ok((row.get(0)?, folder.clone())))?.collect::<Result<_, _>>()?)
    })
}
