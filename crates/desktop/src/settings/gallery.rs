//! The pets there are, and installing more.

use std::collections::HashMap;
use std::time::Duration;

use eframe::egui::{Button, Image, Key, RichText, TextEdit, TextureHandle, Ui, Vec2, vec2};
use pawtrail_engine::live::Assignments;
use pawtrail_pets::{BUILT_IN, Library, Listing, Tint};

use super::controls::row;
use crate::action::{Actions, Change};
use crate::pet::sprite;
use crate::theme::YELLOW;

const PORTRAIT: Vec2 = vec2(72., 78.);

#[derive(Default)]
pub struct Gallery {
    typed_path: String,
    /// `None` for a pet that does not load. Only the picture is kept, not the pet.
    portraits: HashMap<String, Option<TextureHandle>>,
}

impl Gallery {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        library: &Library,
        pets: &[Listing],
        assignments: &Assignments,
        actions: &mut Actions,
    ) {
        ui.heading("Pets");
        ui.weak("Drop a Codex or Codogotchi pet here, as a folder or a zip, or type its path.");
        self.installer(ui, actions);
        let default = assignments.default.as_deref().unwrap_or(BUILT_IN);
        for pet in pets {
            ui.separator();
            ui.horizontal(|ui| {
                let (_, rect) = ui.allocate_space(PORTRAIT);
                if ui.is_rect_visible(rect) {
                    let portrait =
                        self.portraits.entry(pet.id.clone()).or_insert_with(|| portrait(ui, library, &pet.id));
                    portrait.iter().for_each(|texture| Image::new(texture).paint_at(ui, rect));
                }
                ui.vertical(|ui| describe(ui, pet, pet.id == default, actions));
            });
        }
    }

    fn installer(&mut self, ui: &mut Ui, actions: &mut Actions) {
        for file in ui.input(|input| input.raw.dropped_files.clone()) {
            actions.push(Change::InstallPet(file.path().to_owned()));
        }
        ui.horizontal(|ui| {
            let field = ui
                .add(TextEdit::singleline(&mut self.typed_path).hint_text("~/Downloads/otter.zip").desired_width(400.));
            let path = self.typed_path.trim().trim_matches(['"', '\'']);
            let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if (ui.button("Install").clicked() || is_entered) && !path.is_empty() {
                actions.push(Change::InstallPet(path.into()));
            }
        });
    }
}

fn describe(ui: &mut Ui, pet: &Listing, is_default: bool, actions: &mut Actions) {
    let button = Button::new(if is_default { "Default" } else { "Make default" }).selected(is_default);
    if row(ui, &format!("{} ({})", pet.name, pet.source), |ui| ui.add(button).clicked()) {
        actions.push(Change::Assign { origin: None, pet: Some(pet.id.clone()) });
    }
    if let Some(description) = &pet.description {
        ui.weak(description);
    }
    if let Some(problem) = &pet.problem {
        ui.label(RichText::new(problem).small().color(YELLOW));
    }
}

fn portrait(ui: &Ui, library: &Library, id: &str) -> Option<TextureHandle> {
    let pet = library.load(id).ok()?;
    Some(sprite::texture(ui, &pet, pet.frame(&[], Duration::ZERO).0, Tint::None, PORTRAIT))
}
