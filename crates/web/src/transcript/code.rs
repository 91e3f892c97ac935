//! Highlighted code and diffs.

use std::sync::LazyLock;

use maud::{Markup, html};
use pawtrail_engine::model::Edit;
use pawtrail_engine::text;
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

/// Highlighting is slow, so a page goes on in plain text after this many bytes, and so does a longer line.
const BYTES_A_PAGE: usize = 32 << 10;
const LONGEST_LINE: usize = 400;
const MOST_DIFF_LINES: usize = 40;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);
/// The first that fits a scope decides.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        ("comment", "comment"),
        ("string", "string"),
        ("constant", "constant"),
        ("keyword.operator", "operator"),
        ("keyword", "keyword"),
        ("storage", "keyword"),
        ("entity", "name"),
        ("support", "name"),
        ("variable.function", "name"),
        ("markup.inserted", "string"),
        ("markup.deleted", "keyword"),
    ];
    classes.map(|(scope, class)| (Scope::new(scope).expect("it is short"), class)).into()
});

pub struct Highlighter {
    bytes_left: usize,
}

/// How far some lines of one language have been read.
struct Reading(Option<(ParseState, ScopeStack)>);

impl Highlighter {
    pub fn for_a_page() -> Self {
        Self { bytes_left: BYTES_A_PAGE }
    }

    pub fn for_a_file() -> Self {
        Self { bytes_left: 32 * BYTES_A_PAGE }
    }

    pub fn block(&mut self, language: &str, code: &str) -> Markup {
        let mut reading = self.start(language);
        html! { @for line in code.trim_end().lines() { (self.line(&mut reading, line)) "\n" } }
    }

    /// `language` is a name or a file's extension.
    fn start(&self, language: &str) -> Reading {
        let nearest = match language {
            "ts" | "tsx" | "typescript" | "jsx" | "mjs" | "cjs" => "js",
            "shell" | "console" => "sh",
            other => other,
        };
        let syntax = (self.bytes_left > 0 && !nearest.is_empty()).then(|| SYNTAXES.find_syntax_by_token(nearest));
        Reading(syntax.flatten().map(|syntax| (ParseState::new(syntax), ScopeStack::new())))
    }

    fn line(&mut self, reading: &mut Reading, line: &str) -> Markup {
        let Some((parser, scopes)) = reading.0.as_mut().filter(|_| line.len() <= LONGEST_LINE.min(self.bytes_left))
        else {
            return html! { (line) };
        };
        let ended = format!("{line}\n");
        self.bytes_left = self.bytes_left.saturating_sub(ended.len());
        let Ok(operations) = parser.parse_line(&ended, &SYNTAXES) else { return html! { (line) } };
        let mut runs: Vec<(Option<&str>, String)> = Vec::new();
        for (piece, operation) in ScopeRegionIterator::new(&operations, &ended) {
            // A broken stack costs only colour.
            let _ = scopes.apply(operation);
            let class_of =
                |scope: &Scope| CLASSES.iter().find(|(kind, _)| kind.is_prefix_of(*scope)).map(|(_, class)| *class);
            let (class, piece) = (scopes.as_slice().iter().rev().find_map(class_of), piece.trim_end_matches('\n'));
            match runs.last_mut().filter(|(last, _)| *last == class || piece.is_empty()) {
                Some((_, run)) => run.push_str(piece),
                None => runs.push((class, piece.into())),
            }
        }
        html! { @for (class, run) in runs { @match class { Some(class) => span class={ "s-" (class) } { (run) }, None => (run) } } }
    }
}

/// The edits are to one file. With a link to the `whole`, a long diff is cut short.
pub fn diff(edits: &[Edit], highlighter: &mut Highlighter, whole: Option<&str>) -> Markup {
    let language = edits.first().and_then(|edit| edit.path.rsplit_once('.')).map_or("", |(_, extension)| extension);
    let lines = pawtrail_engine::diff::lines_of_all(edits);
    let shown = whole.map_or(lines.len(), |_| lines.len().min(MOST_DIFF_LINES));
    let mut reading = highlighter.start(language);
    let mut draw = |(mark, line): &(char, String)| match mark {
        // The old side is left plain, so that the new one reads as one piece of code.
        '-' => html! { del { (line) } },
        '+' => html! { ins { (highlighter.line(&mut reading, line)) } },
        ' ' => html! { span.same { (highlighter.line(&mut reading, line)) } },
        _ => {
            reading = highlighter.start(language);
            html! { span.gap {} }
        }
    };
    html! {
        pre.diff { @for line in &lines[..shown] { (draw(line)) } }
        @if shown < lines.len() { a.rest href=[whole] { "Show " (text::counted((lines.len() - shown) as u64, "more line")) } }
    }
}
