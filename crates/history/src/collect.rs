//! Takes one source's conversation from its reader, and hands it to the archive a block at a time.

use std::sync::Mutex;

use pawtrail_agents::Conversations;
use pawtrail_ledger::MachineKey;
use pawtrail_model::{AgentId, Key, Message, Name, Origin, Role, Title};
use serde::{Deserialize, Serialize};

use crate::blocks::{self, Text};
use crate::store::{Incoming, Writer, stored_key};
use crate::{HistoryError, Result, Thread};

/// Of one message, its edits included. Agents cut tool output well below this themselves.
const LONGEST_TEXT: usize = 256 << 10;
pub(crate) const BLOCK_SIZE: usize = 96 << 10;
const LARGEST_BLOCK: usize = 4 << 20;
/// More than run at once. An interrupted call never gets a result, and must not be kept for ever.
const MOST_WAITING: usize = 64;

/// A tool call whose result is still to come, perhaps in a later read.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Waiting {
    id: Name,
    key: Key,
    tool: Option<Name>,
}

pub(crate) struct Collector<'a, 'b> {
    writer: &'a Mutex<Writer<'b>>,
    agent: AgentId,
    machine: MachineKey,
    waiting: Vec<Waiting>,
    buffered: Vec<Incoming>,
    buffered_bytes: usize,
    titles: Vec<Title>,
    failure: Option<HistoryError>,
}

impl<'a, 'b> Collector<'a, 'b> {
    pub fn new(writer: &'a Mutex<Writer<'b>>, agent: AgentId, machine: MachineKey, waiting: Vec<Waiting>) -> Self {
        Self {
            writer,
            agent,
            machine,
            waiting,
            buffered: Vec::new(),
            buffered_bytes: 0,
            titles: Vec::new(),
            failure: None,
        }
    }

    /// Returns the calls that still wait.
    pub fn finish(mut self) -> Result<Vec<Waiting>> {
        self.flush()?;
        let mut writer = Writer::of(self.writer);
        self.titles.iter().try_for_each(|title| writer.set_title(&self.agent, title))?;
        self.failure.map_or(Ok(self.waiting), Err)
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
        let known = self.waiting.iter().rposition(|call| call.id == tool.id);
        match (message.role, known) {
            (Role::ToolResult, Some(place)) => return Some(self.waiting.remove(place)),
            (Role::ToolCall, Some(place)) if self.waiting[place].key == message.key => {}
            (Role::ToolCall, _) => {
                self.waiting.push(Waiting { id: tool.id.clone(), key: message.key, tool: tool.name.clone() })
            }
            _ => {}
        }
        self.waiting.drain(..self.waiting.len().saturating_sub(MOST_WAITING));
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
        let is_unplaced = |message: &&mut Incoming| matches!(message.role, Role::Prompt | Role::ToolResult);
        self.buffered
            .iter_mut()
            .rev()
            .take_while(is_unplaced)
            .for_each(|message| message.thread.session = session.into());
    }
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
