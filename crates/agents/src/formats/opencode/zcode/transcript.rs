use pawtrail_model::{Call, Content, Counts, Key, Name, Origin, Role};
use serde::Deserialize;

use super::{FAMILY, session_scope};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Sink, Source, tools};

/// The layout from before the database: a file for each session, and a line for each message.
pub struct Transcript;

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    role: Option<Text<'a>>,
    content: Option<Raw<'a>>,
    timestamp: Option<Text<'a>>,
    #[serde(rename = "sessionId")]
    session: Option<Text<'a>>,
    model: Option<Text<'a>>,
    usage: Option<Usage>,
    token_usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Count,
    output_tokens: Count,
}

impl LineFormat for Transcript {
    /// The session that the file is named after.
    type State = Name;

    fn start(&self, source: &Source, _: &mut Sink) -> Name {
        source.stem().into()
    }

    fn line(&self, named: &mut Name, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(text)?;
        let (session, at) = (filled(&line.session).unwrap_or(named), json::moment(&line.timestamp));
        let model = filled(&line.model).map(str::to_lowercase);
        let origin = Origin { session, model: model.as_deref(), rank: 1, ..Origin::default() };
        if let Some(usage) = line.usage.as_ref().or(line.token_usage.as_ref()) {
            let (input, output) = (usage.input_tokens.0, usage.output_tokens.0);
            let at = at.ok_or(Flaw::Missing("timestamp"))?;
            let key = Key::of(FAMILY, (session, at, input, output));
            let call = Call::new(key, at, Counts { input, output, ..Counts::default() }.into());
            sink.call(&origin, call.with_scope(session_scope(session)));
        }
        let role = match filled(&line.role) {
            Some("user") => Role::Prompt,
            Some("assistant") => Role::Answer,
            _ => return Ok(()),
        };
        if role == Role::Answer && line.usage.is_none() && line.token_usage.is_none() {
            sink.content = Content::Uncounted;
        }
        if let Some(at) = at.filter(|_| sink.wants_conversation()) {
            let said = Utterance { origin: &origin, at, identity: Key::of(FAMILY, at) };
            said.say(role, &tools::text_of_content(&line.content), sink);
        }
        Ok(())
    }
}
