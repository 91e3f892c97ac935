//! Holds a query's literal text against a message. The index only says which messages are worth a look.

use std::ops::Range;

use crate::words::fold_into;

const BEFORE: usize = 60;
const LENGTH: usize = 220;

/// One line of a message, around what was looked for.
#[derive(Debug, PartialEq)]
pub struct Snippet {
    pub text: String,
    /// In order, and apart.
    pub highlights: Vec<Range<usize>>,
}

/// Appends a letter as it is compared: folded, and with any run of white space as one space.
fn push_comparable(comparable: &mut String, letter: char) {
    match letter.is_whitespace() {
        true if comparable.ends_with(' ') => {}
        true => comparable.push(' '),
        false => fold_into(comparable, letter),
    }
}

pub(crate) fn comparable(text: &str) -> String {
    let mut comparable = String::with_capacity(text.len());
    text.chars().for_each(|letter| push_comparable(&mut comparable, letter));
    comparable
}

/// For each byte of the comparable form and for its end, the place in `text` that it came from.
fn places(text: &str) -> Vec<usize> {
    let (mut comparable, mut places) = (String::new(), Vec::new());
    for (place, letter) in text.char_indices() {
        push_comparable(&mut comparable, letter);
        places.resize(comparable.len(), place);
    }
    places.push(text.len());
    places
}

impl Snippet {
    /// The whole text in order, each piece with whether it is highlighted. The first never is, and may be empty.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, bool)> {
        let ends = self.highlights.iter().flat_map(|range| [(range.start, false), (range.end, true)]);
        let mut done = 0;
        let piece = move |(end, is_highlighted)| (&self.text[std::mem::replace(&mut done, end)..end], is_highlighted);
        ends.chain([(self.text.len(), false)]).map(piece)
    }

    /// `None` unless the text holds every needle. Needles are in comparable form.
    pub(crate) fn of(text: &str, needles: &[String]) -> Option<Self> {
        let compared = comparable(text);
        let first = needles
            .iter()
            .map(|needle| best_place(&compared, needle))
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .min()?;
        let first = places(text)[first];
        let start = text.floor_char_boundary(first.saturating_sub(BEFORE));
        let start = text[start..first].find(' ').filter(|_| start > 0).map_or(start, |space| start + space + 1);
        let end = text.ceil_char_boundary(start + LENGTH);
        let words: Vec<_> = text[start..end].split_whitespace().collect();
        let line =
            [if start > 0 { "…" } else { "" }, &words.join(" "), if end < text.len() { "…" } else { "" }].concat();

        let (compared, places) = (comparable(&line), places(&line));
        let found = needles.iter().flat_map(|needle| compared.match_indices(needle.as_str()));
        let mut found: Vec<_> = found.map(|(place, needle)| places[place]..places[place + needle.len()]).collect();
        found.sort_by_key(|range| range.start);
        let mut highlights: Vec<Range<usize>> = Vec::new();
        for range in found {
            match highlights.last_mut().filter(|last| range.start <= last.end) {
                Some(last) => last.end = last.end.max(range.end),
                None => highlights.push(range),
            }
        }
        Some(Self { text: line, highlights })
    }
}

/// Where the needle first stands as a word of its own, or else first stands at all.
fn best_place(text: &str, needle: &str) -> Option<usize> {
    let is_whole = |place: &usize| {
        !text[..*place].ends_with(char::is_alphanumeric)
            && !text[place + needle.len()..].starts_with(char::is_alphanumeric)
    };
    text.match_indices(needle).map(|(place, _)| place).find(is_whole).or_else(|| text.find(needle))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn highlights_fall_on_the_original_letters() {
        let snippet = Snippet::of("Un CAFÉ\n\tnoir, s’il", &["cafe noir".into()]).unwrap();
        let [highlight] = &snippet.highlights[..] else { panic!("{snippet:?}") };
        assert_eq!(&snippet.text[highlight.clone()], "CAFÉ noir");
        assert_eq!(Snippet::of("noir café", &["cafe noir".into()]), None);
    }
}
