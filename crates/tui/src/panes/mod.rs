//! A pane for each tab, and the transcript that may lie over them.

mod health;
mod live;
mod overview;
mod pets;
mod search;
mod sessions;
mod usage;

use std::sync::mpsc::Sender;

use pawtrail_engine::model::AgentId;
use pawtrail_engine::report::{Dimension, Filter};
use pawtrail_engine::{Engine, EngineError};
use ratatui::layout::Rect;

use crate::Wake;
use crate::canvas::Canvas;
use crate::chrome::Hint;
use crate::input::Input;
use crate::scope::Narrowing;
use crate::sheet::Sheet;
use crate::transcript::Transcript;
use crate::view::View;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::VariantArray)]
pub enum Tab {
    Overview,
    Usage,
    Sessions,
    Search,
    Live,
    Health,
}

pub trait Pane {
    /// Asks the engine. It is called before the others, and again whenever the view has changed.
    fn renew(&mut self, view: &View);
    fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect);
    fn act(&mut self, view: &View, input: &Input) -> Option<Request>;
    fn hints(&self) -> &'static [Hint];

    /// Whether what it has drawn is not yet the answer to what was typed.
    fn is_behind(&self) -> bool {
        false
    }

    fn notices<'a>(&'a self, view: &'a View) -> &'a [String] {
        &view.totals().1
    }
}

pub enum Request {
    /// And then show the usage by this, or the sessions.
    Narrow(Narrowing, Dimension),
    Read(Box<Transcript>),
    Resume(Session),
    Show(Sheet),
    Say(String),
}

#[derive(Clone, PartialEq)]
pub struct Session {
    pub agent: AgentId,
    pub id: String,
}

impl Session {
    /// All of it, whatever the scope.
    pub fn filter(&self) -> Filter {
        let mut filter = Filter { agents: vec![self.agent.clone()], ..Filter::default() };
        filter.only_session(&self.id);
        filter
    }
}

/// Where a drill-down goes back to.
pub struct Place(Tab, usage::Place);

pub struct Panes {
    pub tab: Tab,
    pub transcript: Option<Transcript>,
    overview: overview::Overview,
    usage: usage::Usage,
    sessions: sessions::Sessions,
    pub search: search::Search,
    pub live: live::Live,
    health: health::Health,
    /// Those that have seen the view as it is. `None` is the transcript.
    renewed: Vec<Option<Tab>>,
}

impl Panes {
    pub fn new(engine: &Engine, waker: Sender<Wake>) -> Result<Self, EngineError> {
        Ok(Self {
            tab: Tab::Overview,
            transcript: None,
            overview: Default::default(),
            usage: Default::default(),
            sessions: Default::default(),
            search: search::Search::new(waker),
            live: live::Live::new(engine)?,
            health: Default::default(),
            renewed: Vec::new(),
        })
    }

    fn in_front(&self) -> Option<Tab> {
        self.transcript.is_none().then_some(self.tab)
    }

    pub fn front(&mut self, view: &View) -> &mut dyn Pane {
        let front = self.in_front();
        let pane: &mut dyn Pane = match (&mut self.transcript, self.tab) {
            (Some(transcript), _) => transcript,
            (_, Tab::Overview) => &mut self.overview,
            (_, Tab::Usage) => &mut self.usage,
            (_, Tab::Sessions) => &mut self.sessions,
            (_, Tab::Search) => &mut self.search,
            (_, Tab::Live) => &mut self.live,
            (_, Tab::Health) => &mut self.health,
        };
        if !self.renewed.contains(&front) {
            self.renewed.push(front);
            pane.renew(view);
        }
        pane
    }

    pub fn outdate(&mut self) {
        self.renewed.clear();
    }

    pub fn outdate_live(&mut self) {
        self.renewed.retain(|tab| *tab != Some(Tab::Live));
    }

    pub fn is_scoped(&self) -> bool {
        matches!(self.in_front(), Some(Tab::Overview | Tab::Usage | Tab::Sessions))
    }

    pub fn shows_pets(&self) -> bool {
        self.in_front() == Some(Tab::Live)
    }

    pub fn takes_as_text(&self, input: &Input) -> bool {
        self.in_front() == Some(Tab::Search) && self.search.takes(input)
    }

    pub fn go(&mut self, tab: Tab) {
        (self.tab, self.transcript, self.search.is_typing) = (tab, None, true);
    }

    pub fn read(&mut self, transcript: Transcript) {
        self.transcript = Some(transcript);
        self.renewed.retain(Option::is_some);
    }

    pub fn place(&self) -> Place {
        Place(self.tab, self.usage.place())
    }

    pub fn return_to(&mut self, Place(tab, place): Place) {
        self.usage.go(place);
        self.go(tab);
    }

    pub fn drill(&mut self, next: Dimension) {
        if next == Dimension::Session {
            self.sessions.start_at_the_top();
            self.go(Tab::Sessions);
        } else {
            self.return_to(Place(Tab::Usage, usage::Place::top_of(next)));
        }
    }
}

/// In place of figures that would all be zero.
fn draw_nothing(view: &View, canvas: &mut Canvas, area: Rect) {
    let (heading, advice) = match view.current.snapshot.is_empty() {
        true => (
            "No agent's logs were found",
            "This fills by itself once a coding agent has worked here. Tab 6 says where pawtrail looked, and --home DIR \
             reads logs elsewhere.",
        ),
        false => ("No calls match", "Press t for another span of time."),
    };
    canvas.absence(area, heading, advice);
}
