//! A chat of the command line: messages stored by their hashes, and a root that lists them.

use pawtrail_model::Moment;
use prost::Message as _;
use rusqlite::{Connection, OptionalExtension};
use serde::Deserialize;

use super::dialogue::{Dialogue, Keeper};
use crate::editors::path_of_uri;
use crate::read::json::{self, Raw, Text};
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source, database};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    agent_id: String,
    latest_root_blob_id: Option<String>,
    name: Option<String>,
    created_at: Option<i64>,
}

#[derive(prost::Message)]
struct RootBlob {
    #[prost(bytes = "vec", repeated, tag = "1")]
    messages: Vec<Vec<u8>>,
    #[prost(string, repeated, tag = "9")]
    folders: Vec<String>,
}

#[derive(Deserialize)]
struct Said<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    content: Option<Raw<'a>>,
}

pub struct ChatStore;

impl Reader for ChatStore {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        if sink.wants_conversation() {
            database::read_only(source.path, |connection| read_chat(connection, source, sink))?;
        }
        Ok(Progress::WHOLE)
    }
}

fn read_chat(connection: &Connection, source: &Source, sink: &mut Sink) -> Result<(), ReadError> {
    let bytes = |query: &str, key: &str| {
        connection.prepare_cached(query)?.query_row([key], |row| row.get::<_, Vec<u8>>(0)).optional()
    };
    let blob = |id: &str| bytes("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ? AND data NOT NULL", id);
    let Some(meta) = bytes("SELECT CAST(value AS BLOB) FROM meta WHERE key = ?", "0")? else { return Ok(()) };
    let meta: Meta = json::parse(&json::text_of(&hex::decode(meta).map_err(|_| Flaw::Missing("meta"))?))?;
    let Some(root) = blob(&meta.latest_root_blob_id.unwrap_or_default())? else { return Ok(()) };
    let root = RootBlob::decode(root.as_slice()).map_err(|_| Flaw::Missing("latestRootBlobId"))?;

    let began = meta.created_at.and_then(Moment::from_millis).unwrap_or_else(|| source.modified());
    let mut dialogue = Dialogue::new(&meta.agent_id, began);
    for (number, id) in (1..).zip(&root.messages) {
        let Some(data) = blob(&hex::encode(id))? else { continue };
        let text = json::text_of(&data);
        if let Some(said) = sink.unless_flawed(format_args!("message {number}"), json::parse::<Said>(&text)) {
            dialogue.take(&said.role, said.content.as_ref());
        }
    }
    let cwd = root.folders.first().map(|folder| path_of_uri(folder));
    dialogue.finish(Keeper::ChatStore, None, cwd.as_deref(), sink);
    sink.title(&meta.agent_id, &meta.name.unwrap_or_default(), false);
    Ok(())
}
