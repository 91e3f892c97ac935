//! One session, whole: no filter cuts it. Its place is an item and a line of that, so its length never matters.

mod layout;
mod outline;

use std::collections::HashMap;

use pawtrail_engine::model::Moment;
use pawtrail_engine::text;
use ratatui::crossterm::event::KeyCode::{Char, Enter, Esc};
use ratatui::layout::{Margin, Rect};
use ratatui::style::Modifier;
use ratatui::text::Line;

use self::outline::{Anchor, Folds, Id, Outline, REACH};
use crate::canvas::{Canvas, Cut, span};
use crate::chrome::Hint;
use crate::input::Input;
use crate::panes::{Pane, Request, Session};
use crate::theme::{BOLD, GOOD, PLAIN, QUIET};
use crate::view::View;

/// So many lines stand above a match that is scrolled to.
const ABOVE_A_MATCH: isize = 3;

pub struct Transcript {
    session: Session,
    /// Where to go when the outline is next read. It stays only if it is the end.
    goal: Option<Anchor>,
    folds: Folds,
    marked: Vec<String>,
    seeks_mark: bool,
    facts: Line<'static>,
    notes: Vec<String>,
    outline: Outline,
    failure: Option<String>,
    /// What came while conversations were still being copied. It waits here, so that Esc need not.
    early: Vec<Input>,
    laid_out: HashMap<usize, Vec<Line<'static>>>,
    /// The item at the top, and how many of its lines are above it.
    top: (usize, usize),
    area: Rect,
}

impl Transcript {
    fn new(session: Session, goal: Anchor) -> Self {
        let (folds, marked, seeks_mark, facts, notes, outline, failure, early, laid_out, top, area) =
            Default::default();
        let goal = Some(goal);
        Self { session, goal, folds, marked, seeks_mark, facts, notes, outline, failure, early, laid_out, top, area }
    }

    pub fn from_time(session: Session, time: Moment) -> Self {
        Self::new(session, Anchor::Time(time))
    }

    pub fn at_end(session: Session) -> Self {
        Self::new(session, Anchor::End)
    }

    pub fn at_message(session: Session, key: u64, marked: Vec<String>) -> Self {
        let folds = Folds { revealed: Some(key), ..Folds::default() };
        Self { folds, marked, seeks_mark: true, ..Self::new(session, Anchor::Item(Id::Message(key))) }
    }

    fn follows_the_end(&self) -> bool {
        self.goal == Some(Anchor::End)
    }

    fn read(&mut self, view: &View) {
        let here = self.outline.items.get(self.top.0).map(|item| Anchor::Item(item.id.clone()));
        let Some(anchor) = self.goal.clone().or(here) else { return };
        match Outline::read(view, &self.session, &self.folds, &anchor) {
            Ok(outline) => {
                self.top = (outline.anchored, if self.goal.is_some() { 0 } else { self.top.1 });
                (self.outline, self.failure) = (outline, None);
                self.goal.take_if(|goal| *goal != Anchor::End);
                self.laid_out.clear();
            }
            Err(cause) => self.failure = Some(text::sentence(&cause.to_string())),
        }
    }

    fn read_if_needed(&mut self, view: &View) {
        let Outline { read, items, .. } = &self.outline;
        if read.start > self.top.0.saturating_sub(REACH / 4) || read.end < items.len().min(self.top.0 + REACH / 2) {
            self.read(view);
        }
    }

    fn lines(&mut self, view: &View, place: usize) -> &[Line<'static>] {
        let Some(item) = self.outline.items.get(place) else { return &[] };
        let lay_out = || layout::lines(&view.engine, item, self.area.width.into(), &self.marked);
        self.laid_out.entry(place).or_insert_with(lay_out)
    }

    fn scroll(&mut self, view: &View, lines: isize) {
        let (mut place, mut line) = (self.top.0, self.top.1 as isize + lines);
        while line < 0 && place > 0 {
            place -= 1;
            line += self.lines(view, place).len() as isize;
        }
        while place + 1 < self.outline.items.len() && line >= self.lines(view, place).len() as isize {
            line -= self.lines(view, place).len() as isize;
            place += 1;
        }
        self.top = (place, line.clamp(0, self.lines(view, place).len().saturating_sub(1) as isize) as usize);
    }

    /// Each with its item's place.
    fn in_sight(&mut self, view: &View) -> Vec<(usize, Line<'static>)> {
        let (mut lines, height, (first, above)) = (Vec::new(), usize::from(self.area.height), self.top);
        for place in first..self.outline.items.len() {
            if lines.len() == height {
                break;
            }
            let own = self.lines(view, place).iter().skip(if place == first { above } else { 0 });
            lines.extend(own.take(height - lines.len()).map(|line| (place, line.clone())));
        }
        lines
    }

    /// Goes where it was sent, which takes the screen's size, and leaves no room empty below the end.
    fn settle(&mut self, view: &View) {
        if self.follows_the_end() {
            self.scroll(view, isize::MAX / 2);
        } else if std::mem::take(&mut self.seeks_mark) {
            let has_mark = |line: &Line| line.iter().any(|span| span.style.add_modifier.contains(Modifier::REVERSED));
            let line = self.lines(view, self.top.0).iter().position(has_mark).unwrap_or_default();
            self.scroll(view, line as isize - ABOVE_A_MATCH);
        }
        self.top.1 = self.top.1.min(self.lines(view, self.top.0).len().saturating_sub(1));
        let empty = usize::from(self.area.height) - self.in_sight(view).len();
        self.scroll(view, -(empty as isize));
    }

    fn turn_of(&self, place: usize) -> Option<(usize, usize)> {
        self.outline.items.get(..=place)?.iter().enumerate().rev().find_map(|(place, item)| match item.id {
            Id::Turn(number) => Some((place, number)),
            _ => None,
        })
    }

    fn go(&mut self, view: &View, goal: Anchor) {
        self.goal = Some(goal);
        self.read(view);
    }
}

impl Pane for Transcript {
    fn renew(&mut self, view: &View) {
        let filter = self.session.filter();
        let totals = view.usage().report(&[], &filter, &view.engine.calendar).totals;
        let projects =
            totals.split_by(|part| part.project).into_iter().filter_map(|(path, _)| Some(view.project(path?)));
        let models = totals.split_by(|part| part.model_name()).into_iter().map(|(model, _)| model);
        let names: String =
            projects.take(1).chain(models).chain([self.session.id.as_str()]).flat_map(|it| [" · ", it]).collect();
        self.facts = view.agent(self.session.agent.as_str());
        self.facts.spans.extend([span(format!(" · {}", text::spent(&totals.sums, true)), PLAIN), span(names, QUIET)]);
        self.notes = view.current.snapshot.notes(&totals, &filter);
        self.read(view);
    }

    fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect) {
        let mut area = area.inner(Margin::new((area.width > 20).into(), 0));
        area.cut_top((area.height > 12).into());
        let (mut heading, facts) = (area.cut_top((area.height > 2).into()), area.cut_top((area.height > 4).into()));
        if std::mem::replace(&mut self.area, area).width != area.width {
            self.laid_out.clear();
        }
        canvas.line(facts, self.facts.clone());
        if let Some(cause) = &self.failure {
            canvas.absence(
                area,
                if view.current.is_copying() { "One moment" } else { "No conversation to show" },
                cause,
            );
        } else {
            self.settle(view);
            for input in std::mem::take(&mut self.early) {
                self.act(view, &input);
                self.settle(view);
            }
            for (place, line) in self.in_sight(view) {
                let room = area.cut_top(1);
                canvas.line(room, line);
                canvas.target(room, Input::Row(place));
            }
            let (turn, turns) = (self.turn_of(self.top.0).map_or(1, |(_, number)| number), self.outline.turns);
            let (place, style) = match self.follows_the_end() {
                true => (format!("following, {}", text::counted(turns as u64, "turn")), GOOD),
                false => (format!("turn {} of {}", text::count(turn as u64), text::count(turns as u64)), QUIET),
            };
            canvas.right(&mut heading, span(place, style));
        }
        canvas.line(heading, span(text::session_title(self.outline.title.as_deref(), &self.session.id), BOLD));
    }

    fn act(&mut self, view: &View, input: &Input) -> Option<Request> {
        match (input, input.downwards(self.area.height.saturating_sub(2).into())) {
            (Input::Key(Char('r')), _) => return Some(Request::Resume(self.session.clone())),
            _ if view.current.is_copying() => self.early.push(input.clone()),
            _ if self.failure.is_some() => {}
            (_, Some(isize::MAX)) => self.go(view, Anchor::End),
            (_, Some(isize::MIN)) => self.go(view, Anchor::Item(Id::Turn(1))),
            (_, Some(lines)) => {
                self.goal.take_if(|_| lines < 0);
                self.scroll(view, lines);
            }
            (Input::Key(Char('n')), _) => {
                let is_turn = |place: &usize| matches!(self.outline.items[*place].id, Id::Turn(_));
                self.top = ((self.top.0 + 1..self.outline.items.len()).find(is_turn)?, 0);
            }
            (Input::Key(Char('p')), _) => {
                let (place, _) = self.turn_of(self.top.0.checked_sub((self.top.1 == 0).into())?)?;
                (self.top, self.goal) = ((place, 0), None);
            }
            (Input::Key(Enter), _) => {
                self.folds = Folds { is_all_open: !self.folds.is_all_open, ..Folds::default() };
                self.read(view);
            }
            (Input::Row(place), _) => {
                let id = self.outline.items.get(*place)?.id.clone();
                if !self.folds.toggled.remove(&id) {
                    self.folds.toggled.insert(id);
                }
                self.goal = None;
                self.read(view);
            }
            _ => {}
        }
        self.read_if_needed(view);
        None
    }

    fn hints(&self) -> &'static [Hint] {
        &[
            (Esc, "back"),
            (Enter, "unfold"),
            (Char('r'), "resume"),
            (Char('n'), "next turn"),
            (Char('G'), "follow"),
            (Char('p'), "previous turn"),
        ]
    }

    fn notices<'a>(&'a self, _: &'a View) -> &'a [String] {
        &self.notes
    }
}
