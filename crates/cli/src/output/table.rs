//! One table, which can be drawn, or written as CSV or Markdown.

use std::borrow::Cow;
use std::io::{self, Write};

use anstyle::Style;
use itertools::Itertools;
use pawtrail_engine::model::Usd;

use super::{BOLD, DIM, Format, text};

#[derive(Clone, Debug)]
pub struct Column {
    pub(super) title: &'static str,
    /// Its header in CSV.
    key: &'static str,
    pub(super) kind: Kind,
    /// When room is short, the columns with the highest number go first. 0 never goes.
    pub(super) dispensable: u8,
    only_in: Option<bool>,
    is_money: bool,
    pub(super) is_path: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Text that may be shortened.
    Name,
    /// Text that may not, such as a date.
    Label,
    Number,
    /// A number that may be rounded, as in 12.3M.
    RoundableNumber,
}

impl Kind {
    pub(super) fn is_text(self) -> bool {
        matches!(self, Self::Name | Self::Label)
    }
}

impl Column {
    fn new(title: &'static str, key: &'static str, kind: Kind) -> Self {
        Self { title, key, kind, dispensable: 0, only_in: None, is_money: false, is_path: false }
    }

    pub fn name(title: &'static str, key: &'static str) -> Self {
        Self::new(title, key, Kind::Name)
    }

    /// A name that is shortened at its start.
    pub fn path(title: &'static str, key: &'static str) -> Self {
        Self { is_path: true, ..Self::name(title, key) }
    }

    pub fn label(title: &'static str, key: &'static str) -> Self {
        Self::new(title, key, Kind::Label)
    }

    pub fn number(title: &'static str, key: &'static str) -> Self {
        Self::new(title, key, Kind::Number)
    }

    pub fn roundable(title: &'static str, key: &'static str) -> Self {
        Self::new(title, key, Kind::RoundableNumber)
    }

    pub fn money(title: &'static str, key: &'static str) -> Self {
        Self::number(title, key).about_money()
    }

    /// `--no-cost` leaves it out.
    pub fn about_money(self) -> Self {
        Self { is_money: true, ..self }
    }

    pub fn dispensable(self, dispensable: u8) -> Self {
        Self { dispensable, ..self }
    }

    /// Otherwise it is only in CSV, whose columns never vary.
    pub fn drawn_if(self, is_drawn: bool) -> Self {
        Self { only_in: (!is_drawn).then_some(true), ..self }
    }

    pub fn not_in_csv(self) -> Self {
        Self { only_in: Some(false), ..self }
    }

    pub(super) fn is_shown(&self, format: Format, shows_cost: bool, compact: bool) -> bool {
        self.only_in.is_none_or(|csv| csv == (format == Format::Csv))
            && (shows_cost || !self.is_money)
            && !(compact && self.dispensable > 0)
    }
}

#[derive(Clone, Debug)]
pub enum Cell {
    Text(String),
    /// What people see, and the whole value for CSV.
    Short {
        shown: String,
        whole: String,
    },
    Count(u64),
    Dollars(Usd),
    AtLeast(Usd),
    /// Dollars with every digit.
    Exactly(Usd),
    Unpriced,
    Unknown,
    Blank,
}

impl From<text::Worth> for Cell {
    fn from(worth: text::Worth) -> Self {
        match worth {
            text::Worth::Unknown => Self::Unknown,
            text::Worth::Unpriced => Self::Unpriced,
            text::Worth::AtLeast(usd) => Self::AtLeast(usd),
            text::Worth::Dollars(usd) => Self::Dollars(usd),
        }
    }
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn short<'a>(shorten: impl Fn(&'a str) -> &'a str, whole: Option<&'a str>) -> Self {
        whole.map_or(Self::Unknown, |whole| Self::Short { shown: shorten(whole).into(), whole: whole.into() })
    }

    pub fn or_unknown(text: Option<impl ToString>) -> Self {
        text.map_or(Self::Unknown, Self::text)
    }

    pub fn shown(&self, rounded: bool) -> Cow<'_, str> {
        match self {
            Self::Text(shown) | Self::Short { shown, .. } => text::printable(shown),
            Self::Count(count) if rounded => text::short_count(*count).into(),
            Self::Count(count) => text::count(*count).into(),
            Self::Dollars(usd) => text::dollars(*usd).into(),
            Self::AtLeast(usd) => text::Worth::AtLeast(*usd).to_string().into(),
            Self::Exactly(usd) => text::exact_dollars(*usd).into(),
            Self::Unpriced => "unpriced".into(),
            Self::Unknown => text::UNKNOWN.into(),
            Self::Blank => "".into(),
        }
    }

    fn in_csv(&self) -> String {
        match self {
            Self::Text(whole) | Self::Short { whole, .. } => as_csv_text(&text::printable(whole)),
            Self::Count(count) => count.to_string(),
            Self::Dollars(usd) | Self::AtLeast(usd) | Self::Exactly(usd) => usd.to_string(),
            Self::Unpriced => "unpriced".into(),
            Self::Unknown | Self::Blank => String::new(),
        }
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe says that it is text.
pub fn as_csv_text(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into() }
}

pub(super) struct Line {
    pub cells: Vec<Cell>,
    pub style: Style,
    /// A breakdown or a total. CSV leaves it out, so that its columns can be added up.
    is_derived: bool,
    pub is_total: bool,
}

pub struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) lines: Vec<Line>,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), lines: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.styled_row(Style::new(), cells);
    }

    pub fn styled_row(&mut self, style: Style, cells: impl IntoIterator<Item = Cell>) {
        self.push(cells, style, false, false);
    }

    pub fn detail(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.push(cells, DIM, true, false);
    }

    pub fn total(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.push(cells, BOLD, true, true);
    }

    fn push(&mut self, cells: impl IntoIterator<Item = Cell>, style: Style, is_derived: bool, is_total: bool) {
        let cells = cells.into_iter().chain(std::iter::repeat(Cell::Blank)).take(self.columns.len()).collect();
        self.lines.push(Line { cells, style, is_derived, is_total });
    }

    pub(super) fn keep_columns(&mut self, keep: impl Fn(&Column) -> bool) {
        let kept: Vec<_> = self.columns.iter().map(&keep).collect();
        for line in &mut self.lines {
            let mut kept = kept.iter();
            line.cells.retain(|_| kept.next() == Some(&true));
        }
        self.columns.retain(keep);
    }

    pub fn into_csv(mut self) -> io::Result<Vec<u8>> {
        let mut sheet = Vec::new();
        self.keep_columns(|column| column.is_shown(Format::Csv, true, false));
        self.write_csv(&mut sheet, true).map(|()| sheet)
    }

    pub(super) fn write_csv(&self, writer: &mut impl Write, has_header: bool) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        if has_header {
            csv.write_record(self.columns.iter().map(|column| column.key))?;
        }
        for line in self.lines.iter().filter(|line| !line.is_derived) {
            csv.write_record(line.cells.iter().map(Cell::in_csv))?;
        }
        writer.write_all(&csv.into_inner().map_err(|error| error.into_error())?)
    }

    pub(super) fn write_markdown(&self, writer: &mut impl Write, has_header: bool) -> io::Result<()> {
        let alignment = |column: &Column| if column.kind.is_text() { "---" } else { "--:" };
        if has_header {
            writeln!(writer, "| {} |", self.columns.iter().map(|column| column.title).join(" | "))?;
            writeln!(writer, "| {} |", self.columns.iter().map(alignment).join(" | "))?;
        }
        for line in &self.lines {
            let cell = |cell: &Cell| match text::as_markdown(cell.shown(false).trim()) {
                text if line.is_total && !text.is_empty() => format!("**{text}**"),
                text => text,
            };
            writeln!(writer, "| {} |", line.cells.iter().map(cell).join(" | "))?;
        }
        Ok(())
    }
}
