//! The plans and task lists that the IDE writes beside a conversation. They can be read even where that is encrypted.

use pawtrail_model::{Key, Role};

use super::FAMILY;
use super::trajectory::About;
use crate::read::utterance::Utterance;
use crate::read::{Progress, ReadError, Reader, Sink, Source, json};

pub struct Plan;

impl Reader for Plan {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let conversation = source.folder_name(1).unwrap_or_default();
        let about = About::of_file(&source.root.join(format!("conversations/{conversation}.db")));
        let identity = Key::of(FAMILY, (conversation, source.folder_name(0)));
        let said = Utterance { origin: &about.origin(conversation), at: source.modified(), identity };
        said.say(Role::Answer, json::read_document(source.path)?.trim(), sink);
        Ok(Progress::WHOLE)
    }
}
