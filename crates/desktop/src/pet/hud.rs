//! Hearts on the left of the pet, and its level on the right.

use std::f32::consts::{PI, TAU};
use std::time::{Duration, Instant};

use eframe::egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, Ui, Vec2, pos2, vec2};
use pawtrail_engine::live::{Health, Rpg};

use crate::theme::{self, BLUE, CARD, EDGE, RED, TEXT, YELLOW};

const CELEBRATION: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Hud {
    level: Option<u8>,
    rose_at: Option<Instant>,
}

impl Hud {
    pub fn paint(&mut self, ui: &Ui, stage: Rect, rpg: &Rpg, scale: f32) {
        if self.level.replace(rpg.level).is_some_and(|before| before < rpg.level) {
            self.rose_at = Some(Instant::now());
        }
        let painter = ui.painter();
        let column = Rect::from_min_size(stage.min + vec2(0., 2. * scale), vec2(20., 52.) * scale);
        theme::card(painter, column, EDGE);
        for index in 0..3 {
            let centre = column.center_top() + vec2(0., 11. + 15. * f32::from(index)) * scale;
            heart(painter, centre, 6.5 * scale, rpg.half_hearts.saturating_sub(2 * index));
        }
        if rpg.health == Health::Ghost {
            let meter = Rect::from_min_size(column.left_bottom() + vec2(6., 3.) * scale, vec2(8., 34.) * scale);
            theme::card(painter, meter, EDGE);
            let inside = meter.shrink(2. * scale);
            painter.rect_filled(
                inside.with_min_y(inside.bottom() - inside.height() * rpg.regen_fraction as f32),
                2.,
                BLUE,
            );
        }
        level_ring(painter, stage.right_top() + vec2(-13., 15.) * scale, rpg, scale);
        if let Some(elapsed) = self.rose_at.map(|at| at.elapsed()).filter(|elapsed| *elapsed < CELEBRATION) {
            celebrate(painter, stage, rpg.level, elapsed.as_secs_f32(), scale);
            ui.ctx().request_repaint_after(Duration::from_millis(50));
        }
    }
}

fn heart(painter: &Painter, centre: Pos2, size: f32, halves: u8) {
    // A convex half: the lobe from the notch round to its shoulder, then down to the tip.
    let lobe = (0..=8).map(|step| vec2(0.48, -0.36) + 0.52 * Vec2::angled(PI * (1.12 + 1.12 * step as f32 / 8.)));
    let half: Vec<_> = lobe.chain([vec2(0., 0.9)]).collect();
    for (side, is_full) in [(-1., halves >= 1), (1., halves >= 2)] {
        // The halves overlap a little, or a seam would show between them.
        let points = half.iter().map(|point| centre + vec2(side * (point.x * size - 0.4), point.y * size)).collect();
        painter.add(Shape::convex_polygon(points, if is_full { RED } else { EDGE }, Stroke::NONE));
    }
}

fn level_ring(painter: &Painter, centre: Pos2, rpg: &Rpg, scale: f32) {
    let radius = 10.5 * scale;
    painter.circle_filled(centre, 13. * scale, CARD);
    painter.circle_stroke(centre, radius - scale, Stroke::new(2. * scale, EDGE));
    let along =
        |step: u8| centre + radius * Vec2::angled(TAU * (rpg.level_fraction as f32 * f32::from(step) / 24. - 0.25));
    if rpg.level_fraction > 0.01 {
        painter.line((0..=24).map(along).collect(), Stroke::new(2. * scale, YELLOW));
    }
    let size = if rpg.level < 100 { 12. } else { 9. };
    painter.text(centre, Align2::CENTER_CENTER, rpg.level, FontId::proportional(size * scale), TEXT);
}

fn celebrate(painter: &Painter, stage: Rect, level: u8, seconds: f32, scale: f32) {
    let spread = seconds.fract();
    for (index, colour) in (0..12).zip([YELLOW, RED, BLUE, Color32::WHITE].into_iter().cycle()) {
        let outwards = Vec2::angled(TAU * index as f32 / 12. + seconds.floor());
        let place = stage.center() + outwards * stage.height() * (0.25 + 0.25 * spread);
        painter.circle_filled(place, 4. * scale * (1. - spread), colour);
    }
    let banner = Rect::from_center_size(pos2(stage.center().x, stage.top() + 12. * scale), vec2(76., 22.) * scale);
    theme::card(painter, banner, YELLOW);
    let font = FontId::proportional(13. * scale);
    painter.text(banner.center(), Align2::CENTER_CENTER, format!("Level {level}!"), font, YELLOW);
}
