//! Data goes to standard output, and everything about it to standard error.

pub mod diff;
mod fit;
mod json;
mod messages;
mod progress;
mod table;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::{Command, Stdio};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use clap::ValueEnum;
use itertools::Itertools;
use serde::Serialize;
use serde_json::ser::{CompactFormatter, PrettyFormatter};

use crate::args::Display;

pub use json::{OneByOne, Shown, write_json};
pub use messages::{error, new_warnings, notice, warning, warnings};
pub use pawtrail_engine::text;
pub use progress::ProgressBar;
pub use table::{Cell, Column, Table, as_csv_text};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
    /// For show
    Html,
    /// For export
    Jsonl,
}

pub struct Output {
    pub format: Format,
    pub width: usize,
    pub shows_cost: bool,
    compact: bool,
    writer: BufWriter<Box<dyn Write>>,
}

impl Output {
    pub fn new(display: &Display) -> Self {
        match (display.color, display.no_color) {
            (_, true) => ColorChoice::Never.write_global(),
            (true, _) => ColorChoice::Always.write_global(),
            _ => {}
        }
        let format = display.format.unwrap_or(if display.json { Format::Json } else { Format::Table });
        let writer: Box<dyn Write> = match format {
            Format::Table => Box::new(AutoStream::auto(io::stdout())),
            // Not locked, since a server writes from other threads.
            _ => Box::new(io::stdout()),
        };
        let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let measured = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
        let width = asked.or_else(measured).filter(|width| *width > 0).unwrap_or(80);
        let writer = BufWriter::with_capacity(64 << 10, writer);
        Self { format, width, shows_cost: !display.no_cost, compact: display.compact, writer }
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.json_as_given(&Shown { value, shows_cost: self.shows_cost })
    }

    /// For a value too large to hold, whose parts are each [`Shown`].
    pub fn json_as_given(&mut self, value: &impl Serialize) -> io::Result<()> {
        write_json(&mut self.writer, PrettyFormatter::new(), value)
    }

    pub fn json_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        write_json(&mut self.writer, CompactFormatter, &Shown { value, shows_cost: self.shows_cost })
    }

    pub fn table(&mut self, table: Table) -> io::Result<()> {
        self.part_of_table(table, true)
    }

    /// CSV or Markdown of more rows than should be held at once.
    pub fn long_table(&mut self, columns: &[Column], rows: impl Iterator<Item = Vec<Cell>>) -> io::Result<()> {
        const ROWS_IN_A_PART: usize = 1000;
        let empty = || Table::new(columns.to_vec());
        self.table(empty())?;
        rows.chunks(ROWS_IN_A_PART).into_iter().try_for_each(|rows| {
            let mut part = empty();
            rows.for_each(|row| part.row(row));
            self.part_of_table(part, false)
        })
    }

    fn part_of_table(&mut self, mut table: Table, has_header: bool) -> io::Result<()> {
        table.keep_columns(|column| column.is_shown(self.format, self.shows_cost, self.compact));
        match self.format {
            Format::Csv => table.write_csv(&mut self.writer, has_header),
            Format::Markdown => table.write_markdown(&mut self.writer, has_header),
            _ => fit::write(&table, self.width, &mut self.writer),
        }
    }

    /// A line of our own, with its styles. Text from a store must have passed [`text::printable`].
    pub fn line(&mut self, line: impl std::fmt::Display) -> io::Result<()> {
        writeln!(self.writer, "{line}")
    }

    /// Each as a [`Self::line`], as soon as it is made.
    pub fn lines(&mut self, mut parts: impl Iterator<Item = anyhow::Result<String>>) -> anyhow::Result<()> {
        parts.try_for_each(|part| Ok(self.line(part?)?))
    }

    /// A remark on the data: under a table, and else on standard error, where it spoils no file.
    pub fn note(&mut self, style: Style, note: &str) -> io::Result<()> {
        let lines = text::wrapped(&text::printable(note), self.width);
        lines.iter().try_for_each(|line| self.aside(style, line))
    }

    /// A note that is never wrapped, so that it can be copied.
    pub fn aside(&mut self, style: Style, line: &str) -> io::Result<()> {
        let line = text::printable(line);
        if self.format == Format::Table {
            return self.line(format_args!("{style}{line}{style:#}"));
        }
        let _ = writeln!(anstream::stderr(), "{line}");
        Ok(())
    }

    /// Through `$PAGER` or `less` on a terminal, and as it is where there is none.
    pub fn paged(&mut self, mut parts: impl Iterator<Item = anyhow::Result<String>>) -> anyhow::Result<()> {
        let words = std::env::var("PAGER").ok().map_or(Some(vec!["less".into()]), |pager| shlex::split(&pager));
        let start = |words: Vec<String>| {
            let (program, arguments) = words.split_first()?;
            let less_options = std::env::var("LESS").map_or("FRX".into(), |options| options + " -R");
            Command::new(program).args(arguments).env("LESS", less_options).stdin(Stdio::piped()).spawn().ok()
        };
        let Some(mut pager) = words.filter(|_| io::stdout().is_terminal()).and_then(start) else {
            return self.lines(parts);
        };
        let is_plain = AutoStream::choice(&io::stdout()) == ColorChoice::Never;
        let written = pager.stdin.take().map_or(Ok(()), |mut input| {
            parts.try_for_each(|part| {
                let part = if is_plain { anstream::adapter::strip_str(&part?).to_string() } else { part? };
                Ok(writeln!(input, "{part}")?)
            })
        });
        pager.wait()?;
        written
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
