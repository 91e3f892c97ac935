//! The pieces that readers' `serde` structs are made of.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::{Moment, Usd};
use serde::de::{self, Deserialize, Deserializer};
use sonic_rs::LazyValue;

use super::Flaw;

/// Invalid text must not cost a call its counts, so bad UTF-8 and halves of surrogate pairs become U+FFFD.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    static SURROGATE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\ud"));
    let mut text = simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    let mut from = 0;
    // JavaScript, which leaves such halves when it cuts a string, writes them in lower case.
    while let Some(start) = SURROGATE.find(&text.as_bytes()[from..]).map(|further| from + further) {
        let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
        let is_escape = text[..start].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 0;
        from = match (unit(start).filter(|_| is_escape), unit(start + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => start + 12,
            (Some(0xd800..=0xdfff), _) => {
                text.to_mut().replace_range(start..start + 6, r"\ufffd");
                start + 6
            }
            _ => start + 1,
        };
    }
    text
}

pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Flaw> {
    Ok(sonic_rs::from_str(text)?)
}

/// Reads a part whose shape varies or does not matter to the counts.
pub fn loosely<'a, T: Deserialize<'a>>(raw: impl Into<Option<&'a Raw<'a>>>) -> Option<T> {
    sonic_rs::from_str(raw.into()?.get()).ok()
}

/// The same for a part that is often not a string, since making an error takes longer than a look.
pub fn string<'a>(raw: impl Into<Option<&'a Raw<'a>>>) -> Option<Text<'a>> {
    loosely(raw.into().filter(|raw| raw.get().starts_with('"')))
}

/// The items of a list that fit `T`, so that an odd one costs only itself.
pub fn items<'a, T: Deserialize<'a>>(list: impl Into<Option<&'a Raw<'a>>>) -> Vec<T> {
    let Some(list) = list.into().filter(|list| list.get().starts_with('[')) else { return Vec::new() };
    let fitting = |item: LazyValue<'a>| match item.as_raw_cow() {
        Cow::Borrowed(item) => parse(item).ok(),
        Cow::Owned(_) => None,
    };
    loosely(list)
        .unwrap_or_else(|| sonic_rs::to_array_iter(list.get()).map_while(Result::ok).filter_map(fitting).collect())
}

/// A whole file that is one document.
pub fn read_document(path: &Path) -> Result<String, Flaw> {
    // Opening a FIFO would block, so the type is asked first.
    if !std::fs::metadata(path)?.is_file() {
        return Err(std::io::Error::other("it is not a regular file").into());
    }
    read_regular_file(path)
}

/// The same for a file whose type a listing gave. Most documents are small, and take no system call but the reads.
pub fn read_regular_file(path: &Path) -> Result<String, Flaw> {
    const LARGEST_MIB: usize = 512;
    const SMALL: usize = 8 << 10;
    let (file, mut bytes) = (File::open(path)?, Vec::with_capacity(SMALL));
    if (&file).take(SMALL as u64).read_to_end(&mut bytes)? == SMALL {
        if file.metadata()?.len() > (LARGEST_MIB as u64) << 20 {
            return Err(Flaw::TooLarge(LARGEST_MIB));
        }
        (&file).read_to_end(&mut bytes)?;
    }
    Ok(text_of(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// The lines of a log that was read as one document, without blank ones or a last one that is still being written.
pub fn whole_lines(document: &str) -> impl DoubleEndedIterator<Item = &str> {
    let is_whole = |line: &&str| line.ends_with(['\n', '\r']) || parse::<de::IgnoredAny>(line).is_ok();
    document.split_inclusive(['\n', '\r']).filter(is_whole).map(str::trim).filter(|line| !line.is_empty())
}

/// A value that is left as its JSON text, for a sink that wants it.
#[derive(Debug, serde::Deserialize)]
#[serde(transparent)]
pub struct Raw<'a>(#[serde(borrow)] LazyValue<'a>);

impl Raw<'_> {
    pub fn get(&self) -> &str {
        self.0.as_raw_str()
    }
}

/// A string that borrows where it can, which a `Cow` inside an `Option` does not.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl std::ops::Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<Text<'_>> for String {
    fn from(text: Text) -> Self {
        text.0.into_owned()
    }
}

/// The text of an optional field, where an empty one says no more than a missing one.
pub fn filled<'a>(text: &'a Option<Text>) -> Option<&'a str> {
    text.as_deref().filter(|text| !text.is_empty())
}

pub fn moment(rfc_3339: &Option<Text>) -> Option<Moment> {
    Moment::parse(rfc_3339.as_deref()?)
}

pub fn dollars(amount: Option<f64>) -> Option<Usd> {
    Usd::from_f64(amount?).ok()
}

/// An impossible amount is none, as with dollars.
pub fn millionths(amount: Option<f64>) -> u64 {
    amount.filter(|amount| *amount <= Count::LARGEST as f64).map_or(0, |amount| (amount * 1e6).round() as u64)
}

/// A token count. One that is negative, fractional or past a trillion makes its record flawed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count(pub u64);

impl Count {
    const LARGEST: u64 = 1_000_000_000_000;

    pub fn checked(count: u64) -> Option<Self> {
        (count <= Self::LARGEST).then_some(Self(count))
    }

    /// For a count that the format leaves out when it is zero. Declare the field, so that a rename is noticed.
    pub fn or_zero(count: Option<Self>) -> u64 {
        count.unwrap_or_default().0
    }

    pub fn in_column(row: &rusqlite::Row, column: usize, name: &'static str) -> Result<u64, Flaw> {
        let count = row.get::<_, i64>(column).ok().and_then(|count| u64::try_from(count).ok());
        count.filter(|count| *count <= Self::LARGEST).ok_or(Flaw::Missing(name))
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_u64(Self(0))
    }
}

impl de::Visitor<'_> for Count {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a token count")
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<Self, E> {
        Self::checked(count).ok_or_else(|| E::custom("too large"))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self, E> {
        if number as u64 as f64 == number { self.visit_u64(number as u64) } else { Err(E::custom("not whole")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_counts_are_refused() {
        assert_eq!(parse::<Count>("5.0").unwrap(), Count(5));
        for text in ["-1", "1.5", "9223372036854675808", "\"5\""] {
            assert!(parse::<Count>(text).is_err(), "{text}");
        }
    }

    #[test]
    fn half_a_surrogate_pair_keeps_the_text_around_it() {
        let mended = text_of(br#""a\ud83d \ud83d\udc3e \\ud83d \udc3e""#);
        assert_eq!(&*parse::<Text>(&mended).unwrap(), "a\u{fffd} 🐾 \\ud83d \u{fffd}");
    }
}
