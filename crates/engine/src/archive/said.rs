//! A transcript's messages with their text.

use pawtrail_history::{Entry, HistoryError, Text};
use pawtrail_model::{Edit, Role};
use serde::Serialize;

use crate::{Archive, EngineError, text};

/// A message, or a tool call together with its result.
#[derive(Serialize)]
pub struct Said {
    pub role: Role,
    pub at: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    /// A tool call's result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

impl Said {
    pub fn label(&self) -> String {
        format!("{}{}", text::speaker(self.role, self.tool.as_deref()), if self.failed { " (failed)" } else { "" })
    }
}

type TextOf<'a> = Box<dyn FnMut(&Entry) -> Result<Text, HistoryError> + 'a>;

/// It is quickest when it is asked in order of time.
pub struct MessageReader<'a> {
    archive: &'a Archive,
    text_of: TextOf<'a>,
    masks_secrets: bool,
}

impl Archive {
    pub fn reader(&self, masks_secrets: bool) -> MessageReader<'_> {
        MessageReader { archive: self, text_of: Box::new(self.history.texts()), masks_secrets }
    }
}

impl MessageReader<'_> {
    pub fn said(&mut self, entry: &Entry, result: Option<&Entry>) -> Result<Said, EngineError> {
        let (own, result) = (self.text(entry)?, result.map(|result| self.text(result)).transpose()?);
        let (output, applied) = result.map(|result| (result.body, result.edits)).unzip();
        Ok(Said {
            role: entry.role,
            at: entry.at.to_string(),
            text: own.body,
            tool: entry.tool.as_deref().map(Into::into),
            failed: entry.failed,
            edits: applied.filter(|applied| !applied.is_empty()).unwrap_or(own.edits),
            output,
        })
    }

    fn text(&mut self, entry: &Entry) -> Result<Text, EngineError> {
        let text = self.archive.checked((self.text_of)(entry))?;
        let mut text = if self.masks_secrets { text.masked() } else { text };
        if text.cut_bytes > 0 {
            text.body += &format!("\n[cut: {} more were not kept]", text::counted(text.cut_bytes, "byte"));
        }
        Ok(text)
    }
}
