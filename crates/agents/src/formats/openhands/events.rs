//! The conversation since 1.0. A fork copies the events with their ids.

use pawtrail_model::{Edit, Key, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use super::folder::EventFormat;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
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
        let said = Utterance { origin: &origin, at, identity: Key::of(FAMILY, &*event.id) };
        let [id, tool] = [&event.tool_call_id, &event.tool_name].map(|text| filled(text).unwrap_or_default());
        match (&*event.kind, event.llm_message.as_ref().or(event.observation.as_ref())) {
            ("MessageEvent", Some(message)) => {
                let role = match filled(&event.source) {
                    Some("user") => Role::Prompt,
                    Some("agent") => Role::Answer,
                    _ => return Ok(()),
                };
                said.say(Role::Thinking, filled(&message.reasoning_content).unwrap_or_default(), sink);
                said.say(role, &tools::text_of_content(&message.content), sink);
            }
            ("ActionEvent", _) => {
                said.say(Role::Thinking, filled(&event.reasoning_content).unwrap_or_default(), sink);
                said.say(Role::Answer, &tools::text_of_content(&event.thought), sink);
                let action = event.action.as_ref();
                match json::loosely(action.filter(|_| tool == "finish")) {
                    Some(Finish { message }) => said.say(Role::Answer, &message, sink),
                    None => {
                        let edits = file_edit(action.filter(|_| matches!(tool, "file_editor" | "str_replace_editor")));
                        said.call(id, tool, action, edits, sink);
                    }
                }
            }
            ("ObservationEvent", Some(seen)) if tool != "finish" => {
                said.result(id, seen.is_error == Some(true), &tools::text_of_content(&seen.content), sink);
            }
            ("AgentErrorEvent" | "UserRejectObservation", _) => {
                said.result(id, true, &tools::text_or_json(&event.error), sink)
            }
            _ => {}
        }
        Ok(())
    }
}
