//! Where the period's usage went.

use maud::{Markup, html};
use pawtrail_engine::model::Tokens;
use pawtrail_engine::report::{CacheUse, Dimension, Measure, Row, Sums};
use pawtrail_engine::text::{self, ProjectNames};
use pawtrail_engine::{SessionOrder, SessionRow};

use super::size;
use crate::capped::Capped;
use crate::pages::sessions;
use crate::view::View;
use crate::widgets;

const TOP: usize = 5;

pub fn top(view: &View, totals: &Row, dimension: Dimension, measure: Measure) -> Markup {
    let mut parts = view.usage.split(totals, dimension, view.filter(), view.calendar());
    parts.sort_by(|left, right| measure.largest_first(&left.1, &right.1));
    let projects = ProjectNames::of(totals);
    let share = |(key, sums): &(Option<String>, Sums)| {
        let key = key.as_deref().or((dimension == Dimension::Model).then_some("unknown"));
        let place = key.map(|key| view.place_of_row(dimension, key).to("/sessions").with("sort", measure));
        let agent = key.filter(|_| dimension == Dimension::Agent);
        html! {
            a.share href=[place] title=[key] {
                span.line { @if let Some(agent) = agent { (view.badge(agent)) } (key.map_or("unknown", |key| view.engine.key_name(dimension, key, &projects))) }
                small { (size(measure.other(), sums)) }
                b { (size(measure, sums)) }
                (widgets::meter(measure.share(sums, &totals.sums), agent.map_or("other", |agent| view.badges.colour(agent))))
            }
        }
    };
    let (first, rest) = parts.split_at(parts.len().min(TOP));
    let list = Capped::new(rest, &view.place, dimension.into());
    html! {
        section.card #{ "by-" (dimension) } {
            h2 { (text::capitalised(dimension)) "s" }
            @for row in first { (share(row)) }
            @if !rest.is_empty() {
                details.more open[list.is_unfolded] {
                    summary { (text::count(rest.len() as u64)) " more" }
                    @for row in list.shown { (share(row)) }
                    (list.link_to_rest)
                }
            }
        }
    }
}

pub fn sessions(view: &View, all: &[SessionRow], order: SessionOrder) -> Markup {
    let list = view.place.to("/sessions").with("sort", order);
    html! {
        section.card {
            h2 { (if order == SessionOrder::Cost { "Dearest sessions" } else { "Largest sessions" }) a href=(list) { "All" } }
            div.rows.sessions.narrow { @for session in all.iter().take(TOP) { (sessions::row(view, &list, session, order)) } }
        }
    }
}

pub fn cache(view: &View, cache: CacheUse, tokens: Tokens) -> Markup {
    let calls = view.place.to("/calls");
    let unknown = || html! { span.unknown { "unpriced" } };
    html! {
        section.card #cache {
            h2 { "Cache" }
            @if let Some(rate) = cache.hit_rate {
                p.hero { a href=(calls) { (format!("{:.0}%", (rate * 100.0).floor())) } span { "of prompt tokens came from it" } }
                (widgets::meter(rate, "fine"))
                dl.pairs {
                    @match cache.overpaid() {
                        Some(usd) => div { dt { "Writes cost more than reads saved" } dd { a href=(calls) { (text::dollars(usd)) } } },
                        None => div {
                            dt { "Saved, after paying for writes" }
                            dd { a href=(calls) { (cache.saved().map_or_else(unknown, |usd| html! { (text::dollars(usd)) })) } }
                        },
                    }
                }
                // Each session tells its own misses.
                p.quiet { a #misses href=(view.place.to("/sessions").with("sort", "cost")) { (text::cache_misses(cache.misses, true)) } }
                dl.pairs.buckets {
                    @for (name, count) in text::BUCKETS.into_iter().zip(text::bucket_counts(tokens)) {
                        div { dt { (name) } dd { a href=(calls) title=(text::count(count)) { (text::short_count(count)) } } }
                    }
                }
            } @else {
                p.quiet { "These calls do not say what came from a cache." }
            }
        }
    }
}
