use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use super::event::Event;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Sink, edits};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Said<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
    reasoning_text: Option<Text<'a>>,
    source: Option<Text<'a>>,
    is_autopilot_continuation: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Execution<'a> {
    #[serde(borrow)]
    tool_call_id: Text<'a>,
    tool_name: Option<Text<'a>>,
    arguments: Option<Raw<'a>>,
    success: Option<bool>,
    result: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
    shell_execution: Option<Shell>,
    file_edits: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct EditedFile {
    path: String,
}

#[derive(Deserialize)]
struct Output<'a> {
    #[serde(borrow, alias = "message")]
    content: Text<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shell {
    exit_code: Option<i64>,
}

pub fn read(event: &Event, id: &str, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    let utterance = Utterance { origin, at, identity: Key::of(FAMILY, id) };
    let mut say = |role, text: Option<Text>| utterance.say(role, &text.unwrap_or_default(), sink);
    match &*event.kind {
        kind @ ("user.message" | "assistant.message" | "assistant.reasoning") => {
            let Ok(said) = event.data::<Said>() else { return };
            let is_injected = said.is_autopilot_continuation == Some(true)
                || filled(&said.source).is_some_and(|source| source != "user");
            match kind {
                "user.message" if is_injected && origin.subagent.is_none() => {}
                "user.message" => say(Role::Prompt, said.content),
                "assistant.reasoning" => say(Role::Thinking, said.content),
                _ => {
                    say(Role::Thinking, said.reasoning_text);
                    say(Role::Answer, said.content);
                }
            }
        }
        "tool.execution_start" => {
            let Ok(tool) = event.data::<Execution>() else { return };
            let name = filled(&tool.tool_name).unwrap_or_default();
            utterance.call(&tool.tool_call_id, name, tool.arguments.as_ref(), Vec::new(), sink);
        }
        "tool.execution_complete" => {
            let Ok(tool) = event.data::<Execution>() else { return };
            let exit_code = tool.shell_execution.as_ref().and_then(|shell| shell.exit_code);
            let failed = tool.success == Some(false) || exit_code.is_some_and(|code| code != 0);
            let told = tool.result.as_ref().or(tool.error.as_ref());
            let output =
                json::string(told).or_else(|| Some(json::loosely::<Output>(told)?.content)).unwrap_or_default();
            let edited = json::items(&tool.file_edits).into_iter().map(|EditedFile { path }| edits::untouched(&path));
            utterance.send(Draft::result(&tool.tool_call_id, failed, output).with_edits(edited.collect()), sink);
        }
        _ => {}
    }
}
