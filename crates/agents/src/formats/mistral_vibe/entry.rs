//! An entry of a version 3 session's history. It is written again at each change, until it is completed.

use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Sink, tools};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    id: Text<'a>,
    created_at: i64,
    generation_status: Text<'a>,
    role: Option<Text<'a>>,
    content: Option<Raw<'a>>,
    text: Option<Text<'a>>,
    detail: Option<Detail<'a>>,
    state: Option<Effect<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Detail<'a> {
    #[serde(borrow)]
    tool_name: Text<'a>,
    input: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Effect<'a> {
    #[serde(borrow)]
    status: Text<'a>,
    output: Option<Raw<'a>>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

#[derive(Deserialize)]
struct Output<'a> {
    #[serde(borrow)]
    content: Option<Raw<'a>>,
    structured_content: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FileOrCommand {
    content: String,
    stdout: String,
    stderr: String,
    returncode: i64,
}

pub fn read(stored: &Raw, origin: &Origin<&str>, sink: &mut Sink) {
    // A fork or an import opens with copies of another session's messages, under new ids and times.
    let is_own = |entry: &Entry| &*entry.generation_status == "completed" && !entry.id.starts_with("imported-");
    let Some(entry) = json::loosely(Some(stored).filter(|_| sink.wants_conversation())).filter(is_own) else { return };
    let Some(at) = Moment::from_millis(entry.created_at) else { return };
    let said = Utterance { origin, at, identity: Key::of(FAMILY, (&*entry.id, at)) };
    match (&*entry.kind, filled(&entry.role), entry.detail.zip(entry.state)) {
        ("message", Some("user"), _) => said.say(Role::Prompt, &tools::text_of_content(&entry.content), sink),
        ("message", Some("assistant"), _) => said.say(Role::Answer, &tools::text_of_content(&entry.content), sink),
        ("reasoning", ..) => said.say(Role::Thinking, filled(&entry.text).unwrap_or_default(), sink),
        ("effect", _, Some((detail, effect))) => {
            let name = detail.tool_name.strip_prefix("file_system.").unwrap_or(&detail.tool_name);
            said.call(&entry.id, name, detail.input.as_ref(), Vec::new(), sink);
            let (failed, output) = effect.outcome();
            said.result(&entry.id, failed, &output, sink);
        }
        _ => {}
    }
}

impl Effect<'_> {
    /// A command that exits nonzero is still `completed`.
    fn outcome(self) -> (bool, String) {
        let output = json::loosely::<Output>(&self.output);
        let structured = output.as_ref().and_then(|output| output.structured_content.as_ref());
        let known: FileOrCommand = json::loosely(structured).unwrap_or_default();
        let texts = [
            self.error.map(|error| error.message).unwrap_or_default(),
            tools::text_of_content(output.as_ref().and_then(|output| output.content.as_ref())),
            known.content + &known.stdout + &known.stderr,
            tools::text_or_json(structured),
        ];
        let failed = &*self.status != "completed" || known.returncode != 0;
        (failed, texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default())
    }
}
