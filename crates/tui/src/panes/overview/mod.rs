//! First how things stand now, and then the span of time that is chosen.

mod chart;
mod limits;
mod now;

use pawtrail_engine::report::{Dimension, Measure, Row};
use pawtrail_engine::text;
use ratatui::crossterm::event::KeyCode::{self, Char};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use self::chart::Chart;
use self::now::Now;
use super::{Pane, Request, draw_nothing, usage};
use crate::canvas::{Canvas, Cut, meter, span};
use crate::chrome::Hint;
use crate::input::{Input, cycled};
use crate::scope::Narrowing;
use crate::theme::{ACCENT, BOLD, PLAIN, QUIET};
use crate::view::{self, View};

const TOP: usize = 5;
/// The breakdowns are drawn only where the chart keeps so many lines, and each has so many columns.
const CHART_LINES: usize = 12;
const BREAKDOWN_WIDTH: u16 = 34;

struct Share {
    by: Dimension,
    key: Option<Narrowing>,
    name: Line<'static>,
    size: Span<'static>,
    share: f64,
}

#[derive(Default)]
pub struct Overview {
    /// `None` until the user has chosen.
    measure: Option<Measure>,
    stack: Option<Dimension>,
    now: Now,
    /// The scan that `now` is of.
    version: u64,
    figures: Vec<Line<'static>>,
    chart: Option<Chart>,
    /// The largest few of each dimension.
    shares: Vec<Share>,
}

impl Overview {
    fn measure(&self, view: &View) -> Measure {
        self.measure.unwrap_or(Measure::for_totals(&view.totals().0))
    }

    fn stack(&self) -> Dimension {
        self.stack.unwrap_or(Dimension::Agent)
    }

    fn draw_shares(&self, canvas: &mut Canvas, area: &mut Rect) {
        let numbered: Vec<_> = self.shares.iter().enumerate().collect();
        let groups = numbered.chunk_by(|(_, left), (_, right)| left.by == right.by);
        let groups: Vec<_> = groups.take((area.width / BREAKDOWN_WIDTH).into()).collect();
        let height = groups.iter().map(|group| group.len() + 2).max().unwrap_or_default();
        if usize::from(area.height) < CHART_LINES + height {
            return;
        }
        let panels = Layout::horizontal(vec![Constraint::Fill(1); groups.len()]).split(area.cut_bottom(height));
        for (group, panel) in groups.into_iter().zip(panels.iter()) {
            let mut inside = canvas.panel(*panel, span(format!("Top {}s", group[0].1.by), BOLD));
            let widest = group.iter().map(|(_, share)| share.size.width()).max().unwrap_or_default();
            for (place, share) in group {
                let mut line = inside.cut_top(1);
                canvas.target(line, Input::Row(*place));
                let meter = meter(share.share, usize::from(line.width) / 5, ACCENT);
                canvas.right(&mut line.cut_right(widest + 1), share.size.clone());
                canvas.pair(line, share.name.clone(), meter);
            }
        }
    }
}

/// The scope's totals, the most telling first.
fn figures(view: &View, measure: Measure) -> Vec<Line<'static>> {
    let (sums, engine) = (&view.totals().0, &view.engine);
    let figure = |figure: Span<'static>, name: &str| Line::from_iter([figure.patch_style(BOLD), span(name, QUIET)]);
    let mut figures = vec![figure(view::cost(sums), ""), figure(span(text::tokens(sums), PLAIN), " tokens")];
    if let Some(earlier) = view.usage().period_before(view.filter(), &engine.calendar, engine.now) {
        let change = measure.change(&earlier.sums, sums).map(|change| text::change(change) + " ").unwrap_or_default();
        let against =
            format!("vs {}, {}", view::size(measure, &earlier.sums).content, engine.days_until(&earlier.time));
        figures.insert(if measure == Measure::Cost { 1 } else { 2 }, figure(span(change, PLAIN), &against));
    }
    figures.push(figure(span(text::calls(sums), PLAIN), " calls"));
    let apart = text::figures_apart(sums).into_iter();
    figures.extend(apart.map(|(name, amount)| figure(span(amount, PLAIN), &format!(" {}", name.to_lowercase()))));
    figures
}

fn shares(view: &View, totals: &Row, by: Dimension, measure: Measure) -> Vec<Share> {
    let mut parts = view.usage().split(totals, by, view.filter(), &view.engine.calendar);
    parts.sort_by(|left, right| measure.largest_first(&left.1, &right.1));
    let shares = parts.iter().take(TOP).map(|(key, sums)| Share {
        by,
        key: usage::key_of(by, key.as_deref()),
        name: view.name(by, key.as_deref()),
        size: view::size(measure, sums),
        share: measure.share(sums, &totals.sums),
    });
    shares.collect()
}

impl Pane for Overview {
    fn renew(&mut self, view: &View) {
        let (measure, chosen) = (self.measure(view), self.chart.as_ref().and_then(Chart::chosen_time));
        if std::mem::replace(&mut self.version, view.current.version) != view.current.version {
            self.now = Now::of(view);
        }
        self.figures = figures(view, measure);
        self.chart = view.totals().0.span.map(|_| Chart::of(view, self.stack(), measure, chosen));
        // The chart's legend already breaks it down by what it is stacked by.
        let others = view.usage().dimensions(view.filter()).into_iter().filter(|by| *by != self.stack());
        let totals = view.report(&[]).totals;
        self.shares = others.flat_map(|by| shares(view, &totals, by, measure)).collect();
    }

    fn draw(&mut self, view: &View, canvas: &mut Canvas, mut area: Rect) {
        if view.current.snapshot.is_empty() {
            return draw_nothing(view, canvas, area);
        }
        self.now.draw(view, canvas, &mut area);
        view.scope.draw(view, canvas, area.cut_top(1));
        self.draw_shares(canvas, &mut area);
        match &mut self.chart {
            Some(chart) => chart.draw(view, canvas, area, &self.figures),
            None => draw_nothing(view, canvas, area),
        }
    }

    fn act(&mut self, view: &View, input: &Input) -> Option<Request> {
        match input {
            Input::Key(Char('m')) => self.measure = Some(self.measure(view).other()),
            Input::Key(Char('s')) => {
                self.stack = Some(cycled(&view.usage().dimensions(view.filter()), self.stack(), 1))
            }
            Input::Key(Char('L')) => return Some(Request::Show(self.now.limits.in_full())),
            Input::Row(place) => return self.shares.get(*place).map(|share| usage::drill(share.by, &share.key, view)),
            _ => return self.chart.as_mut()?.act(view, input),
        }
        self.renew(view);
        None
    }

    fn hints(&self) -> &'static [Hint] {
        &[
            (Char('t'), "time"),
            (KeyCode::Right, "bar"),
            (KeyCode::Enter, "drill down"),
            (Char('m'), "cost/tokens"),
            (Char('s'), "stack"),
            (Char('L'), "limits"),
        ]
    }
}
