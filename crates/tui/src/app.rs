//! Which pane is in front, and what keys do on all of them.

use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use pawtrail_engine::live::{Folder, Slice};
use pawtrail_engine::model::Moment;
use pawtrail_engine::{Current, Engine, EngineError};
use ratatui::Frame;
use ratatui::crossterm::event::Event;
use ratatui::crossterm::event::KeyCode::{BackTab, Backspace, Char, Enter, Esc, F, Tab as TabKey};
use ratatui::layout::Rect;
use strum::VariantArray;

use crate::canvas::{Canvas, Cut};
use crate::input::{Input, cycled, letter};
use crate::panes::{Panes, Place, Request, Session, Tab};
use crate::prose::Prose;
use crate::scope::{Narrowing, Scope};
use crate::sheet::Sheet;
use crate::theme::{ACCENT, CAUTION, PLAIN};
use crate::view::View;
use crate::{Wake, chrome};

/// How often the hooks' files are looked at.
const TICK: Duration = Duration::from_secs(1);

pub enum Exit {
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
            targets: Vec::new(),
            has_colour,
        })
    }

    pub fn folder(&self) -> &Folder {
        self.panes.live.folder()
    }

    pub fn show(&mut self, current: Arc<Current>) {
        self.slices = None;
        self.look_at(current);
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

    pub fn input_of(&self, event: Event) -> Option<Input> {
        Input::of(event, &self.targets)
    }

    pub fn act(&mut self, input: Input) -> Option<Exit> {
        self.message = None;
        if input == Input::Control('c') {
            return Some(Exit::Quit);
        }
        if let Some(sheet) = &mut self.sheet {
            let offer = if sheet.scroll(&input) { None } else { self.sheet.take()?.offer };
            return offer.filter(|_| input == Input::Key(Enter)).map(Exit::Resume);
        }
        let tab = self.panes.tab;
        match input {
            _ if self.panes.takes_as_text(&input) => self.panes.search.edit(&input),
            Input::Key(Char('q')) => return Some(Exit::Quit),
            Input::Key(Char('?') | F(1)) => self.sheet = Some(chrome::help()),
            Input::Key(Char('/')) | Input::Control('k') => self.panes.go(Tab::Search),
            Input::Key(Char(digit @ '1'..='6')) => self.panes.go(Tab::VARIANTS[digit as usize - '1' as usize]),
            Input::Key(TabKey) => self.panes.go(cycled(Tab::VARIANTS, tab, 1)),
            Input::Key(BackTab) => self.panes.go(cycled(Tab::VARIANTS, tab, -1)),
            Input::Tab(tab) => self.panes.go(tab),
            Input::Key(Esc | Backspace) => self.go_back(),
            Input::Key(Char('!')) => {
                let view = self.view.as_ref()?;
                self.sheet = Some(chrome::all_notices(self.panes.front(view).notices(view)));
            }
            _ if self.panes.is_scoped() && self.scope.choose_time(&input) => {
                // A day that was drilled into would hide the choice.
                let steps = self.scope.steps.drain(..).zip(self.trail.drain(..));
                (self.scope.steps, self.trail) = steps.filter(|(step, _)| matches!(step, Narrowing::Key(..))).unzip();
                self.rescope();
            }
            _ => {
                let view = self.view.as_ref()?;
                let request = self.panes.front(view).act(view, &input)?;
                self.grant(request);
            }
        }
        None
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
            Request::Resume(session) => self.sheet = self.view.as_ref().map(|view| resuming(view, &session)),
            Request::Show(sheet) => self.sheet = Some(sheet),
            Request::Say(message) => self.message = Some(message),
        }
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let screen = frame.area();
        let (mut canvas, mut area) = (Canvas::new(frame.buffer_mut(), self.has_colour), screen);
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
            sheet.draw(&mut canvas, screen);
        }
        canvas.finish();
        let cursor = canvas.cursor;
        self.targets = canvas.targets;
        cursor.into_iter().for_each(|place| frame.set_cursor_position(place));
    }
}

/// Asks first, since the dashboard ends.
fn resuming(view: &View, session: &Session) -> Sheet {
    let sheet = |paragraphs| Sheet::new("Resume", paragraphs);
    let engine = view.engine.with_filter(session.filter());
    let resumption = match engine.resumption(&view.current.snapshot, &session.id) {
        Ok(resumption) => resumption,
        Err(cause) => return sheet(vec![Prose::new(&cause.to_string(), CAUTION)]),
    };
    let line = Prose::new(&resumption.shell_line(), ACCENT);
    match engine.resuming(&resumption, "here is the command") {
        Ok(agent) => {
            let mut sheet = sheet(vec![Prose::new("Leave the dashboard, and run this?", PLAIN), line]);
            sheet.offer = Some(Box::new(agent));
            sheet
        }
        Err(cause) => sheet(vec![Prose::new(&cause.to_string(), CAUTION), line]),
    }
}
