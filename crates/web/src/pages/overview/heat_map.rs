use maud::{Markup, html};
use pawtrail_engine::report::{Measure, Period};
use pawtrail_engine::text;

use crate::view::View;

const DAYS_A_WEEK: usize = 7;

pub fn draw(view: &View, measure: Measure) -> Markup {
    let (calendar, now) = (view.calendar(), view.engine.now);
    let days = view.usage.heat_map(measure, view.filter(), calendar, now);
    let day = |(Period { time, sums, label }, level): &(Period, u8)| {
        let is_today = time.contains(&now);
        let spent = if sums.span.is_some() { text::spent(sums, true) } else { "no calls".into() };
        html! {
            a.(format!("heat{level}")).sizeless[*level == 0 && sums.span.is_some()] data-period=(label)
                href=(view.place.to("/sessions").during(time, calendar).with("sort", measure))
                tabindex=[(!is_today).then_some("-1")] title={ (calendar.format(time.start, "%a, %b %-d, %Y")) ": " (spent) } {}
        }
    };
    html! {
        section.card #year {
            h2 {
                "The last twelve months"
                span.scale {
                    @if days.iter().any(|(day, level)| *level == 0 && day.sums.span.is_some()) { i.heat0.sizeless {} span { "Unknown" } }
                    span { "Less " (measure) } @for level in 0..=4 { i.(format!("heat{level}")) {} } span { "More" }
                }
            }
            div.scrolls-back {
                div.heat data-arrows=(DAYS_A_WEEK) {
                    span {}
                    @for (place, (day, _)) in days.iter().take(DAYS_A_WEEK).enumerate() {
                        span.weekday { @if place % 2 == 0 { (calendar.format(day.time.start, "%a")) } }
                    }
                    @for week in days.chunks(DAYS_A_WEEK) {
                        @let start = week[0].0.time.start;
                        span.month { @if calendar.date(start).day() <= 7 { (calendar.format(start, "%b")) } }
                        @for entry in week { (day(entry)) }
                    }
                }
            }
        }
    }
}
