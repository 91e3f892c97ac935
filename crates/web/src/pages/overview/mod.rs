//! First how things stand now, and then the period that the filters choose.

mod breakdown;
mod chart;
mod heat_map;
mod now;

use std::thread::{self, ScopedJoinHandle};

use maud::{Markup, html};
use pawtrail_engine::model::Usd;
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

/// Each part takes its own passes over the ledger, so they are made side by side.
fn body(view: &View) -> Result<Markup, EngineError> {
    let (filter, dimensions) = (view.filter(), &view.usage.dimensions(view.filter()));
    let (measure, stack) = (view.choice::<Measure>("measure")?, view.choice("by")?);
    let stack = stack.filter(|by| dimensions.contains(by)).unwrap_or(Dimension::Agent);
    // For a team, the sessions and the cache would take a pass over every call.
    let is_own = !view.engine.is_team();
    thread::scope(|scope| {
        let now =
            scope.spawn(|| view.asking(&Filter::default(), Detail::OverviewAndProjection, |view| Ok(now::draw(view))));
        let cache = is_own.then(|| scope.spawn(|| view.usage.cache_use(filter)));
        let totals = view.usage.report(&[], filter, view.calendar()).totals;
        let measure = measure.unwrap_or(Measure::for_totals(&totals.sums));
        let order = if measure == Measure::Cost { SessionOrder::Cost } else { SessionOrder::Tokens };
        let chart = move |view: &View| Ok(chart::draw(view, measure, stack, dimensions));
        let chart =
            move || if is_owner(&stack) { view.asking(filter, Detail::ChartsByOwner, chart) } else { chart(view) };
        let chart = totals.sums.span.map(|_| scope.spawn(chart));
        let year = scope.spawn(move || heat_map::draw(view, measure));
        let own_sessions = || view.engine.sessions(view.usage, view.current.archive().ok().as_deref(), order);
        let sessions = is_own.then(own_sessions).transpose()?;
        let (filters, notices) = (filter_bar::draw(view), view.notices(&totals));
        Ok(html! {
            h1.unseen { "Overview" }
            (finished(now)?)
            (filters)
            (widgets::notices(&notices))
            @if let Some(chart) = chart {
                section.card #usage { (figures(view, &totals, sessions.as_ref().map(Vec::len))) (finished(chart)?) }
                div.cards { (breakdowns(view, &totals, dimensions, measure)?) }
                @if let Some((sessions, cache)) = sessions.as_ref().zip(cache) {
                    div.cards.wide-first {
                        (breakdown::sessions(view, sessions, order))
                        (breakdown::cache(view, finished(cache), totals.sums.tokens))
                    }
                }
            } @else {
                section.card { (widgets::empty("No calls match", filter_bar::widening(view))) }
            }
            (finished(year))
            p.footnote { (text::ABOUT_COST) }
        })
    })
}

/// A team's server tells these apart only where it is asked to.
fn is_owner(dimension: &Dimension) -> bool {
    matches!(dimension, Dimension::Machine | Dimension::User)
}

fn breakdowns(view: &View, totals: &Row, dimensions: &[Dimension], measure: Measure) -> Result<Markup, EngineError> {
    let draw = |view: &View| Ok(html! { @for by in dimensions { (breakdown::top(view, totals, *by, measure)) } });
    if dimensions.iter().any(is_owner) { view.asking(view.filter(), Detail::By(dimensions), draw) } else { draw(view) }
}

fn finished<T>(part: ScopedJoinHandle<T>) -> T {
    part.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The agents that add to one of [`text::figures_apart`].
fn agents_behind<'a>(totals: &Row<'a>, figure: &str) -> Vec<&'a str> {
    let adds_to_it = |sums: Sums| {
        // Once any reported cost is shown, all of it is.
        let sums = Sums { has_bare_cost: sums.extras.reported.cost > Usd::ZERO, ..sums };
        text::figures_apart(&sums).iter().any(|(name, _)| *name == figure)
    };
    let agents = totals.split_by(|part| part.agent.as_str()).into_iter();
    agents.filter(|(_, row)| adds_to_it(row.sums)).map(|(agent, _)| agent).collect()
}

fn figures(view: &View, totals: &Row, sessions: Option<usize>) -> Markup {
    let sums = &totals.sums;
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
            @for (name, figure) in text::figures_apart(sums) {
                div { dt { (name) } dd { a.apart href=(to_sessions.with_each("agent", agents_behind(totals, name))) { (figure) } } }
            }
        }
    }
}

fn size(measure: Measure, sums: &Sums) -> Markup {
    match measure {
        Measure::Cost => widgets::cost(sums),
        Measure::Tokens => html! { (text::tokens(sums)) },
    }
}
