//! Hearts and levels.

use eframe::egui::Ui;
use pawtrail_engine::live::{HudMode, Setting};

use super::controls::{self, pick_row, seconds_name};
use crate::action::{Action, Actions};
use crate::model::Model;

pub fn ui(ui: &mut Ui, model: &Model, actions: &mut Actions) {
    let config = &model.view.config;
    ui.heading("Game");
    switch(ui, model, actions);
    ui.weak("Each token is a point of experience. Work restores hearts, and time away costs them.");
    ui.add_enabled_ui(config.rpg_enabled, |ui| {
        let mut set = |setting: Option<Setting>| actions.0.extend(setting.map(Action::from));
        set(pick_row(ui, "Show them on", config.hud, HudMode::ALL.iter().copied(), hud_name).map(Setting::Hud));
        let hours = |hours: &f64| seconds_name(&((hours * 3600.).ceil() as u32));
        let decay =
            pick_row(ui, "Time away that costs half a heart", config.decay_hours, [4., 8., 12., 24., 48.], hours);
        set(decay.map(Setting::DecayHours));
        let minutes = |minutes: &u32| seconds_name(&minutes.saturating_mul(60));
        let regen = pick_row(ui, "Work that restores half a heart", config.regen_minutes, [15, 30, 60, 120], minutes);
        set(regen.map(Setting::RegenMinutes));
        set(controls::switch(ui, "Weekends cost nothing", config.skip_weekends).map(Setting::SkipWeekends));
        set(controls::switch(ui, "A pet with few hearts looks ill", config.sickness).map(Setting::Sickness));
    });
}

pub fn switch(ui: &mut Ui, model: &Model, actions: &mut Actions) {
    if let Some(is_on) = controls::switch(ui, "Hearts and levels", model.view.config.rpg_enabled) {
        actions.push(Setting::Rpg(is_on));
    }
}

fn hud_name(mode: &HudMode) -> String {
    let name = match mode {
        HudMode::All => "Every pet",
        HudMode::MostRecent => "The latest pet",
        HudMode::Hidden => "No pet",
    };
    name.to_owned()
}
