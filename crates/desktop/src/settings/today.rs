//! All that the tray shows, for desktops that have none.

use eframe::egui::{ProgressBar, Ui};
use pawtrail_engine::live::{Away, origin_label};
use pawtrail_engine::text;

use super::controls::{row, section};
use crate::action::{Actions, Change};
use crate::model::Model;
use crate::theme::{self, YELLOW};
use crate::usage;

pub fn away_name(away: &Away) -> String {
    let agent = away.key.origin().map_or("Combined", origin_label);
    let label = text::shortened(&away.label, 40);
    if label == agent { format!("{agent} ({})", away.why) } else { format!("{agent} · {label} ({})", away.why) }
}

pub fn ui(ui: &mut Ui, model: &Model, actions: &mut Actions) {
    ui.heading(&model.usage.today);
    for note in &model.usage.notes {
        ui.weak(note);
    }
    for gauge in &model.usage.gauges {
        ui.add_space(4.);
        row(ui, &gauge.label, |ui| ui.label(usage::reading(gauge)));
        if let Some(percent) = gauge.used_percent {
            ui.add(ProgressBar::new(percent as f32 / 100.).desired_height(6.).fill(theme::of_level(gauge.level)));
        }
        ui.small(&gauge.detail);
    }

    section(ui, &model.summary());
    if model.view.no_hook_has_run {
        ui.weak("Connect an agent under Hooks, then give it a prompt.");
    }
    for problem in model.problems() {
        ui.colored_label(YELLOW, problem);
    }
    for away in &model.view.away {
        if row(ui, &away_name(away), |ui| ui.button("Show").clicked()) {
            actions.push(Change::Show(away.key.clone()));
        }
    }
    if model.can_show_all() && ui.button("Show All").clicked() {
        actions.push(Change::ShowAll);
    }
}
