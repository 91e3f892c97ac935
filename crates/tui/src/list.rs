//! A table with a chosen row. Its cells are worded once, and only those in sight are laid out.

use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::canvas::{Canvas, Cut, span};
use crate::input::Input;
use crate::theme::{BOLD, CHOSEN, QUIET};

const GAP: usize = 2;
/// A column of names is cut down to this before any other is dropped.
const NARROWEST_NAME: usize = 22;
const WIDEST_LABEL: usize = 28;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Name,
    Label,
    Figure,
}

pub struct Column {
    title: String,
    kind: Kind,
    /// The highest are dropped first, together, and 0 never.
    dispensable: u8,
    width: usize,
}

impl Column {
    /// It takes the room that is left.
    pub fn name(title: impl ToString) -> Self {
        Self { title: title.to_string(), kind: Kind::Name, dispensable: 0, width: 0 }
    }

    pub fn label(title: &str, dispensable: u8) -> Self {
        Self { kind: Kind::Label, dispensable, ..Self::name(title) }
    }

    pub fn figure(title: &str, dispensable: u8) -> Self {
        Self { kind: Kind::Figure, ..Self::label(title, dispensable) }
    }
}

pub struct Row<Key> {
    pub key: Key,
    pub cells: Vec<Line<'static>>,
    /// A second line, across the columns.
    pub below: Option<Line<'static>>,
}

pub struct List<Key> {
    columns: Vec<Column>,
    rows: Vec<Row<Key>>,
    total: Option<Vec<Line<'static>>>,
    chosen: usize,
    top: usize,
    page: usize,
}

impl<Key> Default for List<Key> {
    fn default() -> Self {
        Self { columns: Vec::new(), rows: Vec::new(), total: None, chosen: 0, top: 0, page: 1 }
    }
}

impl<Key: PartialEq> List<Key> {
    /// The chosen row stays chosen wherever it moves, so that a key never acts on one that slid under it.
    pub fn fill(&mut self, mut columns: Vec<Column>, rows: Vec<Row<Key>>, total: Option<Vec<Line<'static>>>) {
        for (place, column) in columns.iter_mut().enumerate() {
            let widest = rows.iter().map(|row| &row.cells).chain(&total).map(|cells| cells[place].width()).max();
            column.width = widest.filter(|widest| *widest > 0).map_or(0, |widest| widest.max(column.title.len()));
            if column.kind == Kind::Label {
                column.width = column.width.min(WIDEST_LABEL);
            }
        }
        self.chosen = self.chosen().and_then(|key| rows.iter().position(|row| row.key == *key)).unwrap_or_default();
        (self.columns, self.rows, self.total) = (columns, rows, total);
    }

    pub fn choose(&mut self, key: &Key) {
        self.chosen = self.rows.iter().position(|row| row.key == *key).unwrap_or_default();
    }

    pub fn chosen(&self) -> Option<&Key> {
        self.rows.get(self.chosen).map(|row| &row.key)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Moves, or gives the row that is opened: by Enter, or by a click on the chosen one.
    pub fn act(&mut self, input: &Input) -> Option<&Key> {
        let wanted = match input {
            Input::Key(KeyCode::Enter) => return self.chosen(),
            Input::Row(place) if *place == self.chosen => return self.chosen(),
            Input::Row(place) => *place,
            _ => self.chosen.saturating_add_signed(input.downwards(self.page)?),
        };
        self.chosen = wanted.min(self.rows.len().saturating_sub(1));
        None
    }

    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect) {
        let widths = self.widths(area.width.saturating_sub(2).into());
        let height = if self.rows.first().is_some_and(|row| row.below.is_some()) { 2 } else { 1 };
        if area.height > 2 && self.columns.iter().any(|column| !column.title.is_empty()) {
            let titles: Vec<_> = self.columns.iter().map(|column| span(&column.title, QUIET).into()).collect();
            self.draw_cells(canvas, area.cut_top(1), &widths, &titles);
        }
        if let Some(total) = self.total.as_ref().filter(|_| area.height > 2) {
            area.height = usize::from(area.height).min(self.rows.len() + 2) as u16;
            let line = area.cut_bottom(1);
            self.draw_cells(canvas, line, &widths, total);
            canvas.paint(line, BOLD);
            canvas.line(area.cut_bottom(1), span("─".repeat(area.width.into()), QUIET));
        }
        self.page = (usize::from(area.height) / height).max(1);
        let last_top = self.rows.len().saturating_sub(self.page);
        self.top = self.top.clamp((self.chosen + 1).saturating_sub(self.page), self.chosen).min(last_top);
        let mut track = area;
        for (place, row) in self.rows.iter().enumerate().skip(self.top).take(self.page) {
            let mut lines = area.cut_top(height);
            canvas.target(lines, Input::Row(place));
            let first = lines.cut_top(1);
            self.draw_cells(canvas, first, &widths, &row.cells);
            if place == self.chosen {
                canvas.paint(first, CHOSEN);
            }
            lines.cut_left(3);
            lines.cut_right(1);
            canvas.line(lines, row.below.clone().unwrap_or_default());
        }
        if let Some(above) = (self.top * usize::from(track.height.saturating_sub(1))).checked_div(last_top) {
            track.cut_top(above);
            canvas.line(track.cut_right(1), span("▐", QUIET));
        }
    }

    fn draw_cells(&self, canvas: &mut Canvas, mut area: Rect, widths: &[usize], cells: &[Line<'static>]) {
        area.cut_left(1);
        for ((column, width), cell) in self.columns.iter().zip(widths).zip(cells).filter(|((_, it), _)| **it > 0) {
            let mut room = area.cut_left(*width);
            area.cut_left(GAP);
            match column.kind {
                Kind::Figure => drop(canvas.right(&mut room, cell.clone())),
                Kind::Name | Kind::Label => canvas.line(room, cell.clone()),
            }
        }
    }

    /// 0 for a column that is empty or dropped.
    fn widths(&self, room: usize) -> Vec<usize> {
        let least = |it: &Column| if it.kind == Kind::Name { it.width.min(NARROWEST_NAME) } else { it.width };
        let mut widths: Vec<_> = self.columns.iter().map(least).collect();
        let needed = |widths: &[usize]| widths.iter().filter(|it| **it > 0).map(|it| it + GAP).sum::<usize>();
        while needed(&widths) > room + GAP {
            let shown = self.columns.iter().zip(&widths).filter(|(_, width)| **width > 0);
            let Some(most @ 1..) = shown.map(|(column, _)| column.dispensable).max() else { break };
            let dropped = self.columns.iter().zip(&mut widths).filter(|(column, _)| column.dispensable == most);
            dropped.for_each(|(_, width)| *width = 0);
        }
        if let Some(name) = self.columns.iter().position(|column| column.kind == Kind::Name) {
            let left = (widths[name] + room + GAP).saturating_sub(needed(&widths));
            widths[name] = left.min(self.columns[name].width.max(WIDEST_LABEL));
        }
        widths
    }
}
