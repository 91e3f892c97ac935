//! Prompts, answers and tools, and the messages of a session that was imported from Kimi CLI.

use pawtrail_model::{Key, Moment, Name, Role};
use serde::Deserialize;

use super::{Line, LoopEvent, Outcome, Part, Wire};
use crate::formats::kimi::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Sink, tools};

#[derive(Default, Deserialize)]
struct Sender {
    kind: Option<Name>,
    trigger: Option<Name>,
}

#[derive(Deserialize)]
struct Imported<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    content: Option<Raw<'a>>,
}

impl Wire {
    pub(super) fn prompt(&self, line: &Line, at: Moment, sink: &mut Sink) {
        let sender: Sender = json::loosely(&line.origin).unwrap_or_default();
        let is_typed = sender.kind.as_deref() == Some("user") || sender.trigger.as_deref() == Some("user-slash");
        if is_typed || self.subagent.is_some() {
            let said = Utterance { origin: &self.origin(at), at, identity: Key::of(FAMILY, at) };
            said.say(Role::Prompt, &tools::text_of_content(&line.input), sink);
        }
    }

    pub(super) fn said(&self, event: LoopEvent, at: Moment, sink: &mut Sink) {
        let id = event.tool_call_id.as_deref().unwrap_or_default();
        let said = Utterance { origin: &self.origin(at), at, identity: Key::of(FAMILY, (at, event.uuid.as_deref())) };
        match (&*event.kind, event.part, event.result) {
            ("content.part", Some(Part { text: Some(text), .. }), _) => said.say(Role::Answer, &text, sink),
            ("content.part", Some(Part { think: Some(text), .. }), _) => said.say(Role::Thinking, &text, sink),
            ("tool.call", ..) => {
                said.call(id, filled(&event.name).unwrap_or_default(), event.args.as_ref(), Vec::new(), sink)
            }
            ("tool.result", _, Some(Outcome { output, is_error })) => {
                said.result(id, is_error == Some(true), &tools::text_of_content(&output), sink);
            }
            _ => {}
        }
    }

    pub(super) fn import(&mut self, line: &Line, sink: &mut Sink) {
        let (Some(number), Some(message)) = (self.imported, json::loosely::<Imported>(&line.message)) else { return };
        self.imported = Some(number + 1);
        let role = match &*message.role {
            "user" => Role::Prompt,
            "assistant" => Role::Answer,
            _ => return,
        };
        let (identity, at) = (Key::of(FAMILY, (&self.session, number)), self.created);
        Utterance { origin: &self.origin(at), at, identity }.say(role, &tools::text_of_content(&message.content), sink);
    }
}
