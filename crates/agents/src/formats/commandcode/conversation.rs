//! An entry's message in either version, and the titles that lie beside the sessions.

use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::{Entry, FAMILY};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Progress, ReadError, Reader, Sink, Source, tools};

/// The migration from version 2 gives every message a new id, so a key is made of the time and the content.
pub(super) fn converse(entry: &Entry, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    #[derive(Default, Deserialize)]
    struct Block<'a> {
        #[serde(borrow, rename = "type")]
        kind: Text<'a>,
        #[serde(alias = "thinking")]
        text: Option<Text<'a>>,
        #[serde(alias = "tool_use_id", alias = "toolCallId")]
        id: Option<Text<'a>>,
        #[serde(alias = "toolName")]
        name: Option<Text<'a>>,
        input: Option<Raw<'a>>,
        content: Option<Raw<'a>>,
        output: Option<Output<'a>>,
        is_error: Option<bool>,
    }
    #[derive(Deserialize)]
    struct Output<'a> {
        #[serde(borrow)]
        value: Option<Raw<'a>>,
    }
    let said = entry.message.as_ref();
    let (role, content) = said.map_or((&entry.role, &entry.content), |said| (&said.role, &said.content));
    let is_typed = said.and_then(|said| said.meta.as_ref()).is_none_or(|meta| {
        filled(&meta.source) == Some("user")
            && ![meta.is_meta, meta.is_automated, meta.is_summary].contains(&Some(true))
    });
    let speaker = match role.as_deref() {
        Some("assistant") => Some(Role::Answer),
        Some("user") if is_typed => Some(Role::Prompt),
        _ => None,
    };
    let plain =
        json::string(content).map(|text| Block { kind: Text("text".into()), text: Some(text), ..Block::default() });
    let said = Utterance { origin, at, identity: Key::of(FAMILY, at) };
    for block in plain.into_iter().chain(json::items(content)) {
        let [id, name, text] = [&block.id, &block.name, &block.text].map(|text| filled(text).unwrap_or_default());
        match (&*block.kind, speaker) {
            ("text", Some(role)) => said.say(role, text, sink),
            ("thinking" | "reasoning", _) => said.say(Role::Thinking, text, sink),
            ("tool_use" | "tool-call", _) if name == "edit_file" => said.edit(id, name, block.input.as_ref(), sink),
            ("tool_use" | "tool-call", _) => said.call(id, name, block.input.as_ref(), Vec::new(), sink),
            ("tool_result" | "tool-result", _) => {
                let output = block.content.as_ref().or(block.output.as_ref().and_then(|output| output.value.as_ref()));
                said.result(id, block.is_error == Some(true), &tools::text_of_content(output), sink);
            }
            _ => {}
        }
    }
}

pub struct Titles;

impl Reader for Titles {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        #[derive(Deserialize)]
        struct Meta {
            title: Option<String>,
        }
        let meta: Meta = json::parse(&json::read_document(source.path)?)?;
        sink.title(source.stem(), &meta.title.unwrap_or_default(), false);
        Ok(Progress::WHOLE)
    }
}
