//! Draws a table in the room there is. Names are shortened and columns dropped, but a number is never cut.

use std::io::{self, Write};

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::table::{Cell, Column, Kind, Table};
use super::{BOLD, CAUTION, DIM, text};

const GAP: usize = 2;
/// Holds most model ids.
const COMFORTABLE_NAME: usize = 26;
const SHORTEST_NAME: usize = 8;
/// Columns this dispensable go before any number is rounded.
const LUXURY: u8 = 8;

/// A way to take less room.
#[derive(Clone, Copy, PartialEq)]
enum Saving {
    /// All columns that are this dispensable, since half a set of buckets would mislead.
    Drop(u8),
    TitlesOnTwoLines,
    Round,
}

struct Layout<'a> {
    table: &'a Table,
    /// For each column, the width of its cells with numbers whole and rounded.
    cell_widths: Vec<[usize; 2]>,
    savings: Vec<Saving>,
}

impl<'a> Layout<'a> {
    fn fitted(table: &'a Table, room: usize) -> Self {
        let widest = |place: usize, rounded: bool| {
            table.lines.iter().map(|line| line.cells[place].shown(rounded).width()).max().unwrap_or_default()
        };
        let measure = |(place, column): (usize, &Column)| {
            let whole = widest(place, false);
            [whole, if column.kind == Kind::RoundableNumber { widest(place, true) } else { whole }]
        };
        let cell_widths = table.columns.iter().enumerate().map(measure).collect();
        let ranks = table.columns.iter().map(|column| column.dispensable).filter(|rank| *rank > 0);
        let mut savings: Vec<_> = ranks.sorted().rev().dedup().map(Saving::Drop).collect();
        let luxuries = savings.partition_point(|saving| matches!(saving, Saving::Drop(LUXURY..)));
        savings.splice(luxuries..luxuries, [Saving::TitlesOnTwoLines, Saving::Round]);

        // Starts from the leanest table, and gives back whatever fits, the most missed first.
        let mut layout = Self { table, cell_widths, savings };
        for place in (0..layout.savings.len()).rev() {
            let saving = layout.savings.remove(place);
            if layout.width(COMFORTABLE_NAME) > room {
                layout.savings.insert(place, saving);
            }
        }
        layout
    }

    fn is_rounded(&self) -> bool {
        self.savings.contains(&Saving::Round)
    }

    /// Its upper line and its lower.
    fn title(&self, column: &Column) -> [&'static str; 2] {
        let words = column.title.split_once(' ').filter(|_| self.savings.contains(&Saving::TitlesOnTwoLines));
        words.filter(|_| !column.kind.is_text()).map_or(["", column.title], Into::into)
    }

    /// The place and width of each column that is drawn.
    fn columns(&self, longest_name: usize) -> impl Iterator<Item = (usize, usize)> {
        let columns = self.table.columns.iter().enumerate();
        let kept = columns.filter(|(_, column)| !self.savings.contains(&Saving::Drop(column.dispensable)));
        kept.map(move |(place, column)| {
            let [upper, lower] = self.title(column);
            let width = self.cell_widths[place][usize::from(self.is_rounded())].max(upper.width()).max(lower.width());
            (place, if column.kind == Kind::Name { width.min(longest_name) } else { width })
        })
    }

    fn width(&self, longest_name: usize) -> usize {
        self.columns(longest_name).map(|(_, width)| width + GAP).sum::<usize>().saturating_sub(GAP)
    }
}

pub fn write(table: &Table, room: usize, writer: &mut impl Write) -> io::Result<()> {
    let layout = Layout::fitted(table, room);
    let longest_name =
        (SHORTEST_NAME..=room.min(200)).rfind(|name| layout.width(*name) <= room).unwrap_or(SHORTEST_NAME);
    let (columns, is_rounded) = (layout.columns(longest_name).collect_vec(), layout.is_rounded());
    let draw = |cells: &[Cell]| {
        let mut drawn = String::new();
        for &(place, width) in &columns {
            let kind = table.columns[place].kind;
            let shown = cells[place].shown(is_rounded && kind == Kind::RoundableNumber);
            let shown = if table.columns[place].is_path {
                text::ending(&shown, width).into()
            } else {
                text::shortened(&shown, width)
            };
            let padding = " ".repeat(width.saturating_sub(shown.width()));
            let shown =
                if matches!(cells[place], Cell::Unpriced) { format!("{CAUTION}{shown}\x1b[39m").into() } else { shown };
            drawn.extend(if kind.is_text() { [&*shown, &padding] } else { [&padding, &*shown] });
            drawn.push_str(&" ".repeat(GAP));
        }
        drawn.trim_end().to_owned()
    };
    let rule = format!("{DIM}{}{DIM:#}", "─".repeat(layout.width(longest_name)));
    for line in 0..2 {
        let titles = draw(&table.columns.iter().map(|column| Cell::text(layout.title(column)[line])).collect_vec());
        if !titles.is_empty() {
            writeln!(writer, "{BOLD}{titles}{BOLD:#}")?;
        }
    }
    writeln!(writer, "{rule}")?;
    for line in &table.lines {
        if line.is_total {
            writeln!(writer, "{rule}")?;
        }
        writeln!(writer, "{0}{1}{0:#}", line.style, draw(&line.cells))?;
    }
    Ok(())
}
