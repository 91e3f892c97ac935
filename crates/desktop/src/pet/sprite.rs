//! Plays a pet's animation. Each frame is drawn and uploaded once, and a repaint is asked for only when one is due.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::emath::GuiRounding;
use eframe::egui::{Color32, ColorImage, Rect, TextureHandle, TextureOptions, Ui, Vec2, pos2};
use pawtrail_pets::{Frame, Look, Pet, Tint};

#[derive(Default)]
pub struct Sprite(Option<Playing>);

#[derive(PartialEq)]
pub struct Role {
    pub looks: Vec<Look>,
    pub tint: Tint,
    pub is_still: bool,
}

struct Playing {
    pet: Arc<Pet>,
    role: Role,
    pixels: [u32; 2],
    since: Instant,
    textures: HashMap<Frame, TextureHandle>,
}

impl Sprite {
    pub fn paint(&mut self, ui: &Ui, rect: Rect, pet: &Arc<Pet>, role: Role) {
        let rect = rect.round_to_pixels(ui.pixels_per_point());
        let pixels = in_pixels(ui, rect.size());
        self.0.take_if(|playing| !Arc::ptr_eq(&playing.pet, pet) || playing.role != role || playing.pixels != pixels);
        let start = || Playing { pet: pet.clone(), role, pixels, since: Instant::now(), textures: HashMap::new() };
        let Playing { role, since, textures, .. } = self.0.get_or_insert_with(start);

        let (frame, next_in) = pet.frame(&role.looks, if role.is_still { Duration::ZERO } else { since.elapsed() });
        if !role.is_still {
            ui.ctx().request_repaint_after(next_in);
        }
        let texture = textures.entry(frame).or_insert_with(|| texture(ui, pet, frame, role.tint, rect.size()));
        ui.painter().image(texture.id(), rect, Rect::from_min_max(pos2(0., 0.), pos2(1., 1.)), Color32::WHITE);
    }
}

fn in_pixels(ui: &Ui, size: Vec2) -> [u32; 2] {
    [size.x, size.y].map(|side| (side * ui.pixels_per_point()).round().max(1.) as u32)
}

pub fn texture(ui: &Ui, pet: &Pet, frame: Frame, tint: Tint, size: Vec2) -> TextureHandle {
    let [width, height] = in_pixels(ui, size);
    let image =
        ColorImage::from_rgba_unmultiplied([width as usize, height as usize], &pet.draw(frame, tint, width, height));
    ui.ctx().load_texture("pet", image, TextureOptions::NEAREST)
}
