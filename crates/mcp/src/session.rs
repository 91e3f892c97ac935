use pawtrail_engine::history::Entry;
use pawtrail_engine::model::{Moment, Role};
use pawtrail_engine::{Engine, EngineError, Said, Step, diff};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::answer::{self, PAGE_BYTES, Page};
use crate::scope::list_of;

const SAID_BYTES: usize = 2000;
const TOOL_BYTES: usize = 400;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// The start of its id
    session: String,
    /// Comma-separated: prompt, task, answer, thinking, tool_call. Default: all but thinking
    #[serde(default)]
    role: String,
    /// Start at this time, such as a search hit's `at`
    #[serde(default)]
    from: String,
    /// Read only the message with this `n`, uncut
    message: Option<usize>,
    /// An earlier answer's nextOffset
    #[serde(default)]
    offset: usize,
}

/// A message, with its result if it is a tool call.
type Message<'a> = (&'a Entry<'a>, Option<&'a Entry<'a>>);

impl Question {
    pub fn answer(self, engine: &Engine) -> Result<Value, EngineError> {
        let (roles, from) = (list_of::<Role>(&self.role)?, self.start()?);
        let (archive, warnings) = answer::archive(engine)?;
        let (id, mut filter) = (engine.archived_session(&archive, self.session.trim())?, engine.filter.clone());
        if !filter.takes_session(&id, None) {
            return Err(EngineError::wrong_call("this server's --session names only a subagent of it"));
        }
        filter.only_session(&id);
        let transcript = engine.transcript(&archive, &engine.refresh(&()).usage, &filter)?;
        let transcript = transcript.ok_or_else(|| EngineError::Failure(format!("{id} has no messages of its own")))?;
        let (mut messages, mut reader) = (Vec::new(), archive.reader(true));
        transcript.turns.iter().for_each(|turn| flatten(&turn.steps, &mut messages));

        if let Some(number) = self.message {
            let absent = || EngineError::WrongCall(format!("its messages go from 0 to {}", messages.len() - 1));
            let (entry, result) = messages.get(number).ok_or_else(absent)?;
            return Ok(part_of(&whole_text(reader.said(entry, *result)?), self.offset));
        }
        // A result is shown with its call.
        let is_asked = |role| roles.contains(&role) || (role == Role::ToolCall && roles.contains(&Role::ToolResult));
        let takes = |role| if roles.is_empty() { role != Role::Thinking } else { is_asked(role) };
        let is_wanted =
            |(entry, result): Message| takes(entry.role) && from.is_none_or(|from| result.unwrap_or(entry).at >= from);
        let wanted = messages.iter().copied().enumerate().filter(|(_, message)| is_wanted(*message));
        let page = Page::of(wanted, self.offset, |(number, (entry, result))| {
            Ok(in_short(number, entry, &reader.said(entry, result)?))
        })?;
        Ok(json!({
            "session": id,
            "agent": transcript.thread.agent,
            "project": transcript.thread.project,
            "title": answer::title(answer::titles(engine, &archive)?.get(transcript.thread.agent.as_str(), &id)),
            "usage": transcript.sums.span.map(|_| answer::spent(&transcript.sums)),
            "messages": page.items,
            "nextOffset": page.next,
            "warnings": warnings,
        }))
    }

    fn start(&self) -> Result<Option<Moment>, EngineError> {
        let no_time = || EngineError::WrongCall(format!("`{}` is not a time like 2026-12-01T10:00:00Z", self.from));
        Some(self.from.trim())
            .filter(|from| !from.is_empty())
            .map(|from| Moment::parse(from).ok_or_else(no_time))
            .transpose()
    }
}

fn flatten<'a>(steps: &'a [Step], messages: &mut Vec<Message<'a>>) {
    for step in steps {
        match step {
            Step::Message(entry, result) => messages.push((entry, result.as_ref())),
            Step::Subagent { steps, .. } => flatten(steps, messages),
        }
    }
}

fn in_short(number: usize, entry: &Entry, said: &Said) -> Value {
    let bytes = if said.tool.is_some() { TOOL_BYTES } else { SAID_BYTES };
    let mut message = json!({
        "n": number,
        "at": said.at,
        "role": said.role,
        "subagent": entry.thread.subagent,
        "tool": said.tool,
        "failed": said.failed.then_some(true),
        "text": answer::excerpt(&said.text, bytes),
        "edited": said.edits.first().map(|edit| &edit.path),
        "output": said.output.as_deref().map(|output| answer::excerpt(output, TOOL_BYTES)),
    });
    message.as_object_mut().expect("it is an object").retain(|_, value| !value.is_null());
    message
}

fn whole_text(Said { text, edits, output, .. }: Said) -> String {
    let diffs = edits.iter().map(|edit| format!("{}\n{}", edit.path, diff::text(edit)));
    let pieces: Vec<_> =
        [text].into_iter().chain(diffs).chain(output.map(|output| format!("Output:\n{output}"))).collect();
    pieces.join("\n\n")
}

fn part_of(whole: &str, offset: usize) -> Value {
    let (start, mut bytes) = (whole.floor_char_boundary(offset), 0);
    let is_too_much = |letter: char| {
        bytes += json!(letter).to_string().len() - "\"\"".len();
        bytes > PAGE_BYTES
    };
    let end = whole[start..].find(is_too_much).map_or(whole.len(), |length| start + length);
    json!({ "text": &whole[start..end], "nextOffset": (end < whole.len()).then_some(end) })
}
