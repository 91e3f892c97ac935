use anstyle::Style;
use pawtrail_engine::model::Role;
use unicode_width::UnicodeWidthStr;

use super::{Page, Piece, Said, Turn};
use crate::output::{ACCENT, BAD, BOLD, CAUTION, DIM, diff, text};

const FOLDED_LINES: usize = 3;
const FOLDED_DIFF_LINES: usize = 24;

#[derive(Default)]
struct Screen {
    lines: Vec<String>,
    width: usize,
    is_full: bool,
    /// What stands before each line, inside a subagent.
    margin: String,
}

pub fn top(page: &Page, width: usize) -> String {
    let mut screen = Screen { width, ..Screen::default() };
    screen.prose(BOLD, "", page.title.as_deref().unwrap_or("Untitled"));
    screen.prose(DIM, "", &format!("{}\n{}", page.session, page.about));
    screen.lines.join("\n")
}

pub fn turn(turn: &Turn, width: usize, is_full: bool) -> String {
    let mut screen = Screen { width, is_full, ..Screen::default() };
    let rule = "─".repeat(width.saturating_sub(turn.heading.width() + 4));
    screen.lines.push(format!("\n{DIM}──{DIM:#} {} {DIM}{rule}{DIM:#}", turn.heading));
    screen.pieces(&turn.messages);
    screen.lines.join("\n")
}

impl Screen {
    fn line(&mut self, style: Style, indent: &str, line: &str) {
        self.lines.push(format!("{DIM}{}{DIM:#}{indent}{style}{line}{style:#}", self.margin));
    }

    fn room(&self, indent: &str) -> usize {
        self.width.saturating_sub(self.margin.width() + indent.width()).max(20)
    }

    fn prose(&mut self, style: Style, indent: &str, prose: &str) {
        let room = self.room(indent);
        prose
            .trim_end()
            .lines()
            .flat_map(|line| text::wrapped(&text::code_line(line), room))
            .for_each(|line| self.line(style, indent, &line));
    }

    /// Unless all is asked for, only the first lines, each cut to the width.
    fn folded(&mut self, lines: Vec<(Style, String)>, indent: &str, most: usize) {
        let shown = if self.is_full || lines.len() <= most + 1 { lines.len() } else { most };
        let room = if self.is_full { usize::MAX } else { self.room(indent) };
        lines[..shown]
            .iter()
            .for_each(|(style, line)| self.line(*style, indent, &text::shortened(&text::code_line(line), room)));
        if shown < lines.len() {
            self.line(DIM, indent, &format!("… {}", text::counted((lines.len() - shown) as u64, "more line")));
        }
    }

    fn plain(&mut self, style: Style, indent: &str, text: &str) {
        self.folded(text.trim_end().lines().map(|line| (style, line.into())).collect(), indent, FOLDED_LINES);
    }

    fn pieces(&mut self, pieces: &[Piece]) {
        for piece in pieces {
            self.line(Style::new(), "", "");
            match piece {
                Piece::Said(said) => self.said(said),
                Piece::Subagent { subagent, spent, messages } => {
                    self.prose(ACCENT, "", &format!("Subagent {subagent} · {}", spent.summary));
                    let outer = self.margin.clone();
                    self.margin += "│ ";
                    self.pieces(messages);
                    self.margin = outer;
                }
            }
        }
    }

    fn said(&mut self, said: &Said) {
        match said.role {
            Role::Prompt | Role::Task | Role::Answer => {
                let is_asking = said.role != Role::Answer;
                self.line(if is_asking { ACCENT.bold() } else { BOLD }, "", &said.label());
                self.prose(if is_asking { ACCENT } else { Style::new() }, "  ", &said.text);
            }
            Role::Thinking => {
                self.line(DIM, "  ", &said.label());
                let room = self.room("    ");
                let lines = said.text.lines().flat_map(|line| text::wrapped(&text::code_line(line), room));
                self.folded(lines.map(|line| (DIM.italic(), line)).collect(), "    ", FOLDED_LINES);
            }
            Role::ToolCall | Role::ToolResult => {
                self.line(if said.failed { BAD } else { CAUTION }, "  ", &format!("▸ {}", said.label()));
                self.plain(Style::new(), "    ", &said.text);
                for edit in &said.edits {
                    self.line(BOLD, "    ", &text::printable(&edit.path));
                    let lines =
                        diff::lines(edit).into_iter().map(|(mark, line)| (diff::style(mark), format!("{mark} {line}")));
                    self.folded(lines.collect(), "    ", FOLDED_DIFF_LINES);
                }
                let is_worth_showing = said.edits.is_empty() || said.failed || self.is_full;
                self.plain(DIM, "    ┆ ", said.output.as_deref().filter(|_| is_worth_showing).unwrap_or_default());
            }
        }
    }
}
