//! One item as lines of a given width.

use pawtrail_engine::model::Role;
use pawtrail_engine::{Engine, Said, diff, text};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::outline::{Content, Item};
use crate::canvas::span;
use crate::prose::Prose;
use crate::theme::{ACCENT, BAD, BOLD, CAUTION, GOOD, PLAIN, QUIET};

const FOLDED_DIFF_LINES: usize = 12;
const WIDEST_PROSE: usize = 110;

struct Scribe<'a> {
    lines: Vec<Line<'static>>,
    width: usize,
    is_open: bool,
    marked: &'a [String],
}

/// Never none, so that every item has a place on the screen.
pub fn lines(engine: &Engine, item: &Item, width: usize, marked: &[String]) -> Vec<Line<'static>> {
    let margin = if item.is_in_subagent { "  │ " } else { "" };
    let width = width.saturating_sub(margin.chars().count());
    let mut scribe = Scribe { lines: Vec::new(), width, is_open: item.is_open, marked };
    match &item.content {
        Content::Turn { name, spent } => {
            let mut line = Line::from_iter([span("── ", QUIET), span(name, BOLD), span(format!(" · {spent} "), PLAIN)]);
            line.push_span(span("─".repeat(width.saturating_sub(line.width())), QUIET));
            scribe.lines.extend([Line::default(), line]);
        }
        Content::Subagent { name, spent } => scribe.summary(span("Subagent", ACCENT), name, spent),
        Content::Message(said) => scribe.said(engine, said),
        Content::Unread => scribe.lines.push(span("…", QUIET).into()),
    }
    scribe.lines.iter_mut().for_each(|line| line.spans.insert(0, span(margin, ACCENT)));
    scribe.lines
}

impl Scribe<'_> {
    fn block(&mut self, margin: Span<'static>, prose: Prose, widest: usize) {
        for mut line in prose.marking(self.marked).wrapped(self.width.saturating_sub(margin.width()).min(widest)) {
            line.spans.insert(0, margin.clone());
            self.lines.push(line);
        }
    }

    fn verbatim(&mut self, margin: &str, content: &str, style: Style) {
        if !content.trim().is_empty() {
            self.block(span(margin, QUIET), Prose::new(content, style), usize::MAX);
        }
    }

    /// The one line of what is folded.
    fn summary(&mut self, label: Span<'static>, preview: &str, note: &str) {
        let mut line = Line::from_iter([span(if self.is_open { "  ▾ " } else { "  ▸ " }, QUIET), label]);
        let note = span(if note.is_empty() { String::new() } else { format!("  {note}") }, QUIET);
        let room = self.width.saturating_sub(line.width() + note.width() + 1);
        line.spans.extend([span(format!(" {}", text::shortened(&text::printable(preview), room)), PLAIN), note]);
        self.lines.push(line);
    }

    fn said(&mut self, engine: &Engine, said: &Said) {
        match said.role {
            Role::Prompt | Role::Task => {
                self.lines.push(Line::default());
                self.block(span("▌ ", ACCENT), Prose::new(&said.text, BOLD), WIDEST_PROSE);
            }
            Role::Answer => {
                self.lines.push(Line::default());
                self.block(span("  ", PLAIN), Prose::markdown(&said.text), WIDEST_PROSE);
            }
            Role::Thinking if self.is_open => {
                self.summary(span(said.label(), QUIET), "", "");
                self.block(span("    ", PLAIN), Prose::new(&said.text, QUIET), WIDEST_PROSE);
            }
            Role::Thinking => self.summary(
                span(said.label(), QUIET),
                "",
                &text::shortened(&text::preview(&said.text), self.width.saturating_sub(16)),
            ),
            Role::ToolCall | Role::ToolResult => self.tool(engine, said),
        }
    }

    fn tool(&mut self, engine: &Engine, said: &Said) {
        let output = said.output.as_deref().unwrap_or_default().trim_end();
        let files: Vec<_> = said.edits.chunk_by(|left, right| left.path == right.path).collect();
        let preview =
            if let [edits] = files[..] { engine.short_path(&edits[0].path) } else { text::preview(&said.text) };
        let has_note = files.is_empty() && !output.is_empty();
        let note = if has_note { text::counted(output.lines().count() as u64, "line") } else { String::new() };
        self.summary(span(said.label(), if said.failed { BAD } else { CAUTION }), &preview, &note);
        let is_all_in_sight = said.text.trim() == preview && self.lines[0].width() < self.width;
        if self.is_open && !is_all_in_sight {
            self.verbatim("    ", &said.text, PLAIN);
        }
        for edits in &files {
            if files.len() > 1 {
                self.verbatim("    ", &engine.short_path(&edits[0].path), BOLD);
            }
            let lines: Vec<_> = edits.iter().flat_map(diff::lines).collect();
            let shown =
                if self.is_open || lines.len() <= FOLDED_DIFF_LINES + 1 { lines.len() } else { FOLDED_DIFF_LINES };
            for (mark, line) in &lines[..shown] {
                let style = match mark {
                    '-' => BAD,
                    '+' => GOOD,
                    _ => QUIET,
                };
                self.block(span(format!("    {mark} "), style), Prose::new(line, style), usize::MAX);
            }
            if shown < lines.len() {
                self.verbatim("    … ", &text::counted((lines.len() - shown) as u64, "more line"), QUIET);
            }
        }
        if self.is_open {
            self.verbatim("    ┆ ", output, QUIET);
        }
    }
}
