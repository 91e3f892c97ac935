//! Changes to one string, and to what is encoded in it.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Mutator, ODD_INTEGERS};

const ODD_STRINGS: &[&str] = &[
    "",
    " ",
    "..",
    "a/b",
    "é",
    "🐾🐾🐾🐾🐾🐾🐾🐾🐾🐾🐾🐾🐾🐾🐾🐾",
    "NaN",
    "1e999",
    "1970-01-01T00:00:00Z",
    "1969-12-31T23:59:59Z",
    "8999-12-31T23:59:59.999Z",
    "9999-12-31T23:59:59+23:59",
    "-009999-01-01T00:00:00Z",
    "2026-02-30 24:60:60",
];

/// Of every width in bytes, some of which change it with their case, and the marks that parsers cut at.
const ODD_LETTERS: &str = "é€🐾İß\u{301}\u{202e}\u{feff}\0\n\r\t \"'\\/<>[]{}()|,;:.%$#@*-";

const ODD_FRACTIONS: &[&str] = &[
    "0.5",
    "-0.0",
    "1e-320",
    "1e12",
    "1e19",
    "1e308",
    "-1e308",
    "1e999",
    "18446744073709551615",
    "18446744073709551616",
];

impl Mutator<'_> {
    pub(super) fn number(&mut self) -> String {
        if self.one_in(3) { self.pick(ODD_FRACTIONS).to_string() } else { self.pick(ODD_INTEGERS).to_string() }
    }

    pub(super) fn id(&mut self) -> String {
        self.rng.choice(&self.vocabulary.ids).cloned().unwrap_or_default()
    }

    pub(super) fn string(&mut self, text: &str) -> String {
        const SHORTEST_ENCODED: usize = 24;
        if !self.one_in(8) {
            if text.starts_with(['{', '[']) || text.contains('\n') {
                return self.text(text);
            }
            if text.len() >= SHORTEST_ENCODED {
                if let Ok(bytes) = hex::decode(text) {
                    return hex::encode(self.changed(&bytes));
                }
                if let Ok(bytes) = BASE64_STANDARD.decode(text) {
                    return BASE64_STANDARD.encode(self.changed(&bytes));
                }
            }
        }
        match self.rng.u8(..8) {
            0 | 1 => self.pick(ODD_STRINGS).to_string(),
            2 => self.word(),
            3 => self.id(),
            _ => self.spliced(text),
        }
    }

    pub(super) fn spliced(&mut self, text: &str) -> String {
        let (before, after) = text.split_at(text.floor_char_boundary(self.rng.usize(..=text.len())));
        let letter = *self.pick(&ODD_LETTERS.chars().collect::<Vec<_>>());
        match self.rng.u8(..12) {
            0 => before.into(),
            1 => after.into(),
            2 => format!("{before}{}{after}", self.word()),
            3 => format!("{}{text}", self.word()),
            4 => format!("{before}{}{after}", self.number()),
            5 => before.repeat(self.repeats(before.len())) + after,
            6 | 7 => format!("{before}{letter}{after}"),
            // Of the same length, so that a check of that passes.
            _ => format!("{before}{letter}{}", after.get(letter.len_utf8()..).unwrap_or_default()),
        }
    }
}
