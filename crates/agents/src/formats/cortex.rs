//! Snowflake Cortex Code's conversations, which hold no counts: in a sidecar, or in older versions in the metadata.

use foldhash::HashMap;
use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, tools};
use crate::{Agent, Files, Keeps, Root, Store};

const FAMILY: &str = "cortex";

pub const CORTEX: Agent = Agent {
    id: "cortex",
    label: "Cortex Code",
    stores: &[Store {
        roots: &[
            Root::variable("CORTEX_HOME", "conversations"),
            Root::variable("SNOWFLAKE_HOME", "cortex/conversations").unless_set("CORTEX_HOME"),
            Root::home(".snowflake/cortex/conversations").unless_set("CORTEX_HOME").nor_set("SNOWFLAKE_HOME"),
        ],
        files: &[Files::new("*.{json,history.jsonl}", &Conversation).except(&["*.back.*"])],
    }],
    keeps: &[Keeps::Prompts, Keeps::Answers, Keeps::Tools, Keeps::Edits, Keeps::Cwd],
    caveats: &["It stores no token counts whose meaning is known."],
    resume: &["cortex", "--resume", "{session}"],
    ..Agent::DEFAULTS
};

#[derive(Default, Deserialize)]
struct Metadata<'a> {
    #[serde(borrow)]
    title: Option<Text<'a>>,
    working_directory: Option<Text<'a>>,
    git_branch: Option<Text<'a>>,
    created_at: Option<Text<'a>>,
    history: Option<Vec<Raw<'a>>>,
    messages: Option<Vec<Raw<'a>>>,
}

/// A message, or in the flat variant one block of it.
#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    message_id: Option<Text<'a>>,
    content_block_index: Option<usize>,
    role: Option<Text<'a>>,
    source_role: Option<Text<'a>>,
    user_sent_time: Option<Text<'a>>,
    assistant_sent_time: Option<Text<'a>>,
    content: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
    #[serde(rename = "displayText")]
    display_text: Option<Text<'a>>,
    is_user_prompt: Option<bool>,
    #[serde(rename = "internalOnly")]
    internal_only: Option<bool>,
    thinking: Option<Detail<'a>>,
    tool_use: Option<Detail<'a>>,
    tool_result: Option<Detail<'a>>,
}

#[derive(Deserialize)]
struct Detail<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
    tool_use_id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    input: Option<Raw<'a>>,
    content: Option<Raw<'a>>,
    status: Option<Text<'a>>,
}

/// Resume and undo rewrite a sidecar, and any line can replace an earlier one, so it is always read whole.
struct Conversation;

impl Reader for Conversation {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        if !sink.wants_conversation() {
            return Ok(Progress::WHOLE);
        }
        let session = source.stem();
        let [described, sidecar] =
            ["json", "history.jsonl"].map(|end| source.path.with_file_name(format!("{session}.{end}")));
        let is_sidecar = source.path == sidecar;
        let document = json::read_document(&described);
        let document = if is_sidecar { document.unwrap_or_default() } else { document? };
        let metadata = json::parse::<Metadata>(&document);
        let metadata = if is_sidecar { metadata.unwrap_or_default() } else { metadata? };
        sink.title(session, filled(&metadata.title).unwrap_or_default(), false);

        let (cwd, branch) = (filled(&metadata.working_directory), filled(&metadata.git_branch));
        let origin = Origin { session, cwd, branch, ..Origin::default() };
        let began = json::moment(&metadata.created_at);
        if is_sidecar {
            converse(json::whole_lines(&json::read_document(&sidecar)?), began, &origin, sink);
        } else if !sidecar.exists() {
            converse(metadata.history.iter().chain(&metadata.messages).flatten().map(Raw::get), began, &origin, sink);
        }
        Ok(Progress::WHOLE)
    }
}

fn converse<'a>(texts: impl Iterator<Item = &'a str>, began: Option<Moment>, origin: &Origin<&str>, sink: &mut Sink) {
    // A message that grows is written again. It keeps its first place and takes its last content.
    let (mut entries, mut places) = (Vec::new(), HashMap::default());
    for (number, text) in (1..).zip(texts) {
        let Some(entry) = sink.unless_flawed(format_args!("message {number}"), json::parse::<Entry>(text)) else {
            continue;
        };
        let id = filled(&entry.id).or(filled(&entry.message_id)).map_or_else(|| number.to_string(), Into::into);
        let identity = Key::of(FAMILY, (origin.session, id, entry.content_block_index));
        match *places.entry(identity).or_insert(entries.len()) {
            place if place < entries.len() => entries[place] = (identity, entry, text),
            _ => entries.push((identity, entry, text)),
        }
    }
    let mut last = began;
    for (place, (identity, entry, text)) in entries.iter().enumerate() {
        last = json::moment(&entry.assistant_sent_time).or(json::moment(&entry.user_sent_time)).or(last);
        let Some(at) = sink.unless_flawed("a message", last.ok_or(Flaw::Missing("user_sent_time"))) else { continue };
        let is_answer = filled(&entry.source_role).or(filled(&entry.role)) == Some("assistant");
        // A restored file is new, and its old answers do not grow.
        let may_grow = || jiff::Timestamp::now().as_millisecond() < at.plus(Moment::DAY).millis();
        if is_answer && place + 1 == entries.len() && may_grow() && sink.holds_back_while_written() {
            break;
        }
        let blocks = match &entry.content {
            Some(content) => json::items(content),
            None => json::parse::<Block>(text).into_iter().collect(),
        };
        let said = Utterance { origin, at, identity: *identity };
        blocks.iter().for_each(|block| block.tell(is_answer, &said, sink));
    }
}

impl Block<'_> {
    fn tell(&self, is_answer: bool, said: &Utterance, sink: &mut Sink) {
        if let Some(call) = &self.tool_use {
            let [id, name] = [&call.tool_use_id, &call.name].map(|text| filled(text).unwrap_or_default());
            match name {
                "edit" | "write" => said.edit(id, name, call.input.as_ref(), sink),
                _ => said.call(id, name, call.input.as_ref(), Vec::new(), sink),
            }
        } else if let Some(result) = &self.tool_result {
            let (id, failed) =
                (filled(&result.tool_use_id).unwrap_or_default(), filled(&result.status) == Some("error"));
            said.result(id, failed, &tools::text_of_content(&result.content), sink);
        } else if let Some((role, text)) = self.words(is_answer) {
            said.say(role, text, sink);
        }
    }

    fn words(&self, is_answer: bool) -> Option<(Role, &str)> {
        match &self.thinking {
            Some(thinking) => Some((Role::Thinking, filled(&thinking.text)?)),
            None if self.internal_only == Some(true) => None,
            None if is_answer => Some((Role::Answer, filled(&self.text)?)),
            None => {
                let text =
                    filled(&self.display_text).or(filled(&self.text).filter(|_| self.is_user_prompt != Some(false)));
                Some((Role::Prompt, text.filter(|text| !text.trim_start().starts_with("<system-reminder>"))?))
            }
        }
    }
}
