//! What the user did, by key or by mouse.

use ratatui::crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Rect};
use strum::VariantArray;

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
    pub fn of(event: &Event, targets: &[(Rect, Self)]) -> Vec<Self> {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => Self::of_key(key),
            Event::Paste(text) => vec![Self::Paste(text.clone())],
            Event::Mouse(mouse) => Self::of_mouse(mouse, targets).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Windows reports AltGr as Control and Alt together, and that is neither.
    fn of_key(key: &KeyEvent) -> Vec<Self> {
        match (key.code, key.modifiers - KeyModifiers::SHIFT) {
            // An Enter that was typed before the terminal was taken over.
            (KeyCode::Char('j'), KeyModifiers::CONTROL) => vec![Self::Key(KeyCode::Enter)],
            (KeyCode::Char(letter), KeyModifiers::CONTROL) => vec![Self::Control(letter)],
            // A key that follows Esc closely comes as one with Alt.
            (code @ (KeyCode::Char(_) | KeyCode::Enter | KeyCode::Tab), KeyModifiers::ALT) => {
                vec![Self::Key(KeyCode::Esc), Self::Key(code)]
            }
            (code, _) => vec![Self::Key(code)],
        }
    }

    /// Of the `targets` under a click, the one that was drawn last takes it.
    fn of_mouse(mouse: &MouseEvent, targets: &[(Rect, Self)]) -> Option<Self> {
        match mouse.kind {
            MouseEventKind::ScrollUp => Some(Self::Wheel(-LINES_A_NOTCH)),
            MouseEventKind::ScrollDown => Some(Self::Wheel(LINES_A_NOTCH)),
            MouseEventKind::Down(MouseButton::Left) => {
                let place = Position::new(mouse.column, mouse.row);
                targets.iter().rfind(|(area, _)| area.contains(place)).map(|(_, input)| input.clone())
            }
            MouseEventKind::Down(MouseButton::Right) => Some(Self::Key(KeyCode::Esc)),
            _ => None,
        }
    }

    /// The tab that it goes to.
    pub fn tab(&self, from: Tab) -> Option<Tab> {
        Some(match self {
            Self::Key(KeyCode::Char('/')) | Self::Control('k') => Tab::Search,
            Self::Key(KeyCode::Char(digit @ '1'..='6')) => Tab::VARIANTS[*digit as usize - '1' as usize],
            Self::Key(KeyCode::Tab) => cycled(Tab::VARIANTS, from, 1),
            Self::Key(KeyCode::BackTab) => cycled(Tab::VARIANTS, from, -1),
            Self::Tab(tab) => *tab,
            _ => return None,
        })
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
