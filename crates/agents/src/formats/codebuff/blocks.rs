//! The blocks of an answer, among which a subagent has blocks of its own.

use pawtrail_model::{Edit, Key, Message, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::{Sink, edits, tools};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    content: Option<Text<'a>>,
    text_type: Option<Text<'a>>,
    tool_call_id: Option<Text<'a>>,
    tool_name: Option<Text<'a>>,
    input: Option<Raw<'a>>,
    output: Option<Raw<'a>>,
    agent_id: Option<Text<'a>>,
    agent_type: Option<Text<'a>>,
    initial_prompt: Option<Text<'a>>,
    blocks: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Replacing {
    path: String,
    replacements: Vec<Replacement>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Replacement {
    #[serde(alias = "old")]
    old_string: Option<String>,
    #[serde(alias = "new")]
    new_string: Option<String>,
}

pub fn read(blocks: &Option<Raw>, holder: Key, at: Moment, origin: &Origin<&str>, depth: usize, sink: &mut Sink) {
    const DEEPEST: usize = 32;
    for (number, block) in json::items::<Block>(blocks).into_iter().enumerate() {
        let key = |role: Role| Key::of(FAMILY, (holder, number, role));
        let said = |role, text: &Option<Text>| Message::new(key(role), at, role, filled(text).unwrap_or_default());
        match &*block.kind {
            "text" if filled(&block.text_type) == Some("reasoning") => {
                sink.message(origin, said(Role::Thinking, &block.content));
            }
            "text" | "plan" => sink.message(origin, said(Role::Answer, &block.content)),
            "tool" => {
                let [id, name] = [&block.tool_call_id, &block.tool_name].map(|text| filled(text).unwrap_or_default());
                let call = tools::call(key(Role::ToolCall), at, id, name, block.input.as_ref());
                sink.message(origin, tools::editing(call, replacements(name, &block.input).unwrap_or_default()));
                if block.output.is_some() {
                    let output = tools::text_or_json(&block.output);
                    sink.message(origin, Message::tool_result(key(Role::ToolResult), at, id, false, output));
                }
            }
            "agent" if depth < DEEPEST => {
                let subagent = filled(&block.agent_id).or(filled(&block.agent_type)).or(Some("subagent"));
                let origin = Origin { subagent, ..origin.clone() };
                sink.message(&origin, said(Role::Task, &block.initial_prompt));
                // Its `content` repeats the text of its blocks.
                match block.blocks.as_ref().filter(|blocks| blocks.get() != "[]") {
                    Some(_) => read(&block.blocks, key(Role::Task), at, &origin, depth + 1, sink),
                    None => sink.message(&origin, said(Role::Answer, &block.content)),
                }
            }
            _ => {}
        }
    }
}

fn replacements(tool: &str, input: &Option<Raw>) -> Option<Vec<Edit>> {
    let Replacing { path, replacements } = json::loosely(input.as_ref().filter(|_| tool == "str_replace"))?;
    Some(replacements.into_iter().map(|step| edits::between(&path, step.old_string, step.new_string)).collect())
}
