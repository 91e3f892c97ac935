//! The first run: what this is, and the one step that it needs.

use std::sync::Arc;

use eframe::egui::{Align, Button, CentralPanel, Key, Layout, Panel, ScrollArea, Ui, vec2};
use pawtrail_engine::live::{Installed, State};
use pawtrail_pets::{Pet, Tint};

use crate::action::{Actions, Change};
use crate::model::Model;
use crate::pet::sprite::{Role, Sprite};
use crate::settings::{self, controls, hooks};
use crate::theme::ACCENT;

pub struct Welcome {
    pet: Arc<Pet>,
    sprite: Sprite,
    hooks: hooks::Statuses,
}

impl Welcome {
    pub fn new(model: &Model) -> Self {
        Self { pet: Arc::new(Pet::built_in()), sprite: Sprite::default(), hooks: model.hook_statuses() }
    }

    pub fn reload(&mut self, model: &Model) {
        self.hooks = model.hook_statuses();
    }

    pub fn ui(&mut self, ui: &mut Ui, model: &Model, actions: &mut Actions) {
        let mut is_done = ui.input(|input| input.viewport().close_requested() || input.key_pressed(Key::Escape));
        Panel::bottom("finish").frame(controls::page_frame()).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.weak("Drag a pet anywhere. Right-click it for more.");
                let finish = |ui: &mut Ui| ui.add(Button::new("Done").fill(ACCENT).min_size(vec2(90., 28.))).clicked();
                is_done |= ui.with_layout(Layout::right_to_left(Align::Center), finish).inner;
            });
        });
        CentralPanel::default().frame(controls::page_frame()).show(ui, |ui| {
            self.greeting(ui, model);
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                controls::refusal(ui, model);
                self.agents(ui, actions);
                controls::section(ui, "If you like");
                settings::game::switch(ui, model, actions);
                settings::behaviour::opaque_switch(ui, model, actions);
            });
        });
        if is_done {
            actions.push(Change::FinishOnboarding);
        }
    }

    fn greeting(&mut self, ui: &mut Ui, model: &Model) {
        ui.horizontal(|ui| {
            let (_, rect) = ui.allocate_space(vec2(120., 130.));
            let role = Role { looks: vec![State::Standby.into()], tint: Tint::None, is_still: model.preferences.is_still };
            self.sprite.paint(ui, rect, &self.pet, role);
            ui.vertical(|ui| {
                ui.add_space(22.);
                ui.heading(format!("This is {}", self.pet.name()));
                ui.label("A pet appears when a coding agent starts work, shows what it is doing, and speaks up when it needs you.");
                ui.weak("Everything stays on this computer.");
            });
        });
    }

    fn agents(&self, ui: &mut Ui, actions: &mut Actions) {
        controls::section(ui, "Connect your agents");
        let Some(statuses) = hooks::or_reason(ui, &self.hooks) else { return };
        let found: Vec<_> = statuses.iter().filter(|status| status.is_detected).collect();
        if found.is_empty() {
            ui.weak("No agent with hooks was found. Once you have one, connect it in the settings.");
            return;
        }
        ui.weak("This adds a hook to the agent's settings, and keeps a backup of them.");
        for status in &found {
            hooks::row(ui, status, actions);
        }
        let missing: Vec<_> = found.iter().filter(|status| status.installed != Installed::Yes).collect();
        if missing.len() > 1 && ui.button("Connect all").clicked() {
            actions.push(Change::InstallHooks(missing.iter().map(|status| status.agent).collect()));
        }
    }
}
