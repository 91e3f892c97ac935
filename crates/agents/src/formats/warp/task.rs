use pawtrail_model::{Edit, Key, Moment, Origin, Role};
use prost::Message;

use super::FAMILY;
use crate::read::protobuf::{self, FirstText, Timestamp};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Flaw, Sink, edits};

#[derive(Message)]
struct Task {
    #[prost(message, optional, tag = "3")]
    parent: Option<FirstText>,
    #[prost(bytes = "vec", repeated, tag = "5")]
    entries: Vec<Vec<u8>>,
}

#[derive(Message)]
struct Entry {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(message, optional, tag = "2")]
    prompt: Option<FirstText>,
    #[prost(message, optional, tag = "3")]
    answer: Option<FirstText>,
    #[prost(message, optional, tag = "4")]
    call: Option<ToolCall>,
    #[prost(message, optional, tag = "5")]
    result: Option<ToolResult>,
    #[prost(message, optional, tag = "14")]
    time: Option<Timestamp>,
    #[prost(message, optional, tag = "15")]
    thinking: Option<FirstText>,
    #[prost(message, optional, tag = "25")]
    model: Option<FirstText>,
}

#[derive(Message)]
struct ToolCall {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(message, optional, tag = "2")]
    command: Option<FirstText>,
    #[prost(message, optional, tag = "5")]
    read: Option<Read>,
    #[prost(message, optional, tag = "6")]
    changes: Option<Changes>,
}

#[derive(Message)]
struct Read {
    #[prost(message, repeated, tag = "1")]
    files: Vec<FirstText>,
}

#[derive(Message)]
struct Changes {
    #[prost(message, repeated, tag = "2")]
    diffs: Vec<Diff>,
    #[prost(message, repeated, tag = "3")]
    new_files: Vec<FirstText>,
    #[prost(message, repeated, tag = "5")]
    patches: Vec<FirstText>,
}

#[derive(Message)]
struct Diff {
    #[prost(string, tag = "1")]
    path: String,
    #[prost(string, tag = "2")]
    before: String,
    #[prost(string, tag = "3")]
    after: String,
}

#[derive(Message)]
struct ToolResult {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(message, optional, tag = "2")]
    command: Option<CommandResult>,
    #[prost(bytes = "vec", optional, tag = "5")]
    read: Option<Vec<u8>>,
    #[prost(message, optional, tag = "6")]
    changes: Option<ChangesResult>,
}

#[derive(Message)]
struct CommandResult {
    #[prost(message, optional, tag = "5")]
    finished: Option<Finished>,
}

#[derive(Message)]
struct Finished {
    #[prost(string, tag = "1")]
    output: String,
    #[prost(int32, tag = "2")]
    exit_code: i32,
}

#[derive(Message)]
struct ChangesResult {
    #[prost(bytes = "vec", optional, tag = "2")]
    error: Option<Vec<u8>>,
}

pub fn read(task: &[u8], origin: Origin<&str>, saved: Option<Moment>, sink: &mut Sink) -> Result<(), Flaw> {
    let task: Task = protobuf::decode("task", task)?;
    let is_delegated = task.parent.is_some_and(|parent| !parent.text.is_empty());
    let asking = if is_delegated { Role::Task } else { Role::Prompt };
    let decoded = task.entries.iter().map(|entry| protobuf::decode::<Entry>("message", entry));
    let entries: Vec<_> = decoded.filter_map(|entry| sink.unless_flawed("a task's message", entry)).collect();
    let (mut origin, mut last_time) = (origin, None);
    for entry in &entries {
        last_time = entry.time.and_then(Timestamp::moment).or(last_time);
        let at = last_time.or(saved).ok_or(Flaw::Missing("timestamp"))?;
        origin.model = entry.model.as_ref().map(|model| model.text.as_str()).or(origin.model);
        // A fork's copies keep their ids.
        let said = Utterance { origin: &origin, at, identity: Key::of(FAMILY, ("message", &entry.id)) };
        let texts = [(asking, &entry.prompt), (Role::Answer, &entry.answer), (Role::Thinking, &entry.thinking)];
        let text = texts.into_iter().find_map(|(role, text)| Some(Draft::text(role, &text.as_ref()?.text)));
        let draft = text.or_else(|| entry.call.as_ref()?.draft()).or_else(|| entry.result.as_ref()?.draft());
        draft.into_iter().for_each(|draft| said.send(draft, sink));
    }
    Ok(())
}

impl ToolCall {
    /// `None` for the many tools whose fields are not known.
    fn draft(&self) -> Option<Draft> {
        let call = |name, text: &str| Draft::call(&self.id, name, text);
        if let Some(changes) = &self.changes {
            let edit =
                |diff: &Diff| Edit { path: diff.path.clone(), before: diff.before.clone(), after: diff.after.clone() };
            let named = changes.new_files.iter().chain(&changes.patches);
            let named = named.map(|file| edits::untouched(&file.text));
            return Some(
                call("apply_file_diffs", "").with_edits(changes.diffs.iter().map(edit).chain(named).collect()),
            );
        }
        if let Some(read) = &self.read {
            return Some(call(
                "read_files",
                &read.files.iter().map(|file| file.text.as_str()).collect::<Vec<_>>().join("\n"),
            ));
        }
        Some(call("run_shell_command", &self.command.as_ref()?.text))
    }
}

impl ToolResult {
    fn draft(&self) -> Option<Draft> {
        let is_known = self.command.is_some() || self.read.is_some() || self.changes.is_some();
        let finished = self.command.as_ref().and_then(|command| command.finished.as_ref());
        let failed = finished.is_some_and(|finished| finished.exit_code != 0)
            || self.changes.as_ref().is_some_and(|changes| changes.error.is_some());
        is_known.then(|| Draft::result(&self.id, failed, finished.map_or("", |finished| &finished.output)))
    }
}
