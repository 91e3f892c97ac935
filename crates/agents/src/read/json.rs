//! The pieces that readers' `serde` structs are made of.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use pawtrail_model::{Moment, Usd};
use serde::de::{self, Deserialize, Deserializer, Visitor};
pub use serde_json::value::RawValue as Raw;

use super::Flaw;

/// Invalid UTF-8 in a transcript must not cost a call its counts. The first call is the fast one, for valid text.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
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

/// A string that borrows where it can, and in which half a surrogate pair becomes U+FFFD instead of an error.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Text<'a>(pub Cow<'a, str>);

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

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl<'de> Visitor<'de> for Bytes {
            type Value = Text<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Text<'de>, E> {
                Ok(Text(text_of(bytes)))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text<'de>, E> {
                Ok(Text(text_of(bytes).into_owned().into()))
            }
        }

        deserializer.deserialize_bytes(Bytes)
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
        let text: Text = parse(r#""a\ud83d b""#).unwrap();
        assert!(text.starts_with("a\u{fffd}") && text.ends_with(" b"));
    }
}
