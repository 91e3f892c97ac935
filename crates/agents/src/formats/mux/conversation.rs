use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Sink, edits, tools};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    text: Option<Text<'a>>,
    timestamp: Option<i64>,
    tool_call_id: Option<Text<'a>>,
    tool_name: Option<Text<'a>>,
    input: Option<Raw<'a>>,
    output: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
struct Outcome {
    success: Option<bool>,
    output: Option<String>,
    content: Option<String>,
    diff: Option<String>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct FileArguments {
    #[serde(alias = "file_path")]
    path: String,
    old_string: Option<String>,
    #[serde(alias = "content")]
    new_string: Option<String>,
    new_lines: Option<Vec<String>>,
}

pub fn read(id: &str, is_answer: bool, parts: &Option<Raw>, mut at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    let speaker = if is_answer { Role::Answer } else { Role::Prompt };
    for (number, part) in json::items::<Part>(parts).into_iter().enumerate() {
        at = part.timestamp.and_then(Moment::from_millis).unwrap_or(at);
        let said = Utterance { origin, at, identity: Key::of(FAMILY, (id, number)) };
        if &*part.kind != "dynamic-tool" {
            let role = if &*part.kind == "reasoning" { Role::Thinking } else { speaker };
            said.say(role, &part.text.unwrap_or_default(), sink);
            continue;
        }
        let [id, name] = [&part.tool_call_id, &part.tool_name].map(|text| filled(text).unwrap_or_default());
        let edit = json::loosely(part.input.as_ref().filter(|_| name.starts_with("file_edit_"))).map(|file| {
            let FileArguments { path, old_string, new_string, new_lines } = file;
            edits::between(&path, old_string, new_string.or(new_lines.map(|lines| lines.join("\n"))))
        });
        said.call(id, name, part.input.as_ref(), Vec::from_iter(edit), sink);
        if part.output.is_some() {
            let Outcome { success, output, content, diff, error } = json::loosely(&part.output).unwrap_or_default();
            let text = output.or(content).or(diff).or(error).unwrap_or_else(|| tools::text_or_json(&part.output));
            said.result(id, success == Some(false), &text, sink);
        }
    }
}
