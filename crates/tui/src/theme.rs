//! Text and ground stay the terminal's own. Colours are middle tones, which read on both white and black.

use pawtrail_engine::live::State;
use pawtrail_engine::{Level, LiveSession};
use ratatui::style::{Color, Modifier, Style};

const fn tone(index: u8) -> Style {
    Style::new().fg(Color::Indexed(index))
}

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub const FAINT: Style = Style::new().add_modifier(Modifier::DIM);
pub const QUIET: Style = tone(244);
pub const ACCENT: Style = tone(32);
pub const GOOD: Style = tone(35);
pub const CAUTION: Style = tone(172);
pub const BAD: Style = tone(167);
pub const MARKED: Style = CAUTION.add_modifier(Modifier::REVERSED);
/// Without colour it is drawn in reverse.
pub const CHOSEN: Style = tone(231).bg(Color::Indexed(25));

const SERIES: [u8; 8] = [32, 173, 36, 134, 142, 168, 68, 101];
const SHADES: [&str; 8] = ["█", "░", "▓", "▒", "#", "=", "+", ":"];

pub fn series(place: usize) -> Style {
    tone(SERIES[place % SERIES.len()])
}

/// What tells a chart's layers apart without colour.
pub fn shade(place: usize) -> &'static str {
    SHADES[place % SHADES.len()]
}

pub fn of_level(level: Level) -> Style {
    match level {
        Level::Ok => GOOD,
        Level::Warning => CAUTION,
        Level::Over => BAD,
    }
}

pub fn of_session(session: &LiveSession) -> Style {
    match session.state {
        Some(State::Errored) => BAD.patch(BOLD),
        _ if session.needs_user => CAUTION.patch(BOLD),
        Some(state) if !state.is_in_flight() => QUIET,
        _ => GOOD,
    }
}
