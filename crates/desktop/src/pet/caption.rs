//! The card of badges: under a pet, or all that a minimalist strip is.

use eframe::egui::{Color32, Rect, Ui, Vec2, vec2};
use pawtrail_engine::live::{Customization, Mood, State, Window, origin_label, timer_text};

use crate::theme::{self, EDGE, FAINT, RED, TEXT, VIOLET, YELLOW};

const ROW: f32 = 15.;
const PADDING: Vec2 = vec2(8., 4.);
pub const STRIP_SCALES: [f64; 4] =
    [*Customization::BADGE_SCALES.start(), 0.875, 1., *Customization::BADGE_SCALES.end()];
const STRIP_WIDTH: f32 = 220.;
/// A strip has the room for larger type than a pet's card.
const STRIP_ZOOM: f32 = 1.1;

pub fn height(window: &Window, scale: f32) -> f32 {
    let rows = if window.ticket.is_some() { 3. } else { 2. };
    ((rows * ROW + 2. * PADDING.y) * scale).round()
}

pub fn strip_size(window: &Window, badge_scale: f64) -> Vec2 {
    let scale = badge_scale as f32;
    vec2((STRIP_WIDTH * scale).round(), height(window, scale * STRIP_ZOOM))
}

pub fn agent(window: &Window) -> &str {
    window.chip.as_deref().unwrap_or_else(|| origin_label(&window.slice.key.origin))
}

pub fn name(window: &Window) -> String {
    let agent = agent(window);
    if window.label == agent { window.label.clone() } else { format!("{agent} · {}", window.label) }
}

pub fn paint(ui: &Ui, rect: Rect, window: &Window) {
    let scale = rect.height() / height(window, 1.);
    let colour = match window.mood {
        Mood::Calm => theme::of_state(window.state),
        Mood::Impatient => YELLOW,
        Mood::Frustrated => RED,
    };
    theme::card(ui.painter(), rect, if window.bubble.is_some() { colour } else { EDGE });
    let inside = rect.shrink2(PADDING * scale);
    let row =
        |index: f32| Rect::from_min_size(inside.min + vec2(0., index * ROW * scale), vec2(inside.width(), ROW * scale));

    let timer = window.turn_millis.map(timer_text).unwrap_or_default();
    ui.painter().circle_filled(row(0.).left_center() + vec2(3.5 * scale, 0.), 3.5 * scale, colour);
    let after_dot = row(0.).with_min_x(inside.left() + 11. * scale);
    write_row(ui, after_dot, (window.badge, colour), (&timer, FAINT), 12.5 * scale);
    let label = if window.label == agent(window) { "" } else { &window.label };
    write_row(ui, row(1.), (label, TEXT), (agent(window), FAINT), 11.5 * scale);
    if let Some(ticket) = &window.ticket {
        let gate = ticket.last_gate.parse().map_or(ticket.last_gate.as_str(), |gate: State| gate.label());
        write_row(ui, row(2.), (&ticket.id, VIOLET), (gate, VIOLET), 11.5 * scale);
    }
}

/// The right text gives way to the left one, down to half of the row. Alone, it moves to the left.
fn write_row(ui: &Ui, row: Rect, left: (&str, Color32), right: (&str, Color32), size: f32) {
    let fit = |(words, colour): (&str, Color32), width: f32| theme::fitted(ui.ctx(), words, size, colour, width, 1);
    let (left, right) = if left.0.is_empty() { (right, left) } else { (left, right) };
    let room = row.width() - size / 2.;
    let right = fit(right, (room - fit(left, room).size().x).max(room / 2.));
    let left = fit(left, room - right.size().x);
    ui.painter().galley(row.left_center() - vec2(0., left.size().y / 2.), left, TEXT);
    ui.painter().galley(row.right_center() - right.size() * vec2(1., 0.5), right, TEXT);
}
