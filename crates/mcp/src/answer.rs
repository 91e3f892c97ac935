//! Fits an answer to a model's context.

use pawtrail_engine::history::{Titles, masked};
use pawtrail_engine::report::Sums;
use pawtrail_engine::text::{self, Worth};
use pawtrail_engine::{Archive, Engine, EngineError};
use serde_json::{Map, Value, json};

/// About 3,000 tokens.
pub const PAGE_BYTES: usize = 12_000;
const MOST_NOTES: usize = 5;

pub struct Page {
    pub items: Vec<Value>,
    /// The offset of the next page, if there is one.
    pub next: Option<usize>,
}

impl Page {
    /// Takes as many as fit from `offset` on, and always one.
    pub fn of<T>(
        all: impl IntoIterator<Item = T>,
        offset: usize,
        mut describe: impl FnMut(T) -> Result<Value, EngineError>,
    ) -> Result<Self, EngineError> {
        let (mut items, mut bytes) = (Vec::new(), 0);
        for item in all.into_iter().skip(offset) {
            let item = describe(item)?;
            bytes += item.to_string().len();
            if bytes > PAGE_BYTES && !items.is_empty() {
                return Ok(Self { next: Some(offset + items.len()), items });
            }
            items.push(item);
        }
        Ok(Self { items, next: None })
    }
}

/// Secrets are masked first, since half of one would not be known for what it is.
pub fn excerpt(whole: &str, bytes: usize) -> String {
    let whole = masked(whole);
    match whole.split_at(whole.floor_char_boundary(bytes)) {
        (start, "") => start.into(),
        (start, rest) => format!("{start}… [{}]", text::counted(rest.len() as u64, "more byte")),
    }
}

/// A title can tell of any part of its session, so the `server`'s own filters decide which are shown.
pub fn titles(server: &Engine, archive: &Archive) -> Result<Titles, EngineError> {
    archive.checked(archive.history.titles_within(&server.within(archive, &server.filter)))
}

pub fn title(title: Option<&str>) -> Option<String> {
    title.map(|title| excerpt(title, 200))
}

/// The part of a report's figures that a row needs.
pub fn spent(sums: &Sums) -> Map<String, Value> {
    let cost = Worth::of(sums).amount();
    let tokens = (!text::lacks_counts(sums)).then(|| sums.tokens.total());
    let figures = [
        Some(("totalTokens", json!(tokens))),
        Some(("totalCost", json!(cost))),
        (sums.unpriced_tokens > 0).then(|| ("unpricedTokens", json!(sums.unpriced_tokens))),
        sums.is_lower_bound.then(|| ("costIsLowerBound", json!(true))),
    ];
    figures.into_iter().flatten().map(|(key, value)| (key.into(), value)).collect()
}

pub fn notes(mut all: Vec<String>) -> Vec<String> {
    if all.len() > MOST_NOTES {
        let more = all.split_off(MOST_NOTES).len();
        all.push(format!("…and {more} more."));
    }
    all
}

/// The archive, brought up to date, and what the user should hear of that.
pub fn archive(engine: &Engine) -> Result<(Archive, Vec<String>), EngineError> {
    let notice = engine.first_copy_notice();
    let archive = engine.archive(&())?;
    let warnings = notice.into_iter().chain(archive.warnings(&engine.filter)).collect();
    Ok((archive, notes(warnings)))
}

/// Notes and a next page are left out where there are none.
pub fn without_empty_asides(mut answer: Value) -> Value {
    if let Some(object) = answer.as_object_mut() {
        let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
        object.retain(|key, value| !(["notes", "warnings", "nextOffset"].contains(&key.as_str()) && is_empty(value)));
    }
    answer
}
