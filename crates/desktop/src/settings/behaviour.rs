//! When pets come and go, and how they are drawn.

use eframe::egui::Ui;
use pawtrail_engine::live::Setting;
use pawtrail_engine::text;

use super::controls::{pick_row, seconds_name, section, switch};
use crate::action::{Action, Actions, Change};
use crate::model::Model;
use crate::pet::caption::STRIP_SCALES;
use crate::preferences::Preferences;

const WAITS: [u32; 7] = [60, 120, 300, 600, 1800, 3600, 0];

pub fn ui(ui: &mut Ui, model: &Model, actions: &mut Actions) {
    let (customization, preferences) = (&model.view.customization, model.preferences);
    let mut set = |setting: Option<Setting>| actions.0.extend(setting.map(Action::from));
    ui.heading("Behaviour");
    let mut wait = |label, seconds| pick_row(ui, label, seconds, WAITS, seconds_name);
    set(wait("An idle pet leaves after", customization.dismiss_seconds).map(Setting::DismissSeconds));
    set(wait("It grows impatient after", customization.impatient_seconds).map(Setting::ImpatientSeconds));
    set(wait("It grows frustrated after", customization.frustrated_seconds).map(Setting::FrustratedSeconds));
    let evict = "At the limit of windows, a busy session takes the place of a resting one";
    set(switch(ui, evict, customization.evict_session_pets).map(Setting::EvictSessionPets));
    let asks = switch(ui, "Ask before pruning a session", !model.view.config.skip_prune_confirmation);
    set(asks.map(|asks| Setting::SkipPruneConfirmation(!asks)));

    section(ui, "Looks");
    let percent = |scale: &f64| text::percent(scale * 100.);
    set(pick_row(ui, "Size of strips", customization.badge_scale, STRIP_SCALES, percent).map(Setting::BadgeScale));
    set(switch(ui, "The combined pet is a strip", customization.combined_minimalist).map(Setting::CombinedMinimalist));
    if let Some(is_still) = switch(ui, "Still pictures, with no animation", preferences.is_still) {
        actions.push(Change::Prefer(Preferences { is_still, ..preferences }));
    }
    opaque_switch(ui, model, actions);
}

pub fn opaque_switch(ui: &mut Ui, model: &Model, actions: &mut Actions) {
    if let Some(is_opaque) =
        switch(ui, "A card behind each pet, if you see a black box there", model.preferences.is_opaque)
    {
        actions.push(Change::Prefer(Preferences { is_opaque, ..model.preferences }));
    }
}
