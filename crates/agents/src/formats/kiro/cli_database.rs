//! The CLI's older store, with a row for each conversation and folder. Its other tables may hold the login.

use foldhash::HashSet;
use pawtrail_model::{Moment, Origin, Role};
use serde::Deserialize;

use super::cli_files::ModelInfo;
use super::{edits, turn_identity};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::table::{Row, Table};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Progress, ReadError, Reader, Shape, Sink, Source, database, decode_cursor};

pub struct Conversations;

#[derive(Deserialize)]
struct Conversation<'a> {
    model_info: Option<ModelInfo>,
    #[serde(borrow)]
    history: Raw<'a>,
}

#[derive(Deserialize)]
struct Exchange<'a> {
    #[serde(borrow)]
    user: User<'a>,
    assistant: Variant<'a>,
    request_metadata: Option<Request<'a>>,
}

#[derive(Deserialize)]
struct User<'a> {
    #[serde(borrow)]
    content: Variant<'a>,
}

#[derive(Deserialize)]
struct Variant<'a> {
    #[serde(
        borrow,
        rename = "Prompt",
        alias = "ToolUseResults",
        alias = "CancelledToolUses",
        alias = "Response",
        alias = "ToolUse"
    )]
    body: Body<'a>,
}

#[derive(Deserialize)]
struct Body<'a> {
    #[serde(borrow, alias = "prompt")]
    content: Option<Text<'a>>,
    tool_uses: Option<Raw<'a>>,
    tool_use_results: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    model_id: Option<Text<'a>>,
    request_start_timestamp_ms: Option<i64>,
    stream_end_timestamp_ms: Option<i64>,
}

#[derive(Deserialize)]
struct ToolUse<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    name: Text<'a>,
    args: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct ToolResult<'a> {
    #[serde(borrow)]
    tool_use_id: Text<'a>,
    content: Vec<Output<'a>>,
    status: Text<'a>,
}

#[derive(Deserialize)]
struct Output<'a> {
    #[serde(borrow, rename = "Text")]
    text: Option<Text<'a>>,
    #[serde(rename = "Json")]
    json: Option<Raw<'a>>,
}

impl Reader for Conversations {
    fn shape(&self) -> Shape {
        Shape::Database
    }

    fn read(&self, source: &Source, cursor: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        database::read_only(source.path, |connection| {
            let table =
                Table::optional(connection, "conversations_v2", &["key", "conversation_id", "value", "created_at"])?;
            let changed = table.changed_rows(
                "conversation_id || updated_at",
                "updated_at DESC",
                cursor.and_then(decode_cursor),
            )?;
            let mut seen = HashSet::default();
            table.each_of(changed.rowids, sink, |row, sink| {
                let is_newest = seen.insert(row.name("conversation_id"));
                if is_newest { read_conversation(row, sink) } else { Ok(()) }
            })?;
            Ok(Progress::new(changed.extent, &changed.stamps))
        })
    }
}

fn read_conversation(row: &Row, sink: &mut Sink) -> Result<(), Flaw> {
    let (id, cwd, value) = (row.needed("conversation_id")?, row.text("key"), row.needed("value")?);
    let conversation: Conversation = json::parse(&value)?;
    let (mut turn, mut at) = (0, row.moment("created_at").ok_or(Flaw::Missing("created_at"))?);
    for exchange in json::items::<Exchange>(&conversation.history) {
        let (asked, answered) = (exchange.user.content.body, exchange.assistant.body);
        let request = exchange.request_metadata.unwrap_or_default();
        let model = filled(&request.model_id).or_else(|| conversation.model_info.as_ref()?.model_id.as_deref());
        let origin = Origin { session: &*id, model, cwd: cwd.as_deref(), ..Origin::default() };
        turn += u32::from(asked.content.is_some());
        at = request.request_start_timestamp_ms.and_then(Moment::from_millis).unwrap_or(at);
        let said = Utterance { origin: &origin, at, identity: turn_identity(&id, turn) };
        for result in json::items::<ToolResult>(&asked.tool_use_results) {
            let parts =
                result.content.iter().filter_map(|part| part.text.as_deref().or(part.json.as_ref().map(Raw::get)));
            said.result(&result.tool_use_id, &*result.status == "Error", &parts.collect::<Vec<_>>().join("\n"), sink);
        }
        said.say(Role::Prompt, filled(&asked.content).unwrap_or_default(), sink);

        at = request.stream_end_timestamp_ms.and_then(Moment::from_millis).unwrap_or(at);
        let said = Utterance { at, ..said };
        said.say(Role::Answer, filled(&answered.content).unwrap_or_default(), sink);
        for call in json::items::<ToolUse>(&answered.tool_uses) {
            said.call(&call.id, &call.name, call.args.as_ref(), edits(&call.name, call.args.as_ref()), sink);
        }
    }
    Ok(())
}
