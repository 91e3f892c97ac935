//! Stacked bars. `plotters` lays out the scale; the marks are elements, so that each bar is a link that CSS can theme.

use maud::{Markup, html};
use pawtrail_engine::report::{Bar, Dimension, Layer, LayerKey, Measure, Unit};
use pawtrail_engine::text::{self, ProjectNames};
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::size;
use crate::badges::COLOURS;
use crate::view::View;
use crate::widgets;

const MOST_TICKS: usize = 6;
const MOST_LABELS: usize = 10;
const HEADROOM: f64 = 1.04;

struct Key {
    name: String,
    colour: &'static str,
    mark: Markup,
}

struct Scale(RangedCoordf64);

impl Scale {
    /// From 0 at the top to 1 at the foot.
    fn depth(&self, size: f64) -> f64 {
        const STEPS: i32 = 10_000;
        1.0 - f64::from(self.0.map(&size, (0, STEPS))) / f64::from(STEPS)
    }
}

pub fn draw(view: &View, measure: Measure, stack: Dimension, dimensions: &[Dimension]) -> Markup {
    let series = view.usage.series(stack, measure, view.filter(), view.calendar(), view.engine.now);
    let keys = keys(view, stack, &series.layers);
    let peak = series.bars.iter().map(|bar| measure.of(&bar.period.sums)).fold(0.0, f64::max);
    let scale = Scale((0.0..if peak > 0.0 { peak * HEADROOM } else { 1.0 }).into());
    let ticks = if peak > 0.0 { scale.0.key_points(MOST_TICKS) } else { vec![0.0] };
    let (unit, every) = (Dimension::from(series.unit), series.bars.len().div_ceil(MOST_LABELS).max(1));
    let choice = |key, value: String, is_chosen| (text::capitalised(&value), view.place.with(key, value), is_chosen);
    html! {
        div.toolbar {
            h2 { (text::capitalised(measure)) " by " (unit) }
            (widgets::switch("Measure", [Measure::Cost, Measure::Tokens].map(|it| choice("measure", it.to_string(), it == measure))))
            (widgets::switch("Stacked by", dimensions.iter().map(|it| choice("by", it.to_string(), *it == stack))))
            (widgets::csv_link(&view.place, &format!("{unit},{stack}")))
        }
        div.chart {
            svg.grid aria-hidden="true" {
                @for tick in ticks {
                    @let y = widgets::percent(scale.depth(tick));
                    line x1="0" x2="100%" y1=(y) y2=(y) {}
                    text x="-8" y=(y) { (text::tick(measure, tick)) }
                }
            }
            div.bars data-arrows {
                @for (place, bar) in series.bars.iter().enumerate() {
                    @let from_the_end = series.bars.len() - 1 - place;
                    a.bar.late[place > from_the_end].has-unpriced[measure == Measure::Cost && bar.period.sums.unpriced_tokens > 0]
                        href=(view.place.to("/sessions").during(&bar.period.time, view.calendar()).with("sort", measure))
                        data-period=(bar.period.label) tabindex=[(from_the_end > 0).then_some("-1")] {
                        (stacked(bar, &keys, measure, &scale))
                        @let counted = if series.unit == Unit::Hour { place } else { from_the_end };
                        @if counted.is_multiple_of(every) {
                            span.label.minor[!counted.is_multiple_of(2 * every)] aria-hidden="true" { (view.engine.axis_label(series.unit, bar.period.time.start)) }
                        }
                        (tip(view, series.unit, bar, &keys, measure))
                    }
                }
            }
        }
        ul.legend {
            @for (key, layer) in keys.iter().zip(&series.layers) {
                @let place = match &layer.key {
                    LayerKey::Named(name) => Some(view.place_of_row(stack, name)),
                    _ => None,
                };
                li { a href=[place] { (key.mark) (key.name) b { (size(measure, &layer.sums)) } } }
            }
            @if measure == Measure::Cost && series.layers.iter().any(|layer| layer.sums.unpriced_tokens > 0) {
                li { a href=(view.place.with("measure", Measure::Tokens)) { span.ring {} "Has unpriced tokens" } }
            }
        }
    }
}

/// An agent keeps its own colour, unless a larger layer has it.
fn keys(view: &View, stack: Dimension, layers: &[Layer]) -> Vec<Key> {
    let (projects, mut free) = (ProjectNames::among(view.usage.keys(stack)), Vec::from(COLOURS));
    let key = |layer: &Layer| {
        let (name, agent) = match &layer.key {
            LayerKey::Named(key) => {
                (view.engine.key_name(stack, key, &projects).into(), (stack == Dimension::Agent).then_some(key))
            }
            LayerKey::Unknown => ("unknown".into(), None),
            LayerKey::Others(count) => (format!("{count} others"), None),
        };
        let own = agent.and_then(|agent| free.iter().position(|colour| *colour == view.badges.colour(agent)));
        let is_grey = free.is_empty() || matches!(layer.key, LayerKey::Others(_));
        let colour = if is_grey { "other" } else { free.remove(own.unwrap_or(0)) };
        let mark = agent
            .map_or_else(|| html! { span.swatch.(colour) {} }, |agent| view.badges.draw(&view.engine, agent, colour));
        Key { name, colour, mark }
    };
    layers.iter().map(key).collect()
}

fn stacked(bar: &Bar, keys: &[Key], measure: Measure, scale: &Scale) -> Markup {
    let sizes = bar.layers.iter().map(|sums| measure.of(sums));
    let spans = sizes.scan(0.0, |below, size| Some((std::mem::replace(below, *below + size), *below)));
    html! {
        svg aria-hidden="true" {
            @for ((foot, top), key) in spans.zip(keys).filter(|((foot, top), _)| top > foot) {
                rect.(key.colour) width="100%" y=(widgets::percent(scale.depth(top)))
                    height=(widgets::percent(scale.depth(foot) - scale.depth(top))) {}
                // Without it, layers would differ by colour alone.
                @if foot > 0.0 { @let y = widgets::percent(scale.depth(foot)); line x2="100%" y1=(y) y2=(y) {} }
            }
        }
    }
}

fn tip(view: &View, unit: Unit, Bar { period, layers }: &Bar, keys: &[Key], measure: Measure) -> Markup {
    let name = view.engine.period_name(unit, &period.time);
    html! {
        span.tip {
            span.total { span { (name) } b { (size(measure, &period.sums)) } }
            @for (sums, key) in layers.iter().zip(keys).rev().filter(|(sums, _)| sums.span.is_some()) {
                span { (key.mark) span.line { (key.name) } b { (size(measure, sums)) } }
            }
        }
    }
}
