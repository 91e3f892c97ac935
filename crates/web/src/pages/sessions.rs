//! The list of sessions, alone or beside an open one.

use maud::{Markup, html};
use pawtrail_engine::report::project_name;
use pawtrail_engine::{EngineError, SessionOrder, SessionRow, text};

use super::session;
use crate::frame::Page;
use crate::paging::Paging;
use crate::place::Place;
use crate::view::View;
use crate::{filter_bar, widgets};

const PAGE_SIZE: usize = 50;

pub fn page(view: &View) -> Result<Page, EngineError> {
    let (order, is_reversed) = (view.choice("sort")?.unwrap_or_default(), view.place.has_any(&["reverse"]));
    let mut sessions = view.engine.sessions(view.usage, view.current.archive().ok().as_deref(), order)?;
    if is_reversed {
        sessions.reverse();
    }
    let paging = Paging::new(view.choice("page")?, PAGE_SIZE, sessions.len());
    let totals = view.usage.report(&[], view.filter(), view.calendar()).totals;
    let open = view.place.open_session().map(|(agent, id)| session::pane(view, agent, id)).transpose()?;
    let heading = |column: SessionOrder, name: &str| {
        let place = view.place.without_any(&["page", "reverse"]).with("sort", column);
        let place = if column == order && !is_reversed { place.with("reverse", "1") } else { place };
        let arrow = if is_reversed == (column == SessionOrder::Title) { " ↓" } else { " ↑" };
        html! { a.(column.to_string()) href=(place) aria-current=[(column == order).then_some("true")] { (name) @if column == order { (arrow) } } }
    };
    let body = html! {
        (filter_bar::draw(view))
        @if open.is_none() { (widgets::notices(&view.notices(&totals))) }
        div.split.has-open[open.is_some()] {
            section.card.list {
                div.toolbar {
                    h1 { (text::counted(sessions.len() as u64, "session")) }
                    @if totals.sums.span.is_some() { a.quiet #total href=(view.place.to("/calls")) { (text::spent(&totals.sums, true)) } }
                    @for (name, figure) in text::figures_apart(&totals.sums) { span.quiet.apart { (name) ": " (figure) } }
                    @if open.is_none() { (widgets::csv_link(&view.place, "session,agent,project")) }
                }
                @if sessions.is_empty() {
                    (widgets::empty("No sessions match", filter_bar::widening(view)))
                } @else {
                    div.rows.sessions.narrow[open.is_some()] #list {
                        nav.headings aria-label="Sort by" {
                            (heading(SessionOrder::Title, "Title")) span.project { "Project" } (heading(SessionOrder::Latest, "Last active"))
                            (heading(SessionOrder::Calls, "Calls")) (heading(SessionOrder::Tokens, "Tokens")) (heading(SessionOrder::Cost, "Cost"))
                        }
                        @for session in &sessions[paging.shown.clone()] { (row(view, &view.place, session, order)) }
                    }
                    (paging.links(&view.place, "page"))
                    @if let Err(cause) = view.current.archive().map(drop) { p.hint { (widgets::sentence(&format!("there are no titles: {cause}"))) } }
                }
            }
            @if let Some(open) = &open { (open.body) }
        }
    };
    Ok(Page { title: open.map_or("Sessions".into(), |open| open.title), body })
}

/// Where there is room for one figure, it is the one that the list is sorted by, or else the cost.
pub fn row(view: &View, list: &Place, session: &SessionRow, order: SessionOrder) -> Markup {
    let SessionRow { agent, id, project, sums, last, .. } = session;
    let is_open = view.place.open_session().is_some_and(|open| open.0 == *agent && open.1 == id);
    let main = if matches!(order, SessionOrder::Tokens | SessionOrder::Calls) { order } else { SessionOrder::Cost };
    let figure = |column: SessionOrder, figure: Markup| {
        html! { span.(column.to_string()).figure.main[column == main] { @if sums.span.is_some() { (figure) } @else { (text::UNKNOWN) } } }
    };
    html! {
        a.row href=(list.opening(agent.as_str(), id)) data-step aria-current=[is_open.then_some("true")] {
            (view.badge(agent.as_str()))
            span.title.line.unknown[session.title.is_none()] { (text::session_title(session.title.as_deref(), id)) }
            span.project.line title=[project.as_deref().map(|path| view.engine.short_path(path))] { (project.as_deref().map_or(text::UNKNOWN, project_name)) }
            span.latest { (view.engine.time(*last)) }
            (figure(SessionOrder::Calls, html! { (text::calls(sums)) }))
            (figure(SessionOrder::Tokens, html! { (text::tokens(sums)) }))
            (figure(SessionOrder::Cost, widgets::cost(sums)))
        }
    }
}
