//! A task's conversation, as the editor's panel showed it.

use pawtrail_model::{Edit, Key, Moment, Origin, Role};
use serde::Deserialize;

use super::reads::Reads;
use super::task::Entry;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Sink, edits, tools};

pub struct Conversation<'a> {
    family: &'static str,
    origin: &'a Origin<&'a str>,
    /// The role of the first message, until that has come. Roo Code stores it like an answer.
    opening: Option<Role>,
    last_command: Option<Moment>,
    reads: Reads,
}

#[derive(Deserialize)]
struct Question {
    #[serde(alias = "response")]
    question: String,
}

#[derive(Deserialize)]
struct Tool<'a> {
    #[serde(borrow)]
    tool: Text<'a>,
    path: Option<Text<'a>>,
    content: Option<Text<'a>>,
    diff: Option<Text<'a>>,
    #[serde(rename = "batchFiles")]
    batch_files: Option<Raw<'a>>,
}

impl<'a> Conversation<'a> {
    pub fn new(family: &'static str, origin: &'a Origin<&'a str>, is_subtask: bool, reads: Reads) -> Self {
        Self {
            family,
            origin,
            opening: Some(if is_subtask { Role::Task } else { Role::Prompt }),
            last_command: None,
            reads,
        }
    }

    pub fn take(&mut self, entry: &Entry, at: Moment, sink: &mut Sink) {
        let opening = self.opening.take();
        let kind = filled(&entry.say).or(filled(&entry.ask)).unwrap_or_default();
        if entry.partial == Some(true) || kind.starts_with("api_req") {
            return;
        }
        let Some(text) = json::string(&entry.text).filter(|text| !text.is_empty()) else { return };
        let identity = Key::of(self.family, ("message", self.origin.session, at, kind));
        let said = Utterance { origin: self.origin, at, identity };
        let id = |at: Moment| at.millis().to_string();
        let mut read = None;
        let draft = match kind {
            "task" => Draft::text(opening.unwrap_or(Role::Prompt), text),
            "text" => Draft::text(opening.unwrap_or(Role::Answer), text),
            "user_feedback" => Draft::text(Role::Prompt, text),
            // Cline adds the suffix once it has seen that files changed.
            "completion_result" => Draft::text(Role::Answer, text.trim_end_matches("HAS_CHANGES")),
            "reasoning" => Draft::text(Role::Thinking, text),
            "followup" | "plan_mode_respond" => {
                let asked = json::parse::<Question>(&text).map_or_else(|_| text.to_string(), |asked| asked.question);
                Draft::text(Role::Answer, asked)
            }
            "command" => {
                self.last_command = Some(at);
                // The suffix marks a command that needs approval.
                Draft::call(&id(at), kind, text.trim_end_matches("REQ_APP"))
            }
            "command_output" => Draft::result(&id(self.last_command.unwrap_or(at)), false, text),
            "tool" => {
                let Ok(tool) = json::parse::<Tool>(&text) else { return };
                if &*tool.tool == "readFile" {
                    read = self.reads.take(&tool.first_path().unwrap_or_default(), at);
                }
                match tool.edits() {
                    Some(edits) => Draft::call(&id(at), &tool.tool, "").with_edits(edits),
                    None => tools::call(&id(at), &tool.tool, json::parse::<Raw>(&text).ok().as_ref()),
                }
            }
            _ => return,
        };
        said.send(draft, sink);
        if let Some((failed, text)) = read {
            said.result(&id(at), failed, &text, sink);
        }
    }
}

impl Tool<'_> {
    fn first_path(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct File {
            path: String,
        }
        let listed = || Some(json::items::<File>(&self.batch_files).into_iter().next()?.path);
        filled(&self.path).map(Into::into).or_else(listed)
    }

    fn edits(&self) -> Option<Vec<Edit>> {
        let path = filled(&self.path)?;
        let change = filled(&self.diff).or(filled(&self.content)).unwrap_or_default();
        let whole = |after: &str| vec![Edit { path: path.into(), before: String::new(), after: after.into() }];
        match &*self.tool {
            "fileDeleted" => Some(whole("")),
            "editedExistingFile" | "newFileCreated" | "appliedDiff" | "insertContent" | "searchAndReplace" => {
                Some(match replacements(path, change) {
                    blocks if !blocks.is_empty() => blocks,
                    _ if change.lines().any(|line| line.starts_with("@@ ")) => edits::from_unified_diff(path, change),
                    _ => whole(change),
                })
            }
            _ => None,
        }
    }
}

/// One edit for each SEARCH and REPLACE block, in Cline's fences or in Roo Code's.
fn replacements(path: &str, diff: &str) -> Vec<Edit> {
    let is_fence = |line: &str, marks: [char; 2], word| line.starts_with(marks) && line.trim_matches(marks) == word;
    let (mut blocks, mut is_inside, mut is_after) = (Vec::new(), false, false);
    for line in diff.lines() {
        if is_fence(line, ['-', '<'], " SEARCH") {
            blocks.push(edits::untouched(path));
            (is_inside, is_after) = (true, false);
        } else if is_fence(line, ['+', '>'], " REPLACE") {
            is_inside = false;
        } else if line == "=======" && !is_after {
            is_after = true;
        } else if let Some(block) = blocks.last_mut().filter(|_| is_inside) {
            if is_after {
                block.after.extend([line, "\n"]);
            } else if line == "-------" && block.before.starts_with(":start_line:") {
                block.before.clear();
            } else {
                block.before.extend([line, "\n"]);
            }
        }
    }
    blocks
}
