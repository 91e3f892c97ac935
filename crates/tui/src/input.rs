//! What the user did, by key or by mouse.

use ratatui::crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind};
use ratatui::layout::{Position, Rect};

use crate::panes::Tab;

const LINES_A_NOTCH: isize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Key(KeyCode),
    Control(char),
    Paste(String),
    Wheel(isize),
    Tab(Tab),
    /// A click on one of the spans of time, of a pane's own choices, of its rows or of its bars.
    Time(usize),
    Choice(usize),
    Row(usize),
    Bar(usize),
}

pub const fn letter(letter: char) -> Input {
    Input::Key(KeyCode::Char(letter))
}

impl Input {
    /// Of the `targets` under a click, the one that was drawn last takes it.
    pub fn of(event: Event, targets: &[(Rect, Self)]) -> Option<Self> {
        match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => None,
            Event::Key(key) => Some(match key.code {
                // Windows reports AltGr as both.
                KeyCode::Char(letter) if key.modifiers - KeyModifiers::SHIFT == KeyModifiers::CONTROL => {
                    Self::Control(letter)
                }
                code => Self::Key(code),
            }),
            Event::Paste(text) => Some(Self::Paste(text)),
            Event::Mouse(mouse) => match mouse.kind {
                MouseEventKind::ScrollUp => Some(Self::Wheel(-LINES_A_NOTCH)),
                MouseEventKind::ScrollDown => Some(Self::Wheel(LINES_A_NOTCH)),
                MouseEventKind::Down(MouseButton::Left) => {
                    let place = Position::new(mouse.column, mouse.row);
                    targets.iter().rfind(|(area, _)| area.contains(place)).map(|(_, input)| input.clone())
                }
                MouseEventKind::Down(MouseButton::Right) => Some(Self::Key(KeyCode::Esc)),
                _ => None,
            },
            _ => None,
        }
    }

    /// How many lines down. To either end is as far as the type goes.
    pub fn downwards(&self, page: usize) -> Option<isize> {
        let page = page.max(1) as isize;
        Some(match self {
            Self::Key(KeyCode::Up | KeyCode::Char('k')) => -1,
            Self::Key(KeyCode::Down | KeyCode::Char('j')) => 1,
            Self::Key(KeyCode::PageUp | KeyCode::Char('b')) => -page,
            Self::Key(KeyCode::PageDown | KeyCode::Char(' ')) => page,
            Self::Key(KeyCode::Home | KeyCode::Char('g')) => isize::MIN,
            Self::Key(KeyCode::End | KeyCode::Char('G')) => isize::MAX,
            Self::Wheel(lines) => *lines,
            _ => return None,
        })
    }

    pub fn rightwards(&self) -> Option<isize> {
        match self {
            Self::Key(KeyCode::Left | KeyCode::Char('h')) => Some(-1),
            Self::Key(KeyCode::Right | KeyCode::Char('l')) => Some(1),
            _ => None,
        }
    }

    /// One of a row of choices, by an arrow or a click.
    pub fn choice<T: Copy + PartialEq>(&self, among: &[T], chosen: T) -> Option<T> {
        match self {
            Self::Choice(place) => among.get(*place).copied(),
            _ => self.rightwards().map(|by| cycled(among, chosen, by)),
        }
    }
}

pub fn cycled<T: Copy + PartialEq>(among: &[T], from: T, by: isize) -> T {
    let place = among.iter().position(|it| *it == from).unwrap_or_default();
    among[(place as isize + by).rem_euclid(among.len() as isize) as usize]
}
