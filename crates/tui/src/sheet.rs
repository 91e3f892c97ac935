//! Text over the screen, until a key puts it away.

use std::process::Command;

use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Constraint::Length;
use ratatui::layout::Rect;

use crate::canvas::{Canvas, Cut, span};
use crate::input::Input;
use crate::prose::Prose;
use crate::theme::{ACCENT, BOLD};

const WIDEST: u16 = 88;

pub struct Sheet {
    title: String,
    paragraphs: Vec<Prose>,
    /// What Enter hands the terminal to.
    pub offer: Option<Box<Command>>,
    top: usize,
    page: usize,
}

impl Sheet {
    pub fn new(title: &str, paragraphs: Vec<Prose>) -> Self {
        Self { title: title.into(), paragraphs, offer: None, top: 0, page: 1 }
    }

    /// Whether that was a movement.
    pub fn scroll(&mut self, input: &Input) -> bool {
        input.downwards(self.page).map(|lines| self.top = self.top.saturating_add_signed(lines)).is_some()
    }

    pub fn draw(&mut self, canvas: &mut Canvas, screen: Rect) {
        let width = screen.width.min(WIDEST);
        let lines: Vec<_> = self.paragraphs.iter().flat_map(|it| it.wrapped(width.saturating_sub(4).into())).collect();
        let mut area = screen.centered(Length(width), Length((lines.len() + 2).min(screen.height.into()) as u16));
        let inside = canvas.panel(area, span(&self.title, BOLD));
        self.page = inside.height.into();
        let last_top = lines.len().saturating_sub(self.page);
        self.top = self.top.min(last_top);
        canvas.lines(inside, lines.into_iter().skip(self.top));
        canvas.target(screen, Input::Key(KeyCode::Esc));

        let mut foot = area.cut_bottom(1);
        foot.cut_right(2);
        canvas
            .right(&mut foot, span(if self.top < last_top { " ↓ more · Esc closes " } else { " Esc closes " }, ACCENT));
        if self.offer.is_some() {
            let taken = canvas.right(&mut foot, span(" Enter resumes ", ACCENT));
            canvas.target(taken, Input::Key(KeyCode::Enter));
        }
    }
}
