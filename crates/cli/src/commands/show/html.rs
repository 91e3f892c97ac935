//! One page that needs nothing else, runs nothing and fetches nothing.

use pawtrail_engine::model::{Edit, Role};

use super::{Page, Piece, Said};
use crate::output::{diff, text};

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// The only way in which a conversation's text gets into the page.
fn element(tag: &'static str, class: &'static str, content: &str) -> String {
    match content.trim_end() {
        "" => String::new(),
        content => {
            format!(r#"<{tag} class="{class}">{}</{tag}>"#, html_escape::encode_text(&text::printable_lines(content)))
        }
    }
}

pub fn page(page: &Page) -> String {
    let title = page.title.as_deref().unwrap_or("Untitled");
    let turn = |turn: &super::Turn| {
        format!("<section>{}{}</section>\n", element("h2", "turn", &turn.heading), pieces(&turn.messages))
    };
    format!(
        "<!doctype html>\n<html><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n<title>{}</title>\n<style>{STYLE}</style></head>\n\
         <body>{}{}\n{}</body></html>",
        html_escape::encode_text(&text::printable(title)),
        element("h1", "title", title),
        element("p", "quiet", &format!("{}\n{}", page.about, page.session)),
        page.turns.iter().map(turn).collect::<String>(),
    )
}

fn pieces(pieces: &[Piece]) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Said(message) => said(message),
        Piece::Subagent { subagent, spent, messages } => {
            folded("subagent", &format!("Subagent {subagent} · {}", spent.summary), &self::pieces(messages))
        }
    };
    pieces.iter().map(piece).collect()
}

fn folded(class: &'static str, summary: &str, inner: &str) -> String {
    format!("<details class=\"{class}\">{}{inner}</details>\n", element("summary", "quiet", summary))
}

fn said(said: &Said) -> String {
    let prose = element("p", "prose", &said.text);
    let (class, inner) = match said.role {
        Role::Prompt | Role::Task => ("prompt", prose),
        Role::Answer => ("answer", prose),
        Role::Thinking => return folded("thinking", &said.label(), &prose),
        Role::ToolCall | Role::ToolResult => {
            let output = said.output.as_deref().filter(|output| !output.trim().is_empty());
            let lines = |output: &str| text::counted(output.lines().count() as u64, "line");
            let output = output
                .map(|output| folded("output", &format!("Output, {}", lines(output)), &element("pre", "code", output)));
            let parts =
                [element("pre", "code", &said.text)].into_iter().chain(said.edits.iter().map(edit)).chain(output);
            (if said.failed { "tool failed" } else { "tool" }, parts.collect())
        }
    };
    format!("<article class=\"{class}\">{}{inner}</article>\n", element("h3", "who", &said.label()))
}

fn edit(edit: &Edit) -> String {
    let line = |(mark, line): (char, String)| match mark {
        '-' => element("del", "line", &format!("- {line}")),
        '+' => element("ins", "line", &format!("+ {line}")),
        _ => element("span", "line", &format!("{mark} {line}")),
    };
    format!(
        "{}<pre class=\"code\">{}</pre>",
        element("p", "quiet", &edit.path),
        diff::lines(edit).into_iter().map(line).collect::<String>()
    )
}
