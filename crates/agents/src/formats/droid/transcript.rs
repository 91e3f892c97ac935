//! A session's messages.

use pawtrail_model::{Key, Role};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{FAMILY, Line, Session};
use crate::formats::claude::conversation::{blocks, say, typed_text};
use crate::formats::claude::line::Block;
use crate::read::json::{self, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Flaw, Sink, Source, edits};

pub struct Transcript;

impl LineFormat for Transcript {
    type State = Session;

    fn start(&self, source: &Source, _: &mut Sink) -> Session {
        Session::of(source)
    }

    fn line(&self, session: &mut Session, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(text)?;
        if line.kind.as_deref() == Some("session_start") {
            let is_chosen = line.is_session_title_manually_set == Some(true);
            sink.title(&session.id, filled(&line.title).unwrap_or_default(), is_chosen);
            session.describe(line);
            return Ok(());
        }
        let Some(said) = line.message.as_ref().filter(|said| said.hook_event_name.is_none()) else { return Ok(()) };
        let id = filled(&line.id).ok_or(Flaw::Missing("id"))?;
        let at = json::moment(&line.timestamp).ok_or(Flaw::Missing("timestamp"))?;
        let utterance = Utterance { origin: &session.origin(), at, identity: Key::of(FAMILY, (id, at)) };
        let is_answer = said.role.as_deref() == Some("assistant");
        let (output, mut typed): (Vec<Block>, Vec<_>) =
            blocks(said.content.as_ref()).partition(|block| is_answer || &*block.kind == "tool_result");
        if output.is_empty() && said.visibility.as_deref() != Some("llm_only") {
            typed.retain(|block| !filled(&block.text).is_some_and(|text| text.starts_with("<system-reminder>")));
            utterance.say(Role::Prompt, &typed_text(typed), sink);
        }
        for block in output {
            match patched_files(&block) {
                Some(result) => utterance.send(result, sink),
                None => say(block, &utterance, sink),
            }
        }
        Ok(())
    }
}

/// The result of an `ApplyPatch`, which names the files that it changed in JSON text.
fn patched_files(block: &Block) -> Option<Draft> {
    #[derive(Deserialize)]
    struct Patched {
        success: bool,
        files: Vec<PatchedFile>,
    }
    #[derive(Deserialize)]
    struct PatchedFile {
        file_path: String,
        /// Tells it from other JSON that a tool may print.
        #[serde(rename = "display_operation")]
        _operation: IgnoredAny,
    }
    let text = json::string(&block.content).filter(|text| text.starts_with('{'))?;
    let Patched { success, files } = json::parse(&text).ok()?;
    let result = Draft::result(filled(&block.tool_use_id)?, !success || block.is_error == Some(true), &*text);
    Some(result.with_edits(files.iter().map(|file| edits::untouched(&file.file_path)).collect()))
}
