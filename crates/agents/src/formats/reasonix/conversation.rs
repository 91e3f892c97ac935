//! A session's messages, and the older transcripts that hold one on each line.

use pawtrail_model::{Key, Moment, Name, Origin};
use serde::{Deserialize, Serialize};

use super::FAMILY;
use crate::read::chat_message::ChatMessage;
use crate::read::json::{self, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Sink, Source, model_name};

#[derive(Deserialize)]
pub struct Marks<'a> {
    #[serde(borrow)]
    pub id: Option<Text<'a>>,
    origin: Option<Text<'a>>,
    local_only: Option<bool>,
    #[serde(rename = "createdAt")]
    created_at: Option<i64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Session {
    pub id: Name,
    pub cwd: Option<Name>,
    pub model: Option<Name>,
    /// The time of a message that has none of its own.
    pub latest: Moment,
    pub messages: u64,
}

impl Session {
    pub fn take(&mut self, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let (marks, message): (Marks, ChatMessage) = (json::parse(text)?, json::parse(text)?);
        self.messages += 1;
        self.latest = marks.created_at.filter(|at| *at > 0).and_then(Moment::from_millis).unwrap_or(self.latest);
        if filled(&marks.origin) == Some("host") {
            self.cwd = self.cwd.take().or_else(|| workspace(&message.text()));
        } else if marks.local_only != Some(true) {
            // A transcript can be rewritten, so a place in it is not enough.
            let identity = filled(&marks.id).ok_or_else(|| (self.messages, message.text()));
            let model = self.model.as_deref().map(|name| model_name::split(name).1);
            let origin = Origin { session: self.id.as_str(), model, cwd: self.cwd.as_deref(), ..Origin::default() };
            let identity = Key::of(FAMILY, (&self.id, identity));
            message.pass_on(&Utterance { origin: &origin, at: self.latest, identity }, sink);
        }
        Ok(())
    }
}

fn workspace(notice: &str) -> Option<Name> {
    json::parse(notice.split_once("Current workspace: ")?.1.lines().next()?).ok()
}

pub struct Transcript;

impl LineFormat for Transcript {
    type State = Session;

    fn start(&self, source: &Source, sink: &mut Sink) -> Session {
        #[derive(Default, Deserialize)]
        struct Meta<'a> {
            workspace_root: Option<Name>,
            model: Option<Name>,
            #[serde(borrow)]
            topic_title: Option<Text<'a>>,
            created_at: Option<Text<'a>>,
        }
        let text = json::read_document(&source.path.with_added_extension("meta")).unwrap_or_default();
        let meta: Meta = json::parse(&text).unwrap_or_default();
        let id = Name::from(source.path.file_stem().unwrap_or_default().to_string_lossy());
        sink.title(&id, filled(&meta.topic_title).unwrap_or_default(), false);
        let latest = json::moment(&meta.created_at).unwrap_or_else(|| source.modified());
        Session { id, cwd: meta.workspace_root, model: meta.model, latest, messages: 0 }
    }

    fn line(&self, session: &mut Session, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        session.take(line, sink)
    }
}
