//! A session as a flat list of items. Only the messages near the place in sight have their text read.

use std::collections::HashSet;
use std::ops::Range;

use pawtrail_engine::model::{Moment, Role};
use pawtrail_engine::{EngineError, Said, Step, text};

use crate::panes::Session;
use crate::view::View;

/// Text is read for so many items on either side.
pub const REACH: usize = 400;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Id {
    Turn(usize),
    Subagent(String),
    Message(u64),
}

#[derive(Clone, PartialEq)]
pub enum Anchor {
    Item(Id),
    /// The first turn that is not over by then.
    Time(Moment),
    End,
}

#[derive(Default)]
pub struct Folds {
    pub is_all_open: bool,
    /// The message that was searched for.
    pub revealed: Option<u64>,
    pub toggled: HashSet<Id>,
}

pub enum Content {
    Turn { name: String, spent: String },
    Subagent { name: String, spent: String },
    Message(Box<Said>),
    Unread,
}

pub struct Item {
    pub id: Id,
    pub content: Content,
    pub is_open: bool,
    pub is_in_subagent: bool,
}

#[derive(Default)]
pub struct Outline {
    pub title: Option<String>,
    pub turns: usize,
    pub items: Vec<Item>,
    pub read: Range<usize>,
    /// The place of the item that was asked for.
    pub anchored: usize,
}

impl Folds {
    fn item(&self, step: &Step, is_in_subagent: bool) -> Item {
        let (id, content) = match step {
            Step::Message(entry, _) => (Id::Message(entry.key), Content::Unread),
            Step::Subagent { id, sums, .. } => (
                Id::Subagent(id.to_string()),
                Content::Subagent { name: id.to_string(), spent: text::spent(sums, true) },
            ),
        };
        let is_open = (self.is_all_open || step.holds(self.revealed)) != self.toggled.contains(&id);
        Item { id, content, is_open, is_in_subagent }
    }
}

impl Outline {
    pub fn read(view: &View, session: &Session, folds: &Folds, anchor: &Anchor) -> Result<Self, EngineError> {
        let archive = view.current.archive()?;
        let whole = view.engine.transcript(&archive, view.usage(), &session.filter())?;
        let whole = whole.ok_or_else(|| EngineError::Failure(text::NO_CONVERSATION.into()))?;
        let mut items = Vec::new();
        for (number, turn) in (1..).zip(&whole.turns) {
            let name = format!("Turn {number} · {}", view.engine.time(turn.at));
            let content = Content::Turn { name, spent: text::spent(&turn.sums, true) };
            items.push((Item { id: Id::Turn(number), content, is_open: false, is_in_subagent: false }, None));
            for step in &turn.steps {
                let item = folds.item(step, false);
                let inside = match step {
                    Step::Subagent { steps, .. } if item.is_open => &steps[..],
                    _ => &[],
                };
                items.push((item, Some(step)));
                items.extend(inside.iter().map(|step| (folds.item(step, true), Some(step))));
            }
        }

        let place_of = |id: &Id| items.iter().position(|(item, _)| item.id == *id);
        let anchored = match anchor {
            // The last, since an open subagent holds it too.
            Anchor::Item(Id::Message(key)) => {
                items.iter().rposition(|(_, step)| step.is_some_and(|it| it.holds(Some(*key))))
            }
            Anchor::Item(id) => place_of(id),
            Anchor::Time(time) => {
                let is_later = |turn: &pawtrail_engine::Turn| turn.sums.last().unwrap_or(turn.at) >= *time;
                whole.turns.iter().position(is_later).and_then(|place| place_of(&Id::Turn(place + 1)))
            }
            Anchor::End => items.len().checked_sub(1),
        };
        let anchored = anchored.unwrap_or_default();
        let (read, mut reader) =
            (anchored.saturating_sub(REACH)..items.len().min(anchored + REACH), archive.reader(false));
        for (item, step) in &mut items[read.clone()] {
            match (*step, &mut item.content) {
                (Some(Step::Message(entry, result)), content) => {
                    *content = Content::Message(Box::new(reader.said(entry, result.as_ref())?));
                }
                (Some(Step::Subagent { steps, .. }), Content::Subagent { name, .. }) => {
                    if let Some(Step::Message(task, _)) = steps.first()
                        && task.role == Role::Task
                    {
                        *name = text::preview(&reader.said(task, None)?.text);
                    }
                }
                _ => {}
            }
        }
        let items = items.into_iter().map(|(item, _)| item).collect();
        Ok(Self { title: whole.title.clone(), turns: whole.turns.len(), items, read, anchored })
    }
}
