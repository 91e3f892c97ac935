use serde::{Deserialize, Serialize};

use crate::{Key, Moment, Name};

/// The archive stores a role by its place here, so add one only at the end.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
    strum::FromRepr,
)]
#[repr(u8)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Role {
    /// What a person typed. Injected context is not a prompt.
    Prompt,
    /// What a subagent is told.
    Task,
    Answer,
    Thinking,
    ToolCall,
    ToolResult,
}

/// One finished piece of a conversation. Copies of it, as in a fork, have the same key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub key: Key,
    pub at: Moment,
    pub role: Role,
    pub text: String,
    pub tool: Option<ToolUse>,
    /// On a call, what was asked for. On a result, what was applied, which takes the place of the call's, unless it
    /// only names files.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolUse {
    /// Ties a result to its call.
    pub id: Name,
    /// Many formats name the tool only in the call.
    pub name: Option<Name>,
    pub failed: bool,
}

/// A stretch of a file, before and after. A file that is written whole has nothing before.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Title {
    pub session: Name,
    pub text: String,
    /// A title that a person chose outlasts any that a model makes up later.
    pub chosen_by_user: bool,
}
