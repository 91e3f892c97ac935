//! The one way to a message's key: a reader names the stored record, and says what is in it.

use std::collections::BTreeMap;

use pawtrail_model::{Edit, Key, Message, Moment, Origin, Role, ToolUse};

use super::json::{self, Raw};
use super::{Sink, edits, tools};

/// A message before it has a time and a key.
pub struct Draft {
    pub role: Role,
    pub text: String,
    pub tool: Option<ToolUse>,
    pub edits: Vec<Edit>,
}

impl Draft {
    pub fn text(role: Role, text: impl Into<String>) -> Self {
        Self { role, text: text.into(), tool: None, edits: Vec::new() }
    }

    pub fn call(id: &str, name: &str, arguments: impl Into<String>) -> Self {
        let tool = ToolUse { id: id.into(), name: Some(name.into()), failed: false };
        Self { tool: Some(tool), ..Self::text(Role::ToolCall, arguments) }
    }

    pub fn result(id: &str, failed: bool, output: impl Into<String>) -> Self {
        let tool = ToolUse { id: id.into(), name: None, failed };
        Self { tool: Some(tool), ..Self::text(Role::ToolResult, output) }
    }

    pub fn with_edits(self, edits: Vec<Edit>) -> Self {
        Self { edits, ..self }
    }
}

/// One stored record, whose messages share a time and an identity.
pub struct Utterance<'a> {
    pub origin: &'a Origin<&'a str>,
    pub at: Moment,
    /// Messages with the same identity, role, and text or call id are copies of one.
    pub identity: Key,
}

impl Utterance<'_> {
    /// One of several parts that only their places may tell apart, such as calls without ids.
    pub fn part(&self, place: usize) -> Self {
        Self { identity: Key::of("part", (self.identity, place)), ..*self }
    }

    /// A prompt to a subagent is a task. Both have one key, since a subagent can start with a copy of its parent's.
    pub fn send(&self, Draft { role, text, tool, edits }: Draft, sink: &mut Sink) {
        if !sink.wants_conversation() || (tool.is_none() && text.trim().is_empty()) {
            return;
        }
        let keyed_role = if role == Role::Task { Role::Prompt } else { role };
        let key = Key::of("utterance", (self.identity, keyed_role, tool.as_ref().map_or(&*text, |tool| &tool.id)));
        let role = if role == Role::Prompt && self.origin.subagent.is_some() { Role::Task } else { role };
        sink.message(self.origin, Message { key, at: self.at, role, text, tool, edits });
    }

    pub fn say(&self, role: Role, text: &str, sink: &mut Sink) {
        self.send(Draft::text(role, text), sink);
    }

    /// `edits` are for a tool that [`tools::call`] does not know.
    pub fn call(&self, id: &str, name: &str, arguments: Option<&Raw>, edits: Vec<Edit>, sink: &mut Sink) {
        self.send(tools::editing(tools::call(id, name, arguments), edits), sink);
    }

    /// A call of a tool that is known to edit, whatever its name.
    pub fn edit(&self, id: &str, name: &str, arguments: Option<&Raw>, sink: &mut Sink) {
        self.send(tools::editing_call(id, name, arguments), sink);
    }

    pub fn result(&self, id: &str, failed: bool, output: &str, sink: &mut Sink) {
        self.send(Draft::result(id, failed, output), sink);
    }
}

/// The names that an editing tool may give its arguments.
pub struct EditNames {
    pub path: &'static str,
    pub before: &'static [&'static str],
    pub after: &'static [&'static str],
}

impl EditNames {
    pub fn edits(&self, arguments: Option<&Raw>) -> Vec<Edit> {
        let named: BTreeMap<String, Raw> = json::loosely(arguments).unwrap_or_default();
        let text = |names: &[&str]| names.iter().find_map(|name| json::string(named.get(*name))).map(String::from);
        Vec::from_iter(text(&[self.path]).map(|path| edits::between(&path, text(self.before), text(self.after))))
    }
}
