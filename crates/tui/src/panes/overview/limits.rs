//! The quotas and budgets: as many as fit in a panel, and all of them on a sheet.

use pawtrail_engine::{Gauge, text};
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::canvas::{Canvas, Cut, meter, span};
use crate::input::letter;
use crate::prose::Prose;
use crate::sheet::Sheet;
use crate::theme::{self, BOLD, CAUTION, PLAIN, QUIET};

#[derive(Default)]
pub struct Limits {
    pub gauges: Vec<Gauge>,
    pub warnings: Vec<String>,
}

impl Limits {
    pub fn draw(&self, canvas: &mut Canvas, panel: Rect) {
        let hidden = self.gauges.len().saturating_sub(panel.height.saturating_sub(2).into());
        let title = if hidden > 0 { format!("Limits, and {hidden} more") } else { "Limits".into() };
        let mut inside = canvas.panel(panel, span(title, BOLD));
        canvas.target(panel, letter('L'));
        if self.gauges.is_empty() && self.warnings.is_empty() {
            return canvas.lines(inside, Prose::new(text::NO_LIMITS, QUIET).wrapped(inside.width.into()));
        }
        let details = usize::from(inside.height).saturating_sub(self.gauges.len() + self.warnings.len());
        let widest = self.gauges.iter().map(|gauge| span(&gauge.label, PLAIN).width()).max().unwrap_or_default();
        let meter_width = usize::from(inside.width).saturating_sub(widest + 6).min(24);
        for (place, gauge) in self.gauges.iter().enumerate() {
            let (percent, style) = (gauge.used_percent.filter(|_| meter_width > 3), style(gauge));
            let mut figure = percent.map(|it| meter(it / 100.0, meter_width, style)).unwrap_or_default();
            figure.push_span(span(format!("{:>5}", gauge.percent()), style.patch(BOLD)));
            canvas.pair(inside.cut_top(1), span(&gauge.label, PLAIN), figure);
            canvas.line(inside.cut_top((place < details).into()), span(detail(gauge), QUIET));
        }
        canvas.lines(inside, self.warnings.iter().map(|warning| span(text::sentence(warning), CAUTION).into()));
    }

    pub fn in_full(&self) -> Sheet {
        let gauge = |gauge: &Gauge| {
            let heading = format!("{}: {}", gauge.label, gauge.percent());
            [Prose::new(&heading, style(gauge).patch(BOLD)), Prose::new(&detail(gauge), PLAIN)]
        };
        let warnings = self.warnings.iter().map(|warning| Prose::new(&text::sentence(warning), CAUTION));
        let none = self.gauges.is_empty().then(|| Prose::new(text::NO_LIMITS, PLAIN));
        Sheet::new("Limits", self.gauges.iter().flat_map(gauge).chain(warnings).chain(none).collect())
    }
}

fn style(gauge: &Gauge) -> Style {
    gauge.used_percent.map_or(QUIET, |_| theme::of_level(gauge.level))
}

fn detail(Gauge { cost_summary, detail, .. }: &Gauge) -> String {
    cost_summary.as_ref().map_or_else(|| format!("  {detail}"), |cost| format!("  {cost}; {detail}"))
}
