//! Which pane is in front, and what keys do on all of them.

use std::collections::VecDeque;
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use pawtrail_engine::live::{Folder, Slice};
use pawtrail_engine::model::Moment;
use pawtrail_engine::{Current, Engine, EngineError};
use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::Event;
use ratatui::crossterm::event::KeyCode::{Backspace, Char, Enter, Esc, F};
use ratatui::layout::Rect;

use crate::canvas::{Canvas, Cut};
use crate::input::{Input, letter};
use crate::panes::{Panes, Place, Request};
use crate::prose::Prose;
use crate::scope::{Narrowing, Scope};
use crate::sheet::Sheet;
use crate::theme::ACCENT;
use crate::view::View;
use crate::{Wake, chrome, resume};

/// How often the hooks' files are looked at.
const TICK: Duration = Duration::from_secs(1);

pub enum Outcome {
    Done,
    TooEarly,
    Quit,
    Resume(Box<Command>),
}

pub struct App {
    /// `None` until the first scan is done.
    view: Option<View>,
    scope: Scope,
    panes: Panes,
    /// Where each of the scope's steps was taken.
    trail: Vec<Place>,
    sheet: Option<Sheet>,
    /// It stays until the next key.
    message: Option<String>,
    /// What the hooks had reported when the view's live sessions were made, and when they were last looked at.
    slices: Option<(Vec<Slice>, Moment)>,
    /// What was typed and has yet to take effect.
    typed: VecDeque<Input>,
    /// These two are of the last frame.
    screen: Rect,
    targets: Vec<(Rect, Input)>,
    has_colour: bool,
}

impl App {
    pub fn new(engine: &Engine, has_colour: bool, waker: Sender<Wake>) -> Result<Self, EngineError> {
        Ok(Self {
            view: None,
            scope: Scope::new(&engine.filter),
            panes: Panes::new(engine, waker)?,
            trail: Vec::new(),
            sheet: None,
            message: engine.first_copy_notice(),
            slices: None,
            typed: VecDeque::new(),
            screen: Rect::ZERO,
            targets: Vec::new(),
            has_colour,
        })
    }

    pub fn folder(&self) -> &Folder {
        self.panes.live.folder()
    }

    pub fn show(&mut self, current: Arc<Current>, now: Moment) {
        self.slices = None;
        self.look_at(current);
        self.tick(now);
    }

    fn look_at(&mut self, current: Arc<Current>) {
        let live = self.view.take().map(|view| view.live).unwrap_or_default();
        self.view = Some(View::new(current, self.scope.clone(), live));
        self.panes.outdate();
    }

    fn rescope(&mut self) {
        if let Some(current) = self.view.as_ref().map(|view| view.current.clone()) {
            self.look_at(current);
        }
    }

    /// Whether time alone has changed the picture.
    pub fn tick(&mut self, now: Moment) -> bool {
        let Some(view) = &mut self.view else { return false };
        let is_recent = |looked: &Moment| (0..TICK.as_millis() as i64).contains(&(now.millis() - looked.millis()));
        let mut has_changed = false;
        if !self.slices.as_ref().is_some_and(|(_, looked)| is_recent(looked)) {
            let folder = self.panes.live.folder();
            let slices = folder.fresh_slices(now);
            has_changed = self.slices.as_ref().is_none_or(|(known, _)| *known != slices);
            if has_changed {
                view.live = view.unfiltered().live_sessions(&view.current.snapshot, folder, now);
            }
            self.slices = Some((slices, now));
            self.panes.outdate_live();
        }
        has_changed || self.panes.shows_pets()
    }

    /// How long the picture stays as it is, if nothing happens.
    pub fn patience(&self) -> Duration {
        self.panes.live.until_next_frame().filter(|_| self.panes.shows_pets()).map_or(TICK, |next| next.min(TICK))
    }

    /// Whether that means anything. The mouse aims at what is in sight and quitting needs nothing, so neither waits.
    pub fn hear(&mut self, event: Event) -> bool {
        let inputs = Input::of(&event, &self.targets);
        let Some(last) = inputs.last() else { return false };
        let is_searching =
            self.panes.takes_as_text(last) || self.typed.iter().any(|it| it.tab(self.panes.tab).is_some());
        if matches!(event, Event::Mouse(_)) || *last == Input::Control('c') || *last == letter('q') && !is_searching {
            self.typed.clear();
        }
        self.typed.extend(inputs);
        true
    }

    /// Acts on what was typed, up to the first key that has to wait.
    pub fn catch_up(&mut self) -> Outcome {
        while let Some(input) = self.typed.pop_front() {
            match self.act(&input) {
                Outcome::Done => {}
                Outcome::TooEarly => {
                    self.typed.push_front(input);
                    return Outcome::TooEarly;
                }
                exit => return exit,
            }
        }
        Outcome::Done
    }

    fn act(&mut self, input: &Input) -> Outcome {
        self.message = None;
        match (input, input.tab(self.panes.tab)) {
            (Input::Control('c'), _) => return Outcome::Quit,
            _ if self.sheet.is_some() => return self.act_on_sheet(input),
            _ if self.panes.takes_as_text(input) => self.panes.search.edit(input),
            (_, Some(tab)) => self.panes.go(tab),
            (Input::Key(Char('q')), _) => return Outcome::Quit,
            (Input::Key(Char('?') | F(1)), _) => self.sheet = Some(chrome::help()),
            (Input::Key(Esc | Backspace), _) => self.go_back(),
            _ if self.panes.is_scoped() && self.scope.choose_time(input) => {
                // A day that was drilled into would hide the choice.
                let steps = self.scope.steps.drain(..).zip(self.trail.drain(..));
                (self.scope.steps, self.trail) = steps.filter(|(step, _)| matches!(step, Narrowing::Key(..))).unzip();
                self.rescope();
            }
            _ => return self.act_on_pane(input),
        }
        Outcome::Done
    }

    fn act_on_sheet(&mut self, input: &Input) -> Outcome {
        self.lay_out();
        let offer = self.sheet.take_if(|sheet| !sheet.scroll(input)).and_then(|sheet| sheet.offer);
        offer.filter(|_| *input == Input::Key(Enter)).map_or(Outcome::Done, Outcome::Resume)
    }

    fn act_on_pane(&mut self, input: &Input) -> Outcome {
        self.lay_out();
        let Some(view) = &self.view else { return Outcome::TooEarly };
        let pane = self.panes.front(view);
        let request = match input {
            Input::Key(Char('!')) => Some(Request::Show(chrome::all_notices(pane.notices(view)))),
            Input::Key(_) if pane.is_behind() => return Outcome::TooEarly,
            _ => pane.act(view, input),
        };
        request.into_iter().for_each(|request| self.grant(request));
        Outcome::Done
    }

    fn go_back(&mut self) {
        if self.panes.transcript.take().is_none()
            && self.panes.is_scoped()
            && let Some(place) = self.trail.pop()
        {
            self.scope.steps.pop();
            self.panes.return_to(place);
            self.rescope();
        }
    }

    fn grant(&mut self, request: Request) {
        match request {
            Request::Narrow(step, next) => {
                self.trail.push(self.panes.place());
                self.scope.steps.push(step);
                self.panes.drill(next);
                self.rescope();
            }
            Request::Read(transcript) => self.panes.read(*transcript),
            Request::Resume(session) => self.sheet = self.view.as_ref().map(|view| resume::offer(view, &session)),
            Request::Show(sheet) => self.sheet = Some(sheet),
            Request::Say(message) => self.message = Some(message),
        }
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        self.screen = frame.area();
        let Canvas { cursor, targets, .. } = self.paint(frame.buffer_mut());
        self.targets = targets;
        cursor.into_iter().for_each(|place| frame.set_cursor_position(place));
    }

    /// The frame that a slower typist would have seen. How far a page goes, for one, is settled by drawing.
    fn lay_out(&mut self) {
        self.paint(&mut Buffer::empty(self.screen));
    }

    fn paint<'a>(&mut self, buffer: &'a mut Buffer) -> Canvas<'a> {
        let (mut canvas, mut area) = (Canvas::new(buffer, self.has_colour), self.screen);
        chrome::header(&mut canvas, area.cut_top(1), self.panes.tab, self.view.as_ref());
        let footer = area.cut_bottom((area.height > 3).into());
        if let Some(message) = &self.message {
            let lines = Prose::new(message, ACCENT).wrapped(area.width.into());
            canvas.lines(area.cut_bottom(lines.len()), lines);
        }
        let is_typing = self.panes.takes_as_text(&letter('q'));
        match &self.view {
            None => {
                chrome::footer(&mut canvas, footer, &[], is_typing);
                canvas.absence(area, "Reading your agents' logs…", "Only the first time takes a while.");
            }
            Some(view) => {
                let pane = self.panes.front(view);
                chrome::footer(&mut canvas, footer, pane.hints(), is_typing);
                chrome::notices(&mut canvas, &mut area, pane.notices(view));
                pane.draw(view, &mut canvas, area);
            }
        }
        if let Some(sheet) = &mut self.sheet {
            canvas.cursor = None;
            sheet.draw(&mut canvas, self.screen);
        }
        canvas.finish();
        canvas
    }
}
