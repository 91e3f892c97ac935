//! What a task's reads gave, which only the messages that were sent to the model hold.

use std::path::{Path, PathBuf};

use pawtrail_model::Moment;

use super::API_HISTORY;
use super::context::Sent;
use crate::read::content_block::ContentBlock;
use crate::read::json::{self, Raw, filled};
use crate::read::tools;

const TOOL: &str = "read_file";

/// The history is as large as the task, so it is opened at the first read.
pub struct Reads {
    history: PathBuf,
    untaken: Option<Vec<Read>>,
}

struct Read {
    /// The call as the model wrote it. Nothing but its path ties it to what the editor showed.
    asked: String,
    answered: Option<i64>,
    failed: bool,
    text: String,
}

impl Reads {
    pub fn beside(messages: &Path) -> Self {
        Self { history: messages.with_file_name(API_HISTORY), untaken: None }
    }

    /// Whether the next read of this file failed, and what it gave.
    pub fn take(&mut self, path: &str, at: Moment) -> Option<(bool, String)> {
        let untaken = self.untaken.get_or_insert_with(|| all_in(&self.history).unwrap_or_default());
        // The editor shows a path relative to the project, in the platform's own spelling.
        let name = path.rsplit(['/', '\\']).next()?;
        let fits = |read: &Read| read.asked.contains(name) && read.answered.is_none_or(|ts| ts >= at.millis());
        let Read { failed, text, .. } = untaken.remove(untaken.iter().position(fits)?);
        Some((failed, text))
    }
}

fn all_in(history: &Path) -> Option<Vec<Read>> {
    let text = json::read_document(history).ok()?;
    let (mut reads, mut calls, mut written) = (Vec::new(), Vec::new(), String::new());
    for sent in json::items::<Sent>(&json::parse::<Raw>(&text).ok()?) {
        let blocks = json::items::<ContentBlock>(&sent.content);
        if &*sent.role == "assistant" {
            let call =
                |block: &ContentBlock| Some((filled(&block.id)?.to_owned(), block.input.as_ref()?.get().to_owned()));
            calls = blocks.iter().filter(|block| filled(&block.name) == Some(TOOL)).filter_map(call).collect();
            written = tools::text_of_content(&sent.content);
            continue;
        }
        for (place, block) in blocks.iter().enumerate() {
            let called = calls.iter().find(|(id, _)| filled(&block.id) == Some(id));
            let (asked, text) = match (called, filled(&block.text).and_then(under_heading)) {
                (Some((_, input)), _) => {
                    let text = tools::text_of_content(&block.content);
                    (input, under_heading(&text).unwrap_or(&text).to_owned())
                }
                // Older tasks call tools by tags in an answer's text, and a result can be the block after its heading.
                (None, Some("")) => {
                    (&written, blocks.get(place + 1).and_then(|next| filled(&next.text)).unwrap_or_default().into())
                }
                (None, Some(text)) => (&written, text.into()),
                (None, None) => continue,
            };
            reads.push(Read { asked: asked.clone(), answered: sent.ts, failed: block.is_error == Some(true), text });
        }
    }
    Some(reads)
}

/// What follows a heading like `[read_file for 'a.txt'] Result:`.
fn under_heading(text: &str) -> Option<&str> {
    let (_, rest) = text.strip_prefix('[')?.strip_prefix(TOOL)?.split_once("] Result:")?;
    Some(rest.strip_prefix('\n').unwrap_or(rest))
}
