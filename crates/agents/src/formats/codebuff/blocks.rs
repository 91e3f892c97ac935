//! The blocks of an answer, among which a subagent has blocks of its own.

use pawtrail_model::{Edit, Key, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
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

pub fn read(blocks: &Option<Raw>, holder: &Utterance, depth: usize, sink: &mut Sink) {
    const DEEPEST: usize = 32;
    for (number, block) in json::items::<Block>(blocks).into_iter().enumerate() {
        let said = Utterance { identity: Key::of(FAMILY, (holder.identity, number)), ..*holder };
        let content = filled(&block.content).unwrap_or_default();
        match &*block.kind {
            "text" if filled(&block.text_type) == Some("reasoning") => said.say(Role::Thinking, content, sink),
            "text" | "plan" => said.say(Role::Answer, content, sink),
            "tool" => {
                let [id, name] = [&block.tool_call_id, &block.tool_name].map(|text| filled(text).unwrap_or_default());
                said.call(id, name, block.input.as_ref(), replacements(name, &block.input).unwrap_or_default(), sink);
                if block.output.is_some() {
                    said.result(id, false, &tools::text_or_json(&block.output), sink);
                }
            }
            "agent" if depth < DEEPEST => {
                let subagent = filled(&block.agent_id).or(filled(&block.agent_type)).or(Some("subagent"));
                let said = Utterance { origin: &Origin { subagent, ..said.origin.clone() }, ..said };
                said.say(Role::Task, filled(&block.initial_prompt).unwrap_or_default(), sink);
                // Its `content` repeats the text of its blocks.
                match block.blocks.as_ref().filter(|blocks| blocks.get() != "[]") {
                    Some(_) => read(&block.blocks, &said, depth + 1, sink),
                    None => said.say(Role::Answer, content, sink),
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
