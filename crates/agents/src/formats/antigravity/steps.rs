//! The prompts and answers in a database's steps.

use pawtrail_model::{Moment, Origin, Role};
use prost::Message;
use rusqlite::Connection;

use super::{edits, step_identity};
use crate::read::json::{self, Raw};
use crate::read::table::Table;
use crate::read::utterance::Utterance;
use crate::read::{Flaw, ReadError, Sink, protobuf};

/// Of type 14 or 15. The last one's text can still grow, unless its status is 3.
const FINISHED_TALK: &str =
    "WHERE step_type IN (14, 15) AND (status = 3 OR idx < (SELECT max(idx) FROM steps)) ORDER BY idx";

#[derive(Message)]
struct Payload {
    #[prost(message, required, tag = "19")]
    prompt: Prompt,
    #[prost(message, required, tag = "20")]
    answer: Answer,
}

#[derive(Message)]
struct Prompt {
    #[prost(string, tag = "1")]
    query: String,
    #[prost(string, tag = "2")]
    text: String,
}

#[derive(Message)]
struct Answer {
    #[prost(string, tag = "1")]
    text: String,
    #[prost(string, tag = "3")]
    thinking: String,
    #[prost(message, repeated, tag = "7")]
    calls: Vec<ToolCall>,
}

#[derive(Message)]
struct ToolCall {
    #[prost(string, tag = "2")]
    name: String,
    #[prost(string, tag = "3")]
    arguments: String,
}

pub fn read(
    connection: &Connection,
    origin: &Origin<&str>,
    time_of: impl Fn(i64) -> Option<Moment>,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    Table::optional(connection, "steps", &["idx", "step_payload"])?.each(FINISHED_TALK, [], sink, |row, sink| {
        let Payload { prompt, answer } =
            protobuf::decode("step_payload", row.bytes("step_payload").unwrap_or_default())?;
        let step = row.integer("idx").unwrap_or(row.rowid);
        let identity = step_identity(origin.subagent.unwrap_or(origin.session), step);
        let said = Utterance { origin, at: time_of(step).ok_or(Flaw::Missing("time"))?, identity };
        said.say(Role::Prompt, if prompt.text.is_empty() { &prompt.query } else { &prompt.text }, sink);
        said.say(Role::Thinking, &answer.thinking, sink);
        said.say(Role::Answer, &answer.text, sink);
        for (place, call) in answer.calls.iter().enumerate() {
            let arguments = json::parse::<Raw>(&call.arguments).ok();
            said.call(
                &format!("{step}.{place}"),
                &call.name,
                arguments.as_ref(),
                edits(&call.name, arguments.as_ref()),
                sink,
            );
        }
        Ok(())
    })
}
