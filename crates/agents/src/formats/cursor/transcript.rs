//! The transcripts under `projects`, as JSON Lines or in older versions as text.

use std::collections::BTreeMap;

use pawtrail_model::Role;
use serde::Deserialize;

use super::dialogue::{Dialogue, Keeper};
use crate::read::json::{self, Raw, Text};
use crate::read::{Progress, ReadError, Reader, Sink, Source};

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    role: Option<Text<'a>>,
    message: Option<Said<'a>>,
}

#[derive(Deserialize)]
struct Said<'a> {
    #[serde(borrow)]
    content: Option<Raw<'a>>,
}

pub struct Transcript;

impl Reader for Transcript {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        if !sink.wants_conversation() {
            return Ok(Progress::WHOLE);
        }
        let document = json::read_document(source.path)?;
        let mut dialogue = Dialogue::new(source.stem(), source.modified());
        if source.path.extension().is_some_and(|extension| extension == "txt") {
            read_text(&document, &mut dialogue);
        } else {
            for (number, text) in (1..).zip(json::whole_lines(&document)) {
                let line = sink.unless_flawed(format_args!("message {number}"), json::parse::<Line>(text));
                if let Some((role, said)) = line.and_then(|line| line.role.zip(line.message)) {
                    dialogue.take(&role, said.content.as_ref());
                }
            }
        }
        let parent = source.folder_name(2).filter(|_| source.folder_name(1) == Some("subagents"));
        let cwd = working_directory(source, &dialogue);
        dialogue.finish(Keeper::Transcript, parent, cwd.as_deref(), sink);
        Ok(Progress::WHOLE)
    }
}

/// A project folder's name cannot be turned back into a path, but a path that a tool was given can be held against it.
fn working_directory(source: &Source, dialogue: &Dialogue) -> Option<String> {
    let project = source.path.strip_prefix(source.root).ok()?.iter().nth(1)?.to_str()?;
    let is_project = |folder: &&str| {
        let words = folder.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        words.eq(project.split('-'))
    };
    let calls = dialogue.messages.iter().map(|(.., draft)| draft).filter(|draft| draft.role == Role::ToolCall);
    let paths = calls.filter_map(|call| call.edits.first().map(|edit| edit.path.as_str()).or(call.text.lines().next()));
    let mut folders = paths.flat_map(|path| path.rmatch_indices(['/', '\\']).map(|(end, _)| &path[..end]));
    folders.find(is_project).map(Into::into)
}

fn read_text(document: &str, dialogue: &mut Dialogue) {
    const MARKS: [&str; 3] = ["[Thinking]", "[Tool call]", "[Tool result]"];
    let is_heading = |line: &str| matches!(line.trim_end(), "user:" | "assistant:");
    let mut lines = document.lines().peekable();
    while let Some(first) = lines.next() {
        let mut body = |goes_on: &dyn Fn(&str) -> bool| {
            std::iter::from_fn(|| lines.next_if(|line| !is_heading(line) && goes_on(line)))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let is_indented = |line: &str| line.is_empty() || line.starts_with([' ', '\t']);
        if first.trim_end() == "user:" {
            dialogue.framed_prompt(&body(&|_| true));
        } else if let Some(start) = first.strip_prefix(MARKS[0]) {
            dialogue.say(Role::Thinking, &format!("{start}\n{}", body(&is_indented)));
        } else if let Some(name) = first.strip_prefix(MARKS[1]) {
            let body = body(&is_indented);
            let named: BTreeMap<_, _> = body.lines().filter_map(|line| line.trim().split_once('=')).collect();
            let arguments = sonic_rs::to_string(&named).expect("strings are valid JSON");
            dialogue.call("", name.trim(), json::parse(&arguments).ok().as_ref());
        } else if first.starts_with(MARKS[2]) {
            // Most are empty, and must not take the place of the editor's.
            let output = body(&is_indented);
            if !output.trim().is_empty() {
                dialogue.result("", false, output.trim().into());
            }
        } else if !is_heading(first) {
            let rest = body(&|line| !MARKS.iter().any(|mark| line.starts_with(mark)));
            dialogue.say(Role::Answer, &format!("{first}\n{rest}"));
        }
    }
}
