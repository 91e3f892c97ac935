//! Connecting agents.

use eframe::egui::{Button, RichText, Ui, vec2};
use pawtrail_engine::live::{HookStatus, Installed};

use super::controls;
use crate::action::{Actions, Change};
use crate::theme::{FAINT, GREEN, YELLOW};

pub type Statuses = Result<Vec<HookStatus>, String>;

pub fn ui(ui: &mut Ui, statuses: &Statuses, actions: &mut Actions) {
    ui.heading("Hooks");
    ui.weak("A hook tells the pets what an agent is doing. It never blocks or steers the agent.");
    for status in or_reason(ui, statuses).into_iter().flatten() {
        row(ui, status, actions);
    }
}

pub fn or_reason<'a>(ui: &mut Ui, statuses: &'a Statuses) -> Option<&'a Vec<HookStatus>> {
    statuses.as_ref().inspect_err(|reason| drop(ui.colored_label(YELLOW, *reason))).ok()
}

pub fn row(ui: &mut Ui, status: &HookStatus, actions: &mut Actions) {
    let (install, uninstall) = (Change::InstallHooks(vec![status.agent]), Change::UninstallHook(status.agent));
    let (standing, colour, verb, change) = match status.installed {
        Installed::Yes => ("connected", GREEN, "Disconnect", uninstall),
        Installed::Partly => ("out of date", YELLOW, "Repair", install),
        Installed::No if status.is_detected => ("found", FAINT, "Connect", install),
        Installed::No => ("not found", FAINT, "Connect", install),
    };
    controls::row(ui, status.agent.label(), |ui| {
        let button = ui.add(Button::new(verb).min_size(vec2(96., 0.)));
        if button.on_hover_text(status.file.display().to_string()).clicked() {
            actions.push(change);
        }
        ui.colored_label(colour, standing);
    });
    for note in &status.notes {
        ui.label(RichText::new(note).small().color(YELLOW));
    }
}
