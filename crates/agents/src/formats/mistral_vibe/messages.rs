//! A version 2 session's messages, which have no times.

use pawtrail_model::{Key, Moment, Origin};
use serde::{Deserialize, Serialize};

use super::FAMILY;
use super::meta::{Meta, moment};
use crate::read::chat_message::ChatMessage;
use crate::read::json::{self, Text, filled};
use crate::read::log::LineFormat;
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Sink, Source};

#[derive(Deserialize)]
pub struct Marks<'a> {
    #[serde(borrow)]
    message_id: Option<Text<'a>>,
    pub injected: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Thread {
    origin: Origin,
    started: Moment,
    /// A message without an id is known by the one before it.
    last: Key,
}

pub struct Messages;

impl LineFormat for Messages {
    type State = Thread;

    fn start(&self, source: &Source, sink: &mut Sink) -> Thread {
        let (folder, name) = (source.path.parent().unwrap_or(source.root), source.folder_name(1).unwrap_or_default());
        let meta = Meta::of(folder).ok();
        meta.iter().for_each(|meta| meta.pass_on_title(sink));
        Thread {
            started: meta.as_ref().and_then(|meta| moment(&meta.start_time)).unwrap_or_else(|| source.modified()),
            origin: meta
                .map_or_else(|| Origin { session: name.into(), ..Origin::default() }, |meta| meta.origin(folder)),
            last: Key::of(FAMILY, name),
        }
    }

    fn line(&self, thread: &mut Thread, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let (marks, message): (Marks, ChatMessage) = (json::parse(line)?, json::parse(line)?);
        thread.last = filled(&marks.message_id).map_or(Key::of(FAMILY, thread.last), |id| Key::of(FAMILY, id));
        if marks.injected != Some(true) {
            message.pass_on(
                &Utterance { origin: &thread.origin.borrowed(), at: thread.started, identity: thread.last },
                sink,
            );
        }
        Ok(())
    }
}
