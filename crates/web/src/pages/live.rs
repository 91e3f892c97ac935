//! Who is at work, and who waits.

use maud::{Markup, html};
use pawtrail_engine::report::project_name;
use pawtrail_engine::{EngineError, LiveSession, text};

use crate::capped::Capped;
use crate::frame::Page;
use crate::place::Place;
use crate::view::View;
use crate::widgets;

pub fn page(view: &View) -> Result<Page, EngineError> {
    let (waiting, others): (Vec<_>, Vec<_>) = view.live_sessions().iter().partition(|session| session.needs_user);
    let body = html! {
        @if view.live_sessions().is_empty() { (widgets::empty("No agent is at work", about_hooks())) }
        @for (name, heading, sessions) in [("waiting", "Waiting for you", &waiting), ("open", "Open sessions", &others)] {
            @if !sessions.is_empty() {
                section.card.list {
                    div.toolbar { h1 { (heading) } span.quiet { (text::counted(sessions.len() as u64, "session")) } }
                    @let list = Capped::new(sessions.as_slice(), &view.place, name);
                    div.rows { @for session in list.shown { (row(view, session)) } (list.link_to_rest) }
                }
            }
        }
        @if others.iter().any(|session| session.state.is_none()) {
            p.footnote { "An active session is known only by its log. " (about_hooks()) }
        }
    };
    Ok(Page { title: "Live".into(), body })
}

pub fn about_hooks() -> Markup {
    widgets::with_code(text::ABOUT_HOOKS)
}

pub fn row(view: &View, session: &LiveSession) -> Markup {
    let LiveSession { agent, session: id, project, since, sums, needs_user, .. } = session;
    let place = id.as_ref().map(|id| format!("{}#end", Place::default().opening(agent, id).with("part", usize::MAX)));
    html! {
        a.row.live.waits[*needs_user] href=[place] data-step {
            (view.badge(agent))
            span.title.line { (session.name()) }
            span.figure { @match sums { Some(sums) => (widgets::cost(sums)), None => (text::UNKNOWN) } }
            span.doing.line {
                span.state { (session.state_label()) @if let Some(since) = since { " " (text::duration(view.engine.now.millis() - since.millis())) } }
                @if let Some(project) = project { " · " (project_name(project)) }
                @if let Some(cause) = session.waits_for() { " · " (cause) }
            }
        }
    }
}
