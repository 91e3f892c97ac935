//! The prompts, answers and tool results in a database's steps.

use foldhash::HashMap;
use pawtrail_model::{Moment, Origin, Role};
use prost::Message;
use rusqlite::Connection;

use super::{edits, results, step_identity};
use crate::read::json::{self, Raw};
use crate::read::table::Table;
use crate::read::utterance::Utterance;
use crate::read::{Flaw, ReadError, Sink, protobuf};

const PROMPT_AND_ANSWER: [i64; 2] = [14, 15];
/// The last step's text can still grow, unless its status says that it is done or has failed.
const FINISHED: &str = "WHERE status IN (3, 7) OR idx < (SELECT max(idx) FROM steps) ORDER BY idx";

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
    #[prost(string, tag = "1")]
    id: String,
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
    // Calls are numbered as in a transcript, which has no ids.
    let mut numbers = HashMap::<String, String>::default();
    let columns = ["idx", "step_type", "status", "metadata", "step_payload"];
    Table::optional(connection, "steps", &columns)?.each(FINISHED, [], sink, |row, sink| {
        let step = row.integer("idx").unwrap_or(row.rowid);
        let identity = step_identity(origin.subagent.unwrap_or(origin.session), step);
        let said = || time_of(step).map(|at| Utterance { origin, at, identity }).ok_or(Flaw::Missing("time"));
        let [metadata, payload] = ["metadata", "step_payload"].map(|column| row.bytes(column).unwrap_or_default());
        if !row.integer("step_type").is_some_and(|kind| PROMPT_AND_ANSWER.contains(&kind)) {
            if let Some(outcome) = results::outcome(row.integer("status").unwrap_or_default(), metadata, payload)
                && let Some(number) = numbers.remove(&outcome.call)
            {
                said()?.result(&number, outcome.failed, &outcome.output, sink);
            }
            return Ok(());
        }
        let (Payload { prompt, answer }, said) = (protobuf::decode("step_payload", payload)?, said()?);
        said.say(Role::Prompt, if prompt.text.is_empty() { &prompt.query } else { &prompt.text }, sink);
        said.say(Role::Thinking, &answer.thinking, sink);
        said.say(Role::Answer, &answer.text, sink);
        for (place, call) in answer.calls.iter().enumerate() {
            let arguments = json::parse::<Raw>(&call.arguments).ok();
            let number = format!("{step}.{place}");
            said.call(&number, &call.name, arguments.as_ref(), edits(&call.name, arguments.as_ref()), sink);
            numbers.insert(call.id.clone(), number);
        }
        Ok(())
    })
}
