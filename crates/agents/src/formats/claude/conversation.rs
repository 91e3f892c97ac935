use pawtrail_model::{Key, Moment, Origin, Role};

use super::FAMILY;
use super::line::{Block, Line};
use crate::read::json::{self, Raw, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Sink, tools};

/// A user line that starts with one of these was written by the agent.
const NOT_TYPED: &[&str] = &[
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "[Request interrupted",
    "Stop hook feedback:",
    "This session is being continued",
];

/// Elements that the agent puts before what was typed.
const PREAMBLES: &[(&str, &str)] = &[
    ("<system-reminder>", "</system-reminder>"),
    ("<ide_opened_file>", "</ide_opened_file>"),
    ("<ide_selection>", "</ide_selection>"),
];

pub fn read(line: &Line, origin: &Origin<&str>, at: Option<Moment>, sink: &mut Sink) {
    if let Some(title) = filled(&line.custom_title).or(filled(&line.ai_title)) {
        sink.title(origin.session, title, line.custom_title.is_some());
    }
    if filled(&line.request_session_id).is_some_and(|owner| Some(owner) != filled(&line.session_id)) {
        sink.inherited_from(origin.session);
    }
    let Some((uuid, at)) = filled(&line.uuid).zip(at) else { return };
    let said = Utterance { origin, at, identity: Key::of(FAMILY, ("message", uuid)) };
    let message = line.message.as_ref();
    let content = message.and_then(|message| message.content.as_ref());
    let is_injected = line.is_meta == Some(true)
        || line.is_compact_summary == Some(true)
        || line.prompt_source.as_deref() == Some("system");
    match line.kind.as_deref() {
        Some("assistant") if message.and_then(|message| filled(&message.model)) != Some("<synthetic>") => {
            blocks(content).for_each(|block| say(block, &said, sink));
        }
        Some("user") => {
            let (results, others): (Vec<_>, Vec<_>) = blocks(content).partition(|block| &*block.kind == "tool_result");
            if results.is_empty() && !is_injected {
                said.say(Role::Prompt, &typed_text(others), sink);
            }
            results.into_iter().for_each(|block| say(block, &said, sink));
        }
        Some("attachment") => {
            let queued = line.attachment.as_ref().filter(|item| item.kind.as_deref() == Some("queued_command"));
            let text = typed_text(blocks(queued.and_then(|item| item.prompt.as_ref())).collect());
            said.say(Role::Prompt, &text, sink);
        }
        _ => {}
    }
}

/// Content that is a plain string counts as one text block.
pub fn blocks<'a>(content: Option<&'a Raw<'a>>) -> impl Iterator<Item = Block<'a>> {
    json::string(content).map(Block::of_text).into_iter().chain(json::items(content))
}

/// Passes on a block of an answer, or a tool's result.
pub fn say(block: Block, said: &Utterance, sink: &mut Sink) {
    let draft = match &*block.kind {
        "text" => Draft::text(Role::Answer, block.text.unwrap_or_default()),
        "thinking" => Draft::text(Role::Thinking, block.thinking.unwrap_or_default()),
        "tool_use" => {
            let (id, name) = (filled(&block.id).unwrap_or_default(), filled(&block.name).unwrap_or_default());
            tools::call(id, name, block.input.as_ref())
        }
        "tool_result" => {
            let id = filled(&block.tool_use_id).unwrap_or_default();
            Draft::result(id, block.is_error == Some(true), tools::text_of_content(&block.content))
        }
        _ => return,
    };
    said.send(draft, sink);
}

/// What a person typed, if anything, among a user message's blocks.
pub fn typed_text(blocks: Vec<Block>) -> String {
    let pieces = blocks.iter().filter_map(|block| match &*block.kind {
        "text" => block.text.as_deref().map(without_preambles),
        "image" => Some("[image]"),
        _ => None,
    });
    let typed = |text: &&str| !text.is_empty() && !NOT_TYPED.iter().any(|start| text.starts_with(start));
    pieces.filter(typed).collect::<Vec<_>>().join("\n")
}

fn without_preambles(text: &str) -> &str {
    let mut rest = text.trim();
    while let Some((_, after)) = PREAMBLES.iter().find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close)) {
        rest = after.trim_start();
    }
    rest
}
