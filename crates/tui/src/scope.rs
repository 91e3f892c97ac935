//! Which calls the overview, the usage and the sessions are about.

use std::ops::Range;

use pawtrail_engine::Engine;
use pawtrail_engine::model::{AgentId, Moment};
use pawtrail_engine::report::{Dimension, Filter, Unit};
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;

use crate::canvas::{Canvas, span};
use crate::input::{Input, cycled};
use crate::theme::{ACCENT, BOLD, QUIET};
use crate::view::View;

#[derive(Clone, Copy, PartialEq)]
enum Time {
    /// By `--since` and `--until`.
    Given,
    Days(u32),
    Month,
    All,
}

/// One step of a drill-down.
#[derive(Clone, Debug, PartialEq)]
pub enum Narrowing {
    /// Already cut to the span that it was chosen in, which may move on at midnight.
    Time(Range<Moment>),
    Key(Dimension, String),
}

#[derive(Clone)]
pub struct Scope {
    times: Vec<Time>,
    time: Time,
    pub steps: Vec<Narrowing>,
}

impl Scope {
    pub fn new(given: &Filter) -> Self {
        let given = (given.time != Moment::ALWAYS).then_some(Time::Given);
        let usual = [Time::Days(1), Time::Days(7), Time::Days(30), Time::Month, Time::Days(90), Time::All];
        Self { times: given.into_iter().chain(usual).collect(), time: given.unwrap_or(usual[2]), steps: Vec::new() }
    }

    /// Whether that chose a time.
    pub fn choose_time(&mut self, input: &Input) -> bool {
        self.time = match input {
            Input::Key(KeyCode::Char('t')) => cycled(&self.times, self.time, 1),
            Input::Key(KeyCode::Char('T')) => cycled(&self.times, self.time, -1),
            Input::Time(place) => self.times[*place],
            _ => return false,
        };
        true
    }

    /// `engine` has the command line's filter.
    pub fn filter(&self, Engine { filter, calendar, now, .. }: &Engine) -> Filter {
        let time = match self.time {
            Time::Given => filter.time.clone(),
            Time::Days(count) => calendar.start_of_last(count, Unit::Day, *now)..Moment::ALWAYS.end,
            Time::Month => calendar.period(Unit::Month, *now),
            Time::All => Moment::ALWAYS,
        };
        self.steps.iter().fold(Filter { time, ..filter.clone() }, |filter, step| match step.clone() {
            Narrowing::Time(time) => Filter { time, ..filter },
            Narrowing::Key(Dimension::Agent, id) => Filter { agents: vec![AgentId::new(&id)], ..filter },
            Narrowing::Key(Dimension::Model, id) => Filter { models: vec![id], ..filter },
            Narrowing::Key(Dimension::Project, path) => Filter { projects: vec![path], whole_projects: true, ..filter },
            Narrowing::Key(Dimension::Machine, name) => Filter { machines: vec![name], ..filter },
            Narrowing::Key(Dimension::User, name) => Filter { users: vec![name], ..filter },
            Narrowing::Key(other, _) => unreachable!("no table is by {other}"),
        })
    }

    /// The spans of time to choose from, or the one that was drilled into; and then every other filter.
    pub fn draw(&self, view: &View, canvas: &mut Canvas, mut area: Rect) {
        let Filter { time, agents, models, projects, sessions, machines, users, .. } = view.filter();
        let mut names: Vec<_> = agents.iter().map(|id| view.engine.agent_label(id.as_str())).collect();
        names.extend(projects.iter().map(|path| view.project(path)));
        names.extend([models, sessions, machines, users].into_iter().flatten().map(String::as_str));
        let trail = span(names.iter().flat_map(|name| [" › ", name]).collect::<String>(), ACCENT.patch(BOLD));

        if self.steps.iter().any(|step| matches!(step, Narrowing::Time(_))) {
            canvas.left(&mut area, span(format!(" {}", view.engine.span_of_time(time)), ACCENT.patch(BOLD)));
        } else {
            let room = area.width.saturating_sub(trail.width() as u16).max(area.width.min(24));
            let mut own = Rect { width: room, ..area };
            let choice = |(place, time): (usize, &Time)| (time.name(view), *time == self.time, Input::Time(place));
            canvas.switch(&mut own, self.times.iter().enumerate().map(choice));
            area = Rect { x: own.x, width: area.right() - own.x, ..area };
        }
        canvas.left(&mut area, trail);
        let back = span("   Esc goes back", QUIET);
        if !self.steps.is_empty() && back.width() <= area.width.into() {
            let taken = canvas.left(&mut area, back);
            canvas.target(taken, Input::Key(KeyCode::Esc));
        }
    }
}

impl Time {
    fn name(self, view: &View) -> String {
        match self {
            Self::Given => view.engine.span_of_time(&view.current.engine.filter.time),
            Self::Days(1) => "Today".into(),
            Self::Days(count) => format!("{count} days"),
            Self::Month => "This month".into(),
            Self::All => "All".into(),
        }
    }
}
