//! Recognises, by its bytes, a further block of the answer that was just parsed. Half of all answer lines are such.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::line::Line;
use crate::read::json::{self, filled};

/// What a line must share with the last answer to add nothing to it.
#[derive(Default)]
pub struct Repeat {
    is_sidechain: bool,
    /// The message's bytes before its content, which hold its id and its model.
    opening: Vec<u8>,
    usage: Vec<u8>,
    request_id: Vec<u8>,
}

impl Repeat {
    pub fn expect(&mut self, text: &str, line: &Line) {
        self.opening.clear();
        self.learn(text.as_bytes(), line);
    }

    fn learn(&mut self, bytes: &[u8], line: &Line) -> Option<()> {
        let (id, request_id) = (filled(&line.message.as_ref()?.id)?, filled(&line.request_id)?);
        let message = &bytes[json::flat_head(bytes)?.len()..];
        let opening = json::flat_head(message).filter(|opening| holds(opening, id.as_bytes()))?;
        let usage = from_usage(message)?;
        usage[..object_length(usage)?].clone_into(&mut self.usage);
        request_id.as_bytes().clone_into(&mut self.request_id);
        opening.clone_into(&mut self.opening);
        self.is_sidechain = line.is_sidechain == Some(true);
        Some(())
    }

    /// `head` is a line up to its message, and `message` the rest.
    pub fn is(&self, head: &[u8], message: &[u8]) -> bool {
        let after_usage = || from_usage(message)?.strip_prefix(self.usage.as_slice());
        !self.opening.is_empty()
            && message.starts_with(&self.opening)
            && after_usage().is_some_and(|rest| rest.ends_with(b"}") && holds(rest, &self.request_id))
            && holds(head, b"\"isSidechain\":true") == self.is_sidechain
    }
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    memchr::memchr_iter(part[0], bytes).any(|start| bytes[start..].starts_with(part))
}

/// The usage comes after the content, so an earlier key of that name is a tool's argument.
fn from_usage(message: &[u8]) -> Option<&[u8]> {
    static USAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"usage\":{"));
    const FROM_THE_END: usize = 2048;
    let end = &message[message.len().saturating_sub(FROM_THE_END)..];
    Some(&end[USAGE.find_iter(end).last()?..])
}

fn object_length(bytes: &[u8]) -> Option<usize> {
    let mut depth = 0;
    let closes = |brace: &usize| {
        depth += if bytes[*brace] == b'{' { 1 } else { -1 };
        depth == 0
    };
    memchr::memchr2_iter(b'{', b'}', bytes).find(closes).map(|brace| brace + 1)
}
