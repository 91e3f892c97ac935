//! What am I spending, how near is my limit, and who waits for me? No filter changes these.

use pawtrail_engine::report::Filter;
use pawtrail_engine::{Level, text};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::canvas::{Canvas, Cut, meter, span};
use crate::input::Input;
use crate::panes::Tab;
use crate::prose::Prose;
use crate::theme::{self, BOLD, CAUTION, PLAIN, QUIET};
use crate::view::{self, View};

/// On a narrower screen the three stand above each other.
const SIDE_BY_SIDE: u16 = 72;

struct Gauge {
    label: String,
    percent: Option<f64>,
    level: Level,
    detail: String,
}

#[derive(Default)]
pub struct Now {
    spending: Vec<(Span<'static>, Span<'static>)>,
    /// The most pressing first.
    gauges: Vec<Gauge>,
    warnings: Vec<String>,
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
            (
                span(format!("On {} plans", text::dollars(plan.price)), PLAIN),
                span(text::dollars(plan.list_value), PLAIN),
            )
        }));

        let quotas = overview.limits.quotas.into_iter();
        let quotas =
            quotas.map(|it| Gauge { label: it.label, percent: it.used_percent, level: it.level, detail: it.detail });
        let budgets = overview.limits.budgets.into_iter().map(|it| Gauge {
            label: it.label,
            percent: it.used_percent,
            level: it.level,
            detail: format!("{}; {}", it.cost_summary, it.detail),
        });
        let mut gauges: Vec<_> = quotas.chain(budgets).collect();
        gauges.sort_by_key(|gauge| std::cmp::Reverse(gauge.level));
        Self { spending, gauges, warnings: overview.limits.warnings }
    }

    /// Off the top of `area`.
    pub fn draw(&self, view: &View, canvas: &mut Canvas, area: &mut Rect) {
        let [spending, limits, live] = if area.width >= SIDE_BY_SIDE {
            let wanted = [self.spending.len(), 2 * self.gauges.len() + self.warnings.len(), 2 * view.live.len()];
            let lines = wanted.into_iter().max().unwrap_or_default().min((area.height / 5).max(4).into());
            let widths = [Constraint::Length((area.width / 5).max(25)), Constraint::Fill(5), Constraint::Fill(4)];
            Layout::horizontal(widths).areas(area.cut_top(lines + 2))
        } else {
            [3, self.gauges.len().min(2), view.live.len().min(2)].map(|lines| area.cut_top(lines + 2 * lines.min(1)))
        };
        let mut inside = canvas.panel(spending, span("Spent", BOLD));
        canvas.target(spending, Input::Tab(Tab::Usage));
        self.spending.iter().for_each(|(name, figure)| canvas.pair(inside.cut_top(1), name.clone(), figure.clone()));
        self.draw_limits(canvas, limits);
        draw_live(view, canvas, live);
    }

    fn draw_limits(&self, canvas: &mut Canvas, panel: Rect) {
        let hidden = self.gauges.len().saturating_sub(panel.height.saturating_sub(2).into());
        let title = if hidden > 0 { format!("Limits, and {hidden} more") } else { "Limits".into() };
        let mut inside = canvas.panel(panel, span(title, BOLD));
        canvas.target(panel, crate::input::letter('L'));
        if self.gauges.is_empty() && self.warnings.is_empty() {
            return canvas.lines(inside, Prose::new(text::NO_LIMITS, QUIET).wrapped(inside.width.into()));
        }
        let details = usize::from(inside.height).saturating_sub(self.gauges.len() + self.warnings.len());
        let widest = self.gauges.iter().map(|gauge| span(&gauge.label, PLAIN).width()).max().unwrap_or_default();
        let meter_width = usize::from(inside.width).saturating_sub(widest + 6).min(24);
        for (place, Gauge { label, percent, level, detail }) in self.gauges.iter().enumerate() {
            let style = percent.map_or(QUIET, |_| theme::of_level(*level));
            let mut figure =
                percent.filter(|_| meter_width > 3).map(|it| meter(it / 100.0, meter_width, style)).unwrap_or_default();
            figure.push_span(span(
                format!("{:>5}", percent.map_or(text::UNKNOWN.into(), text::percent)),
                style.patch(BOLD),
            ));
            canvas.pair(inside.cut_top(1), span(label, PLAIN), figure);
            canvas.line(inside.cut_top((place < details).into()), span(format!("  {detail}"), QUIET));
        }
        canvas.lines(inside, self.warnings.iter().map(|warning| span(text::sentence(warning), CAUTION).into()));
    }

    /// Every limit in full, however small the screen.
    pub fn all_limits(&self) -> Vec<Prose> {
        let gauge = |Gauge { label, percent, level, detail }: &Gauge| {
            let used = percent.map_or(text::UNKNOWN.into(), text::percent);
            let style = percent.map_or(PLAIN, |_| theme::of_level(*level));
            [Prose::new(&format!("{label}: {used}"), style.patch(BOLD)), Prose::new(&format!("  {detail}"), PLAIN)]
        };
        let warnings = self.warnings.iter().map(|warning| Prose::new(&text::sentence(warning), CAUTION));
        let none = self.gauges.is_empty().then(|| Prose::new(text::NO_LIMITS, PLAIN));
        self.gauges.iter().flat_map(gauge).chain(warnings).chain(none).collect()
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
