//! Text with styles, which can be wrapped to any width.

use std::ops::Range;

use itertools::Itertools;
use pawtrail_engine::text;
use pulldown_cmark::{Event, Parser, Tag};
use ratatui::style::{Modifier, Style};
use ratatui::text::Line;
use textwrap::{Options, WordSplitter};

use crate::canvas::span;
use crate::theme::{ACCENT, BOLD, MARKED, PLAIN, QUIET};

pub struct Prose {
    text: String,
    /// One for each byte.
    styles: Vec<Style>,
}

impl Prose {
    pub fn new(text: &str, style: Style) -> Self {
        let text = text.trim_end().lines().map(text::code_line).join("\n");
        Self { styles: vec![style; text.len()], text }
    }

    /// It stays as it was written, and only takes styles.
    pub fn markdown(text: &str) -> Self {
        let Self { text, mut styles } = Self::new(text, PLAIN);
        let mut depth = 0;
        for (event, range) in Parser::new(&text).into_offset_iter() {
            depth += isize::from(matches!(event, Event::Start(_))) - isize::from(matches!(event, Event::End(_)));
            let style = match event {
                _ if depth > text::DEEPEST_MARKDOWN => continue,
                Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => ACCENT,
                Event::Start(Tag::Heading { .. } | Tag::Strong) => BOLD,
                Event::Start(Tag::Emphasis) => PLAIN.add_modifier(Modifier::ITALIC),
                Event::Start(Tag::BlockQuote(_)) => QUIET,
                _ => continue,
            };
            patch(&mut styles[range], style);
        }
        Self { text, styles }
    }

    pub fn marking(mut self, words: &[String]) -> Self {
        for word in words.iter().filter(|word| !word.is_empty()) {
            for (start, _) in self.text.match_indices(word.as_str()) {
                patch(&mut self.styles[start..start + word.len()], MARKED);
            }
        }
        self
    }

    /// Nothing is left out: a word that is longer than a line is broken.
    pub fn wrapped(&self, width: usize) -> Vec<Line<'static>> {
        let options = Options::new(width.max(1)).word_splitter(WordSplitter::NoHyphenation);
        let mut done = 0;
        let line = |piece: std::borrow::Cow<str>| {
            let start = done + self.text[done..].find(&*piece).unwrap_or_default();
            done = start + piece.len();
            self.line(start..done)
        };
        textwrap::wrap(&self.text, options).into_iter().map(line).collect()
    }

    fn line(&self, range: Range<usize>) -> Line<'static> {
        let mut rest = &self.text[range.clone()];
        let run = |styles: &[Style]| {
            let (own, later) = rest.split_at(styles.len());
            rest = later;
            span(own, styles[0])
        };
        self.styles[range].chunk_by(|left, right| left == right).map(run).collect()
    }
}

fn patch(styles: &mut [Style], with: Style) {
    styles.iter_mut().for_each(|style| *style = style.patch(with));
}
