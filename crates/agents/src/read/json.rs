//! The pieces that readers' `serde` structs are made of.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pawtrail_model::{Moment, Usd};
use serde::de::{self, Deserialize, Deserializer};
pub use serde_json::value::RawValue as Raw;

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
    Ok(serde_json::from_str(text)?)
}

/// Reads a part whose shape varies or does not matter to the counts.
pub fn loosely<'a, T: Deserialize<'a>>(raw: impl Into<Option<&'a Raw>>) -> Option<T> {
    serde_json::from_str(raw.into()?.get()).ok()
}

/// The items of a list that fit `T`, so that an odd one costs only itself.
pub fn items<'a, T: Deserialize<'a>>(list: impl Into<Option<&'a Raw>>) -> impl Iterator<Item = T> {
    loosely::<Vec<&Raw>>(list).into_iter().flatten().filter_map(loosely)
}

/// A whole file that is one document.
pub fn read_document(path: &Path) -> Result<String, Flaw> {
    const LARGEST_MIB: usize = 512;
    // Opening a FIFO would block, so the type is asked first.
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(std::io::Error::other("it is not a regular file").into());
    }
    if metadata.len() > (LARGEST_MIB as u64) << 20 {
        return Err(Flaw::TooLarge(LARGEST_MIB));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path)?.read_to_end(&mut bytes)?;
    Ok(text_of(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// Finds an object's `type` among the plain fields that open it, without parsing the rest.
///
/// Returns the type if it comes before any nested value, and the bytes from the first nested value on. Compact JSON
/// gives an answer; anything else gives `None`, and the caller parses the whole.
pub fn leading_type(object: &[u8]) -> Option<(&[u8], &[u8])> {
    let head = flat_head(object)?;
    let is_key = |quote: &usize| {
        head[*quote..].starts_with(b"ype\":\"") && matches!(head[..*quote], [.., b'{' | b',', b'"', b't'])
    };
    let value = &head[memchr::memchr_iter(b'y', head).find(is_key)? + "ype\":\"".len()..];
    Some((&value[..memchr::memchr(b'"', value)?], &object[head.len()..]))
}

/// An object's bytes up to its first nested value. All keys in them are the object's own.
pub fn flat_head(object: &[u8]) -> Option<&[u8]> {
    const LONGEST: usize = 768;
    let inside = object[..object.len().min(LONGEST)].strip_prefix(b"{")?;
    Some(&object[..1 + memchr::memchr2(b'{', b'[', inside).unwrap_or(inside.len())])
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

/// A token count. One that is negative, fractional or past a trillion makes its record flawed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count(pub u64);

impl Count {
    const LARGEST: u64 = 1_000_000_000_000;

    /// For a count that the format leaves out when it is zero. Declare the field, so that a rename is noticed.
    pub fn or_zero(count: Option<Self>) -> u64 {
        count.unwrap_or_default().0
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        let count = number as u64;
        if count as f64 == number && count <= Self::LARGEST { Ok(Self(count)) } else { Err(de::Error::custom("count")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn type_of(line: &str) -> Option<&str> {
        leading_type(line.as_bytes()).map(|(kind, _)| str::from_utf8(kind).unwrap())
    }

    #[test]
    fn only_an_objects_own_type_is_found() {
        assert_eq!(type_of(r#"{"id":"a","type":"user","message":{"type":"x"}}"#), Some("user"));
        assert_eq!(type_of(r#"{"message":{"type":"x"},"type":"user"}"#), None);
        assert_eq!(type_of(r#"{"text":",\"type\":\"x\"","subtype":"y"}"#), None);
        assert_eq!(type_of(r#"{"type": "user"}"#), None);
    }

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
