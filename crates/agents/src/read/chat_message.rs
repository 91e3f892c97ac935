//! A message in the shape of OpenAI's chat API, with the marks that agents add to it.

use pawtrail_model::{Key, Message, Moment, Origin, Role};
use serde::Deserialize;

use super::json::{self, Raw, Text, filled};
use super::{Sink, tools};

#[derive(Deserialize)]
pub struct ChatMessage<'a> {
    #[serde(borrow)]
    role: Text<'a>,
    content: Option<Raw<'a>>,
    /// A prompt as it was typed, before the agent wrapped it.
    raw_content: Option<Text<'a>>,
    reasoning_content: Option<Text<'a>>,
    tool_calls: Option<Raw<'a>>,
    tool_call_id: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    arguments: Option<Raw<'a>>,
    /// Holds the name and arguments where they are not beside the id.
    function: Option<Box<ToolCall<'a>>>,
}

impl ChatMessage<'_> {
    pub fn text(&self) -> String {
        filled(&self.raw_content).map_or_else(|| tools::text_of_content(&self.content), Into::into)
    }

    pub fn pass_on(&self, identity: Key, at: Moment, origin: &Origin<&str>, sink: &mut Sink) {
        let key = |role: Role, number: usize| Key::of("chat message", (identity, role, number));
        let said = |role, text: &str| Message::new(key(role, 0), at, role, text);
        match &*self.role {
            "user" if origin.subagent.is_some() => sink.message(origin, said(Role::Task, &self.text())),
            "user" => sink.message(origin, said(Role::Prompt, &self.text())),
            "assistant" => {
                sink.message(origin, said(Role::Thinking, filled(&self.reasoning_content).unwrap_or_default()));
                sink.message(origin, said(Role::Answer, &self.text()));
                for (number, call) in json::items::<ToolCall>(&self.tool_calls).iter().enumerate() {
                    let ToolCall { name, arguments, .. } = call.function.as_deref().unwrap_or(call);
                    let [id, name] = [&call.id, name].map(|text| filled(text).unwrap_or_default());
                    sink.message(origin, tools::call(key(Role::ToolCall, number), at, id, name, arguments.as_ref()));
                }
            }
            "tool" => {
                let id = filled(&self.tool_call_id).unwrap_or_default();
                sink.message(origin, Message::tool_result(key(Role::ToolResult, 0), at, id, false, self.text()));
            }
            _ => {}
        }
    }
}
