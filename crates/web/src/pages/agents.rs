//! Each agent's health.

use maud::{Markup, html};
use pawtrail_engine::{AgentHealth, EngineError, Status, text};

use crate::frame::Page;
use crate::place::Place;
use crate::view::View;
use crate::widgets;

pub fn page(view: &View) -> Result<Page, EngineError> {
    let snapshot = &view.current.snapshot;
    let (present, absent): (Vec<_>, Vec<_>) =
        view.engine.health(snapshot).into_iter().partition(AgentHealth::is_present);
    let body = html! {
        div.toolbar { h1 { (text::counted(present.len() as u64, "agent")) " found" } }
        (widgets::notices(&view.engine.health_notices(snapshot)))
        div.cards.agents { @for health in &present { (card(view, health)) } }
        section.card {
            h2 { "Also looked for" }
            div.absent {
                @for health in &absent {
                    details #{ "agent-" (health.agent.id) } {
                        summary { (health.agent.label) @if health.status == Status::Off { " " small { "off" } } }
                        p.quiet { (widgets::sentence(&health.verdict())) }
                        (roots(view, health))
                    }
                }
            }
        }
    };
    Ok(Page { title: "Agents".into(), body })
}

fn card(view: &View, health: &AgentHealth) -> Markup {
    let AgentHealth { agent, sums, .. } = health;
    let colour = match health.status {
        _ if health.needs_attention() => "caution",
        Status::Ok | Status::NoTokens | Status::Archived => "fine",
        _ => "other",
    };
    html! {
        section.card.agent #{ "agent-" (agent.id) } {
            header { h2 { (view.badge(agent.id)) (agent.label) } span.verdict.(colour) { (widgets::with_code(&health.verdict())) } }
            @if let Some(last) = health.last_activity {
                ul.facts {
                    @for fact in health.facts() { li { (fact) } }
                    li { "last active: " (view.engine.time(last)) }
                    @if sums.span.is_some() { li { a href=(Place::at("/sessions").with("agent", agent.id)) { (text::spent(sums, true)) } } }
                }
            }
            (widgets::notices(&health.problems))
            (roots(view, health))
            @for caveat in agent.caveats { p.quiet { (widgets::with_code(caveat)) } }
        }
    }
}

fn roots(view: &View, health: &AgentHealth) -> Markup {
    html! {
        ul.roots {
            @for (path, exists) in &health.roots {
                li.unknown[!exists] { small { (if *exists { "found" } else { "missing" }) } span { (view.engine.short_path(&path.to_string_lossy())) } }
            }
        }
    }
}
