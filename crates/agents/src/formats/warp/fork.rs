//! A fork of a whole conversation copies its totals, and one from a point starts empty.

use pawtrail_model::{Doubt, Origin};

use super::{Conversation, Saved};
use crate::read::Sink;

/// Warp drops a fork's link to its source at the first answer. From then on, only its title tells.
const TITLE_MARKS: [&str; 2] = ["(Fork) ", "(Pre-Rewind) "];

impl Saved {
    pub fn count(&self, conversation: &Conversation, all: &[Self], sink: &mut Sink) {
        let has_link = self.data.forked_from_server_conversation_token.is_some();
        let is_fork = has_link || self.title_of_source().is_some();
        let origin = Origin { doubt: is_fork.then_some(Doubt::UnclearFork), ..conversation.origin(&self.id) };
        let source = is_fork.then(|| self.source(all)).flatten();
        let is_unused = (has_link && self.data.server_conversation_token.is_none())
            || source.is_some_and(|source| source.data.spent() == self.data.spent());
        // Only a source that has rested since the fork began still has the totals that were copied.
        let copied =
            source.filter(|source| Some(source.at) <= conversation.first_asked && self.data.covers(&source.data));
        if let Some(source) = copied.filter(|_| !is_unused) {
            source.data.observe(&self.id, source.at, true, origin.clone(), sink);
        }
        self.data.observe(&self.id, self.at, is_unused, origin, sink);
    }

    fn title_of_source(&self) -> Option<&str> {
        TITLE_MARKS.iter().find_map(|mark| self.summary.title.as_deref()?.strip_prefix(mark))
    }

    fn source<'a>(&self, all: &'a [Self]) -> Option<&'a Self> {
        let mut sources = all.iter().filter(|other| match &self.data.forked_from_server_conversation_token {
            link @ Some(_) => other.data.server_conversation_token == *link && other.id != self.id,
            None => {
                other.summary.title.as_deref() == self.title_of_source()
                    && other.summary.initial_query == self.summary.initial_query
            }
        });
        sources.next().filter(|_| sources.next().is_none())
    }
}
