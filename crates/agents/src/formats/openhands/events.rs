//! The conversation since 1.0. A fork copies the events with their ids.

use pawtrail_model::{Edit, Key, Message, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use super::folder::EventFormat;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::{Flaw, Sink, edits, local_time, tools};

pub struct Events;

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    kind: Text<'a>,
    timestamp: Text<'a>,
    source: Option<Text<'a>>,
    llm_message: Option<Content<'a>>,
    thought: Option<Raw<'a>>,
    reasoning_content: Option<Text<'a>>,
    tool_name: Option<Text<'a>>,
    tool_call_id: Option<Text<'a>>,
    action: Option<Raw<'a>>,
    observation: Option<Content<'a>>,
    #[serde(alias = "rejection_reason")]
    error: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Content<'a> {
    #[serde(borrow)]
    content: Option<Raw<'a>>,
    reasoning_content: Option<Text<'a>>,
    is_error: Option<bool>,
}

#[derive(Deserialize)]
struct Finish {
    message: String,
}

/// The file editor takes the same arguments in both layouts.
pub fn file_edit(arguments: Option<&Raw>) -> Vec<Edit> {
    #[derive(Deserialize)]
    struct Arguments {
        command: Option<String>,
        path: String,
        old_str: Option<String>,
        new_str: Option<String>,
        file_text: Option<String>,
        content: Option<String>,
    }
    let arguments = json::loosely::<Arguments>(arguments).filter(|given| given.command.as_deref() != Some("view"));
    let after = |given: Arguments| {
        edits::between(&given.path, given.old_str, given.new_str.or(given.file_text).or(given.content))
    };
    Vec::from_iter(arguments.map(after))
}

impl EventFormat for Events {
    fn event(&self, text: &str, origin: Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
        let event: Event = json::parse(text)?;
        let at = local_time::parse(&event.timestamp).ok_or(Flaw::Missing("timestamp"))?;
        let key = |part: &str| Key::of(FAMILY, (&*event.id, part));
        let said = |part, role, text: &str| Message::new(key(part), at, role, text);
        let thinking = |text| said("thinking", Role::Thinking, filled(text).unwrap_or_default());
        let [id, tool] = [&event.tool_call_id, &event.tool_name].map(|text| filled(text).unwrap_or_default());
        match (&*event.kind, event.llm_message.as_ref().or(event.observation.as_ref())) {
            ("MessageEvent", Some(message)) => {
                let role = match (filled(&event.source), origin.subagent) {
                    (Some("user"), None) => Role::Prompt,
                    (Some("user"), Some(_)) => Role::Task,
                    (Some("agent"), _) => Role::Answer,
                    _ => return Ok(()),
                };
                sink.message(&origin, thinking(&message.reasoning_content));
                sink.message(&origin, said("text", role, &tools::text_of_content(&message.content)));
            }
            ("ActionEvent", _) => {
                sink.message(&origin, thinking(&event.reasoning_content));
                sink.message(&origin, said("text", Role::Answer, &tools::text_of_content(&event.thought)));
                let action = event.action.as_ref();
                let message = match json::loosely(action.filter(|_| tool == "finish")) {
                    Some(Finish { message }) => said("action", Role::Answer, &message),
                    None => {
                        let edits = file_edit(action.filter(|_| matches!(tool, "file_editor" | "str_replace_editor")));
                        tools::editing(tools::call(key("action"), at, id, tool, action), edits)
                    }
                };
                sink.message(&origin, message);
            }
            ("ObservationEvent", Some(seen)) if tool != "finish" => {
                let (failed, output) = (seen.is_error == Some(true), tools::text_of_content(&seen.content));
                sink.message(&origin, Message::tool_result(key("result"), at, id, failed, output));
            }
            ("AgentErrorEvent" | "UserRejectObservation", _) => {
                sink.message(
                    &origin,
                    Message::tool_result(key("result"), at, id, true, tools::text_or_json(&event.error)),
                );
            }
            _ => {}
        }
        Ok(())
    }
}
