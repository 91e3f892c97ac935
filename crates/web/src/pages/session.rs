//! One session, whole: no filter cuts it.

use maud::{Markup, html};
use pawtrail_engine::model::AgentId;
use pawtrail_engine::report::{Filter, Row, project_name};
use pawtrail_engine::{Detail, EngineError, Transcript, main_project, text};

use super::without_history;
use crate::frame::Page;
use crate::place::Place;
use crate::transcript;
use crate::view::View;
use crate::widgets::{self, Icon};

const DEAREST_TURNS: usize = 3;

pub fn pane(view: &View, agent: AgentId, id: &str) -> Result<Page, EngineError> {
    let mut filter = Filter { agents: vec![agent.clone()], ..Filter::default() };
    filter.only_session(id);
    view.asking(&filter, Detail::Calls, |view| draw(view, &agent, id, &filter))
}

fn draw(view: &View, agent: &AgentId, id: &str, filter: &Filter) -> Result<Page, EngineError> {
    let totals = view.usage.report(&[], filter, view.calendar()).totals;
    let calls = Place::at("/calls").with("agent", agent).with("session", id);
    let archive = view.current.archive();
    let whole = archive.as_ref().ok().map(|archive| view.engine.transcript(archive, view.usage, filter));
    let whole = whole.transpose()?.flatten();
    let title = text::session_title(whole.as_ref().and_then(|whole| whole.title.as_deref()), id);
    let conversation = match (&archive, &whole) {
        (Err(cause), _) => without_history(cause),
        (Ok(archive), Some(whole)) => transcript::paged(view, archive, whole, &calls)?,
        (Ok(_), None) if totals.sums.span.is_none() => {
            widgets::empty("There is no such session", html! { "It may have been forgotten." })
        }
        (Ok(_), None) => widgets::empty(
            "Its conversation is not in the archive",
            html! { (text::NO_CONVERSATION) " " a href=(calls) { "Its calls" } " are in the ledger." },
        ),
    };
    let thread = whole.as_ref().map(|whole| whole.thread);
    let project = thread.and_then(|thread| thread.project.as_deref()).or(main_project(&totals));
    let body = html! {
        article.card.session {
            header {
                h2 { (view.badge(agent.as_str())) span { (title) } }
                a.button href=(view.place.without_any(&["open", "part", "turn", "message", "subagent"])) aria-label="Close" title="Close" { (Icon::Close) }
                ul.facts {
                    li { (view.engine.agent_label(agent.as_str())) }
                    @if let Some(project) = project { li title=(view.engine.short_path(project)) { (project_name(project)) } }
                    @if let Some(branch) = thread.and_then(|thread| thread.branch.as_deref()) { li { (branch) } }
                    @for (model, _) in totals.split_by(|part| part.model_name()) { li { (model) } }
                    li { code.whole title="Its id, for pawtrail resume" { (id) } }
                }
                @if totals.sums.span.is_some() { (spending(view, filter, &totals, whole.as_ref(), &calls)) }
            }
            (conversation)
        }
    };
    Ok(Page { title, body })
}

fn spending(view: &View, filter: &Filter, totals: &Row, whole: Option<&Transcript>, calls: &Place) -> Markup {
    let turns = whole.map_or(&[][..], |whole| &whole.turns);
    let dearest = whole.map(Transcript::dearest_turns).unwrap_or_default();
    let (misses, sums) = (view.usage.cache_misses(&view.usage.calls(filter)), &totals.sums);
    let place = view.place.without_any(&["part", "message", "subagent"]);
    html! {
        dl.figures {
            div { dt { "Whole session" } dd { a #session-cost href=(calls) { (widgets::cost(sums)) } } }
            div { dt { "Tokens" } dd { a href=(calls) { (text::tokens(sums)) } } }
            div { dt { "Calls" } dd { a href=(calls) { (text::calls(sums)) } } }
            @if !turns.is_empty() { div { dt { "Turns" } dd { (text::count(turns.len() as u64)) } } }
            @for (name, figure) in text::figures_apart(sums) { div { dt { (name) } dd { (figure) } } }
            @if dearest.len() > DEAREST_TURNS {
                div.dearest {
                    dt { "Dearest turns" }
                    dd {
                        @for (number, turn) in &dearest[..DEAREST_TURNS] {
                            a.button href={ (place.with("turn", number)) "#turn-" (number) } { small { "#" (number) } (widgets::cost(&turn.sums)) }
                        }
                    }
                }
            }
        }
        @if misses.calls > 0 { p.quiet { (text::cache_misses(misses, true)) } }
        (widgets::notices(&view.snapshot.notes(totals, filter)))
    }
}
