//! The table that drills down.

use pawtrail_engine::report::{Dimension, Measure, Sums};
use pawtrail_engine::text;
use ratatui::crossterm::event::KeyCode::{self, Char};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{Pane, Request, draw_nothing};
use crate::canvas::{Canvas, Cut, meter, span};
use crate::chrome::Hint;
use crate::input::{Input, letter};
use crate::list::{Column, List, Row};
use crate::scope::Narrowing;
use crate::theme::{ACCENT, CAUTION, PLAIN, QUIET};
use crate::view::{self, View};

const PERIODS: [Dimension; 4] = [Dimension::Hour, Dimension::Day, Dimension::Week, Dimension::Month];
const METER_WIDTH: usize = 12;

/// `None` for calls whose records do not say, which no filter names.
type Key = Option<Narrowing>;

pub struct Place {
    by: Dimension,
    chosen: Option<Key>,
}

impl Place {
    pub fn top_of(by: Dimension) -> Self {
        Self { by, chosen: None }
    }
}

pub struct Usage {
    by: Dimension,
    dimensions: Vec<Dimension>,
    /// Periods go by date unless this is set, and all else by size.
    sorts_periods: bool,
    measure: Option<Measure>,
    list: List<Key>,
    to_choose: Option<Key>,
}

impl Default for Usage {
    fn default() -> Self {
        let (dimensions, list) = Default::default();
        Self { by: Dimension::Day, dimensions, sorts_periods: false, measure: None, list, to_choose: None }
    }
}

/// What a row of `by` is broken down by: the next thing that is not settled already.
pub fn below(by: Dimension, view: &View) -> Dimension {
    let is_open =
        |next: &Dimension| !view.scope.steps.iter().any(|it| matches!(it, Narrowing::Key(of, _) if of == next));
    let later: &[_] = match by {
        Dimension::Week | Dimension::Month => &[Dimension::Day],
        Dimension::Agent => &[Dimension::Model, Dimension::Project],
        Dimension::Project => &[],
        _ => &[Dimension::Project],
    };
    later.iter().copied().find(is_open).unwrap_or(Dimension::Session)
}

pub fn key_of(by: Dimension, key: Option<&str>) -> Key {
    key.or((by == Dimension::Model).then_some("unknown")).map(|key| Narrowing::Key(by, key.into()))
}

pub fn drill(by: Dimension, key: &Key, view: &View) -> Request {
    match key {
        Some(step) => Request::Narrow(step.clone(), below(by, view)),
        None => Request::Say(format!("These calls name no {by}, so they cannot be picked out by one.")),
    }
}

impl Usage {
    pub fn place(&self) -> Place {
        Place { by: self.by, chosen: self.list.chosen().cloned() }
    }

    pub fn go(&mut self, Place { by, chosen }: Place) {
        (self.by, self.to_choose, self.list) = (by, chosen, List::default());
    }

    fn measure(&self, view: &View) -> Measure {
        self.measure.unwrap_or(Measure::for_totals(&view.totals().0))
    }
}

fn cells(name: Line<'static>, sums: &Sums, share: Line<'static>) -> Vec<Line<'static>> {
    let count = |count| if text::lacks_counts(sums) { text::UNKNOWN.into() } else { text::short_count(count) };
    let unpriced = if sums.unpriced_tokens > 0 { text::short_count(sums.unpriced_tokens) } else { String::new() };
    let mut cells = vec![name, text::calls(sums).into()];
    cells.extend(text::bucket_counts(sums.tokens).map(|tokens| Line::from(count(tokens))));
    cells.extend([text::tokens(sums).into(), span(unpriced, CAUTION).into(), view::cost(sums).into(), share]);
    cells
}

impl Pane for Usage {
    fn renew(&mut self, view: &View) {
        self.dimensions = PERIODS.into_iter().chain(view.usage().dimensions(view.filter())).collect();
        let (by, measure, mut report) = (self.by, self.measure(view), view.report(&[self.by]));
        report.rows.reverse();
        if by.unit().is_none() || self.sorts_periods {
            report.rows.sort_by(|left, right| measure.largest_first(&left.sums, &right.sums));
        }
        let largest = report.rows.iter().map(|row| row.sums).min_by(|left, right| measure.largest_first(left, right));
        let rows = report.rows.iter().map(|row| {
            let (key, name) = match by.unit().zip(row.sums.last()) {
                Some((unit, at)) => {
                    let time = view.filter().within(view.engine.calendar.period(unit, at)).time;
                    (Some(Narrowing::Time(time.clone())), view.engine.period_name(unit, &time).into())
                }
                None => (key_of(by, row.key(0)), view.name(by, row.key(0))),
            };
            let colour = row.key(0).filter(|_| by == Dimension::Agent).map_or(ACCENT, |id| view.colour(id));
            let share = meter(measure.share(&row.sums, &largest.unwrap_or_default()), METER_WIDTH, colour);
            Row { key, cells: cells(name, &row.sums, share), below: None }
        });
        let mut columns = vec![Column::name(text::capitalised(by)), Column::figure("Calls", 3)];
        columns.extend(text::BUCKETS.map(|title| Column::figure(title, 4)));
        columns.extend([Column::figure("Tokens", 1), Column::figure("Unpriced", 2), Column::figure("Cost", 0)]);
        columns.push(Column::label(if measure == Measure::Cost { "By cost" } else { "By tokens" }, 5));
        let total = cells(span("Total", PLAIN).into(), &report.totals.sums, Line::default());
        self.list.fill(columns, rows.collect(), Some(total));
        self.to_choose.take().iter().for_each(|key| self.list.choose(key));
    }

    fn draw(&mut self, view: &View, canvas: &mut Canvas, mut area: Rect) {
        area.cut_top((area.height > 12).into());
        view.scope.draw(view, canvas, area.cut_top(1));
        let mut line = area.cut_top(1);
        canvas.left(&mut line, span(" By ", QUIET));
        let choice = |(place, by): (usize, &Dimension)| (by.to_string(), *by == self.by, Input::Choice(place));
        canvas.switch(&mut line, self.dimensions.iter().enumerate().map(choice));
        area.cut_top((area.height > 10).into());
        if self.list.chosen().is_none() {
            return draw_nothing(view, canvas, area);
        }
        let apart = text::figures_apart(&view.totals().0);
        for (name, figure) in apart.into_iter().rev().filter(|_| area.height > 8).collect::<Vec<_>>() {
            canvas.line(area.cut_bottom(1), span(format!(" {name}, apart from these: {figure}"), QUIET));
        }
        self.list.draw(canvas, area);
    }

    fn act(&mut self, view: &View, input: &Input) -> Option<Request> {
        if let Some(by) = input.choice(&self.dimensions, self.by) {
            self.by = by;
        } else if *input == letter('m') {
            self.measure = Some(self.measure(view).other());
        } else if *input == letter('s') {
            self.sorts_periods ^= true;
        } else {
            return self.list.act(input).map(|key| drill(self.by, key, view));
        }
        self.list = List::default();
        self.renew(view);
        None
    }

    fn hints(&self) -> &'static [Hint] {
        const HINTS: &[Hint] = &[
            (KeyCode::Enter, "drill down"),
            (KeyCode::Right, "group"),
            (Char('t'), "time"),
            (Char('m'), "cost/tokens"),
            (Char('s'), "sort"),
        ];
        &HINTS[..HINTS.len() - usize::from(self.by.unit().is_none())]
    }
}
