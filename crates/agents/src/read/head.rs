//! A look at how a line of compact JSON opens, which tells many lines apart without parsing them.

use std::sync::LazyLock;

use memchr::memmem::Finder;

/// An object, cut at its first nested value. All keys in `flat` are the object's own.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub flat: &'a [u8],
    pub nested: &'a [u8],
}

impl<'a> Head<'a> {
    pub fn of(object: &'a [u8]) -> Self {
        const LONGEST: usize = 768;
        let inside = object[..object.len().min(LONGEST)].strip_prefix(b"{");
        let length = inside.map(|inside| 1 + memchr::memchr2(b'{', b'[', inside).unwrap_or(inside.len()));
        let (flat, nested) = object.split_at(length.unwrap_or_default());
        Self { flat, nested }
    }

    /// The object's `type`, if that comes before any nested value. With `None`, the caller parses the line.
    pub fn kind(self) -> Option<&'a [u8]> {
        static LATER_KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new(b",\"type\":\""));
        let later = || Some(&self.flat[LATER_KEY.find(self.flat)? + LATER_KEY.needle().len()..]);
        let value = self.flat.strip_prefix(b"{\"type\":\"").or_else(later)?;
        Some(&value[..value.iter().position(|byte| *byte == b'"')?])
    }

    /// A whole number that comes before any nested value. `key` is as the line has it, such as `,"created":`.
    pub fn integer(self, key: &[u8]) -> Option<i64> {
        let value = &self.flat[memchr::memmem::find(self.flat, key)? + key.len()..];
        str::from_utf8(&value[..memchr::memchr(b',', value)?]).ok()?.parse().ok()
    }

    pub fn inner(self) -> Self {
        Self::of(self.nested)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn type_of(line: &str) -> Option<&str> {
        Head::of(line.as_bytes()).kind().map(|kind| str::from_utf8(kind).unwrap())
    }

    #[test]
    fn only_an_objects_own_type_is_found() {
        assert_eq!(type_of(r#"{"id":"a","type":"user","message":{"type":"x"}}"#), Some("user"));
        assert_eq!(type_of(r#"{"message":{"type":"x"},"type":"user"}"#), None);
        assert_eq!(type_of(r#"{"text":",\"type\":\"x\"","subtype":"y"}"#), None);
        assert_eq!(type_of(r#"{"type": "user"}"#), None);
    }
}
