//! The usage CSV of Cursor's dashboard, as it comes or as a spreadsheet saves it again.

use csv::{ReaderBuilder, StringRecord, Trim};
use foldhash::HashMap;
use jiff::civil::Date;
use pawtrail_model::{Batch, Call, Counts, Extras, Grain, Key, Moment, Origin, Reported, Tokens, Usd};

use super::FAMILY;

const DATE: &str = "Date";
const MODEL: &str = "Model";
const INPUT: &str = "Input (w/o Cache Write)";
const CACHE_WRITE: &str = "Input (w/ Cache Write)";
const CACHE_READ: &str = "Cache Read";
const OUTPUT: &str = "Output Tokens";
const TOTAL: &str = "Total Tokens";
const COST: &str = "Cost";

/// A row belongs to no conversation.
const SESSION: &str = "usage-export";

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("it is not Cursor's usage CSV: no row names the columns `{DATE}` and `{MODEL}`")]
    NoHeader,
    #[error("line {0}: there is no `{1}`; export the usage again, and keep all its columns")]
    NoColumn(u64, &'static str),
    #[error("line {line}: `{column}` is `{value}`, which is not {expected}")]
    BadValue { line: u64, column: &'static str, value: String, expected: &'static str },
    #[error(
        "line {line}: the four counts add up to {sum}, but `{TOTAL}` is {total}; import the export as it was downloaded"
    )]
    WrongSum { line: u64, sum: u64, total: u64 },
    #[error(transparent)]
    Csv(#[from] csv::Error),
}

/// Reads all of it or nothing, since a row that is misread would stay in the ledger.
pub fn read_usage_export(bytes: &[u8]) -> Result<Batch, ExportError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let (header, records) = b",;\t|"
        .iter()
        .find_map(|delimiter| {
            let mut builder = ReaderBuilder::new();
            builder.delimiter(*delimiter).has_headers(false).flexible(true).trim(Trim::All);
            let mut records = builder.from_reader(text.as_bytes()).into_records();
            Some((records.by_ref().flatten().find(is_header)?, records))
        })
        .ok_or(ExportError::NoHeader)?;
    let header_row = Row { header: &header, record: &header };
    [INPUT, CACHE_WRITE, CACHE_READ, OUTPUT, TOTAL]
        .into_iter()
        .try_for_each(|column| header_row.cell(column).map(drop))?;

    let (mut batch, mut header) = (Batch::default(), header);
    let mut times_seen = HashMap::<Key, u32>::default();
    for record in records {
        let record = record?;
        if is_header(&record) {
            // Exports that were joined end to end can overlap, and differ in their columns.
            header = record;
            times_seen.clear();
            continue;
        }
        let row = Row { header: &header, record: &record };
        if row.is_decoration() {
            continue;
        }
        let (at, model, tokens) = (row.time()?, row.cell(MODEL)?, row.tokens()?);
        // A spreadsheet drops the milliseconds. And where a date is only a day, rows that are alike are still two.
        let likeness = Key::of(FAMILY, (at.millis() / 1000, model, tokens));
        let times = times_seen.entry(likeness).or_default();
        *times += 1;
        let extras = Extras { reported: Reported::new(row.cost()?, tokens), ..Extras::default() };
        let call = Call::new(Key::of(FAMILY, (likeness, *times)), at, tokens).with_extras(extras);
        if !call.is_empty() {
            // A row can hold all the requests that one prompt led to.
            let model = Some(model).filter(|model| !model.is_empty());
            batch.push_call(&Origin { session: SESSION, model, grain: Grain::Sum, ..Origin::default() }, call);
        }
    }
    Ok(batch)
}

/// Letter case, spaces and punctuation in a column's name do not matter.
fn place_of(column: &str, header: &StringRecord) -> Option<usize> {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase())
    }
    header.iter().position(|name| letters(name).eq(letters(column)))
}

fn is_header(record: &StringRecord) -> bool {
    place_of(DATE, record).and(place_of(MODEL, record)).is_some()
}

struct Row<'a> {
    header: &'a StringRecord,
    record: &'a StringRecord,
}

impl Row<'_> {
    fn line(&self) -> u64 {
        self.record.position().map_or(0, csv::Position::line)
    }

    fn cell(&self, column: &'static str) -> Result<&str, ExportError> {
        let cell = place_of(column, self.header).and_then(|place| self.record.get(place));
        cell.ok_or(ExportError::NoColumn(self.line(), column))
    }

    fn bad(&self, column: &'static str, expected: &'static str) -> ExportError {
        ExportError::BadValue {
            line: self.line(),
            column,
            value: self.cell(column).unwrap_or_default().into(),
            expected,
        }
    }

    /// An empty row, a note or a row of sums: it has no model and no date.
    fn is_decoration(&self) -> bool {
        let [date, model] = [DATE, MODEL].map(|column| self.cell(column).unwrap_or_default());
        model.is_empty() && !date.starts_with(|letter: char| letter.is_ascii_digit())
    }

    /// The export is in UTC. A day stands for its noon, which is that same day in nearly every zone.
    fn time(&self) -> Result<Moment, ExportError> {
        let text = &self.cell(DATE)?.replacen('/', "-", 2);
        let has_seconds = text.matches(':').count() >= 2;
        let time = match text.parse::<Date>() {
            Ok(day) if !text.contains(':') => Moment::parse(&format!("{day}T12:00:00Z")),
            _ if has_seconds => Moment::parse(text).or_else(|| Moment::parse(&format!("{text}Z"))),
            _ => None,
        };
        let expected =
            "a time like 2026-11-03T10:15:30Z or a day like 2026-11-03; import the export as it was downloaded";
        time.ok_or_else(|| self.bad(DATE, expected))
    }

    fn count(&self, column: &'static str) -> Result<u64, ExportError> {
        whole_number(self.cell(column)?).ok_or_else(|| self.bad(column, "a whole number of tokens"))
    }

    fn tokens(&self) -> Result<Tokens, ExportError> {
        let tokens = Tokens::from(Counts {
            input: self.count(INPUT)?,
            cache_read: self.count(CACHE_READ)?,
            cache_write: self.count(CACHE_WRITE)?,
            output: self.count(OUTPUT)?,
            ..Counts::default()
        });
        match (tokens.total(), self.count(TOTAL)?) {
            (sum, total) if sum == total => Ok(tokens),
            (sum, total) => Err(ExportError::WrongSum { line: self.line(), sum, total }),
        }
    }

    /// A word such as `Included` is no cost.
    fn cost(&self) -> Result<Option<Usd>, ExportError> {
        let text = self.cell(COST).unwrap_or_default();
        if !text.contains(char::is_numeric) {
            return Ok(None);
        }
        let amount = text.trim_matches(|letter: char| letter == '$' || letter.is_whitespace());
        amount
            .parse()
            .ok()
            .or_else(|| local_dollars(amount))
            .map(Some)
            .ok_or_else(|| self.bad(COST, "an amount of dollars like 0.19"))
    }
}

/// The last mark is the decimal one. `1,234` could be either, and is refused.
fn local_dollars(amount: &str) -> Option<Usd> {
    let (whole, part) = amount.rsplit_once([',', '.']).unwrap_or((amount, "0"));
    let mark = amount[whole.len()..].chars().next();
    let is_unclear = mark.is_some_and(|mark| whole.contains(mark) || (mark == ',' && whole != "0" && part.len() == 3));
    let whole = whole_number(whole).filter(|_| !is_unclear && !whole.starts_with('-'))?;
    format!("{whole}.{part}").parse().ok()
}

/// A count is whole, so a mark before three digits groups thousands, and one before fewer can only lead zeros.
fn whole_number(text: &str) -> Option<u64> {
    const LARGEST: u64 = 1_000_000_000_000;
    if matches!(text, "" | "-") {
        return Some(0);
    }
    let whole = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    let groups: Vec<_> = whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    let is_grouped_well = groups[1..].iter().all(|group| group.len() == 3 && (1..=3).contains(&groups[0].len()));
    groups.concat().parse().ok().filter(|count| is_grouped_well && *count <= LARGEST)
}
