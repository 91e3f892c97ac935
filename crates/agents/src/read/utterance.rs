//! Builds the messages of one stored record, which share a time and an identity.

use std::collections::BTreeMap;

use pawtrail_model::{Edit, Key, Message, Moment, Origin, Role};

use super::json::{self, Raw};
use super::{Sink, edits, tools};

pub struct Utterance<'a> {
    pub origin: &'a Origin<&'a str>,
    pub at: Moment,
    /// Messages with the same identity, role, and text or call id are copies of one.
    pub identity: Key,
}

impl Utterance<'_> {
    fn key(&self, role: Role, detail: &str) -> Key {
        Key::of("utterance", (self.identity, role, detail))
    }

    pub fn say(&self, role: Role, text: &str, sink: &mut Sink) {
        let is_task = role == Role::Prompt && self.origin.subagent.is_some();
        let role = if is_task { Role::Task } else { role };
        sink.message(self.origin, Message::new(self.key(role, text), self.at, role, text));
    }

    /// `edits` are for a tool that [`tools::call`] does not know.
    pub fn call(&self, id: &str, name: &str, arguments: Option<&Raw>, edits: Vec<Edit>, sink: &mut Sink) {
        let call = tools::call(self.key(Role::ToolCall, id), self.at, id, name, arguments);
        sink.message(self.origin, tools::editing(call, edits));
    }

    /// A call of a tool that is known to edit, whatever its name.
    pub fn edit(&self, id: &str, name: &str, arguments: Option<&Raw>, sink: &mut Sink) {
        sink.message(self.origin, tools::editing_call(self.key(Role::ToolCall, id), self.at, id, name, arguments));
    }

    pub fn result(&self, id: &str, failed: bool, output: &str, sink: &mut Sink) {
        sink.message(self.origin, Message::tool_result(self.key(Role::ToolResult, id), self.at, id, failed, output));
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
