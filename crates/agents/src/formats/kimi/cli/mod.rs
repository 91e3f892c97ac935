//! The log of the older Kimi CLI, which repeats each subagent's lines in its parent's.

mod conversation;

use std::sync::LazyLock;

use conversation::OpenCall;
use memchr::memmem::Finder;
use pawtrail_model::{Call, Key, Merge, Moment, Name, Origin};
use serde::{Deserialize, Serialize};

use super::session::{self, State};
use super::{CLI_FIELDS, FAMILY, Usage, observe};
use crate::read::json::{self, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink, Source, any_time};

pub struct CliWire;

#[derive(Deserialize)]
struct Line<'a> {
    timestamp: Option<f64>,
    #[serde(borrow)]
    message: Option<Event<'a>>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    payload: Option<Raw<'a>>,
}

#[derive(Deserialize)]
struct Status<'a> {
    #[serde(borrow)]
    message_id: Option<Text<'a>>,
    token_usage: Option<Watched<Usage>>,
}

#[derive(Deserialize)]
struct Mirrored<'a> {
    /// Only a subagent with a log of its own has one.
    #[serde(borrow)]
    agent_id: Option<Text<'a>>,
    #[serde(alias = "task_tool_call_id")]
    parent_tool_call_id: Option<Text<'a>>,
    event: Event<'a>,
}

#[derive(Serialize, Deserialize)]
pub struct Wire {
    session: Name,
    subagent: Option<Name>,
    cwd: Option<Name>,
    is_fork: bool,
    /// More of its arguments can follow.
    #[serde(skip)]
    open_call: Option<OpenCall>,
}

impl Wire {
    fn origin<'a>(&'a self, mirrored_from: Option<&'a str>) -> Origin<&'a str> {
        Origin {
            session: &self.session,
            subagent: mirrored_from.or(self.subagent.as_deref()),
            model: Some("unknown"),
            cwd: self.cwd.as_deref(),
            merge: Merge::Latest,
            precedence: i64::from(self.is_fork) * 2 + i64::from(mirrored_from.is_some()),
            ..Origin::default()
        }
    }

    fn take(&mut self, event: &Event, at: Moment, mirror: Option<&Mirrored>, sink: &mut Sink) -> Result<(), Flaw> {
        let Some(payload) = &event.payload else { return Ok(()) };
        let has_own_log = mirror.is_some_and(|mirror| mirror.agent_id.is_some());
        let subagent = mirror.map(|mirror| filled(&mirror.agent_id).or(filled(&mirror.parent_tool_call_id)));
        let subagent = subagent.map(|id| id.unwrap_or("subagent"));
        match &*event.kind {
            "SubagentEvent" if mirror.is_none() => {
                let mut mirror: Mirrored = json::parse(payload.get())?;
                let inner = Event { kind: mirror.event.kind.clone(), payload: mirror.event.payload.take() };
                self.take(&inner, at, Some(&mirror), sink)?;
            }
            "StatusUpdate" => {
                let Status { message_id, token_usage } = json::parse(payload.get())?;
                let id = filled(&message_id);
                let Some(usage) = token_usage else {
                    id.inspect(|_| _ = sink.saw(&CLI_FIELDS, at, None, &[true, false, false, false, false]));
                    return Ok(());
                };
                let tokens = observe(&usage, &CLI_FIELDS, id.is_some(), at, sink)?;
                let key = match id {
                    Some(id) => Key::of(FAMILY, id),
                    None if has_own_log => return Ok(()),
                    None => Key::of(FAMILY, (at, tokens)),
                };
                let largest_wins = tokens.total().try_into().unwrap_or(u32::MAX);
                sink.call(&self.origin(subagent), Call::new(key, at, tokens).with_revision(largest_wins));
            }
            kind if sink.wants_conversation() && !has_own_log => {
                json::loosely(payload).into_iter().for_each(|said| self.said(kind, said, at, subagent, sink));
            }
            _ => {}
        }
        Ok(())
    }
}

impl LineFormat for CliWire {
    type State = Wire;

    fn start(&self, source: &Source, _: &mut Sink) -> Wire {
        let subagent = source.folder_name(1).filter(|_| source.folder_name(2) == Some("subagents"));
        let levels = if subagent.is_some() { 3 } else { 1 };
        let title = source.path.ancestors().nth(levels).and_then(|folder| State::of(folder).custom_title);
        Wire {
            session: source.folder_name(levels).unwrap_or_default().into(),
            subagent: subagent.map(Name::new),
            cwd: source.folder_name(levels + 1).and_then(|hash| session::hashed_directory(source, hash)),
            // Only its title tells a fork from its parent.
            is_fork: title.is_some_and(|title| title.starts_with("Fork: ") || title.starts_with("Undo: ")),
            open_call: None,
        }
    }

    fn passes_over(&self, _: &mut Wire, line: &[u8], sink: &mut Sink) -> bool {
        static STATUS: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"StatusUpdate\""));
        !sink.wants_conversation() && STATUS.find(line).is_none()
    }

    fn line(&self, wire: &mut Wire, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let Line { timestamp, message: Some(event) } = json::parse(text)? else { return Ok(()) };
        let at = timestamp.and_then(any_time::from_number).ok_or(Flaw::Missing("timestamp"))?;
        wire.take(&event, at, None, sink)
    }

    fn pause(&self, wire: &mut Wire, sink: &mut Sink) {
        if !(wire.open_call.is_some() && sink.holds_back_while_written()) {
            wire.close_call(sink);
        }
    }
}
