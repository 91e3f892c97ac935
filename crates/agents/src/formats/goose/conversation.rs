use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{EditNames, Utterance};
use crate::read::{Flaw, Sink, tools};

const EDIT: EditNames =
    EditNames { path: "path", before: &["before", "old_str"], after: &["after", "new_str", "file_text"] };

#[derive(Deserialize)]
pub struct Stored<'a> {
    #[serde(borrow)]
    pub role: Text<'a>,
    pub created: i64,
    pub content: Raw<'a>,
    pub metadata: Option<Metadata>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    user_visible: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    id: Option<Text<'a>>,
    text: Option<Text<'a>>,
    thinking: Option<Text<'a>>,
    tool_call: Option<Outcome<'a>>,
    tool_result: Option<Outcome<'a>>,
}

#[derive(Deserialize)]
struct Outcome<'a> {
    #[serde(borrow)]
    value: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Value<'a> {
    #[serde(borrow)]
    name: Option<Text<'a>>,
    arguments: Option<Raw<'a>>,
    content: Option<Raw<'a>>,
    is_error: Option<bool>,
}

impl Stored<'_> {
    pub fn read(&self, origin: &Origin<&str>, sink: &mut Sink) -> Result<(), Flaw> {
        if self.metadata.as_ref().is_some_and(|metadata| metadata.user_visible == Some(false)) {
            return Ok(());
        }
        let at = Moment::from_seconds(self.created).ok_or(Flaw::Missing("created"))?;
        // Copies and imports keep a message's time, and not always its id.
        let said = Utterance { origin, at, identity: Key::of(FAMILY, at) };
        let speaker = if &*self.role == "user" { Role::Prompt } else { Role::Answer };
        for block in json::items::<Block>(&self.content) {
            let id = filled(&block.id).unwrap_or_default();
            let outcome = block.tool_call.as_ref().or(block.tool_result.as_ref());
            let (raw, error) = outcome.map_or((None, None), |outcome| (outcome.value.as_ref(), outcome.error.as_ref()));
            let value: Value = json::loosely(raw).unwrap_or_default();
            match (&*block.r#type, filled(&value.name)) {
                ("text", _) => said.say(speaker, filled(&block.text).unwrap_or_default(), sink),
                ("thinking", _) => said.say(Role::Thinking, filled(&block.thinking).unwrap_or_default(), sink),
                ("toolRequest", Some(name)) => {
                    let arguments = value.arguments.as_ref();
                    let mut edits = if matches!(name, "edit" | "developer__text_editor") {
                        EDIT.edits(arguments)
                    } else {
                        Vec::new()
                    };
                    // The older tool also views files.
                    edits.retain(|edit| edit.before != edit.after);
                    said.call(id, name, arguments, edits, sink);
                }
                ("toolResponse", _) => {
                    let output = tools::text_of_content(error.or(value.content.as_ref()).or(raw));
                    said.result(id, error.is_some() || value.is_error == Some(true), &output, sink);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
