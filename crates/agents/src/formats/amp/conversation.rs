use pawtrail_model::{Edit, Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Sink, edits, tools};

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    #[serde(alias = "thinking")]
    text: Option<Text<'a>>,
    #[serde(alias = "toolUseID")]
    id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    input: Option<Raw<'a>>,
    run: Option<Run<'a>>,
}

#[derive(Deserialize)]
struct Run<'a> {
    #[serde(borrow)]
    status: Text<'a>,
    result: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    output: Option<String>,
    content: Option<String>,
    diff: Option<String>,
    message: Option<String>,
    exit_code: Option<i64>,
}

#[derive(Deserialize)]
struct FileArguments {
    path: String,
    old_str: Option<String>,
    #[serde(alias = "content")]
    new_str: Option<String>,
}

pub fn read(role: &str, content: &Option<Raw>, entry: Key, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    for (number, block) in json::items::<Block>(content).into_iter().enumerate() {
        let said = Utterance { origin, at, identity: Key::of(FAMILY, (entry, number)) };
        let [id, name, text] = [&block.id, &block.name, &block.text].map(|text| filled(text).unwrap_or_default());
        match (role, &*block.kind, &block.run) {
            ("user", "text", _) => said.say(Role::Prompt, text, sink),
            ("assistant", "text", _) => said.say(Role::Answer, text, sink),
            ("assistant", "thinking", _) => said.say(Role::Thinking, text, sink),
            ("assistant", "tool_use", _) => {
                said.call(id, name, block.input.as_ref(), edits_of(name, &block.input), sink)
            }
            ("user", _, Some(run)) if ["done", "error", "cancelled", "rejected-by-user"].contains(&&*run.status) => {
                let given = run.result.as_ref().or(run.error.as_ref());
                let fields = given.filter(|given| given.get().starts_with('{'));
                let outcome: Outcome = json::loosely(fields).unwrap_or_default();
                let failed = &*run.status != "done" || outcome.exit_code.is_some_and(|code| code != 0);
                let text = outcome.output.or(outcome.content).or(outcome.diff).or(outcome.message);
                said.result(id, failed, &text.unwrap_or_else(|| tools::text_or_json(given)), sink);
            }
            _ => {}
        }
    }
}

fn edits_of(tool: &str, input: &Option<Raw>) -> Vec<Edit> {
    let input = input.as_ref().filter(|_| matches!(tool, "edit_file" | "create_file" | "undo_edit"));
    Vec::from_iter(
        json::loosely(input).map(|file: FileArguments| edits::between(&file.path, file.old_str, file.new_str)),
    )
}
