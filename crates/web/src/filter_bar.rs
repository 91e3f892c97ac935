//! The filters. Each choice is a link, so the URL always says what is shown.

use maud::{Markup, html};
use pawtrail_engine::model::Moment;
use pawtrail_engine::report::Dimension;
use pawtrail_engine::text::{self, ProjectNames};

use crate::capped::Capped;
use crate::place::{ALL_TIME, NAMES, ONLY_PROJECT, Place, THIS_MONTH, TIMES};
use crate::view::View;
use crate::widgets::{self, Icon};

pub fn draw(view: &View) -> Markup {
    let place = view.place.without("page");
    html! {
        div.filters {
            (ranges(view, &place))
            @for dimension in view.usage.dimensions(view.filter()) { (menu(view, &place, dimension)) }
            @for id in place.all("session") {
                a.button.chosen href=(place.toggling("session", id)) { "Session " (text::shortened(id, 9)) (Icon::Close) }
            }
            @if place.has_any(&NAMES) { a.clear href=(place.without_any(&NAMES)) { "Clear" } }
        }
    }
}

/// What to try when the filters leave nothing.
pub fn widening(view: &View) -> Markup {
    let place = view.place.without("page");
    html! {
        @if view.filter().time != Moment::ALWAYS {
            a.button href=(place.without_any(&TIMES).with("since", ALL_TIME)) { "Show all time" } " "
        }
        @if place.has_any(&NAMES) { a.button href=(place.without_any(&NAMES)) { "Clear the filters" } }
    }
}

fn ranges(view: &View, place: &Place) -> Markup {
    let (time, calendar, timeless) = (&view.filter().time, view.calendar(), place.without_any(&TIMES));
    let since = |name: &str, since: &str| {
        let is_chosen = place.get("since").unwrap_or(ALL_TIME) == since && !place.has_any(&TIMES[1..]);
        (name.to_owned(), timeless.with("since", since), is_chosen)
    };
    let choices = [
        since("Today", "today"),
        since("7 days", "7d"),
        since("30 days", "30d"),
        since("This month", THIS_MONTH),
        since("90 days", "90d"),
        since("All", ALL_TIME),
    ];
    let is_custom = !choices.iter().any(|(_, _, is_chosen)| *is_chosen);
    let (start, end) = (
        (time.start > Moment::ALWAYS.start).then_some(time.start),
        (time.end < Moment::ALWAYS.end).then_some(time.end),
    );
    let label = view.engine.span_of_time(time);
    html! {
        (widgets::switch("Time", choices))
        details.menu name="menu" {
            summary.button.chosen[is_custom] { @if is_custom { (label) } @else { "Dates" } }
            form.dates action=(place.path) {
                label { "First day" input type="date" name="since" value=[start.map(|at| calendar.date(at).to_string())]; }
                label { "Last day" input type="date" name="until" value=[end.map(|at| calendar.date(at.plus(-1)).to_string())]; }
                (widgets::hidden_fields(&timeless))
                button.button { "Show" }
            }
        }
    }
}

fn menu(view: &View, place: &Place, dimension: Dimension) -> Markup {
    let (key, mut values): (&str, _) = (dimension.into(), view.usage.keys(dimension));
    let row_key = if dimension == Dimension::Project { ONLY_PROJECT } else { key };
    // A URL has only one of the two.
    let chosen_key = if place.has_any(&[key]) { key } else { row_key };
    let chosen: Vec<_> = place.all(chosen_key).collect();
    let toggling = |value: &str| match chosen.contains(&value) || chosen_key == row_key {
        true => place.toggling(chosen_key, value),
        false => place.without(key).with(row_key, value),
    };
    values.extend(chosen.iter().filter(|value| !values.contains(value)).collect::<Vec<_>>());
    let projects = ProjectNames::among(values.iter().copied());
    let name = |value| view.engine.key_name(dimension, value, &projects);
    values.sort_by_cached_key(|value| (!chosen.contains(value), name(value).to_lowercase()));
    let list = Capped::new(&values, place, &format!("{key}-menu"));
    html! {
        details.menu name="menu" open[list.is_unfolded] {
            summary.button.chosen[!chosen.is_empty()] {
                @match chosen[..] {
                    [] => (text::capitalised(dimension)),
                    [only] => (text::shortened(name(only), 28)),
                    _ => (text::counted(chosen.len() as u64, key)),
                }
            }
            div.options data-arrows {
                a href=(place.without(chosen_key)) aria-current=[chosen.is_empty().then_some("true")] { "Every " (key) }
                @for &value in list.shown {
                    a href=(toggling(value)) title=(value) aria-current=[chosen.contains(&value).then_some("true")] {
                        @if dimension == Dimension::Agent { (view.badge(value)) }
                        span.line { (name(value)) }
                    }
                }
                (list.link_to_rest)
            }
        }
    }
}
