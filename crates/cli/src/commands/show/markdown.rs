//! Every message is in a fence, so that nothing in it becomes a link, an image or HTML.

use itertools::Itertools;

use super::{Page, Piece, Turn};
use crate::output::{diff, text};

pub fn top(page: &Page) -> String {
    let (title, about) = (page.title.as_deref().unwrap_or("Untitled"), format!("{} · {}", page.session, page.about));
    format!("# {}\n\n{}", inline(title), inline(&about))
}

pub fn turn(turn: &Turn) -> String {
    [format!("\n## {}", inline(&turn.heading))].into_iter().chain(pieces(&turn.messages)).join("\n\n")
}

fn inline(words: &str) -> String {
    text::as_markdown(&text::printable(words))
}

fn fenced(language: &str, content: &str) -> Option<String> {
    let content = text::printable_lines(content.trim_end());
    let fence = "`".repeat(content.split(|letter| letter != '`').map(str::len).max().unwrap_or_default().max(2) + 1);
    (!content.is_empty()).then(|| format!("{fence}{language}\n{content}\n{fence}"))
}

fn pieces(pieces: &[Piece]) -> Vec<String> {
    let mut blocks = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Said(said) => {
                blocks.push(format!("**{}**", inline(&said.label())));
                blocks.extend(fenced("text", &said.text));
                for edit in &said.edits {
                    blocks.push(inline(&edit.path));
                    blocks.extend(fenced("diff", &diff::text(edit)));
                }
                let output = said.output.as_deref().and_then(|output| fenced("text", output));
                blocks.extend(
                    output.map(|output| format!("<details><summary>Output</summary>\n\n{output}\n\n</details>")),
                );
            }
            Piece::Subagent { subagent, spent, messages } => {
                blocks.push(format!("### {}", inline(&format!("Subagent {subagent} · {}", spent.summary))));
                blocks.push(self::pieces(messages).join("\n\n").lines().map(|line| format!("> {line}")).join("\n"));
            }
        }
    }
    blocks
}
