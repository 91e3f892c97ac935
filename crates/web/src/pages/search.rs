use maud::{Markup, html};
use pawtrail_engine::history::{Hit, Search, Snippet, Titles};
use pawtrail_engine::model::Role;
use pawtrail_engine::report::project_name;
use pawtrail_engine::{EngineError, text};

use super::without_history;
use crate::frame::{self, Page};
use crate::place::Place;
use crate::view::View;
use crate::{filter_bar, widgets};

/// For the box that opens over any page.
pub const FEW: usize = 8;
const MANY: usize = 100;

pub fn page(view: &View) -> Result<Page, EngineError> {
    let body = html! {
        (filter_bar::draw(view))
        section.card.list #search { (frame::search_form(&view.place)) (hits(view, MANY)?) }
    };
    Ok(Page { title: view.place.get("q").unwrap_or("Search").into(), body })
}

pub fn hits(view: &View, limit: usize) -> Result<Markup, EngineError> {
    let text = view.place.get("q").unwrap_or_default();
    let search = Search { text, roles: &[], tools: &[], limit };
    if search.is_empty() {
        return Ok(
            html! { p.hint { "Prompts, answers, tool output and edits, of every agent. Every word must be there." } },
        );
    }
    let archive = match view.current.archive() {
        Ok(archive) => archive,
        Err(cause) => return Ok(without_history(&cause)),
    };
    let within = view.engine.within(&archive, view.filter());
    let found = archive.checked(archive.history.search_as_typed(&search, &within))?;
    let titles = archive.checked(archive.history.titles())?;
    Ok(html! {
        @if found.hits.is_empty() { (widgets::empty("Nothing found", filter_bar::widening(view))) }
        div.rows {
            @for found in &found.hits { (hit(view, found, &titles)) }
            @if found.has_more && limit < MANY { a.row.all href=(view.place.to("/search").with("q", text)) data-step { "More results" } }
        }
        @if found.has_more && limit == MANY { p.hint { "These are the best " (MANY) ". Another word or a filter narrows them." } }
    })
}

fn hit(view: &View, Hit { entry, snippet }: &Hit, titles: &Titles) -> Markup {
    let (thread, agent) = (entry.thread, entry.thread.agent.as_str());
    html! {
        a.row.hit href=(Place::default().opening(agent, &thread.session).at_message(entry.key)) data-step {
            (view.badge(agent))
            span.title.line { (text::session_title(titles.get(agent, &thread.session), &thread.session)) }
            span.latest { @if let Some(project) = &thread.project { (project_name(project)) " · " } (view.engine.time(entry.at)) }
            span.snippet {
                small { (text::speaker(entry.role, entry.tool.as_deref())) @if entry.role == Role::ToolResult { " output" } }
                (highlighted(snippet))
            }
        }
    }
}

fn highlighted(snippet: &Snippet) -> Markup {
    html! { @for (piece, is_match) in snippet.pieces() { @if is_match { mark { (piece) } } @else { (piece) } } }
}
