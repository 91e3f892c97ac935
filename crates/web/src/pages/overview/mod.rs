//! First how things stand now, and then the period that the filters choose.

mod breakdown;
mod chart;
mod heat_map;
mod now;

use maud::{Markup, html};
use pawtrail_engine::report::{Dimension, Filter, Measure, Row, Sums};
use pawtrail_engine::{Detail, EngineError, SessionOrder, text};

use crate::frame::Page;
use crate::view::View;
use crate::{filter_bar, widgets};

pub fn page(view: &View) -> Result<Page, EngineError> {
    let body = if view.snapshot.is_empty() { nothing_found(view) } else { body(view)? };
    Ok(Page { title: "Overview".into(), body })
}

fn nothing_found(view: &View) -> Markup {
    let advice = html! {
        "This page fills by itself once a coding agent has worked here. " a href="/agents" { "See where pawtrail looked" }
        ", or start it with " code { "--home DIR" } " for logs elsewhere."
    };
    html! { (widgets::notices(&view.current.warnings(view.filter()))) (widgets::empty("No agent's logs were found", advice)) }
}

fn body(view: &View) -> Result<Markup, EngineError> {
    let (filter, dimensions) = (view.filter(), view.usage.dimensions(view.filter()));
    let totals = view.usage.report(&[], filter, view.calendar()).totals;
    let measure = view.choice("measure")?.unwrap_or(Measure::for_totals(&totals.sums));
    let stack = view.choice("by")?.filter(|by| dimensions.contains(by)).unwrap_or(Dimension::Agent);
    let order = if measure == Measure::Cost { SessionOrder::Cost } else { SessionOrder::Tokens };
    // For a team, the sessions and the cache would take a pass over every call.
    let own_sessions = || view.engine.sessions(view.usage, view.current.archive().ok().as_deref(), order);
    let sessions = (!view.engine.is_team()).then(own_sessions).transpose()?;
    Ok(html! {
        h1.unseen { "Overview" }
        (view.asking(&Filter::default(), Detail::OverviewAndProjection, |view| Ok(now::draw(view)))?)
        (filter_bar::draw(view))
        (widgets::notices(&view.notices(&totals)))
        @if totals.sums.span.is_none() {
            section.card { (widgets::empty("No calls match", filter_bar::widening(view))) }
        } @else {
            section.card #usage {
                (figures(view, &totals, sessions.as_ref().map(Vec::len)))
                (chart::draw(view, measure, stack, &dimensions))
            }
            div.cards { @for dimension in &dimensions { (breakdown::top(view, &totals, *dimension, measure)) } }
            @if let Some(sessions) = &sessions {
                div.cards.wide-first { (breakdown::sessions(view, sessions, order)) (breakdown::cache(view, totals.sums.tokens)) }
            }
        }
        (heat_map::draw(view, measure))
        p.footnote { "Cost is list value: what the API would charge, not your bill." }
    })
}

fn figures(view: &View, Row { sums, .. }: &Row, sessions: Option<usize>) -> Markup {
    let earlier = view.usage.period_before(view.filter(), view.calendar(), view.engine.now);
    let against = |measure: Measure| {
        html! {
            @if let Some(earlier) = &earlier {
                a.against href=(view.place.during(&earlier.time, view.calendar())) {
                    @if let Some(change) = measure.change(&earlier.sums, sums) {
                        b { (text::change(change)) } " "
                    }
                    "vs " (size(measure, &earlier.sums)) ", " (view.engine.days_until(&earlier.time))
                }
            }
        }
    };
    let (to_sessions, to_calls) = (view.place.to("/sessions"), view.place.to("/calls"));
    html! {
        dl.figures {
            div { dt { "Cost" } dd { a #cost href=(to_sessions.with("sort", "cost")) { (widgets::cost(sums)) } (against(Measure::Cost)) } }
            div {
                dt { "Tokens" }
                dd {
                    a #tokens href=(to_sessions.with("sort", "tokens")) title=(text::counted(sums.tokens.total(), "token")) { (text::tokens(sums)) }
                    (against(Measure::Tokens))
                }
            }
            @if let Some(count) = sessions { div { dt { "Sessions" } dd { a #sessions href=(to_sessions) { (text::count(count as u64)) } } } }
            div { dt { "Calls" } dd { a #calls href=(to_calls) { (text::calls(sums)) } } }
            @for (name, figure) in text::figures_apart(sums) { div { dt { (name) } dd { (figure) } } }
        }
    }
}

fn size(measure: Measure, sums: &Sums) -> Markup {
    match measure {
        Measure::Cost => widgets::cost(sums),
        Measure::Tokens => html! { (text::tokens(sums)) },
    }
}
