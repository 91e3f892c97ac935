//! Stacked bars, in eighths of a line.

use std::ops::Range;

use pawtrail_engine::model::Moment;
use pawtrail_engine::report::{Bar, Dimension, LayerKey, Measure, Series};
use pawtrail_engine::text;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use crate::canvas::{Canvas, Cut, span};
use crate::input::Input;
use crate::panes::{Request, usage};
use crate::scope::Narrowing;
use crate::theme::{self, BOLD, CAUTION, CHOSEN, PLAIN, QUIET};
use crate::view::{self, View};

const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
const WIDEST_SLOT: usize = 12;
const WIDE_SLOT: usize = 3;
const WIDEST_LEGEND: usize = 38;
const AXIS_WIDTH: usize = 6;
const GAP: usize = 3;
const LINES_A_TICK: f64 = 3.0;
const UNPRICED_MARK: &str = "+";

pub struct Chart {
    series: Series,
    stack: Dimension,
    measure: Measure,
    /// For each layer.
    keys: Vec<(Line<'static>, Style)>,
    chosen: Option<usize>,
    /// How many bars are out of sight on the right, when not all fit.
    later: usize,
}

impl Chart {
    pub fn of(view: &View, stack: Dimension, measure: Measure, chosen: Option<Range<Moment>>) -> Self {
        let series = view.usage().series(stack, measure, view.filter(), &view.engine.calendar, view.engine.now);
        let keys = series.layers.iter().enumerate().map(|(place, layer)| match &layer.key {
            LayerKey::Named(id) if stack == Dimension::Agent => {
                (span(view.engine.agent_label(id), PLAIN).into(), view.colour(id))
            }
            LayerKey::Named(key) => (view.name(stack, Some(key)), theme::series(place)),
            LayerKey::Unknown => (view.name(stack, None), theme::series(place)),
            LayerKey::Others(count) => (format!("{count} others").into(), QUIET),
        });
        let chosen = series.bars.iter().position(|bar| Some(&bar.period.time) == chosen.as_ref());
        Self { keys: keys.collect(), series, stack, measure, chosen, later: 0 }
    }

    fn chosen_bar(&self) -> Option<&Bar> {
        self.series.bars.get(self.chosen?)
    }

    pub fn chosen_time(&self) -> Option<Range<Moment>> {
        self.chosen_bar().map(|bar| bar.period.time.clone())
    }

    /// Right of the last bar, none is chosen.
    pub fn act(&mut self, view: &View, input: &Input) -> Option<Request> {
        let count = self.series.bars.len();
        let wanted = match input {
            Input::Bar(place) if self.chosen != Some(*place) => *place,
            Input::Bar(_) | Input::Key(KeyCode::Enter) => {
                let latest = self.series.bars.iter().rfind(|bar| bar.period.sums.span.is_some());
                let time = self.chosen_bar().or(latest)?.period.time.clone();
                return Some(Request::Narrow(Narrowing::Time(time), usage::below(self.series.unit.into(), view)));
            }
            _ => self.chosen.unwrap_or(count).saturating_add_signed(input.rightwards()?),
        };
        self.chosen = Some(wanted).filter(|wanted| *wanted < count);
        None
    }

    pub fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect, figures: &[Line<'static>]) {
        let title =
            format!("{} by {} and {}", text::capitalised(self.measure), Dimension::from(self.series.unit), self.stack);
        let mut inside = canvas.panel(area, span(title, BOLD));
        let of_bar = self.chosen_bar().map(|bar| {
            let (name, sums) = (view.engine.period_name(self.series.unit, &bar.period.time), &bar.period.sums);
            [span(format!(" {name} "), CHOSEN).into(), span(text::spent(sums, true), BOLD).into()]
        });
        flow(
            canvas,
            inside.cut_top(1),
            of_bar.as_ref().map_or(figures, |lines: &[Line; 2]| &lines[..]).iter().cloned(),
        );

        // The whole span's legend settles the room, so that the bars stay put while one is chosen after another.
        let (whole, legend) = (self.legend(None, canvas.has_colour), self.legend(self.chosen_bar(), canvas.has_colour));
        // It stands beside the bars only if that leaves them wide.
        let legend_width = whole.iter().map(|(name, figure)| name.width() + figure.width() + 4).max();
        let legend_width = legend_width.unwrap_or_default().min(WIDEST_LEGEND);
        let needed = AXIS_WIDTH + legend_width + WIDE_SLOT * self.series.bars.len().max(8);
        if usize::from(inside.width) >= needed && usize::from(inside.height) > whole.len() {
            let mut beside = inside.cut_right(legend_width);
            beside.cut_left(2);
            beside.cut_top(1);
            legend.into_iter().for_each(|(name, figure)| canvas.pair(beside.cut_top(1), name, figure));
        } else if inside.height > 4 {
            let joined = |(mut name, figure): (Line<'static>, Line<'static>)| {
                name.spans.extend([span(" ", PLAIN)].into_iter().chain(figure));
                name
            };
            let width: usize = whole.into_iter().map(|entry| joined(entry).width() + GAP).sum();
            let has_two_lines = width > usize::from(inside.width) + GAP && inside.height > 8;
            let room = inside.cut_bottom(1 + usize::from(has_two_lines));
            flow(canvas, room, legend.into_iter().map(joined));
        }
        if inside.height > 2 {
            self.draw_plot(view, canvas, inside);
        }
    }

    /// With one bar's figures, or else the whole span's.
    fn legend(&self, bar: Option<&Bar>, has_colour: bool) -> Vec<(Line<'static>, Line<'static>)> {
        let entries =
            self.keys.iter().zip(&self.series.layers).enumerate().filter_map(|(place, ((name, style), layer))| {
                let sums = bar.map_or(&layer.sums, |bar| &bar.layers[place]);
                let swatch = span(format!("{} ", if has_colour { "■" } else { theme::shade(place) }), *style);
                let name = Line::from_iter([swatch].into_iter().chain(name.clone()));
                sums.span.map(|_| (name, Line::from(view::size(self.measure, sums))))
            });
        let has_marks = self.series.bars.iter().any(|bar| self.is_marked(bar));
        let mark = Line::from_iter([span(UNPRICED_MARK, CAUTION), span(" has unpriced tokens", QUIET)]);
        entries.chain(has_marks.then(|| (mark, Line::default()))).collect()
    }

    fn is_marked(&self, bar: &Bar) -> bool {
        self.measure == Measure::Cost && bar.period.sums.unpriced_tokens > 0
    }

    fn draw_plot(&mut self, view: &View, canvas: &mut Canvas, mut plot: Rect) {
        let labels = plot.cut_bottom(1);
        // The first line is left for marks.
        let lines = f64::from(plot.height - 1);
        let peak = self.series.bars.iter().map(|bar| self.measure.of(&bar.period.sums)).fold(0.0, f64::max);
        let (per_line, ticks) = scale(peak, lines);
        let ticks: Vec<_> = ticks.map(|(line, size)| (line, span(text::tick(self.measure, size), QUIET))).collect();
        let mut axis = plot.cut_left(ticks.iter().map(|(_, label)| label.width() + 1).max().unwrap_or_default());
        axis.cut_right(1);

        let (count, room) = (self.series.bars.len(), usize::from(plot.width));
        let (shown, slot) = (count.min(room), (room / count.max(1)).clamp(1, WIDEST_SLOT));
        let after_chosen = count - self.chosen.map_or(count, |chosen| chosen + 1);
        self.later = self.later.max((after_chosen + 1).saturating_sub(shown)).min(after_chosen).min(count - shown);
        let first = count - shown - self.later;
        for (line, label) in ticks {
            let y = plot.bottom() - line - 1;
            canvas.right(&mut Rect { y, height: 1, ..axis }, label);
            canvas.line(Rect { y, height: 1, ..plot }, span("_".repeat(shown * slot), QUIET.patch(theme::FAINT)));
        }
        if first > 0 {
            canvas.line(plot, span(format!("← {first} earlier "), QUIET));
        }
        let every = 10usize.div_ceil(slot);
        let pointer = self
            .chosen
            .filter(|_| shown > 0)
            .map(|chosen| plot.x + ((chosen - first) * slot + (slot.max(2) - 2) / 2) as u16);
        for (place, bar) in self.series.bars.iter().enumerate().skip(first).take(shown) {
            let mut column = plot.cut_left(slot);
            canvas.target(Rect { height: column.height + 1, ..column }, Input::Bar(place));
            column.cut_right((slot > 1).into());
            self.draw_bar(canvas, column, bar, per_line);
            let label = span(view.engine.axis_label(self.series.unit, bar.period.time.start), QUIET);
            let own = column.x..column.x + label.width() as u16;
            let is_free = own.end <= labels.right() && pointer.is_none_or(|x| !own.contains(&x));
            if (place - first).is_multiple_of(every) && is_free {
                canvas.line(Rect { x: own.start, width: own.end - own.start, ..labels }, label);
            }
        }
        pointer.into_iter().for_each(|x| canvas.cell(Position::new(x, labels.y), "▲", BOLD));
    }

    fn draw_bar(&self, canvas: &mut Canvas, column: Rect, bar: &Bar, per_line: f64) {
        let sizes = bar.layers.iter().map(|sums| self.measure.of(sums));
        let sums = sizes.scan(0.0, |below, size| Some(*below + size).inspect(|top| *below = *top));
        // Whatever is not nothing has some height.
        let tops: Vec<_> = sums.map(|top| ((top / per_line * 8.0).round() as usize).max((top > 0.0).into())).collect();
        let (height, layer_at) =
            (tops.last().copied().unwrap_or_default(), |eighth| tops.partition_point(|top| *top <= eighth));
        for (line, y) in (column.top()..column.bottom()).rev().enumerate().take(height.div_ceil(8) + 1) {
            let (foot, filled) = (line * 8, height.saturating_sub(line * 8).min(8));
            let (symbol, style) = match filled {
                0 if self.is_marked(bar) => (UNPRICED_MARK, CAUTION),
                0 => break,
                4.. if !canvas.has_colour => (theme::shade(layer_at(foot + filled / 2)), PLAIN),
                8 if layer_at(foot) != layer_at(foot + 7) => {
                    let (lower, upper) = (layer_at(foot), self.keys[layer_at(foot + 7)].1);
                    (EIGHTHS[tops[lower] - foot], Style { bg: upper.fg, ..self.keys[lower].1 })
                }
                // A font's full block often leaves a seam between lines.
                8 => (" ", Style { bg: self.keys[layer_at(foot)].1.fg, ..PLAIN }),
                _ => (EIGHTHS[filled], self.keys[layer_at(foot + filled / 2)].1),
            };
            let (start, count) =
                if filled == 0 { (column.x + column.width.saturating_sub(1) / 2, 1) } else { (column.x, column.width) };
            (start..start + count).for_each(|x| {
                canvas.cell(Position::new(x, y), symbol, style.remove_modifier(theme::FAINT.add_modifier))
            });
        }
    }
}

/// The size of one line, and each round size with the number of lines below it. Ticks fall on whole lines.
fn scale(peak: f64, lines: f64) -> (f64, impl Iterator<Item = (u16, f64)>) {
    let least = if peak > 0.0 { peak / lines * LINES_A_TICK.min(lines) } else { 1.0 };
    let power = 10f64.powf(least.log10().floor());
    let candidates = [0.5, 1.0, 2.0, 2.5, 5.0, 10.0].map(|round| round * power).into_iter();
    let with_lines = candidates.map(|step| (step, (step * lines / peak.max(step / lines)).floor().min(lines)));
    let roomy = with_lines.filter(|(_, apart)| *apart >= (LINES_A_TICK - 1.0).min(lines));
    let (step, apart) =
        roomy.min_by(|left, right| (left.0 / left.1).total_cmp(&(right.0 / right.1))).unwrap_or((least, 1.0));
    let count = if peak > 0.0 { (lines / apart) as u16 } else { 0 };
    (step / apart, (1..=count).map(move |tick| (tick * apart as u16, f64::from(tick) * step)))
}

/// Side by side and line after line, as many as fit whole. The first is always drawn.
fn flow(canvas: &mut Canvas, mut area: Rect, pieces: impl Iterator<Item = Line<'static>>) {
    let mut line = area.cut_top(1);
    for (place, piece) in pieces.enumerate() {
        if place > 0 && piece.width() > line.width.into() {
            if area.is_empty() {
                return canvas.line(line, span("…", QUIET));
            }
            line = area.cut_top(1);
        }
        canvas.left(&mut line, piece);
        line.cut_left(GAP);
    }
}
