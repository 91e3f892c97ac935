//! One session, turn by turn, with what each turn cost.

use std::cmp::Reverse;

use foldhash::HashMap;
use itertools::Itertools;
use pawtrail_history::{Entry, Thread};
use pawtrail_model::{Call, Moment, Role};
use pawtrail_report::{Filter, Sums, Usage};

use crate::{Archive, Engine, EngineError};

pub struct Transcript<'a> {
    /// That of its first message.
    pub thread: &'a Thread,
    pub title: Option<String>,
    pub turns: Vec<Turn<'a>>,
    pub sums: Sums,
}

/// A prompt, and all that followed until the next.
pub struct Turn<'a> {
    pub at: Moment,
    pub steps: Vec<Step<'a>>,
    /// With its subagents' calls.
    pub sums: Sums,
}

pub enum Step<'a> {
    /// For a tool call, with its result.
    Message(Entry<'a>, Option<Entry<'a>>),
    Subagent {
        id: &'a str,
        steps: Vec<Step<'a>>,
        sums: Sums,
    },
}

impl<'a> Transcript<'a> {
    /// Those with usage, each with its number from 1.
    pub fn dearest_turns(&self) -> Vec<(usize, &Turn<'a>)> {
        let used = (1..).zip(&self.turns).filter(|(_, turn)| turn.sums.span.is_some());
        used.sorted_by_key(|(_, turn)| Reverse((turn.sums.cost, turn.sums.tokens.total()))).collect()
    }
}

impl Step<'_> {
    /// Whether the message with this key is in it.
    pub fn holds(&self, key: Option<u64>) -> bool {
        match self {
            Self::Message(entry, result) => [entry].into_iter().chain(result).any(|entry| Some(entry.key) == key),
            Self::Subagent { steps, .. } => steps.iter().any(|step| step.holds(key)),
        }
    }
}

impl<'a> Turn<'a> {
    pub fn prompt(&self) -> Option<&Entry<'a>> {
        match self.steps.first()? {
            Step::Message(entry, _) if entry.role == Role::Prompt => Some(entry),
            _ => None,
        }
    }
}

impl Engine {
    /// `filter` names one session.
    pub fn transcript<'a>(
        &self,
        archive: &'a Archive,
        usage: &Usage,
        filter: &Filter,
    ) -> Result<Option<Transcript<'a>>, EngineError> {
        let entries = archive.checked(archive.history.entries(&self.within(archive, filter)))?;
        let Some(thread) = entries.first().map(|entry| entry.thread) else { return Ok(None) };
        let calls = usage.calls(filter);
        let subagent_sums: HashMap<_, _> = usage.by_subagent(&calls).into_iter().collect();

        let mut threads = entries.into_iter().into_group_map_by(|entry| entry.thread.subagent.as_deref());
        let mut steps = paired(threads.remove(&None).unwrap_or_default());
        for (id, entries) in
            threads.into_iter().filter_map(|(id, entries)| Some((id?, entries))).sorted_by_key(|(id, _)| *id)
        {
            let (at, steps_of_its_own) = (entries[0].at, paired(entries).into_iter().map(|(_, step)| step).collect());
            steps.push((
                at,
                Step::Subagent {
                    id,
                    steps: steps_of_its_own,
                    sums: subagent_sums.get(id).copied().unwrap_or_default(),
                },
            ));
        }
        steps.sort_by_key(|(at, _)| *at);

        let mut turns: Vec<Turn> = Vec::new();
        for (at, step) in steps {
            let is_prompt = matches!(&step, Step::Message(entry, _) if entry.role == Role::Prompt);
            match turns.last_mut().filter(|_| !is_prompt) {
                Some(turn) => turn.steps.push(step),
                None => turns.push(Turn { at, steps: vec![step], sums: Sums::default() }),
            }
        }
        let mut earlier: &[&Call] = &calls;
        for (number, turn) in turns.iter_mut().enumerate().rev() {
            let own;
            (earlier, own) =
                earlier.split_at(if number == 0 { 0 } else { earlier.partition_point(|call| call.at < turn.at) });
            turn.sums = usage.sums(own.iter().copied());
        }
        let title =
            archive.checked(archive.history.titles())?.get(thread.agent.as_str(), &thread.session).map(Into::into);
        Ok(Some(Transcript { thread, title, turns, sums: usage.sums(calls) }))
    }
}

/// Puts each result with its call.
fn paired(entries: Vec<Entry<'_>>) -> Vec<(Moment, Step<'_>)> {
    let (mut steps, mut calls) = (Vec::new(), HashMap::default());
    for entry in entries {
        match entry.call.and_then(|call| calls.remove(&call)).and_then(|place: usize| steps.get_mut(place)) {
            Some((_, Step::Message(_, result))) => *result = Some(entry),
            _ => {
                calls.extend((entry.role == Role::ToolCall).then_some((entry.key, steps.len())));
                steps.push((entry.at, Step::Message(entry, None)));
            }
        }
    }
    steps
}
