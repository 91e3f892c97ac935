//! The config as editors save it and people type it: its text, and what a parser's complaint means.

use std::io;
use std::path::Path;

use itertools::Itertools;
use pawtrail_model::read_settings;
use pawtrail_team::Address;

pub const BACKSLASHES: &str = r"a path with backslashes needs single quotes, as in 'C:\Users\ada'";

/// Bad bytes are refused, since a name with a letter missing would match nothing.
pub fn read(path: &Path) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(&read_settings(path)?) {
        (text, _, false) => Ok(text.into()),
        _ => Err(io::Error::other("it is not UTF-8 text; save it as UTF-8")),
    }
}

pub fn explain(text: &str, error: &toml::de::Error) -> String {
    let told = error.to_string();
    // The parser quotes the line under its first.
    let shown = told.trim_end().lines().filter(|line| !Address::may_be_in(line));
    shown.chain(error.span().and_then(|span| hint(text, span.start, error.message()))).join("\n")
}

/// For the mistakes that the parser words in its own terms.
fn hint(text: &str, place: usize, complaint: &str) -> Option<&'static str> {
    let (before, after) = text.split_at_checked(place)?;
    let (before, after) = (before.rsplit('\n').next()?, after.split('\n').next()?);
    let (line, is_digit) = ([before, after].concat(), |letter: char| letter.is_ascii_digit());
    Some(if before.starts_with("[prices.") && before.ends_with('.') && before != "[prices." {
        "an id with a dot needs quotes, as in [prices.\"gpt-5.9\"]"
    } else if line.starts_with("```") {
        "remove the lines of ``` that came with the copied text"
    } else if line.contains(['“', '”', '„', '‘', '’']) {
        "these quotes are curly; type straight ones"
    } else if line.contains('\u{a0}') {
        "this line has a no-break space, as text from a web page can; type a plain one"
    } else if before.contains('\\') {
        BACKSLASHES
    } else if complaint.contains("invalid type: map, expected a sequence") && line.starts_with('[') {
        "there can be several of these, so each has double brackets, as in [[budgets]]"
    } else if complaint.contains("expected a sequence") {
        "this is a list, so it needs brackets, as in [\"one\"]"
    } else if ["expected f64", "expected i64", "expected u"].iter().any(|number| complaint.contains(number))
        || (before.ends_with(is_digit) && after.starts_with([',', '%']))
        || after.starts_with('$')
    {
        "write a number like 1200 or 0.25, with no quotes, comma or unit"
    } else {
        return None;
    })
}
