//! A session's live chain of messages, and those of its subagents.

use std::collections::BTreeMap;

use foldhash::HashMap;
use pawtrail_model::{Key, Moment, Name, Origin, Role};
use serde::Deserialize;

use super::{ChatMessage, Metadata, Session, read_node};
use crate::formats::devin::FAMILY;
use crate::formats::devin::trees::Trees;
use crate::read::json::{self, Raw, filled};
use crate::read::table::Table;
use crate::read::tools::{self, ToolCall};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, ReadError, Sink};

/// Nothing marks a subagent's tree. It is one that opens with the task of a `run_subagent` call.
pub(super) fn read_conversation(
    mut trees: Trees,
    end: i64,
    nodes: &Table,
    sessions: &HashMap<Name, Session>,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    let mut tasks = Vec::new();
    nodes.each_of(trees.take_chain(end).0, sink, |row, sink| {
        read_node(row, sessions, sink, |message, metadata, origin, at, sink| {
            tasks.extend(json::items::<ToolCall>(&message.tool_calls).iter().filter_map(task_given_by));
            converse(message, metadata, origin, at, sink)
        })
    })?;
    if tasks.is_empty() {
        return Ok(());
    }
    for chain in trees.other_chains() {
        // The id of the call that started it, once its first user message has been read.
        let mut started_by: Option<Option<&str>> = None;
        nodes.each_of(chain, sink, |row, sink| {
            if started_by == Some(None) {
                return Ok(());
            }
            read_node(row, sessions, sink, |message, metadata, origin, at, sink| {
                if started_by.is_none() && &*message.role == "user" {
                    let opening = tools::text_of_content(&message.content);
                    let given = tasks.iter().filter(|(_, task)| opening.contains(task));
                    started_by = Some(given.max_by_key(|(_, task)| task.len()).map(|(id, _)| id.as_str()));
                }
                let subagent = started_by.flatten();
                subagent
                    .map_or(Ok(()), |_| converse(message, metadata, &Origin { subagent, ..origin.clone() }, at, sink))
            })
        })?;
    }
    Ok(())
}

/// If the call starts a subagent, its id and its longest argument.
fn task_given_by(call: &ToolCall) -> Option<(String, String)> {
    let arguments = tools::text_or_json(call.arguments().filter(|_| call.name() == "run_subagent")?);
    let named: BTreeMap<Name, Raw> = json::parse(&arguments).ok()?;
    let longest = named.values().filter_map(json::string).max_by_key(|text| text.len());
    Some((call.id().into(), filled(&longest)?.into()))
}

fn converse(
    message: &ChatMessage,
    metadata: &Metadata,
    origin: &Origin<&str>,
    at: Moment,
    sink: &mut Sink,
) -> Result<(), Flaw> {
    #[derive(Deserialize)]
    struct Thinking {
        thinking: String,
    }

    #[derive(Deserialize)]
    struct Extensions {
        #[serde(rename = "chisel/terminal_output")]
        terminal: Terminal,
    }
    #[derive(Deserialize)]
    struct Terminal {
        exit: Exit,
    }
    #[derive(Deserialize)]
    struct Exit {
        exit_code: i64,
    }
    let id = filled(&message.message_id).ok_or(Flaw::Missing("message_id"))?;
    let (said, text) =
        (Utterance { origin, at, identity: Key::of(FAMILY, id) }, tools::text_of_content(&message.content));
    match &*message.role {
        "user" if metadata.is_user_input == Some(true) || origin.subagent.is_some() => {
            said.say(Role::Prompt, &text, sink)
        }
        "assistant" => {
            json::loosely(&message.thinking)
                .into_iter()
                .for_each(|Thinking { thinking }| said.say(Role::Thinking, &thinking, sink));
            said.say(Role::Answer, &text, sink);
            for call in json::items::<ToolCall>(&message.tool_calls) {
                said.send(call.draft(), sink);
            }
        }
        "tool" => {
            let failed =
                json::loosely(&metadata.extensions).is_some_and(|Extensions { terminal }| terminal.exit.exit_code != 0);
            said.result(filled(&message.tool_call_id).unwrap_or_default(), failed, &text, sink);
        }
        _ => {}
    }
    Ok(())
}
