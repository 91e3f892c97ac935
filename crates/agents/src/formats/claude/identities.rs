//! Tells which lines are one call, where their ids do not.

use pawtrail_model::{Key, Name, Tokens};
use serde::{Deserialize, Serialize};

use super::FAMILY;
use super::line::{ApiMessage, Line};
use crate::read::json::filled;

#[derive(Default, Serialize, Deserialize)]
pub struct Identities {
    unnumbered: Option<Unnumbered>,
    /// The latest requests, each with the first message id that it came with. Kept only where those ids waver.
    first_ids: Option<Vec<(Name, Name)>>,
}

/// The last answer that came without a request id.
#[derive(Serialize, Deserialize)]
struct Unnumbered {
    key: Key,
    message: Key,
    prompt: u64,
    /// Its line's `uuid`, while it is still streaming.
    open_line: Option<Name>,
}

impl Identities {
    pub fn new(message_ids_waver: bool) -> Self {
        Self { unnumbered: None, first_ids: message_ids_waver.then(Vec::new) }
    }

    /// The request id alone would do, but then Claude Code's copy of the call would have another key.
    pub fn first_id(&mut self, id: &str, line: &Line) -> Option<Name> {
        const REMEMBERED: usize = 16;
        let (known, request) = (self.first_ids.as_mut()?, filled(&line.request_id)?);
        let first = known.iter().find(|(known, _)| known == request).map(|(_, first)| first.clone());
        if first.is_none() {
            known.push((request.into(), id.into()));
            known.drain(..known.len().saturating_sub(REMEMBERED));
        }
        first
    }

    /// Some gateways send no request id, and some one message id for everything. A further line of one answer has the
    /// same prompt, or follows a line that was still streaming; any other line starts a new call.
    pub fn unnumbered_key(&mut self, id: &str, line: &Line, answer: &ApiMessage, tokens: Tokens) -> Key {
        let message = Key::of(FAMILY, id);
        let goes_on = |last: &&Unnumbered| {
            let follows = last.open_line.is_some() && last.open_line.as_deref() == filled(&line.parent_uuid);
            last.message == message && (last.prompt == tokens.prompt() || follows)
        };
        let key = match self.unnumbered.as_ref().filter(goes_on) {
            Some(last) => last.key,
            None => Key::of(FAMILY, (message, tokens.input, tokens.cache_read, tokens.cache_write)),
        };
        let open_line = filled(&line.uuid).filter(|_| answer.stop_reason.is_none()).map(Name::new);
        // A line with no counts is dropped, so it must not lend its key to the answers that follow.
        self.unnumbered =
            (!tokens.is_zero()).then_some(Unnumbered { key, message, prompt: tokens.prompt(), open_line });
        key
    }
}
