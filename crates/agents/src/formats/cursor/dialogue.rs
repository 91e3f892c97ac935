//! One conversation can be in several stores, which share no message ids. So a message is known by its turn, and a
//! turn by its prompt.

use foldhash::HashMap;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use pawtrail_model::{Key, Moment, Name, Origin, Role};
use serde::Deserialize;

use super::FAMILY;
use crate::read::json::{self, Raw, Text, filled};
use crate::read::utterance::{Draft, Utterance};
use crate::read::{Sink, tools};

const EDIT_TOOLS: &[&str] = &["StrReplace", "EditFile", "edit_file", "edit_file_v2", "search_replace"];

/// From the one that knows most about a message's time and place.
#[derive(Clone, Copy)]
pub enum Keeper {
    Editor,
    ChatStore,
    Transcript,
}

pub struct Dialogue {
    pub at: Moment,
    /// Each with its turn and its time.
    pub messages: Vec<(Key, Moment, Draft)>,
    id: Name,
    turn: Key,
    times_asked: HashMap<Key, u32>,
    /// The store's own ids of the turn's tool calls.
    calls: Vec<Name>,
}

impl Dialogue {
    pub fn new(id: &str, at: Moment) -> Self {
        let (messages, times_asked, calls) = Default::default();
        Self { at, messages, id: id.into(), turn: Key::of(FAMILY, id), times_asked, calls }
    }

    pub fn prompt(&mut self, text: &str) {
        let asked = Key::of(FAMILY, (&self.id, text.trim()));
        let times = self.times_asked.entry(asked).or_default();
        *times += 1;
        self.turn = Key::of(FAMILY, (asked, *times));
        self.calls.clear();
        self.say(Role::Prompt, text);
    }

    /// A user message as the model gets it: a time, context, and the prompt in `<user_query>`.
    pub fn framed_prompt(&mut self, text: &str) {
        match text.split_once("<user_query>") {
            Some((before, query)) => {
                self.at = stated_time(before).unwrap_or(self.at);
                self.prompt(query.rsplit_once("</user_query>").map_or(query, |(query, _)| query));
            }
            None if text.trim_start().starts_with('<') || text.trim().is_empty() => {}
            None => self.prompt(text),
        }
    }

    pub fn say(&mut self, role: Role, text: &str) {
        self.push(Draft::text(role, text.trim()));
    }

    pub fn call(&mut self, own_id: &str, name: &str, arguments: Option<&Raw>) {
        let call = if EDIT_TOOLS.contains(&name) { tools::editing_call } else { tools::call };
        self.push(call(&self.call_id(self.calls.len()), name, arguments));
        self.calls.push(own_id.into());
    }

    pub fn result(&mut self, own_id: &str, failed: bool, output: String) {
        if let Some(place) = self.calls.iter().rposition(|call| call == own_id) {
            self.push(Draft::result(&self.call_id(place), failed, output));
        }
    }

    fn push(&mut self, draft: Draft) {
        self.messages.push((self.turn, self.at, draft));
    }

    fn call_id(&self, place: usize) -> String {
        format!("{:x}-{place}", self.turn.short())
    }

    /// A message of a transcript or a chat store.
    pub fn take(&mut self, role: &str, content: Option<&Raw>) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Block<'a> {
            #[serde(borrow, rename = "type")]
            kind: Text<'a>,
            text: Option<Text<'a>>,
            tool_call_id: Option<Text<'a>>,
            #[serde(alias = "toolName")]
            name: Option<Text<'a>>,
            #[serde(alias = "args")]
            input: Option<Raw<'a>>,
            result: Option<Raw<'a>>,
        }
        match (role, json::string(content)) {
            ("user", _) => return self.framed_prompt(&tools::text_of_content(content)),
            ("assistant", Some(text)) => return self.say(Role::Answer, &text),
            ("assistant" | "tool", _) => {}
            _ => return,
        }
        for block in json::items::<Block>(content) {
            let [id, name, text] =
                [&block.tool_call_id, &block.name, &block.text].map(|text| filled(text).unwrap_or_default());
            match &*block.kind {
                "text" => self.say(Role::Answer, text),
                "reasoning" => self.say(Role::Thinking, text),
                "tool_use" | "tool-call" => self.call(id, name, block.input.as_ref()),
                "tool-result" => self.result(id, false, output_text(block.result.as_ref())),
                _ => {}
            }
        }
    }

    pub fn finish(self, keeper: Keeper, parent: Option<&str>, cwd: Option<&str>, sink: &mut Sink) {
        let (session, subagent) = (parent.unwrap_or(&self.id), parent.map(|_| self.id.as_str()));
        let origin = Origin { session, subagent, cwd, precedence: keeper as i64, ..Origin::default() };
        for (identity, at, draft) in self.messages {
            Utterance { origin: &origin, at, identity }.send(draft, sink);
        }
    }
}

pub fn output_text(result: Option<&Raw>) -> String {
    json::string(result).as_deref().or(result.map(Raw::get)).unwrap_or_default().into()
}

/// From `<timestamp>Wednesday, Sep 16, 2026, 3:37 PM (UTC-4)</timestamp>`.
fn stated_time(text: &str) -> Option<Moment> {
    let (_weekday, stamp) = text.split_once("<timestamp>")?.1.split_once(", ")?;
    let (local, zone) = stamp.split_once(" (UTC")?;
    let zone = zone.split_once(')')?.0;
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let hours: i8 = if hours.is_empty() { 0 } else { hours.parse().ok()? };
    let minutes = i32::from(minutes.parse::<u8>().ok()?) * if zone.starts_with('-') { -1 } else { 1 };
    let offset = Offset::from_seconds(i32::from(hours) * 3600 + minutes * 60).ok()?;
    Some(offset.to_timestamp(DateTime::strptime("%b %d, %Y, %I:%M %p", local).ok()?).ok()?.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stated_time_is_read_in_its_own_zone() {
        for (zone, utc) in [("-4", "19:37"), ("+5:30", "10:07"), ("-3:30", "19:07"), ("", "15:37")] {
            let text = format!("<timestamp>Sunday, Sep 6, 2026, 3:37 PM (UTC{zone})</timestamp>");
            assert_eq!(stated_time(&text), Moment::parse(&format!("2026-09-06T{utc}:00Z")), "{zone}");
        }
    }
}
