//! Cuts text into the terms of the index. Queries are cut the same way, so any part of a name or a path is found.

use std::ops::Range;

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// Longer runs are hashes and the like, and their start tells them apart.
const LONGEST_TERM: usize = 48;

/// Scripts that put no space between words. Each of their letters is a term, and the text then settles the order.
fn stands_alone(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{31ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Appends a letter in lower case and without accents.
pub fn fold_into(folded: &mut String, letter: char) {
    if letter.is_ascii() || stands_alone(letter) {
        return folded.push(letter.to_ascii_lowercase());
    }
    decompose_compatible(letter, |part| {
        let plain = |lower: char| if lower == 'ς' { 'σ' } else { lower };
        folded.extend(part.to_lowercase().filter(|lower| !is_combining_mark(*lower)).map(plain));
    });
}

/// A run of letters and digits, with the places at which `camelCase` or `sha256` would cut it.
pub struct Word<'a> {
    pub text: &'a str,
    cuts: &'a [usize],
}

impl Word<'_> {
    /// None if it is all one part.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        /// Base64 changes case every other letter, and its parts mean nothing.
        const MOST_CUTS: usize = 12;
        let cuts = if self.cuts.len() > MOST_CUTS { &[] } else { self.cuts };
        let starts = std::iter::once(0).chain(cuts.iter().copied());
        let ends = cuts.iter().copied().chain((!cuts.is_empty()).then_some(self.text.len()));
        starts.zip(ends).map(|(start, end)| &self.text[start..end])
    }
}

pub fn each_word(text: &str, mut take: impl FnMut(Word)) {
    #[derive(Clone, Copy, PartialEq)]
    enum Class {
        Lower,
        Upper,
        Digit,
        Gap,
    }
    let (mut start, mut cuts) = (0, Vec::new());
    // The classes of the last two letters, and where the last one began.
    let (mut earlier, mut last, mut last_at) = (Class::Gap, Class::Gap, 0);
    for (at, letter) in text.char_indices().chain([(text.len(), ' ')]) {
        let class = match letter {
            'a'..='z' => Class::Lower,
            'A'..='Z' => Class::Upper,
            '0'..='9' => Class::Digit,
            _ if letter.is_ascii() || stands_alone(letter) => Class::Gap,
            _ if is_combining_mark(letter) => continue,
            _ if letter.is_uppercase() => Class::Upper,
            _ if letter.is_alphanumeric() => Class::Lower,
            _ => Class::Gap,
        };
        match (last, class) {
            _ if last == class => {}
            (Class::Gap, _) => start = at,
            (_, Class::Gap) => {
                take(Word { text: &text[start..at], cuts: &cuts });
                cuts.clear();
            }
            // In `HTTPServer`, the last capital starts the next part.
            (Class::Upper, Class::Lower) => cuts.extend((earlier == Class::Upper).then_some(last_at - start)),
            _ => cuts.push(at - start),
        }
        if !letter.is_ascii() && stands_alone(letter) {
            take(Word { text: &text[at..at + letter.len_utf8()], cuts: &[] });
        }
        (earlier, last, last_at) = (last, class, at);
    }
}

/// What narrows a query with no word in it: each two signs in a row, such as `=>`, and each sign beyond ASCII.
pub fn each_sign(text: &str, mut take: impl FnMut(&str)) {
    let (mut seen, mut last) = ([0u128; 128], ' ');
    let mut step = |sign: char| {
        let before = std::mem::replace(&mut last, sign);
        if sign.is_ascii_punctuation() && before.is_ascii_punctuation() {
            let (followers, bit) = (&mut seen[before as usize], 1 << sign as u8);
            if *followers & bit == 0 {
                *followers |= bit;
                take(&String::from_iter([before, sign]));
            }
        } else if !sign.is_ascii() && sign != before && !sign.is_alphanumeric() && !sign.is_whitespace() {
            take(sign.encode_utf8(&mut [0; 4]));
        }
    };
    let mut folded = String::new();
    for letter in text.chars() {
        if letter.is_ascii() {
            step(letter);
        } else {
            fold_into(&mut folded, letter);
            folded.drain(..).for_each(&mut step);
        }
    }
}

pub fn term_into(terms: &mut String, word: &str) {
    let start = terms.len();
    if word.is_ascii() {
        terms.push_str(&word[..word.len().min(LONGEST_TERM)]);
        terms[start..].make_ascii_lowercase();
    } else {
        word.chars().for_each(|letter| fold_into(terms, letter));
        terms.truncate(terms.floor_char_boundary(start + LONGEST_TERM));
    }
}

/// The same, in the shape that the index asks for.
#[derive(Clone, Default)]
pub struct Terms {
    all: String,
    places: Vec<Range<usize>>,
    next: usize,
    token: Token,
}

impl Tokenizer for Terms {
    type TokenStream<'a> = &'a mut Self;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> &'a mut Self {
        self.all.clear();
        self.places.clear();
        self.next = 0;
        let mut add = |term: &str| {
            let start = self.all.len();
            term_into(&mut self.all, term);
            self.places.push(start..self.all.len());
        };
        each_word(text, |word| {
            add(word.text);
            if !word.cuts.is_empty() {
                word.parts().for_each(&mut add);
            }
        });
        each_sign(text, add);
        self
    }
}

impl TokenStream for &mut Terms {
    fn advance(&mut self) -> bool {
        let Some(place) = self.places.get(self.next) else { return false };
        self.all[place.clone()].clone_into(&mut self.token.text);
        self.token.position = self.next;
        self.next += 1;
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> String {
        let mut all = Vec::new();
        Terms::default().token_stream(text).process(&mut |token| all.push(token.text.clone()));
        all.join(" ")
    }

    #[test]
    fn names_are_terms_whole_and_in_parts() {
        assert_eq!(terms("src/parseHTTPReply.rs max_len-2"), "src parsehttpreply parse http reply rs max len 2");
    }

    #[test]
    fn signs_are_terms_in_pairs_and_beyond_ascii_alone() {
        assert_eq!(terms("a => b?; => ＝＝ 🐾🐾 - -"), "a b => ?; == 🐾");
    }

    #[test]
    fn accents_go_and_unspaced_scripts_are_cut_into_letters() {
        assert_eq!(terms("Cafe\u{301} NAÏVE修复がbug"), "cafe naive 修 复 が bug");
    }
}
