//! What am I spending, how near is my limit, and who waits for me? No filter changes these.

use pawtrail_engine::report::Filter;
use pawtrail_engine::text;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::limits::Limits;
use crate::canvas::{Canvas, Cut, span};
use crate::input::Input;
use crate::panes::Tab;
use crate::theme::{self, BOLD, CAUTION, PLAIN, QUIET};
use crate::view::{self, View};

/// On a narrower screen the three stand above each other.
const SIDE_BY_SIDE: u16 = 72;

#[derive(Default)]
pub struct Now {
    spending: Vec<(Span<'static>, Span<'static>)>,
    pub limits: Limits,
}

impl Now {
    pub fn of(view: &View) -> Self {
        let engine = view.unfiltered();
        let overview = engine.overview(&view.current.snapshot);
        let projection = view.usage().month_projection(&Filter::default(), &engine.calendar, engine.now);
        let projection =
            projection.map_or(span("too early", QUIET), |usd| span(format!("≈ {}", text::about_dollars(usd)), PLAIN));
        let mut spending = vec![
            (span("Today", BOLD), view::cost(&overview.today.sums).patch_style(BOLD)),
            (span("This week", PLAIN), view::cost(&overview.week.sums)),
            (span("This month", PLAIN), view::cost(&overview.month.sums)),
            (span("Month's end", PLAIN), projection),
            (span("All time", PLAIN), view::cost(&overview.all_time.sums)),
        ];
        spending.extend(overview.plan.map(|plan| {
            (span(format!("On {} plans", text::dollars(plan.price)), PLAIN), span(plan.list_value.to_string(), PLAIN))
        }));
        Self { spending, limits: Limits { gauges: overview.limits.gauges(), warnings: overview.limits.warnings } }
    }

    /// Off the top of `area`.
    pub fn draw(&self, view: &View, canvas: &mut Canvas, area: &mut Rect) {
        let Limits { gauges, warnings } = &self.limits;
        let [spending, limits, live] = if area.width >= SIDE_BY_SIDE {
            let wanted = [self.spending.len(), 2 * gauges.len() + warnings.len(), 2 * view.live.len()];
            let lines = wanted.into_iter().max().unwrap_or_default().min((area.height / 5).max(4).into());
            let widths = [Constraint::Length((area.width / 5).max(25)), Constraint::Fill(5), Constraint::Fill(4)];
            Layout::horizontal(widths).areas(area.cut_top(lines + 2))
        } else {
            [3, gauges.len().min(2), view.live.len().min(2)].map(|lines| area.cut_top(lines + 2 * lines.min(1)))
        };
        let mut inside = canvas.panel(spending, span("Spent", BOLD));
        canvas.target(spending, Input::Tab(Tab::Usage));
        self.spending.iter().for_each(|(name, figure)| canvas.pair(inside.cut_top(1), name.clone(), figure.clone()));
        self.limits.draw(canvas, limits);
        draw_live(view, canvas, live);
    }
}

fn draw_live(view: &View, canvas: &mut Canvas, panel: Rect) {
    let title = match view.live.iter().filter(|session| session.needs_user).count() {
        0 => span("Live", BOLD),
        waiting => span(format!("{waiting} waiting for you"), CAUTION.patch(BOLD)),
    };
    let mut inside = canvas.panel(panel, title);
    canvas.target(panel, Input::Tab(Tab::Live));
    if view.live.is_empty() {
        canvas.line(inside, span("No agent is at work.", QUIET));
    }
    let details = usize::from(inside.height).saturating_sub(view.live.len());
    for (place, session) in view.live.iter().enumerate().take(inside.height.into()) {
        let lasted = session.since.map(|since| text::duration(view.engine.now.millis() - since.millis()));
        let name = Line::from_iter([span("● ", theme::of_session(session)), span(session.name(), PLAIN)]);
        canvas.pair(inside.cut_top(1), name, span(lasted.unwrap_or_default(), QUIET));
        let about = [Some(session.agent_label.clone()), session.waits_for()];
        let about: String = about.into_iter().rev().flatten().map(|it| format!(" · {it}")).collect();
        let state = span(format!("  {}", session.state_label()), theme::of_session(session));
        canvas.line(inside.cut_top((place < details).into()), Line::from_iter([state, span(about, QUIET)]));
    }
}
