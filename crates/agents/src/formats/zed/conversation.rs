use std::collections::BTreeMap;

use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Sink, tools};

/// The first two fields are those of version 0.3.0, and the rest those of older ones.
#[derive(Deserialize)]
struct Item<'a> {
    #[serde(borrow, rename = "User")]
    user: Option<Body<'a>>,
    #[serde(rename = "Agent")]
    agent: Option<Body<'a>>,
    role: Option<Text<'a>>,
    text: Option<Text<'a>>,
    segments: Option<Raw<'a>>,
    tool_uses: Option<Raw<'a>>,
    tool_results: Option<Raw<'a>>,
    is_hidden: Option<bool>,
}

#[derive(Deserialize)]
struct Body<'a> {
    #[serde(borrow)]
    content: Raw<'a>,
    tool_results: Option<BTreeMap<String, ToolResult<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Content<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
    thinking: Option<Segment<'a>>,
    tool_use: Option<ToolUse<'a>>,
}

#[derive(Deserialize)]
struct Segment<'a> {
    #[serde(borrow)]
    r#type: Option<Text<'a>>,
    text: Text<'a>,
}

#[derive(Deserialize)]
struct ToolUse<'a> {
    #[serde(borrow)]
    id: Text<'a>,
    name: Text<'a>,
    raw_input: Option<Text<'a>>,
    input: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct ToolResult<'a> {
    #[serde(borrow)]
    tool_use_id: Option<Text<'a>>,
    is_error: Option<bool>,
    content: Option<Raw<'a>>,
}

pub fn read(messages: Option<&Raw>, origin: &Origin<&str>, at: Moment, folders: &[&str], sink: &mut Sink) {
    for (place, item) in json::items::<Item>(messages).into_iter().enumerate() {
        let said =
            Utterance { origin, at, identity: Key::of(FAMILY, (origin.subagent.unwrap_or(origin.session), place)) };
        let speaker = match filled(&item.role) {
            Some("system") => continue,
            role if role == Some("user") || item.user.is_some() => Role::Prompt,
            _ => Role::Answer,
        };
        if let Some(body) = item.user.as_ref().or(item.agent.as_ref()) {
            for content in json::items::<Content>(&body.content) {
                said.say(speaker, filled(&content.text).unwrap_or_default(), sink);
                content.thinking.iter().for_each(|thinking| said.say(Role::Thinking, &thinking.text, sink));
                content.tool_use.iter().for_each(|tool| read_call(tool, &said, folders, sink));
            }
            body.tool_results.iter().flatten().for_each(|(id, result)| read_result(id, result, &said, sink));
        }
        if item.is_hidden != Some(true) {
            said.say(speaker, filled(&item.text).unwrap_or_default(), sink);
            for segment in json::items::<Segment>(&item.segments) {
                said.say(
                    if filled(&segment.r#type) == Some("thinking") { Role::Thinking } else { speaker },
                    &segment.text,
                    sink,
                );
            }
        }
        json::items(&item.tool_uses).iter().for_each(|tool| read_call(tool, &said, folders, sink));
        for result in json::items::<ToolResult>(&item.tool_results) {
            read_result(filled(&result.tool_use_id).unwrap_or_default(), &result, &said, sink);
        }
    }
}

fn read_call(tool: &ToolUse, said: &Utterance, folders: &[&str], sink: &mut Sink) {
    let written = filled(&tool.raw_input).and_then(|text| json::parse::<Raw>(text).ok());
    let arguments = written.as_ref().or(tool.input.as_ref());
    let mut edits = Vec::new();
    if matches!(&*tool.name, "edit_file" | "write_file") {
        edits = tools::editing_call(&tool.id, &tool.name, arguments).edits;
        edits.iter_mut().for_each(|edit| edit.path = in_project(&edit.path, folders));
    }
    said.call(&tool.id, &tool.name, arguments, edits, sink);
}

/// A path begins with the name of one of the project's folders.
fn in_project(path: &str, folders: &[&str]) -> String {
    let placed = path.split_once(['/', '\\']).and_then(|(first, rest)| {
        let folder = folders.iter().find(|folder| folder.rsplit(['/', '\\']).next() == Some(first))?;
        Some(format!("{folder}/{rest}"))
    });
    placed.unwrap_or_else(|| path.into())
}

fn read_result(id: &str, result: &ToolResult, said: &Utterance, sink: &mut Sink) {
    let mut parts = json::items::<Content>(&result.content);
    if parts.is_empty() {
        parts.extend(json::loosely(&result.content));
    }
    let texts = parts.into_iter().filter_map(|part| part.text).chain(json::string(&result.content));
    said.result(id, result.is_error == Some(true), &texts.map(|text| text.0).collect::<Vec<_>>().join("\n"), sink);
}
