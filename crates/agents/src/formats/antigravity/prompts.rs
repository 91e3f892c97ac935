//! The CLI's list of prompts, which is all that can be read of an encrypted conversation.

use std::path::PathBuf;

use pawtrail_model::{Key, Moment, Origin, Role};
use serde::Deserialize;

use super::{FAMILY, has_transcript};
use crate::read::json::{self, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Sink, Source};

pub struct Prompts;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prompt<'a> {
    #[serde(borrow)]
    display: Text<'a>,
    timestamp: i64,
    workspace: Option<Text<'a>>,
    conversation_id: Option<Text<'a>>,
}

impl LineFormat for Prompts {
    /// The root.
    type State = String;

    fn start(&self, source: &Source, _: &mut Sink) -> String {
        source.root.to_string_lossy().into()
    }

    fn line(&self, root: &mut String, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let (prompt, root) = (json::parse::<Prompt>(line)?, PathBuf::from(&root));
        let is_only_here =
            |id: &&str| root.join(format!("conversations/{id}.pb")).exists() && !has_transcript(&root, id);
        if let Some(session) = filled(&prompt.conversation_id).filter(is_only_here) {
            let at = Moment::from_millis(prompt.timestamp).ok_or(Flaw::Missing("timestamp"))?;
            let origin = Origin { session, cwd: filled(&prompt.workspace), ..Origin::default() };
            Utterance { origin: &origin, at, identity: Key::of(FAMILY, (session, at)) }.say(
                Role::Prompt,
                &prompt.display,
                sink,
            );
        }
        Ok(())
    }
}
