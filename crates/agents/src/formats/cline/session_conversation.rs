use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use super::session::Entry;
use crate::read::content_block::ContentBlock;
use crate::read::json::{self, Raw, filled};
use crate::read::utterance::Utterance;
use crate::read::{Sink, tags, tools};

/// One tool call can run several commands or read several files.
#[derive(Deserialize)]
struct Outcome {
    success: bool,
    result: Option<String>,
    error: Option<String>,
}

pub fn read(entry: &Entry, id: &str, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    let said = |place: usize| Utterance { origin, at, identity: Key::of(FAMILY, (id, place)) };
    let say = |place, text: &str, sink: &mut Sink| match &*entry.role {
        "user" => said(place).say(Role::Prompt, &typed(text), sink),
        _ => said(place).say(Role::Answer, text, sink),
    };
    if let Some(text) = json::string(&entry.content) {
        say(0, &text, sink);
    }
    for (place, block) in json::items::<ContentBlock>(&entry.content).iter().enumerate() {
        let [text, tool_id, name] = [&block.text, &block.id, &block.name].map(|text| filled(text).unwrap_or_default());
        match &*block.kind {
            "text" => say(place, text, sink),
            "thinking" => said(place).say(Role::Thinking, text, sink),
            "tool_use" if name == "editor" => said(place).edit(tool_id, name, block.input.as_ref(), sink),
            "tool_use" => said(place).call(tool_id, name, block.input.as_ref(), Vec::new(), sink),
            "tool_result" => {
                let (failed, output) = result(block.content.as_ref());
                said(place).result(tool_id, failed || block.is_error == Some(true), &output, sink);
            }
            _ => {}
        }
    }
}

/// Whether the tool failed, and what it said. A single outcome is stored as JSON inside a string.
fn result(content: Option<&Raw>) -> (bool, String) {
    let mut outcomes = json::items::<Outcome>(content);
    outcomes.extend(json::string(content).and_then(|inner| json::parse::<Outcome>(&inner).ok()));
    if outcomes.is_empty() {
        return (false, tools::text_of_content(content));
    }
    let failed = outcomes.iter().any(|outcome| !outcome.success);
    let texts: Vec<_> = outcomes.into_iter().flat_map(|outcome| [outcome.result, outcome.error]).flatten().collect();
    (failed, texts.join("\n"))
}

/// A prompt without the tags that Cline puts around and into it.
fn typed(text: &str) -> String {
    let (text, _) = tags::without_blocks(text, "<mode_notice>", "</mode_notice>");
    let inside = |(opening, closing): (&str, &str)| {
        Some(text.trim().strip_prefix(opening)?.strip_suffix(closing)?.split_once('>')?.1)
    };
    let wrappers = [("<user_input", "</user_input>"), ("<user_command", "</user_command>")];
    wrappers.into_iter().find_map(inside).unwrap_or(&text).trim().into()
}
