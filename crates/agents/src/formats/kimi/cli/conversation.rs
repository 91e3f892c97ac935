//! Prompts, answers and tools. A call's arguments can come in several parts.

use pawtrail_model::{Edit, Key, Moment, Name, Role};
use serde::Deserialize;

use super::Wire;
use crate::formats::kimi::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Sink, edits, tools};

#[derive(Deserialize)]
pub struct Said<'a> {
    #[serde(borrow)]
    user_input: Option<Raw<'a>>,
    text: Option<Text<'a>>,
    think: Option<Text<'a>>,
    #[serde(alias = "tool_call_id")]
    id: Option<Text<'a>>,
    function: Option<Function>,
    arguments_part: Option<Text<'a>>,
    return_value: Option<Returned<'a>>,
}

#[derive(Deserialize)]
struct Function {
    name: Name,
    arguments: Option<String>,
}

#[derive(Deserialize)]
struct Returned<'a> {
    #[serde(borrow)]
    output: Option<Raw<'a>>,
    message: Option<Text<'a>>,
    is_error: Option<bool>,
}

pub struct OpenCall {
    at: Moment,
    id: Name,
    subagent: Option<Name>,
    function: Function,
}

impl Wire {
    pub(super) fn said(&mut self, kind: &str, said: Said, at: Moment, subagent: Option<&str>, sink: &mut Sink) {
        if kind == "ToolCallPart" {
            if let (Some(call), Some(part)) = (&mut self.open_call, &said.arguments_part) {
                call.function.arguments.get_or_insert_default().push_str(part);
            }
            return;
        }
        self.close_call(sink);
        let id = said.id.as_deref().unwrap_or_default();
        let spoken = Utterance { origin: &self.origin(subagent), at, identity: Key::of(FAMILY, at) };
        match (kind, said.function, said.return_value) {
            ("TurnBegin" | "SteerInput", ..) => {
                spoken.say(Role::Prompt, &tools::text_of_content(&said.user_input), sink)
            }
            ("ContentPart", ..) => {
                spoken.say(Role::Thinking, filled(&said.think).unwrap_or_default(), sink);
                spoken.say(Role::Answer, filled(&said.text).unwrap_or_default(), sink);
            }
            ("ToolCall", Some(function), _) => {
                self.open_call = Some(OpenCall { at, id: id.into(), subagent: subagent.map(Name::new), function });
            }
            ("ToolResult", _, Some(Returned { output, message, is_error })) => {
                let output = Some(tools::text_of_content(&output)).filter(|output| !output.is_empty());
                spoken.result(
                    id,
                    is_error == Some(true),
                    output.as_deref().or(filled(&message)).unwrap_or_default(),
                    sink,
                );
            }
            _ => {}
        }
    }

    pub(super) fn close_call(&mut self, sink: &mut Sink) {
        let Some(OpenCall { at, id, subagent, function }) = self.open_call.take() else { return };
        let arguments: Option<Raw> = function.arguments.as_deref().and_then(|text| json::parse(text).ok());

        let edits = if function.name == "StrReplaceFile" { replacements(&arguments) } else { None };
        let spoken = Utterance { origin: &self.origin(subagent.as_deref()), at, identity: Key::of(FAMILY, at) };
        spoken.call(&id, &function.name, arguments.as_ref(), edits.unwrap_or_default(), sink);
    }
}

fn replacements(arguments: &Option<Raw>) -> Option<Vec<Edit>> {
    #[derive(Deserialize)]
    struct Arguments<'a> {
        path: String,
        #[serde(borrow)]
        edit: Raw<'a>,
    }
    #[derive(Deserialize)]
    struct Replacement {
        old: String,
        new: String,
    }
    let Arguments { path, edit } = json::loosely(arguments)?;
    let steps = json::loosely(&edit).map_or_else(|| json::items(&edit), |only| vec![only]);
    Some(steps.into_iter().map(|Replacement { old, new }| edits::between(&path, Some(old), Some(new))).collect())
}
