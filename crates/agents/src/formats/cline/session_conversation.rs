use pawtrail_model::{Key, Message, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use super::session::Entry;
use crate::read::content_block::ContentBlock;
use crate::read::json::{self, Raw, filled};
use crate::read::{Sink, tools};

/// One tool call can run several commands or read several files.
#[derive(Deserialize)]
struct Outcome {
    success: bool,
    result: Option<String>,
    error: Option<String>,
}

pub fn read(entry: &Entry, id: &str, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    let key = |place: usize| Key::of(FAMILY, ("block", id, place));
    let said = |place, text: &str| match (&*entry.role, origin.subagent) {
        ("user", None) => Message::new(key(place), at, Role::Prompt, typed(text)),
        ("user", Some(_)) => Message::new(key(place), at, Role::Task, typed(text)),
        _ => Message::new(key(place), at, Role::Answer, text),
    };
    if let Some(text) = json::string(&entry.content) {
        sink.message(origin, said(0, &text));
    }
    for (place, block) in json::items::<ContentBlock>(&entry.content).iter().enumerate() {
        let [text, tool_id, name] = [&block.text, &block.id, &block.name].map(|text| filled(text).unwrap_or_default());
        let message = match &*block.kind {
            "text" => said(place, text),
            "thinking" => Message::new(key(place), at, Role::Thinking, text),
            "tool_use" if name == "editor" => tools::editing_call(key(place), at, tool_id, name, block.input.as_ref()),
            "tool_use" => tools::call(key(place), at, tool_id, name, block.input.as_ref()),
            "tool_result" => {
                let (failed, output) = result(block.content.as_ref());
                Message::tool_result(key(place), at, tool_id, failed || block.is_error == Some(true), output)
            }
            _ => continue,
        };
        sink.message(origin, message);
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
    let mut text = text.to_owned();
    while let Some((before, rest)) = text.split_once("<mode_notice>")
        && let Some((_, after)) = rest.split_once("</mode_notice>")
    {
        text = [before, after].concat();
    }
    let inside = |(opening, closing): (&str, &str)| {
        Some(text.trim().strip_prefix(opening)?.strip_suffix(closing)?.split_once('>')?.1)
    };
    let wrappers = [("<user_input", "</user_input>"), ("<user_command", "</user_command>")];
    wrappers.into_iter().find_map(inside).unwrap_or(&text).trim().into()
}
