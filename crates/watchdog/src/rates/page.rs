//! Reads Anthropic's pricing page, in Markdown. What it does not understand is an error, never a guess.

use std::collections::BTreeMap;

use pawtrail_model::Usd;
use pawtrail_prices::{Bucket, Entry, Period, Rate, Rates};

use crate::wording::code;

pub const URL: &str = "https://platform.claude.com/docs/en/about-claude/pricing.md";

struct Table {
    heading: &'static str,
    /// The variant that it prices, or `None` for the standard rates.
    when: Option<&'static str>,
    /// A word or two of each column's header.
    columns: &'static [(&'static str, Bucket)],
}

const IN_AND_OUT: &[(&str, Bucket)] = &[("input", Bucket::Input), ("output", Bucket::Output)];
const TABLES: [Table; 3] = [
    Table {
        heading: "Model pricing",
        when: None,
        columns: &[
            ("input", Bucket::Input),
            ("5m cache", Bucket::CacheWrite),
            ("1h cache", Bucket::CacheWrite1h),
            ("cache hits", Bucket::CacheRead),
            ("output", Bucket::Output),
        ],
    },
    Table { heading: "Fast mode pricing", when: Some("speed=fast"), columns: IN_AND_OUT },
    Table { heading: "Batch processing", when: Some("tier=batch"), columns: IN_AND_OUT },
];

/// For each model and bucket, the rate above each prompt size.
type Cells = BTreeMap<String, BTreeMap<Bucket, BTreeMap<u64, Usd>>>;

/// An entry for each model, and the headings of the tables that the page does not have.
pub fn read(page: &str) -> Result<(Vec<Entry>, Vec<&'static str>), String> {
    let (mut entries, mut absent) = (BTreeMap::<String, Entry>::new(), Vec::new());
    let web_search = search_rate(page).map(Rate::Flat);
    for table in &TABLES {
        let Some(rows) = rows_under(page, table.heading) else {
            table.when.ok_or_else(|| format!("it has no heading {}", code(table.heading)))?;
            absent.push(table.heading);
            continue;
        };
        let cells = table.read(&rows).map_err(|cause| format!("under {}, {cause}", code(table.heading)))?;
        for (id, mut buckets) in cells {
            let rates = Rates::from_fn(|bucket| rate(buckets.remove(&bucket)?));
            rates.input.as_ref().ok_or_else(|| format!("{} has no rate for short prompts", code(&id)))?;
            let entry = entries.entry(id.clone()).or_insert_with(|| Entry { id, ..Entry::default() });
            let period = Period { when: table.when.map(Into::into), ..Period::default() };
            match table.when {
                Some(_) => entry.variants.push(Period { rates, ..period }),
                None => {
                    entry.prices.push(Period { rates: Rates { web_search: web_search.clone(), ..rates }, ..period })
                }
            }
        }
    }
    Ok((entries.into_values().collect(), absent))
}

/// The first table between a heading and the next.
fn rows_under<'a>(page: &'a str, heading: &str) -> Option<Vec<Vec<&'a str>>> {
    let mut lines = page.lines().map(str::trim);
    lines.find(|line| line.starts_with('#') && line.trim_start_matches('#').trim().eq_ignore_ascii_case(heading))?;
    let section = lines.take_while(|line| !line.starts_with('#'));
    let table = section.skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    Some(table.map(|line| line.trim_matches('|').split('|').map(str::trim).collect()).collect())
}

impl Table {
    fn read(&self, rows: &[Vec<&str>]) -> Result<Cells, String> {
        let [header, _rule, rows @ ..] = rows else { return Err("there is no table".into()) };
        let place = |(words, bucket): &(&str, Bucket)| {
            let place = header.iter().position(|title| title.to_lowercase().contains(words));
            place.map(|place| (place, *bucket)).ok_or_else(|| format!("no column is headed {}", code(words)))
        };
        let columns = self.columns.iter().map(place).collect::<Result<Vec<_>, _>>()?;
        if header.len() != columns.len() + 1 || rows.is_empty() {
            return Err("the table has an unknown column, or no rows".into());
        }
        let mut cells = Cells::new();
        for row in rows {
            let (ids, above) = models(row[0]).ok_or_else(|| format!("{} is not a model's name", code(row[0])))?;
            for (id, (place, bucket)) in itertools::iproduct!(&ids, &columns) {
                let cell = row.get(*place).copied().unwrap_or_default();
                let usd = per_million(cell).ok_or_else(|| format!("{} is not a rate", code(cell)))?;
                if cells.entry(id.clone()).or_default().entry(*bucket).or_default().insert(above, usd).is_some() {
                    return Err(format!("{} has two rows for one prompt size", code(id)));
                }
            }
        }
        Ok(cells)
    }
}

/// `Claude Opus 5 / Claude Opus 4.8 (a note)` as ids, with the prompt size above which the row holds.
fn models(cell: &str) -> Option<(Vec<String>, u64)> {
    let (names, note) = cell.split_once('(').unwrap_or((cell, ""));
    let id = |name: &str| {
        let id = without_footnote(name).to_lowercase().replace([' ', '.'], "-");
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        (id.starts_with("claude-") && is_plain).then_some(id)
    };
    let above = match note.split_once("prompts over ") {
        Some((_, size)) => size.split_once(" tokens")?.0.replace(',', "").parse().ok()?,
        None => 0,
    };
    Some((names.split(" / ").map(id).collect::<Option<_>>()?, above))
}

fn without_footnote(cell: &str) -> &str {
    cell.split("<sup>").next().unwrap_or(cell).trim()
}

fn per_million(cell: &str) -> Option<Usd> {
    let (amount, unit) = without_footnote(cell).trim_start_matches('\\').strip_prefix('$')?.split_once('/')?;
    amount.trim().trim_end_matches("USD").parse().ok().filter(|_| unit.trim() == "MTok")
}

/// It is in a sentence, not a table.
fn search_rate(page: &str) -> Option<Usd> {
    page.split_once(" per 1,000 searches")?.0.rsplit_once('$')?.1.trim_end_matches("USD").parse().ok()
}

fn rate(mut by_size: BTreeMap<u64, Usd>) -> Option<Rate> {
    let base = by_size.remove(&0)?;
    Some(if by_size.is_empty() { Rate::Flat(base) } else { Rate::Tiered(base, by_size.into_iter().collect()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = r"## Model pricing
| Model | Base Input Tokens | 5m Cache Writes | 1h Cache Writes | Cache Hits & Refreshes | Output Tokens |
| :-- | -- | -- | -- | -- | -- |
| Claude Ode 1.5 ([old (mostly)](https://example.com/a)) | \$3 / MTok | $4 USD / MTok | $5 / MTok | $0.20 / MTok<sup>1</sup> | $9 / MTok |
| Claude Pun 2 (for prompts up to 50,000 tokens) | $1 / MTok | $1 / MTok | $1 / MTok | $1 / MTok | $2 / MTok |
| Claude Pun 2 (for prompts over 50,000 tokens) | $7 / MTok | $7 / MTok | $7 / MTok | $7 / MTok | $8 / MTok |
### Tools
Searching is **$12 per 1,000 searches**.
| Model | Input |
| -- | -- |
| Claude Ode 1.5 | 300 tokens |
### Fast mode pricing
| Model | Input | Output |
| -- | -- | -- |
| Claude Ode 1.5 / Claude Pun 2 | $30 / MTok | $90 / MTok |
";

    #[test]
    fn notes_footnotes_tiers_and_shared_rows_are_read() {
        let usd = |amount: &str| amount.parse::<Usd>().unwrap();
        let (entries, absent) = read(PAGE).unwrap();
        let [ode, pun] = &entries[..] else { panic!("{entries:?}") };
        assert_eq!((ode.id.as_str(), pun.id.as_str()), ("claude-ode-1-5", "claude-pun-2"));
        let rates = Bucket::ALL.map(|bucket| ode.prices[0].rates.get(bucket).unwrap().for_prompt(0));
        assert_eq!(rates, ["3", "0.2", "4", "5", "9", "12"].map(usd));
        assert_eq!(pun.prices[0].rates.output, Some(Rate::Tiered(usd("2"), vec![(50_000, usd("8"))])));
        assert_eq!(pun.variants[0].rates.input, Some(Rate::Flat(usd("30"))));
        assert_eq!(absent, ["Batch processing"]);
    }

    #[test]
    fn what_is_not_understood_is_an_error() {
        for (old, new, cause) in [
            ("Model pricing", "Prices", "no heading"),
            ("1h Cache Writes", "Long writes", "no column"),
            ("$9 / MTok", "$9 / KTok", "not a rate"),
            ("$9 / MTok", "Contact sales", "not a rate"),
            ("prompts over 50,000 tokens", "next year", "two rows"),
        ] {
            assert!(read(&PAGE.replace(old, new)).unwrap_err().contains(cause), "{new}");
        }
    }
}
