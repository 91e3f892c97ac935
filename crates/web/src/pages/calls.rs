//! The end of every drill-down: each call, its rates and its source file.

use maud::{Markup, html};
use pawtrail_engine::prices::Bucket;
use pawtrail_engine::report::{Explained, Sums};
use pawtrail_engine::{EngineError, text};

use crate::frame::Page;
use crate::paging::Paging;
use crate::place::Place;
use crate::view::View;
use crate::{filter_bar, widgets};

const PAGE_SIZE: usize = 100;

pub fn page(view: &View) -> Result<Page, EngineError> {
    let (filter, calls) = (view.filter(), view.usage.explain(view.filter()));
    let (count, totals) = (calls.len(), view.usage.report(&[], filter, view.calendar()).totals);
    let paging = Paging::new(view.choice("page")?, PAGE_SIZE, count);
    // A session reads from its start, and anything else from its latest call.
    let shown: Vec<_> = match filter.sessions.is_empty() {
        true => calls.rev().skip(paging.shown.start).take(PAGE_SIZE).collect(),
        false => calls.skip(paging.shown.start).take(PAGE_SIZE).collect(),
    };
    let body = html! {
        (filter_bar::draw(view))
        (widgets::notices(&view.notices(&totals)))
        section.card.list {
            div.toolbar {
                (heading(&totals.sums, count))
                @if count > 0 { span.quiet #total { (text::spent(&totals.sums, true)) } }
            }
            @if shown.is_empty() {
                (widgets::empty("No calls match", filter_bar::widening(view)))
            } @else {
                div.rows.calls {
                    div.headings {
                        span.title { "Model" } span.latest { "Time" }
                        @for name in text::BUCKETS { span.figure { (name) } }
                        span.figure.main { "Cost" }
                    }
                    @for (place, explained) in shown.iter().enumerate() { (call(view, explained, place == 0 && !filter.sessions.is_empty())) }
                }
                (paging.links(&view.place, "page"))
            }
        }
    };
    Ok(Page { title: "Calls".into(), body })
}

/// Not every listed record is one request.
fn heading(sums: &Sums, listed: usize) -> Markup {
    let others = (listed as u64).saturating_sub(sums.calls);
    html! {
        h1 { @if text::calls(sums) == text::UNKNOWN { "An unknown number of calls" } @else { (text::counted(sums.calls, "call")) } }
        @if others > 0 {
            span.quiet #others { @if sums.calls > 0 { "and " } (text::counted(others, "record")) " of summed requests or of searches alone" }
        }
    }
}

fn call(view: &View, explained: &Explained, is_open: bool) -> Markup {
    let Explained { call, origin, source, cost, resolution, rates, .. } = explained;
    let (tokens, agent) = (call.tokens(), source.agent.as_str());
    let facts = [text::price_facts(*cost, *resolution, rates.as_ref()), view.engine.call_facts(explained)].concat();
    html! {
        details.call #{ "call-" (call.key) } open[is_open] {
            summary.row data-step {
                (view.badge(agent))
                span.title.line { (origin.model.as_deref().unwrap_or("unknown model")) @if origin.subagent.is_some() { " " small { "subagent" } } }
                span.latest { (view.engine.time(call.at)) (view.calendar().format(call.at, ":%S")) }
                @for count in text::bucket_counts(tokens) { span.figure { (text::count(count)) } }
                span.figure.main { (widgets::cost(&view.usage.sums([*call]))) }
            }
            div.explained {
                table {
                    @for (bucket, count) in Bucket::counts(origin.priced(tokens), call.web_searches()) {
                        tr {
                            th { (text::capitalised(text::bucket_name(bucket))) }
                            td { (text::count(count)) }
                            td { (rates.as_ref().and_then(|rates| rates.get(bucket)).map_or("no rate".into(), |rate| format!("at {}", text::rate(bucket, rate)))) }
                        }
                    }
                }
                dl {
                    @for (name, fact) in facts {
                        dt { (text::capitalised(name)) }
                        dd data-fact=(name) {
                            @if name == "session" { a href=(Place::default().opening(agent, &origin.session)) { (fact) } } @else { (fact) }
                        }
                    }
                }
            }
        }
    }
}
