//! A message in the shape of OpenAI's chat API, with the marks that agents add to it.

use pawtrail_model::Role;
use serde::Deserialize;

use super::Sink;
use super::json::{self, Raw, Text, filled};
use super::tools::{self, ToolCall};
use super::utterance::Utterance;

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

impl ChatMessage<'_> {
    pub fn text(&self) -> String {
        filled(&self.raw_content).map_or_else(|| tools::text_of_content(&self.content), Into::into)
    }

    pub fn pass_on(&self, said: &Utterance, sink: &mut Sink) {
        match &*self.role {
            "user" => said.say(Role::Prompt, &self.text(), sink),
            "assistant" => {
                said.say(Role::Thinking, filled(&self.reasoning_content).unwrap_or_default(), sink);
                said.say(Role::Answer, &self.text(), sink);
                for (place, call) in json::items::<ToolCall>(&self.tool_calls).iter().enumerate() {
                    said.part(place).send(call.draft(), sink);
                }
            }
            "tool" => said.result(filled(&self.tool_call_id).unwrap_or_default(), false, &self.text(), sink),
            _ => {}
        }
    }
}
