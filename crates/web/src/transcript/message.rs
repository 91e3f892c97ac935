//! One message, or one tool call with its result.

use maud::{Markup, html};
use pawtrail_engine::history::Entry;
use pawtrail_engine::model::Role;
use pawtrail_engine::{EngineError, Said, text};

use super::{Scribe, code, markdown};
use crate::place::Place;

/// On a page of the dashboard, longer text is a click away.
const LONGEST_PROSE: usize = 16 << 10;
const LONGEST_OUTPUT: usize = 3 << 10;

impl Scribe<'_> {
    /// `chosen` is the key of either, if the URL names it.
    pub fn message(
        &mut self,
        entry: &Entry,
        result: Option<&Entry>,
        chosen: Option<u64>,
    ) -> Result<Markup, EngineError> {
        let said = self.reader.said(entry, result)?;
        let (id, is_chosen) = (format!("m-{:x}", chosen.unwrap_or(entry.key)), chosen.is_some());
        let whole = self.links.as_ref().filter(|_| !is_chosen).map(|links| links.here.at_message(entry.key));
        let whole = whole.as_deref();
        let (prose, rest) = clipped(&said.text, LONGEST_PROSE, whole);
        Ok(html! {
            @match said.role {
                // What a person typed is shown as typed.
                Role::Prompt | Role::Task => div.prompt.chosen[is_chosen] #(id) { b { (said.label()) } p { (prose) } (rest) },
                Role::Answer => div.answer.prose.chosen[is_chosen] #(id) { (markdown::draw(prose, &mut self.highlighter)) (rest) },
                Role::Thinking => details.step.thinking.chosen[is_chosen] #(id) open[is_chosen] {
                    summary { b { (said.label()) } span.line { (text::preview(prose)) } }
                    div.prose { (markdown::draw(prose, &mut self.highlighter)) (rest) }
                },
                Role::ToolCall | Role::ToolResult => div.tool.chosen[is_chosen] #(id) { (self.tool(&said, is_chosen, whole)) },
            }
        })
    }

    fn tool(&mut self, said: &Said, is_open: bool, whole: Option<&str>) -> Markup {
        let output = said.output.as_deref().filter(|output| !output.trim().is_empty());
        let block = |content: &str| {
            let (start, rest) = clipped(content, LONGEST_OUTPUT, whole);
            html! { @if !start.is_empty() { pre { (start) } (rest) } }
        };
        let files: Vec<_> = said.edits.chunk_by(|left, right| left.path == right.path).collect();
        let only_file = (files.len() == 1).then(|| said.edits[0].path.as_str());
        let history = |path: &str| self.links.as_ref().map(|_| Place::at("/files").with("file", path));
        html! {
            details.step.failed[said.failed] open[is_open] {
                summary {
                    b { (said.label()) }
                    code.line { (only_file.map_or_else(|| text::preview(&said.text), |path| self.engine.short_path(path))) }
                    @if let Some(history) = only_file.and_then(history) {
                        small { a href=(history) { "History" } }
                    } @else if let Some(output) = output {
                        small { (text::counted(output.lines().count() as u64, "line")) }
                    }
                }
                (block(&said.text))
                @if let Some(output) = output { div.output { (block(output)) } }
            }
            @for edits in files {
                figure.edit {
                    @if only_file.is_none() { figcaption { a href=[history(&edits[0].path)] { (self.engine.short_path(&edits[0].path)) } } }
                    (code::diff(edits, &mut self.highlighter, whole))
                }
            }
        }
    }
}

/// The start of a text and a link to `whole`, or all of it if it is short or there is nowhere to link to.
fn clipped<'a>(content: &'a str, longest: usize, whole: Option<&str>) -> (&'a str, Markup) {
    let content = content.trim_end();
    match whole.filter(|_| content.len() > longest) {
        Some(whole) => {
            (&content[..content.floor_char_boundary(longest)], html! { a.rest href=(whole) { "Show the rest" } })
        }
        None => (content, html! {}),
    }
}
