//! What am I spending, how near is my limit, and who waits for me? No filter changes these.

use maud::{Markup, html};
use pawtrail_engine::model::Moment;
use pawtrail_engine::report::{Filter, PACE_DAYS, Unit};
use pawtrail_engine::{Engine, Level, Limits, text};

use crate::pages::live;
use crate::place::Place;
use crate::view::View;
use crate::widgets;

const MOST_LIVE: usize = 3;

pub fn draw(view: &View) -> Markup {
    let engine = view.engine.with_filter(Filter::default());
    html! {
        div.cards.now {
            (spending(view, &engine))
            @if !view.engine.is_team() { (limits(view, &engine.quotas_and_budgets(view.snapshot))) (waiting(view)) }
        }
    }
}

fn spending(view: &View, unfiltered: &Engine) -> Markup {
    let (calendar, now) = (view.calendar(), view.engine.now);
    let sessions_of = |unit| Place::at("/sessions").during(&calendar.period(unit, now), calendar).with("sort", "cost");
    let projection = view.usage.month_projection(&Filter::default(), calendar, now);
    let [first, last] = [now.plus(-PACE_DAYS * Moment::DAY), now].map(|at| calendar.period(Unit::Day, at));
    let pace = Place::at("/sessions").during(&(first.start..last.end), calendar).with("sort", "cost");
    let [today, week, month] = [Unit::Day, Unit::Week, Unit::Month]
        .map(|unit| view.usage.report(&[], &unfiltered.filter.within(calendar.period(unit, now)), calendar).totals);
    let figures = html! {
        p.hero {
            a #today href=(sessions_of(Unit::Day)) { (widgets::cost(&today.sums)) }
            span { a #tokens-today href=(sessions_of(Unit::Day).with("sort", "tokens")) { (text::tokens(&today.sums)) " tokens" } }
        }
        dl.pairs {
            div { dt { "This week" } dd { a href=(sessions_of(Unit::Week)) { (widgets::cost(&week.sums)) } } }
            div { dt { "This month" } dd { a #month href=(sessions_of(Unit::Month)) { (widgets::cost(&month.sums)) } } }
            div {
                dt { "By the month's end " small { "estimate" } }
                @match projection {
                    Some(usd) => dd #projection title={ "This month so far, and the rest at the pace of the last " (PACE_DAYS) " days" } {
                        a href=(pace) { "≈ " (text::about_dollars(usd)) }
                    },
                    None => dd.unknown title="It takes some days of priced calls" { "not known yet" },
                }
            }
            @if let Some(plan) = unfiltered.plan_value(&month, None) {
                @let agents = unfiltered.plans().map(|(agent, _)| agent).filter(|agent| unfiltered.is_switched_on(agent.as_str()));
                @let place = sessions_of(Unit::Month).with_each("agent", agents);
                @let place = place.has_any(&["agent"]).then_some(place);
                div { dt { "On plans that cost " (text::dollars(plan.price)) } dd { a #plan href=[place] { (plan.list_value) } } }
            }
        }
    };
    html! {
        section.card #spending {
            h2 { "Spent today" }
            @if view.usage.has_call(&unfiltered.filter) { (figures) } @else { p.hero.unknown { (text::UNKNOWN) } }
            @if let Some(note) = view.current.snapshot.silent_agents_note(&Filter::default()) { p.quiet { (note) } }
        }
    }
}

fn limits(view: &View, Limits { quotas, budgets, warnings, .. }: &Limits) -> Markup {
    let gauge = |name: Markup, percent: Option<f64>, level: Level, detail: &str| {
        let colour = match level {
            Level::Ok => "fine",
            Level::Warning => "caution",
            Level::Over => "bad",
        };
        html! {
            li.gauge.(colour) {
                span.line { (name) }
                @match percent {
                    Some(percent) => { b { (text::percent(percent)) } (widgets::meter(percent / 100.0, colour)) },
                    None => b.unknown { (text::UNKNOWN) },
                }
                small { (detail) }
            }
        }
    };
    html! {
        section.card #limits {
            h2 { "Limits" }
            ul {
                @for quota in quotas { (gauge(html! { (quota.label) }, quota.used_percent, quota.level, &quota.detail)) }
                @for budget in budgets {
                    @let place = Place::at("/sessions").during(&(budget.starts_at..budget.resets_at), view.calendar());
                    @let place = budget.agent.iter().fold(place, |place, agent| place.with("agent", agent));
                    @let place = budget.project.iter().fold(place, |place, project| place.with("project", project));
                    @let name = html! { a href=(place.with("sort", "cost")) { (budget.label) " · " (budget.cost_summary) } };
                    (gauge(name, budget.used_percent, budget.level, &budget.detail))
                }
            }
            @for warning in warnings { p.quiet { (widgets::sentence(warning)) } }
            @if quotas.is_empty() && budgets.is_empty() {
                p.quiet { (widgets::with_code(text::NO_LIMITS)) }
            }
        }
    }
}

fn waiting(view: &View) -> Markup {
    let sessions = view.live_sessions();
    let waiting = sessions.iter().filter(|session| session.needs_user).count();
    html! {
        section.card #waiting {
            h2 {
                @match waiting { 0 => "Live", _ => span.attention { (waiting) " waiting for you" } }
                @if sessions.len() > MOST_LIVE { a href="/live" { "All " (sessions.len()) } }
            }
            @if sessions.is_empty() { p.quiet { "No agent is at work. " (live::about_hooks()) } }
            div.rows { @for session in sessions.iter().take(MOST_LIVE) { (live::row(view, session)) } }
        }
    }
}
