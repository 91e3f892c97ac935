//! The counting rules. Rewound and removed messages were billed, so no removal is applied.

use pawtrail_model::{Call, Counts, Key, Merge, Moment, Name, Origin, Tokens};
use serde::{Deserialize, Serialize};

use super::{ANSWER_FIELDS, FAMILY, conversation, project};
use crate::formats::qwen;
use crate::read::head::Head;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source};

/// A header, a message, a change, or a whole document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    #[serde(borrow)]
    session_id: Option<Text<'a>>,
    summary: Option<Text<'a>>,
    messages: Option<Vec<Raw<'a>>>,
    #[serde(rename = "$set", default, deserialize_with = "crate::read::nesting::limited")]
    set: Option<Box<Entry<'a>>>,
    #[serde(rename = "$patch")]
    patch: Option<Raw<'a>>,

    pub id: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    #[serde(rename = "type")]
    pub kind: Option<Text<'a>>,
    model: Option<Text<'a>>,
    tokens: Option<Watched<Usage>>,
    pub content: Option<Raw<'a>>,
    pub thoughts: Option<Raw<'a>>,
    pub tool_calls: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Usage {
    input: Option<Count>,
    output: Option<Count>,
    cached: Option<Count>,
    thoughts: Option<Count>,
    tool: Option<Count>,
    total: Option<Count>,
}

impl Usage {
    /// `input` holds the cached tokens, and `output` leaves out the thoughts.
    fn tokens(&self) -> Tokens {
        let [prompt, output, cached, reasoning, tool] =
            [self.input, self.output, self.cached, self.thoughts, self.tool].map(Count::or_zero);
        let cache_read = cached.min(prompt);
        let input = prompt - cache_read + tool;
        Counts { input, cache_read, output: output + reasoning, reasoning, ..Counts::default() }.into()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Chat {
    id: Name,
    /// A subagent's file lies in a folder named after its parent.
    parent: Option<Name>,
    cwd: Option<Name>,
    /// Counts messages, since the last copy of one wins.
    revision: u32,
    /// When `/compress` wrote its summary. Copies of the messages that it kept follow, under new ids.
    compressed_at: Option<Moment>,
}

impl Chat {
    fn new(source: &Source) -> Self {
        let parent = source.folder_name(1).filter(|folder| *folder != "chats").map(Name::new);
        Self {
            id: source.stem().into(),
            parent,
            cwd: project::working_directory(source),
            revision: 0,
            compressed_at: None,
        }
    }

    fn take(&mut self, entry: &Entry, sink: &mut Sink) -> Result<(), Flaw> {
        if let Some(id) = filled(&entry.session_id) {
            self.id = id.into();
        }
        if let Some(title) = filled(&entry.summary).filter(|_| self.parent.is_none()) {
            sink.title(&self.id, title, false);
        }
        for (number, message) in (1..).zip(entry.messages.iter().flatten()) {
            let outcome = json::parse(message.get()).and_then(|message| self.message(&message, sink));
            sink.unless_flawed(format_args!("message {number}"), outcome);
        }
        if entry.patch.is_some() {
            self.compressed_at = None;
        }
        match &entry.set {
            Some(changes) => self.take(changes, sink),
            None if entry.kind.is_some() => self.message(entry, sink),
            None => Ok(()),
        }
    }

    fn message(&mut self, message: &Entry, sink: &mut Sink) -> Result<(), Flaw> {
        /// How long writing the copies can take.
        const COPYING_MILLIS: i64 = 1000;
        let is_qwens = message.kind.as_deref() == Some("qwen");
        let is_answer = is_qwens || message.kind.as_deref() == Some("gemini");
        if !is_answer && message.kind.as_deref() != Some("user") {
            return Ok(());
        }
        let id = filled(&message.id).ok_or(Flaw::Missing("id"))?;
        let at = json::moment(&message.timestamp).ok_or(Flaw::Missing("timestamp"))?;
        self.revision = self.revision.saturating_add(1);
        let is_copy =
            message.tokens.is_none() && self.compressed_at.is_some_and(|start| at <= start.plus(COPYING_MILLIS));
        if !is_answer && sink.wants_conversation() && conversation::is_summary(message) {
            self.compressed_at = Some(at);
        }
        let origin = Origin {
            session: self.parent.as_deref().unwrap_or(&self.id),
            subagent: self.parent.as_ref().map(|_| self.id.as_str()),
            model: filled(&message.model),
            cwd: self.cwd.as_deref(),
            merge: Merge::Latest,
            ..Origin::default()
        };
        if sink.wants_conversation() && !is_copy {
            conversation::read(message, id, at, &origin, sink);
        }
        let usage = message.tokens.as_ref();
        // The copies that `/compress` writes have neither a model nor counts, and are no evidence of drift.
        if !is_answer || (usage.is_none() && origin.model.is_none()) {
            return Ok(());
        }
        let has = |count: fn(&Usage) -> Option<Count>| usage.is_some_and(|usage| count(usage).is_some());
        let counts = [has(|u| u.input), has(|u| u.cached), has(|u| u.output), has(|u| u.thoughts)];
        let sighting = sink.saw(&ANSWER_FIELDS, at, None, &[&[origin.model.is_some()][..], &counts].concat());
        let Some(usage) = usage else { return Ok(()) };
        usage.report_to(sighting);
        usage.input.or(usage.output).ok_or(Flaw::Missing("tokens.input"))?;
        let Usage { input, cached, output, thoughts, total, .. } = **usage;
        let by_qwens_rule = is_qwens.then(|| qwen::tokens([input, cached, output, thoughts, total])).flatten();
        let tokens = by_qwens_rule.unwrap_or_else(|| usage.tokens());
        sighting.disagreeing += u32::from(usage.total.is_some_and(|total| total.0 != tokens.total()));
        sink.call(&origin, Call::new(Key::of(FAMILY, id), at, tokens).with_revision(self.revision));
        Ok(())
    }
}

pub struct ChangeLog;

impl LineFormat for ChangeLog {
    type State = Chat;

    fn start(&self, source: &Source, _: &mut Sink) -> Chat {
        Chat::new(source)
    }

    fn passes_over(&self, _: &mut Chat, line: &[u8], sink: &mut Sink) -> bool {
        let is_user = || Head::of(line).kind() == Some(b"user");
        !sink.wants_conversation() && (line.starts_with(b"{\"$patch\":") || is_user())
    }

    fn line(&self, chat: &mut Chat, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        chat.take(&json::parse(text)?, sink)
    }
}

pub struct Document;

impl Reader for Document {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        Chat::new(source).take(&json::parse(&json::read_document(source.path)?)?, sink)?;
        Ok(Progress::WHOLE)
    }
}
