mod conversation;

use conversation::read_conversation;
use foldhash::HashMap;
use pawtrail_model::{Call, Key, Moment, Name, Origin};
use serde::Deserialize;

use super::trees::Trees;
use super::{ANSWER_FIELDS, FAMILY, Metrics, session_scope, title_scope};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::table::{Row, Table};
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source, any_time, database, decode_cursor};

pub struct Nodes;

#[derive(Default)]
struct Session {
    cwd: Option<Name>,
    model: Option<Name>,
    created: Option<i64>,
}

#[derive(Deserialize)]
struct ChatMessage<'a> {
    #[serde(borrow)]
    message_id: Option<Text<'a>>,
    role: Text<'a>,
    content: Option<Raw<'a>>,
    thinking: Option<Raw<'a>>,
    tool_calls: Option<Raw<'a>>,
    tool_call_id: Option<Text<'a>>,
    metadata: Option<Metadata<'a>>,
}

#[derive(Default, Deserialize)]
struct Metadata<'a> {
    #[serde(borrow)]
    request_id: Option<Text<'a>>,
    created_at: Option<Raw<'a>>,
    generation_model: Option<Text<'a>>,
    metrics: Option<Watched<Metrics>>,
    is_user_input: Option<bool>,
    extensions: Option<Raw<'a>>,
}

impl Reader for Nodes {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let columns = ["id", "working_directory", "title", "model", "created_at", "main_chain_id", "hidden"];
            let table = Table::required(connection, "sessions", &columns)?;
            let nodes = Table::required(connection, "message_nodes", &["session_id", "chat_message", "created_at"])?;
            let (last_node, stamps) = cursor.and_then(decode_cursor).unzip();
            let new = nodes.new_rows("session_id || node_id", last_node)?;
            let moved = table.changed_rows("id || ' ' || quote(main_chain_id)", "created_at", stamps)?;

            let mut sessions = HashMap::<Name, Session>::default();
            table.each("", [], sink, |row, sink| {
                let (id, title) = (row.needed("id")?, row.text("title"));
                title.iter().for_each(|title| sink.claim(title_scope(title), 0));
                title.filter(|_| !row.is_set("hidden")).iter().for_each(|title| sink.title(&id, title, false));
                let (cwd, model, created) =
                    (row.name("working_directory"), row.name("model"), row.integer("created_at"));
                sessions.insert(id.into(), Session { cwd, model, created });
                Ok(())
            })?;
            nodes.each("WHERE rowid > ?", [new.after], sink, |row, sink| {
                let may_be_answer = row
                    .bytes("chat_message")
                    .is_none_or(|bytes| memchr::memmem::find(bytes, b"\"assistant\"").is_some());
                if may_be_answer { read_node(row, &sessions, sink, count) } else { Ok(()) }
            })?;

            if sink.wants_conversation() {
                let mut ends = Vec::new();
                table.each_of(moved.rowids, sink, |row, _| {
                    ends.extend(row.name("id").zip(row.integer("main_chain_id")).filter(|_| !row.is_set("hidden")));
                    Ok(())
                })?;
                for (session, end) in ends {
                    read_conversation(Trees::of(connection, &session)?, end, &nodes, &sessions, sink)?;
                }
            }
            Ok(Progress::new(new.extent, &(new.last, moved.stamps)))
        })
    }
}

fn read_node(
    row: &Row,
    sessions: &HashMap<Name, Session>,
    sink: &mut Sink,
    take: impl FnOnce(&ChatMessage, &Metadata, &Origin<&str>, Moment, &mut Sink) -> Result<(), Flaw>,
) -> Result<(), Flaw> {
    let (id, stored) = (row.needed("session_id")?, row.needed("chat_message")?);
    let mut message: ChatMessage = json::parse(&stored)?;
    let metadata = message.metadata.take().unwrap_or_default();
    let at =
        any_time::from_json(&metadata.created_at).or(row.moment("created_at")).ok_or(Flaw::Missing("created_at"))?;
    let unknown = Session::default();
    let session = sessions.get(&*id).unwrap_or(&unknown);
    let origin = Origin {
        session: &*id,
        model: filled(&metadata.generation_model).or(session.model.as_deref()),
        cwd: session.cwd.as_deref(),
        precedence: session.created.unwrap_or(i64::MAX),
        ..Origin::default()
    };
    take(&message, &metadata, &origin, at, sink)
}

fn count(
    message: &ChatMessage,
    metadata: &Metadata,
    origin: &Origin<&str>,
    at: Moment,
    sink: &mut Sink,
) -> Result<(), Flaw> {
    if &*message.role != "assistant" {
        return Ok(());
    }
    let metrics = metadata.metrics.as_ref();
    let present = [
        metadata.request_id.is_some(),
        metadata.generation_model.is_some(),
        metrics.is_some_and(|metrics| metrics.input_tokens.is_some()),
        metrics.is_some_and(|metrics| metrics.output_tokens.is_some()),
    ];
    let sighting = sink.saw(&ANSWER_FIELDS, at, None, &present);
    metrics.iter().for_each(|metrics| metrics.report_to(sighting));
    if let Some(tokens) = metrics.map(|metrics| metrics.tokens()).filter(|tokens| !tokens.is_zero()) {
        let id = filled(&metadata.request_id).or(filled(&message.message_id)).ok_or(Flaw::Missing("message_id"))?;
        sink.claim(session_scope(origin.session), 0);
        sink.call(origin, Call::new(Key::of(FAMILY, id), at, tokens));
    }
    Ok(())
}
