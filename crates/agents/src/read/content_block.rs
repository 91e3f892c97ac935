//! A block of a message's content, for stores that keep Anthropic's layout.

use serde::Deserialize;

use super::json::{Raw, Text};

#[derive(Deserialize)]
pub struct ContentBlock<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Text<'a>,
    #[serde(alias = "thinking")]
    pub text: Option<Text<'a>>,
    /// Of a tool call, or of the call that a result answers.
    #[serde(alias = "tool_use_id")]
    pub id: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
    pub input: Option<Raw<'a>>,
    pub content: Option<Raw<'a>>,
    pub is_error: Option<bool>,
}
