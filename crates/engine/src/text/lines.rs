//! Text from a store, made safe and cut to fit.

use std::borrow::Cow;

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

fn is_unsafe(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a store, without what a terminal would obey or what would turn a line around.
pub fn printable(text: &str) -> Cow<'_, str> {
    let stand_in = |letter: char| if letter.is_whitespace() { ' ' } else { '\u{fffd}' };
    match text.contains(is_unsafe) {
        true => text.chars().map(|letter| if is_unsafe(letter) { stand_in(letter) } else { letter }).collect(),
        false => text.into(),
    }
}

/// The same, but it keeps its lines and tabs.
pub fn printable_lines(text: &str) -> String {
    if !text.contains(|letter| is_unsafe(letter) && !matches!(letter, '\n' | '\t')) {
        return text.into();
    }
    text.split('\n').map(|line| line.trim_end_matches('\r').split('\t').map(printable).join("\t")).join("\n")
}

/// One line of code or output, whose width can be counted.
pub fn code_line(line: &str) -> String {
    printable(&line.replace('\t', "    ")).into_owned()
}

pub fn shortened(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let mut room = width.saturating_sub(1) as isize;
    let fits = |letter: &char| {
        room -= letter.width().unwrap_or_default() as isize;
        room >= 0
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

pub fn ending(text: &str, width: usize) -> String {
    shortened(&text.chars().rev().collect::<String>(), width).chars().rev().collect()
}

/// Later lines keep the first one's indent.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let indent = &text[..text.len() - text.trim_start().len()];
    let options = textwrap::Options::new(width).break_words(false).subsequent_indent(indent);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).into_iter().map(Cow::into_owned).collect()
}

pub fn as_markdown(text: &str) -> String {
    let escape = |letter| [r"\`*_[]<>|&~".contains(letter).then_some('\\'), Some(letter)];
    text.chars().flat_map(escape).flatten().collect()
}

/// A word for a command that the user will paste into a shell.
pub fn quoted(word: &str) -> String {
    let word = printable(word);
    shlex::try_quote(&word).map(Cow::into_owned).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_letters_take_two_columns() {
        assert_eq!(shortened("数据仓库", 6), "数据…");
    }
}
