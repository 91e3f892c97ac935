use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use super::chat::Entry;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Sink, tools};

const SUMMARY: &str = "<state_snapshot>";
const NOT_TYPED: &[&str] = &["<session_context>", "<hook_context>", SUMMARY];

#[derive(Deserialize)]
struct Thought<'a> {
    #[serde(borrow)]
    subject: Option<Text<'a>>,
    description: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    name: Text<'a>,
    args: Option<Raw<'a>>,
    status: Option<Text<'a>>,
    result: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub struct ResultPart<'a> {
    #[serde(borrow, rename = "functionResponse")]
    pub function_response: FunctionResponse<'a>,
}

#[derive(Deserialize)]
pub struct FunctionResponse<'a> {
    #[serde(borrow)]
    pub id: Option<Text<'a>>,
    pub response: Response<'a>,
}

#[derive(Deserialize)]
pub struct Response<'a> {
    #[serde(borrow)]
    output: Option<Text<'a>>,
    error: Option<Text<'a>>,
}

impl FunctionResponse<'_> {
    pub fn into_result(self, id: &str, failed: bool) -> Draft {
        let Response { output, error } = self.response;
        Draft::result(id, failed || error.is_some(), output.or(error).unwrap_or_default())
    }
}

pub fn is_summary(message: &Entry) -> bool {
    tools::text_of_content(&message.content).trim_start().starts_with(SUMMARY)
}

pub fn read(message: &Entry, id: &str, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    let said = Utterance { origin, at, identity: Key::of(FAMILY, id) };
    let text = tools::text_of_content(&message.content);
    if message.kind.as_deref() == Some("user") {
        if !NOT_TYPED.iter().any(|start| text.trim_start().starts_with(start)) {
            said.say(Role::Prompt, &text, sink);
        }
        return;
    }
    let thoughts = json::items::<Thought>(&message.thoughts)
        .into_iter()
        .flat_map(|thought| [thought.subject, thought.description]);
    said.say(Role::Thinking, &thoughts.flatten().map(String::from).collect::<Vec<_>>().join("\n"), sink);
    said.say(Role::Answer, &text, sink);

    for call in json::items::<ToolCall>(&message.tool_calls) {
        said.call(&call.id, &call.name, call.args.as_ref(), Vec::new(), sink);
        let Some(status @ ("success" | "error" | "cancelled")) = filled(&call.status) else { continue };
        let responses = json::items::<ResultPart>(&call.result).into_iter().map(|part| part.function_response.response);
        let outputs: Vec<String> =
            responses.filter_map(|response| response.output.or(response.error)).map(Into::into).collect();
        let output = outputs.join("\n");
        // A command that exits nonzero still has the status `success`.
        let mut exit_codes =
            output.lines().rev().take(5).filter_map(|line| line.strip_prefix("Exit Code: ")?.parse().ok());
        let failed =
            status != "success" || (&*call.name == "run_shell_command" && exit_codes.any(|code: i32| code != 0));
        said.result(&call.id, failed, &output, sink);
    }
}
