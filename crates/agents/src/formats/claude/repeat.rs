//! Recognises, by its bytes, a further block of the answer that was just parsed. Half of all answer lines are such.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::{Extras, Key};

use super::line::{Line, Usage};
use crate::read::Sink;
use crate::read::head::Head;
use crate::read::json::{self, filled};

const USAGE_KEY: &str = "\"usage\":";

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
        let message = Head::of(bytes).nested;
        let opening = Some(Head::of(message).flat).filter(|opening| holds(opening, id.as_bytes()))?;
        let usage = from_usage(message)?;
        usage[..object_length(usage)?].clone_into(&mut self.usage);
        request_id.as_bytes().clone_into(&mut self.request_id);
        opening.clone_into(&mut self.opening);
        self.is_sidechain = line.is_sidechain == Some(true);
        Some(())
    }

    /// Whether the line adds nothing but, perhaps, larger counts, which then go to the sink.
    pub fn takes(&self, Head { flat: head, nested: message }: Head, call: Key, sink: &mut Sink) -> Option<()> {
        static SIDECHAIN: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"isSidechain\":true"));
        let usage = from_usage(message.strip_prefix(self.opening.as_slice()).filter(|_| !self.opening.is_empty())?)?;
        let is_same = usage.starts_with(&self.usage);
        let (usage, rest) = usage.split_at(if is_same { self.usage.len() } else { object_length(usage)? });
        let is_sidechain = SIDECHAIN.find(head).is_some();
        (rest.ends_with(b"}") && holds(rest, &self.request_id) && is_sidechain == self.is_sidechain).then_some(())?;
        if is_same {
            return Some(());
        }
        // Older versions write a partial output count on all blocks but the last.
        let is_no_digit = |byte: &&u8| !byte.is_ascii_digit();
        usage.iter().filter(is_no_digit).eq(self.usage.iter().filter(is_no_digit)).then_some(())?;
        let usage: Usage = json::parse(str::from_utf8(&usage[USAGE_KEY.len()..]).ok()?).ok()?;
        let is_plain = usage.iterations.as_ref().is_none_or(Vec::is_empty) && usage.extras() == Extras::default();
        let known = sink.batch.calls.last_mut().filter(|known| is_plain && known.key == call)?;
        known.set_tokens(known.tokens().max_each(usage.tokens()));
        Some(())
    }
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    // Ids have a `_` after their prefix, and little else has.
    let rare = memchr::memchr(b'_', part).unwrap_or_default();
    memchr::memchr_iter(part[rare], bytes).any(|found| found >= rare && bytes[found - rare..].starts_with(part))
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
