//! Small pieces that several pages draw.

use maud::{Markup, Render, html};
use pawtrail_engine::report::Sums;
use pawtrail_engine::text;

use crate::place::Place;

#[derive(Clone, Copy)]
pub enum Icon {
    Search,
    Theme,
    Download,
    Alert,
    Close,
}

impl Render for Icon {
    fn render(&self) -> Markup {
        let strokes = match self {
            Self::Search => "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5l3.5 3.5",
            Self::Theme => "M8 2a6 6 0 1 0 6 7.2A5 5 0 0 1 8 2",
            Self::Download => "M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
            Self::Alert => "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
            Self::Close => "M4 4l8 8M12 4l-8 8",
        };
        html! { svg.icon viewBox="0 0 16 16" aria-hidden="true" { path d=(strokes) {} } }
    }
}

/// From 0 to 1, as an attribute of SVG. The content policy allows no `style`.
pub fn percent(share: f64) -> String {
    format!("{:.2}%", share.clamp(0.0, 1.0) * 100.0)
}

pub fn meter(share: f64, colour: &str) -> Markup {
    html! { svg.meter.(colour) aria-hidden="true" { rect width=(percent(share)) height="100%" rx="3" {} } }
}

/// With a mark if it leaves tokens out, unless its own sign says that it is a lower bound.
pub fn cost(sums: &Sums) -> Markup {
    let is_partial = sums.unpriced_tokens > 0 && sums.list_value().is_some() && !sums.is_lower_bound;
    html! {
        span.cost.unknown[sums.list_value().is_none()] { (text::cost(sums)) }
        @if is_partial { abbr.partial title={ "Leaves out " (text::counted(sums.unpriced_tokens, "unpriced token")) } { "+" } }
    }
}

pub fn empty(heading: &str, advice: Markup) -> Markup {
    html! { div.empty { img src="/paw.svg" alt="" width="40" height="40"; h2 { (heading) } p { (advice) } } }
}

/// One of the engine's sentences, with what it has between backticks as code.
pub fn sentence(words: &str) -> Markup {
    with_code(&text::sentence(words))
}

pub fn with_code(words: &str) -> Markup {
    html! { @for (place, piece) in words.split('`').enumerate() { @if place % 2 == 0 { (piece) } @else { code { (piece) } } } }
}

/// What casts doubt on the figures, or is left out of them. One cause often has many, so only the first few are open.
pub fn notices(sentences: &[String]) -> Markup {
    const MOST_OPEN: usize = 3;
    let (open, folded) = sentences.split_at(sentences.len().min(MOST_OPEN));
    html! {
        @if !open.is_empty() {
            aside.notices aria-label="About these figures" {
                (Icon::Alert)
                div {
                    @for words in open { p { (sentence(words)) } }
                    @if !folded.is_empty() {
                        details { summary { (folded.len()) " more" } @for words in folded { p { (sentence(words)) } } }
                    }
                }
            }
        }
    }
}

/// Links of which one is chosen.
pub fn switch(label: &str, choices: impl IntoIterator<Item = (String, Place, bool)>) -> Markup {
    html! {
        nav.switch aria-label=(label) {
            @for (name, place, is_chosen) in choices { a href=(place) aria-current=[is_chosen.then_some("true")] { (name) } }
        }
    }
}

/// So that a form keeps the rest of the URL.
pub fn hidden_fields(place: &Place) -> Markup {
    html! { @for (key, value) in place.pairs() { input type="hidden" name=(key) value=(value); } }
}

pub fn csv_link(place: &Place, by: &str) -> Markup {
    html! { a.button href=(place.to("/usage.csv").with("by", by)) download title={ "Download by " (by) } { (Icon::Download) "CSV" } }
}
