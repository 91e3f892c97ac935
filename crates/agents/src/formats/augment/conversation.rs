use std::collections::BTreeMap;

use pawtrail_model::{Edit, Role};
use serde::Deserialize;

use super::session::Entry;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Sink, edits, tools};

#[derive(Deserialize)]
struct ToolResult<'a> {
    #[serde(borrow)]
    tool_use_id: Text<'a>,
    content: Option<Text<'a>>,
    is_error: Option<bool>,
}

#[derive(Deserialize)]
struct ToolUse<'a> {
    #[serde(borrow)]
    tool_use_id: Text<'a>,
    tool_name: Text<'a>,
    input_json: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Thinking<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
    summary: Option<Text<'a>>,
}

pub fn request(entry: &Entry, said: &Utterance, sink: &mut Sink) {
    let nodes = entry.exchange.request_nodes.iter().flatten();
    for result in nodes.filter_map(|node| json::loosely::<ToolResult>(&node.tool_result_node)) {
        said.result(&result.tool_use_id, result.is_error == Some(true), &result.content.unwrap_or_default(), sink);
    }
    if entry.is_history_summary != Some(true) {
        said.say(Role::Prompt, &tools::text_of_content(&entry.exchange.request_message), sink);
    }
}

pub fn response(entry: &Entry, said: &Utterance, sink: &mut Sink) {
    let nodes = || entry.exchange.response_nodes.iter().flatten();
    let thoughts: Vec<Thinking> = nodes().filter_map(|node| json::loosely(&node.thinking)).collect();
    let thoughts = thoughts.iter().filter_map(|thought| filled(&thought.content).or(filled(&thought.summary)));
    said.say(Role::Thinking, &thoughts.collect::<Vec<_>>().join("\n"), sink);
    said.say(Role::Answer, &tools::text_of_content(&entry.exchange.response_text), sink);
    for tool in nodes().filter_map(|node| json::loosely::<ToolUse>(&node.tool_use)) {
        said.call(
            &tool.tool_use_id,
            &tool.tool_name,
            tool.input_json.as_ref(),
            edits_of(&tool).unwrap_or_default(),
            sink,
        );
    }
}

fn edits_of(tool: &ToolUse) -> Option<Vec<Edit>> {
    let input = json::string(&tool.input_json)?;
    let arguments: BTreeMap<String, Raw> = json::parse(&input).ok()?;
    let text = |name: &str| json::string(arguments.get(name)).map(String::from);
    match &*tool.tool_name {
        "save-file" => Some(vec![edits::between(&text("path")?, None, text("file_content"))]),
        "remove-files" => {
            let paths = json::items::<String>(arguments.get("file_paths"));
            Some(paths.iter().map(|path| edits::untouched(path)).collect())
        }
        "str-replace-editor" => {
            let path = text("path")?;
            let step = |suffix: String| {
                let after = text(&format!("new_str{suffix}"))?;
                Some(edits::between(&path, text(&format!("old_str{suffix}")), Some(after)))
            };
            let numbered = (1..).map_while(|number| step(format!("_{number}")));
            Some(step(String::new()).into_iter().chain(numbered).collect())
        }
        _ => None,
    }
}
