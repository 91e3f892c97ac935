//! Takes one source's conversation from its reader, and hands it to the archive a block at a time.

use std::collections::BTreeSet;
use std::sync::Mutex;

use pawtrail_agents::Conversations;
use pawtrail_ledger::MachineKey;
use pawtrail_model::{AgentId, Key, Message, Name, Origin, Role, Title};
use serde::{Deserialize, Serialize};

use crate::blocks::{self, Text};
use crate::store::{Incoming, Writer, session_key, stored_key};
use crate::{HistoryError, Result, Thread};

/// Of one message, its edits included. Agents cut tool output well below this themselves.
const LONGEST_TEXT: usize = 256 << 10;
pub(crate) const BLOCK_SIZE: usize = 96 << 10;
const LARGEST_BLOCK: usize = 4 << 20;
/// More than run at once. An interrupted call never gets a result, and must not be kept for ever.
const MOST_WAITING: usize = 64;

/// A tool call whose result is still to come, perhaps in a later read.
#[derive(Clone, Serialize, Deserialize)]
struct Waiting {
    id: Name,
    key: Key,
    tool: Option<Name>,
}

/// What a read leaves for later ones to finish. It holds no text.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Pending {
    calls: Vec<Waiting>,
    /// The sessions whose titles came before any of their messages, by [`session_key`].
    pub titled: BTreeSet<i64>,
    /// The keys of the messages since the last answer, of which the next may say that they were copied.
    unplaced: Vec<i64>,
}

pub(crate) struct Collector<'a, 'b> {
    writer: &'a Mutex<Writer<'b>>,
    agent: AgentId,
    machine: MachineKey,
    pending: Pending,
    buffered: Vec<Incoming>,
    buffered_bytes: usize,
    titles: Vec<Title>,
    failure: Option<HistoryError>,
}

impl<'a, 'b> Collector<'a, 'b> {
    pub fn new(writer: &'a Mutex<Writer<'b>>, agent: AgentId, machine: MachineKey, pending: Pending) -> Self {
        Self {
            writer,
            agent,
            machine,
            pending,
            buffered: Vec::new(),
            buffered_bytes: 0,
            titles: Vec::new(),
            failure: None,
        }
    }

    pub fn finish(mut self) -> Result<Pending> {
        self.flush()?;
        let mut writer = Writer::of(self.writer);
        for title in &self.titles {
            let session = session_key(&self.agent, &title.session);
            match writer.set_title(&self.agent, title)? {
                true => self.pending.titled.remove(&session),
                false => self.pending.titled.insert(session),
            };
        }
        self.failure.map_or(Ok(self.pending), Err)
    }

    /// Compressing is most of the work, so it is done outside the lock.
    fn flush(&mut self) -> Result<()> {
        self.buffered_bytes = 0;
        if self.buffered.is_empty() {
            return Ok(());
        }
        let (id, block) = Writer::of(self.writer).admit(std::mem::take(&mut self.buffered))?;
        if !block.is_empty() {
            let packed = blocks::pack(&block)?;
            Writer::of(self.writer).add_block(id, &packed)?;
        }
        Ok(())
    }

    /// Returns the call that a result answers.
    fn pair(&mut self, message: &Message) -> Option<Waiting> {
        let tool = message.tool.as_ref()?;
        let waiting = &mut self.pending.calls;
        let known = waiting.iter().rposition(|call| call.id == tool.id);
        match (message.role, known) {
            (Role::ToolResult, Some(place)) => return Some(waiting.remove(place)),
            (Role::ToolCall, Some(place)) if waiting[place].key == message.key => {}
            (Role::ToolCall, _) => {
                waiting.push(Waiting { id: tool.id.clone(), key: message.key, tool: tool.name.clone() })
            }
            _ => {}
        }
        waiting.drain(..waiting.len().saturating_sub(MOST_WAITING));
        None
    }
}

impl Conversations for Collector<'_, '_> {
    fn message(&mut self, origin: &Origin<&str>, message: Message) {
        if self.failure.is_some() {
            return;
        }
        let call = self.pair(&message);
        let Message { key, at, role, text, tool, edits } = message;
        let text = within_limit(Text { body: text, edits, cut_bytes: 0 });
        let (name, failed) = tool.map_or((None, false), |tool| (tool.name, tool.failed));
        let (call, tool) = call.map_or((None, name.clone()), |call| (Some(stored_key(call.key)), call.tool.or(name)));
        let [subagent, cwd, branch] = [origin.subagent, origin.cwd, origin.branch].map(|text| text.map(Name::new));
        let (agent, session, machine) = (self.agent.clone(), origin.session.into(), self.machine);
        let thread = Thread { agent, session, subagent, cwd, project: None, branch, machine };
        let (precedence, key) = (origin.precedence, stored_key(key));
        let message = Incoming { thread, precedence, key, at, role, tool, call, failed, text };
        match is_unplaced(role) {
            true => self.pending.unplaced.extend((self.pending.unplaced.len() < MOST_WAITING).then_some(key)),
            false => self.pending.unplaced.clear(),
        }
        self.buffered_bytes += message.size();
        self.buffered.push(message);
        // Only an answer says whose the messages before it are, so a block ends with one where it can.
        let is_answer = matches!(role, Role::Answer | Role::ToolCall);
        if self.buffered_bytes > if is_answer { BLOCK_SIZE } else { LARGEST_BLOCK } {
            self.failure = self.flush().err();
        }
    }

    fn title(&mut self, title: Title) {
        let is_repeat = self.titles.last() == Some(&title);
        self.titles.extend((!is_repeat).then_some(title));
    }

    fn inherited_from(&mut self, session: &str) {
        let mut stored = std::mem::take(&mut self.pending.unplaced);
        for message in self.buffered.iter_mut().rev().take_while(|message| is_unplaced(message.role)) {
            message.thread.session = session.into();
            stored.retain(|key| *key != message.key);
        }
        let moved = stored.into_iter().try_for_each(|key| Writer::of(self.writer).hand_over(key, session));
        self.failure = self.failure.take().or(moved.err());
    }
}

fn is_unplaced(role: Role) -> bool {
    matches!(role, Role::Prompt | Role::ToolResult)
}

fn within_limit(mut text: Text) -> Text {
    let mut room = LONGEST_TEXT;
    let sides = text.edits.iter_mut().flat_map(|edit| [&mut edit.before, &mut edit.after]);
    for piece in std::iter::once(&mut text.body).chain(sides) {
        let kept = piece.floor_char_boundary(room);
        if kept < piece.len() {
            text.cut_bytes += (piece.len() - kept) as u64;
            *piece = piece[..kept].to_owned();
        }
        room -= kept;
    }
    text
}
