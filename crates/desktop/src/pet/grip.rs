//! Pressing and dragging a window.
//!
//! Except on X11 the window system does the dragging, and may keep the button's release to itself. So a drag is known by
//! the window moving, and its end by the window resting.

use std::time::{Duration, Instant};

use eframe::egui::{Context, Pos2, ViewportCommand};
use pawtrail_pets::Look;

use crate::platform;

const DRAG_THRESHOLD: f32 = 3.;
const REST: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Grip {
    pressed_at: Option<Pos2>,
    is_carried: bool,
    corner: Option<Pos2>,
    motion: Option<(Instant, Look)>,
}

impl Grip {
    /// Returns the window's corner when a drag has come to rest. `placed` is where we last put it.
    pub fn follow(&mut self, context: &Context, placed: Pos2) -> Option<Pos2> {
        self.drag(context);
        let corner = context.input(|input| input.viewport().outer_rect)?.min;
        let before = self.corner.replace(corner).unwrap_or(corner);
        if corner != before && (self.motion.is_some() || corner.distance(placed) > 1.) {
            let heading = match self.motion {
                Some((_, heading)) if corner.x == before.x => heading,
                _ if corner.x < before.x => Look::DraggedLeft,
                _ => Look::DraggedRight,
            };
            self.motion = Some((Instant::now(), heading));
        }
        if self.motion.is_some() {
            context.request_repaint_after(REST);
        }
        self.motion.take_if(|(moved_at, _)| !self.is_carried && moved_at.elapsed() >= REST).map(|_| corner)
    }

    fn drag(&mut self, context: &Context) {
        let pointer = context.input(|input| input.pointer.clone());
        if pointer.primary_pressed() {
            self.pressed_at = pointer.press_origin();
        }
        let Some(origin) = self.pressed_at else { return };
        let has_left = pointer.latest_pos().is_none_or(|now| now.distance(origin) > DRAG_THRESHOLD);
        self.is_carried |= pointer.primary_down() && has_left;
        let mut is_over = !pointer.primary_down();
        // An event's own position will not do: it is measured from a window that has moved since.
        match self.is_carried.then(platform::pointer) {
            Some(Some((on_screen, is_down))) => {
                // eframe can lose the release, and the pet would then stick to the pointer.
                is_over |= !is_down;
                let corner = on_screen / context.pixels_per_point() - origin.to_vec2();
                if Some(corner) != self.corner {
                    context.send_viewport_cmd(ViewportCommand::OuterPosition(corner));
                }
            }
            // eframe ignores the command until the click has brought the window the focus.
            Some(None) if context.input(|input| input.viewport().focused == Some(true)) => {
                context.send_viewport_cmd(ViewportCommand::StartDrag);
                is_over = true;
            }
            _ => {}
        }
        if is_over {
            (self.pressed_at, self.is_carried) = (None, false);
        }
    }

    pub fn is_moving(&self) -> bool {
        self.motion.is_some()
    }

    pub fn look(&self) -> Option<Look> {
        self.motion.map(|(_, heading)| heading).or(self.pressed_at.map(|_| Look::Held))
    }
}
