//! Who is at work and who waits, under their pets.

use std::time::Duration;

use pawtrail_engine::live::{self, Folder, Viewer, timer_text};
use pawtrail_engine::model::{AgentId, Moment};
use pawtrail_engine::{Engine, EngineError, LiveSession, text};
use ratatui::crossterm::event::KeyCode::{self, Char};
use ratatui::layout::Rect;

use super::pets::{self, Pets};
use super::{Pane, Request, Session};
use crate::canvas::{Canvas, Cut, span};
use crate::chrome::Hint;
use crate::input::{Input, letter};
use crate::list::{Column, List, Row};
use crate::theme::{self, PLAIN, QUIET};
use crate::transcript::Transcript;
use crate::view::{self, View};

/// The pets give way before the list has fewer lines.
const FEWEST_LINES: usize = 4;

pub struct Live {
    viewer: Viewer,
    pool: Option<live::View>,
    pets: Pets,
    /// By agent and session. Of some stores only the last write is known.
    list: List<(String, Option<String>)>,
    notices: Vec<String>,
    until_next_frame: Option<Duration>,
}

impl Live {
    pub fn new(engine: &Engine) -> Result<Self, EngineError> {
        let viewer = engine.viewer(false)?;
        let pets = Pets::new(engine, viewer.folder());
        Ok(Self { viewer, pool: None, pets, list: List::default(), notices: Vec::new(), until_next_frame: None })
    }

    pub fn folder(&self) -> &Folder {
        self.viewer.folder()
    }

    pub fn until_next_frame(&self) -> Option<Duration> {
        self.until_next_frame
    }
}

fn row(view: &View, live: &LiveSession, now: Moment) -> Row<(String, Option<String>)> {
    let lasted = live.since.map_or(text::UNKNOWN.into(), |since| timer_text(now.millis() - since.millis()));
    let cells = vec![
        span(live.state_label(), theme::of_session(live)).into(),
        lasted.into(),
        span(live.name(), PLAIN).into(),
        span(live.waits_for().unwrap_or_default(), PLAIN).into(),
        view.agent(&live.agent),
        span(live.project.as_deref().map_or(text::UNKNOWN, |path| view.project(path)), PLAIN).into(),
        live.sums.as_ref().map_or(span(text::UNKNOWN, QUIET), view::cost).into(),
    ];
    Row { key: (live.agent.clone(), live.session.clone()), cells, below: None }
}

impl Pane for Live {
    fn renew(&mut self, view: &View) {
        let now = crate::now();
        let pool = self.viewer.tick(now);
        let columns = vec![
            Column::label("State", 0),
            Column::figure("For", 1),
            Column::name("Session"),
            Column::label("Waits for", 3),
            Column::label("Agent", 4),
            Column::label("Project", 5),
            Column::figure("Cost", 2),
        ];
        self.list.fill(columns, view.live.iter().map(|live| row(view, live, now)).collect(), None);
        self.pets.cast(&pool, &view.live, self.viewer.folder());
        self.notices = pool.problems.iter().cloned().chain(self.pets.problems()).collect();
        self.pool = Some(pool);
    }

    fn draw(&mut self, view: &View, canvas: &mut Canvas, mut area: Rect) {
        let has_room = usize::from(area.height) >= pets::HEIGHT + FEWEST_LINES;
        self.until_next_frame = has_room.then(|| self.pets.draw(canvas, area.cut_top(pets::HEIGHT))).flatten();
        area.cut_top((usize::from(area.height) > self.list.len() + FEWEST_LINES).into());
        let lacks_hooks = self.pool.as_ref().is_some_and(|pool| pool.no_hook_has_run);
        if view.live.is_empty() {
            return canvas.absence(area, "No agent is at work", if lacks_hooks { text::ABOUT_HOOKS } else { "" });
        }
        if area.height > 3 && view.live.iter().any(|live| live.state.is_none()) {
            canvas.line(
                area.cut_bottom(1),
                span(format!(" Active: known only by its log. {}", text::ABOUT_HOOKS), QUIET),
            );
        }
        self.list.draw(canvas, area);
    }

    fn act(&mut self, _: &View, input: &Input) -> Option<Request> {
        let resumes = *input == letter('r');
        let (agent, id) = if resumes { self.list.chosen() } else { self.list.act(input) }?.clone();
        let Some(id) = id else {
            return Some(Request::Say("Its store was written, but by which session is unknown.".into()));
        };
        let session = Session { agent: AgentId::new(&agent), id };
        Some(if resumes { Request::Resume(session) } else { Request::Read(Box::new(Transcript::at_end(session))) })
    }

    fn hints(&self) -> &'static [Hint] {
        &[(KeyCode::Enter, "follow"), (Char('r'), "resume")]
    }

    fn notices<'a>(&'a self, _: &'a View) -> &'a [String] {
        &self.notices
    }
}
