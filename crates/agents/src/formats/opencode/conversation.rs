use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use super::message::{Session, Stored};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Sink, tools};

/// A part, or an item of a `session_message` row's content.
#[derive(Deserialize)]
struct Part<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    text: Option<Text<'a>>,
    synthetic: Option<bool>,
    ignored: Option<bool>,
    id: Option<Text<'a>>,
    #[serde(rename = "callID")]
    call_id: Option<Text<'a>>,
    #[serde(alias = "name")]
    tool: Option<Text<'a>>,
    state: Option<ToolState<'a>>,
}

#[derive(Deserialize)]
struct ToolState<'a> {
    #[serde(borrow)]
    status: Option<Text<'a>>,
    input: Option<Raw<'a>>,
    output: Option<Raw<'a>>,
    content: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
    metadata: Option<Raw<'a>>,
    structured: Option<Raw<'a>>,
}

/// ZCode's word on what a message is.
#[derive(Deserialize)]
struct Semantics<'a> {
    #[serde(borrow)]
    kind: Text<'a>,
}

impl Session {
    pub fn pass_on_title(&self, sink: &mut Sink) {
        let is_placeholder = |title: &&str| title.starts_with("New session - ");
        if let Some(title) = self.title.as_deref().filter(|title| self.parent.is_none() && !is_placeholder(title)) {
            sink.title(&self.id, title, false);
        }
    }
}

/// Text grows in place while an answer streams, so only a message that is over is taken.
pub fn read(stored: &Stored, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
    let is_compaction_summary = json::loosely(&stored.data.summary) == Some(true);
    let is_injected = stored.role == "user"
        && json::loosely::<Semantics>(&stored.data.semantics).is_some_and(|is| &*is.kind != "user_prompt");
    if !stored.is_over || is_compaction_summary || is_injected {
        return;
    }
    let speaker = match stored.role {
        "assistant" => Role::Answer,
        "user" => Role::Prompt,
        _ => return,
    };
    // Forks and upgrades change ids, and keep times and text.
    let said = Utterance { origin, at, identity: Key::of(FAMILY, at) };
    said.say(speaker, filled(&stored.data.text).unwrap_or_default(), sink);
    let parts = stored.parts.iter().filter_map(|part| json::parse::<Part>(part).ok());
    for part in parts.chain(json::items(&stored.data.content)) {
        let text = filled(&part.text).unwrap_or_default();
        match &*part.r#type {
            "text" if part.synthetic != Some(true) && part.ignored != Some(true) => said.say(speaker, text, sink),
            "reasoning" => said.say(Role::Thinking, text, sink),
            "tool" => _ = read_tool(&part, &said, sink),
            _ => {}
        }
    }
}

fn read_tool(part: &Part, said: &Utterance, sink: &mut Sink) -> Option<()> {
    #[derive(Deserialize)]
    struct Exit {
        exit: i64,
    }
    #[derive(Deserialize)]
    struct Failure {
        message: String,
    }
    let (id, name, state) = (filled(&part.call_id).or(filled(&part.id))?, filled(&part.tool)?, part.state.as_ref()?);
    let status = filled(&state.status).filter(|status| matches!(*status, "completed" | "error"))?;
    let exit = json::loosely::<Exit>(&state.metadata).or_else(|| json::loosely(&state.structured));
    let failed = status == "error" || name == "invalid" || exit.is_some_and(|exit| exit.exit != 0);
    let output = match json::loosely::<Failure>(&state.error) {
        Some(failure) => failure.message,
        None => tools::text_of_content(state.error.as_ref().or(state.output.as_ref()).or(state.content.as_ref())),
    };
    said.call(id, name, state.input.as_ref(), Vec::new(), sink);
    said.send(Draft::result(id, failed, output), sink);
    Some(())
}
