//! All drawing passes here, so nothing is drawn off the screen and no text is obeyed by the terminal.

use pawtrail_engine::text;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use crate::input::Input;
use crate::prose::Prose;
use crate::theme::{BOLD, CHOSEN, PLAIN, QUIET};

/// Takes a strip off one side, or all that is left.
pub trait Cut {
    fn cut_top(&mut self, lines: usize) -> Rect;
    fn cut_bottom(&mut self, lines: usize) -> Rect;
    fn cut_left(&mut self, columns: usize) -> Rect;
    fn cut_right(&mut self, columns: usize) -> Rect;
}

impl Cut for Rect {
    fn cut_top(&mut self, lines: usize) -> Rect {
        let strip = Rect { height: lines.min(self.height.into()) as u16, ..*self };
        (self.y, self.height) = (self.y + strip.height, self.height - strip.height);
        strip
    }

    fn cut_bottom(&mut self, lines: usize) -> Rect {
        let rest = self.cut_top(usize::from(self.height).saturating_sub(lines));
        std::mem::replace(self, rest)
    }

    fn cut_left(&mut self, columns: usize) -> Rect {
        let strip = Rect { width: columns.min(self.width.into()) as u16, ..*self };
        (self.x, self.width) = (self.x + strip.width, self.width - strip.width);
        strip
    }

    fn cut_right(&mut self, columns: usize) -> Rect {
        let rest = self.cut_left(usize::from(self.width).saturating_sub(columns));
        std::mem::replace(self, rest)
    }
}

pub fn span(text: impl ToString, style: Style) -> Span<'static> {
    Span::styled(text::printable(&text.to_string()).into_owned(), style)
}

/// A share from 0 to 1. What is left of it is thinner, so that it reads without colour.
pub fn meter(share: f64, width: usize, style: Style) -> Line<'static> {
    let filled = ((share * width as f64).round() as usize).max((share > 0.0).into()).min(width);
    Line::from_iter([span("━".repeat(filled), style), span("·".repeat(width - filled), QUIET)])
}

pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    pub has_colour: bool,
    pub targets: Vec<(Rect, Input)>,
    pub cursor: Option<Position>,
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, has_colour: bool) -> Self {
        Self { buffer, has_colour, targets: Vec::new(), cursor: None }
    }

    /// What does not fit ends in `…`, so that the start of a number never passes for all of it.
    pub fn line<'l>(&mut self, area: Rect, line: impl Into<Line<'l>>) {
        let (area, mut line) = (area.intersection(self.buffer.area), line.into());
        if area.is_empty() {
            return;
        }
        line.spans.iter_mut().for_each(|it| *it = span(&it.content, it.style));
        let is_cut = line.width() > area.width.into();
        let (end, _) = self.buffer.set_line(area.x, area.y, &line, area.width - u16::from(is_cut));
        if is_cut {
            self.cell(Position::new(end, area.y), "…", QUIET);
        }
    }

    pub fn lines<'l>(&mut self, mut area: Rect, lines: impl IntoIterator<Item = Line<'l>>) {
        for line in lines.into_iter().take(area.height.into()) {
            self.line(area.cut_top(1), line);
        }
    }

    /// Takes its room, and a space, off the right of `area`.
    pub fn right<'l>(&mut self, area: &mut Rect, line: impl Into<Line<'l>>) -> Rect {
        let line = line.into();
        let taken = area.cut_right(line.width());
        area.cut_right(1);
        self.line(taken, line);
        taken
    }

    /// Takes its room off the left of `area`.
    pub fn left<'l>(&mut self, area: &mut Rect, line: impl Into<Line<'l>>) -> Rect {
        let line = line.into();
        let taken = area.cut_left(line.width());
        self.line(taken, line);
        taken
    }

    /// The name gives way to the figure.
    pub fn pair<'l>(&mut self, mut area: Rect, name: impl Into<Line<'l>>, figure: impl Into<Line<'l>>) {
        self.right(&mut area, figure);
        self.line(area, name);
    }

    pub fn centred<'l>(&mut self, mut area: Rect, line: impl Into<Line<'l>>) {
        let line = line.into();
        area.cut_left(usize::from(area.width).saturating_sub(line.width()) / 2);
        self.line(area, line);
    }

    /// In place of what there is none of.
    pub fn absence(&mut self, mut area: Rect, heading: &str, advice: &str) {
        const WIDEST: u16 = 70;
        let paragraphs = [Prose::new(heading, BOLD), Prose::new(advice, QUIET)];
        let lines: Vec<_> = paragraphs.iter().flat_map(|it| it.wrapped(area.width.min(WIDEST).into())).collect();
        area.cut_top(usize::from(area.height).saturating_sub(lines.len()) / 2);
        lines.into_iter().for_each(|line| self.centred(area.cut_top(1), line));
    }

    /// A frame over whatever was there. It returns the room inside.
    pub fn panel(&mut self, area: Rect, title: Span) -> Rect {
        let area = area.intersection(self.buffer.area);
        if area.width < 5 || area.height < 2 {
            return Rect::ZERO;
        }
        Clear.render(area, self.buffer);
        Block::bordered().border_type(BorderType::Rounded).border_style(QUIET).render(area, self.buffer);
        let title = Line::from_iter([Span::raw(" "), title, Span::raw(" ")]).style(PLAIN.fg(Color::Reset));
        self.line(area.inner(Margin::new(1, 0)), title);
        area.inner(Margin::new(2, 1))
    }

    /// Choices in a row, off the left of `area`. Where they do not all fit, only the chosen one is shown.
    pub fn switch(&mut self, area: &mut Rect, choices: impl IntoIterator<Item = (String, bool, Input)>) {
        let choices: Vec<_> = choices.into_iter().collect();
        let fit = choices.iter().map(|(name, ..)| Span::raw(name).width() + 2).sum::<usize>() <= area.width.into();
        for (name, is_chosen, input) in choices.into_iter().filter(|(_, is_chosen, _)| fit || *is_chosen) {
            let taken = self.left(area, span(format!(" {name} "), if is_chosen { CHOSEN } else { PLAIN }));
            self.target(taken, input);
        }
    }

    pub fn cell(&mut self, place: Position, symbol: &'static str, style: Style) {
        if let Some(cell) = self.buffer.cell_mut(place) {
            cell.set_symbol(symbol).set_style(style);
        }
    }

    pub fn paint(&mut self, area: Rect, style: Style) {
        self.buffer.set_style(area, style);
    }

    pub fn target(&mut self, area: Rect, input: Input) {
        self.targets.push((area, input));
    }

    pub fn finish(&mut self) {
        for cell in self.buffer.content.iter_mut().filter(|_| !self.has_colour) {
            if Some(cell.bg) == CHOSEN.bg {
                cell.modifier |= Modifier::REVERSED;
            }
            (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
        }
    }
}
