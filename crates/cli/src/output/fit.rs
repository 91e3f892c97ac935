//! Draws a table in the room there is. Names are shortened and columns dropped, but a number is never cut.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::table::{Cell, Kind, Table};
use super::{BOLD, CAUTION, DIM, text};

const GAP: usize = 2;
/// Holds most model ids.
const COMFORTABLE_NAME: usize = 26;
const SHORTEST_NAME: usize = 8;
/// Columns this dispensable go before any number is rounded.
const LUXURY: u8 = 8;

struct Layout {
    /// For each column that is drawn: its place, and its width with numbers whole and rounded.
    columns: Vec<(usize, [usize; 2])>,
    rounded: bool,
}

impl Layout {
    fn fitted(table: &Table, room: usize) -> Self {
        let widest = |place: usize, rounded: bool| {
            let cells = table.lines.iter().map(|line| line.cells[place].shown(rounded).width());
            cells.chain([table.columns[place].title.width()]).max().unwrap_or_default()
        };
        let measure = |place: usize| {
            let whole = widest(place, false);
            (
                place,
                [whole, if table.columns[place].kind == Kind::RoundableNumber { widest(place, true) } else { whole }],
            )
        };
        let mut layout = Self { columns: (0..table.columns.len()).map(measure).collect(), rounded: false };
        let fits = |layout: &Self| layout.width(table, COMFORTABLE_NAME) <= room;
        while !fits(&layout) && layout.drop_one(table, LUXURY) {}
        layout.rounded = !fits(&layout);
        while !fits(&layout) && layout.drop_one(table, 1) {}
        layout
    }

    fn widths(&self, table: &Table, longest_name: usize) -> impl Iterator<Item = usize> {
        self.columns.iter().map(move |(place, widths)| match table.columns[*place].kind {
            Kind::Name => widths[0].min(longest_name),
            _ => widths[usize::from(self.rounded)],
        })
    }

    fn width(&self, table: &Table, longest_name: usize) -> usize {
        self.widths(table, longest_name).map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
    }

    /// Drops all of the most dispensable columns, since half a set of buckets would mislead.
    fn drop_one(&mut self, table: &Table, at_least: u8) -> bool {
        let dispensable = |(place, _): &(usize, _)| table.columns[*place].dispensable;
        let most = self.columns.iter().map(dispensable).max().filter(|most| *most >= at_least);
        self.columns.retain(|column| Some(dispensable(column)) != most);
        most.is_some()
    }
}

pub fn write(table: &Table, room: usize, writer: &mut impl Write) -> io::Result<()> {
    let layout = Layout::fitted(table, room);
    let longest_name =
        (SHORTEST_NAME..=room.min(200)).rfind(|name| layout.width(table, *name) <= room).unwrap_or(SHORTEST_NAME);
    let widths: Vec<_> = layout.widths(table, longest_name).collect();
    let draw = |cells: &[Cell]| {
        let mut drawn = String::new();
        for (&(place, _), &width) in layout.columns.iter().zip(&widths) {
            let kind = table.columns[place].kind;
            let shown = cells[place].shown(layout.rounded && kind == Kind::RoundableNumber);
            let shown = text::shortened(&shown, width);
            let padding = " ".repeat(width.saturating_sub(shown.width()));
            let shown =
                if matches!(cells[place], Cell::Unpriced) { format!("{CAUTION}{shown}\x1b[39m").into() } else { shown };
            let is_text = matches!(kind, Kind::Name | Kind::Label);
            drawn.extend(if is_text { [&*shown, &padding] } else { [&padding, &*shown] });
            drawn.push_str(&" ".repeat(GAP));
        }
        drawn.trim_end().to_owned()
    };
    let rule = format!("{DIM}{}{DIM:#}", "─".repeat(layout.width(table, longest_name)));
    let titles: Vec<_> = table.columns.iter().map(|column| Cell::text(column.title)).collect();
    writeln!(writer, "{BOLD}{}{BOLD:#}\n{rule}", draw(&titles))?;
    for line in &table.lines {
        if line.is_total {
            writeln!(writer, "{rule}")?;
        }
        writeln!(writer, "{0}{1}{0:#}", line.style, draw(&line.cells))?;
    }
    Ok(())
}
