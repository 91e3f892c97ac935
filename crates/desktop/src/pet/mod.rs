//! The window of one pet, or of one strip. A pet's window is exactly its saved frame, badges included.

pub mod caption;
mod grip;
mod hud;
pub mod sprite;

use std::time::{Duration, Instant};

use eframe::egui::{Rect, Ui, Vec2, vec2};
use pawtrail_engine::live::{Frame, Window};
use pawtrail_pets::{Look, Tint};

use self::grip::Grip;
use self::hud::Hud;
use self::sprite::{Role, Sprite};
use crate::action::{Action, Actions, Change};
use crate::model::Model;
use crate::screens::Screens;
use crate::theme::RAISED;

const USUAL_SIDE: f32 = 160.;
const TOOLTIP_DELAY: Duration = Duration::from_millis(600);

pub struct PetWindow {
    pub rect: Rect,
    /// Where the window system was last told to put it. Telling it of a drag would pull the window back.
    pub requested: Rect,
    pub shows_tooltip: bool,
    /// What `rect` was worked out from, so that it changes only when they do.
    basis: (Option<Frame>, Option<Vec2>),
    grip: Grip,
    sprite: Sprite,
    hud: Hud,
    hovered_since: Option<Instant>,
}

fn own_size(window: &Window, model: &Model) -> Option<Vec2> {
    window.is_strip.then(|| caption::strip_size(window, model.view.customization.badge_scale))
}

impl PetWindow {
    pub fn new(window: &Window, model: &Model, screens: &Screens, taken: &[Rect]) -> Self {
        let size = own_size(window, model);
        let rect = window.frame.map_or_else(|| screens.vacancy(size, taken), |frame| screens.place(frame, size));
        Self {
            rect,
            requested: rect,
            shows_tooltip: false,
            basis: (window.frame, size),
            grip: Grip::default(),
            sprite: Sprite::default(),
            hud: Hud::default(),
            hovered_since: None,
        }
    }

    /// Follows a change to the saved frame, the mode or the screens. Returns whether the window has to move.
    pub fn settle(&mut self, window: &Window, model: &Model, screens: &Screens, screens_changed: bool) -> bool {
        let basis = (window.frame, own_size(window, model));
        if self.grip.is_moving() || (basis == self.basis && !screens_changed) {
            return false;
        }
        self.basis = basis;
        let rect = screens.place(window.frame.unwrap_or_else(|| self.frame(screens)), basis.1);
        let has_moved = std::mem::replace(&mut self.rect, rect) != rect;
        if has_moved {
            self.requested = rect;
        }
        has_moved
    }

    pub fn frame(&self, screens: &Screens) -> Frame {
        let Frame { width, height, .. } = self.basis.0.unwrap_or_else(|| screens.default_frame());
        screens.frame(self.rect, vec2(width as f32, height as f32))
    }

    pub fn is_moving(&self) -> bool {
        self.grip.is_moving()
    }

    pub fn ui(&mut self, ui: &Ui, window: &Window, model: &Model, screens: &Screens, actions: &mut Actions) {
        let was_moving = self.is_moving();
        if let Some(corner) = self.grip.follow(ui.ctx(), self.rect.min) {
            self.rect = Rect::from_min_size(corner, self.rect.size());
            actions.push(Change::Place(window.key.clone(), self.frame(screens)));
        } else if self.is_moving() != was_moving {
            actions.push(Action::Rearrange);
        }
        let whole = ui.max_rect();
        let card = if window.is_strip { whole } else { self.paint_pet(ui, whole, window, model) };
        caption::paint(ui, card, window);

        let pointer = ui.input(|input| input.pointer.clone());
        if pointer.secondary_released() {
            actions.push(Action::OpenMenu(window.key.clone()));
        } else if pointer.primary_pressed() {
            actions.push(Action::CloseMenu);
        }
        if ui.input(|input| input.viewport().close_requested()) {
            actions.push(Change::Hide(window.key.clone()));
        }
        let is_hovered = pointer.latest_pos().is_some_and(|place| card.contains(place)) && self.grip.look().is_none();
        self.follow_hover(ui, is_hovered, actions);
    }

    /// Returns the room that is left for the caption.
    fn paint_pet(&mut self, ui: &Ui, whole: Rect, window: &Window, model: &Model) -> Rect {
        if model.preferences.is_opaque {
            ui.painter().rect_filled(whole, 0., RAISED);
        }
        let scale = (whole.size().min_elem() / USUAL_SIDE).clamp(0.8, 1.25);
        let (stage, card) = whole.split_top_bottom_at_y(whole.bottom() - caption::height(window, scale));
        let rpg = model.view.rpg.as_ref();
        if let Some(pet) = model.cast.get(window.pet.as_deref()) {
            let looks = self.grip.look().into_iter().chain(Look::of(window, rpg)).collect();
            let role = Role { looks, tint: Tint::of(&model.view), is_still: model.preferences.is_still };
            self.sprite.paint(ui, stage, pet, role);
        }
        if let Some(rpg) = rpg.filter(|_| window.has_hud) {
            self.hud.paint(ui, stage, rpg, scale);
        }
        card
    }

    fn follow_hover(&mut self, ui: &Ui, is_hovered: bool, actions: &mut Actions) {
        self.hovered_since = is_hovered.then(|| self.hovered_since.unwrap_or_else(Instant::now));
        let wait = self.hovered_since.map(|since| TOOLTIP_DELAY.saturating_sub(since.elapsed()));
        if let Some(wait) = wait.filter(|wait| !wait.is_zero()) {
            ui.ctx().request_repaint_after(wait);
        }
        let is_due = wait == Some(Duration::ZERO);
        if std::mem::replace(&mut self.shows_tooltip, is_due) != is_due {
            actions.push(Action::Rearrange);
        }
    }
}
