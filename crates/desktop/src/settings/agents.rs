//! How each agent is shown.

use std::collections::BTreeSet;

use eframe::egui::{Grid, Ui};
use pawtrail_engine::live::{Assignments, Hooked, Mode, Setting, origin_label};
use pawtrail_pets::Listing;

use super::controls::pick;
use crate::action::{Actions, Change};
use crate::model::Model;

pub fn ui(ui: &mut Ui, model: &Model, pets: &[Listing], assignments: &Assignments, actions: &mut Actions) {
    ui.heading("Agents");
    let known: Vec<_> = Hooked::ALL.iter().map(|agent| agent.origin()).collect();
    let shown = model.view.windows.iter().map(|window| window.slice.key.origin.as_str());
    let others: BTreeSet<_> = shown.filter(|origin| !known.contains(origin)).collect();
    Grid::new("agents").min_col_width(124.).show(ui, |ui| {
        for title in ["", "Shown as", "Windows", "Pet"] {
            ui.weak(title);
        }
        ui.end_row();
        for origin in known.iter().copied().chain(others) {
            ui.label(origin_label(origin));
            mode(ui, model, origin, actions);
            windows(ui, model, origin, actions);
            pet(ui, origin, pets, assignments, actions);
            ui.end_row();
        }
    });
}

fn mode(ui: &mut Ui, model: &Model, origin: &str, actions: &mut Actions) {
    let name = |mode: &Mode| match mode {
        Mode::Own => "Its own pet",
        Mode::Combined => "Combined pet",
        Mode::Minimalist => "Strip",
        Mode::Off => "Nothing",
    };
    let present = model.view.customization.mode(origin);
    if let Some(mode) = pick(ui, (origin, "mode"), present, Mode::ALL.iter().copied(), |mode| name(mode).to_owned()) {
        actions.push(Setting::Mode(origin.to_owned(), mode));
    }
}

/// One choice stands for two settings: whether sessions have windows of their own, and how many at most.
fn windows(ui: &mut Ui, model: &Model, origin: &str, actions: &mut Actions) {
    let customization = &model.view.customization;
    let present = customization.session_pets(origin).then(|| customization.session_cap(origin));
    let name = |cap: &Option<u32>| match cap {
        None => "One for all".to_owned(),
        Some(0) => "Every session".to_owned(),
        Some(cap) => format!("Up to {cap}"),
    };
    let options = [None, Some(2), Some(3), Some(5), Some(8), Some(0)];
    let has_own_windows = matches!(customization.mode(origin), Mode::Own | Mode::Minimalist);
    if let Some(cap) = ui.add_enabled_ui(has_own_windows, |ui| pick(ui, (origin, "cap"), present, options, name)).inner
    {
        actions.0.extend(cap.map(|cap| Setting::SessionCap(origin.to_owned(), cap).into()));
        actions.push(Setting::SessionPets(origin.to_owned(), cap.is_some()));
    }
}

fn pet(ui: &mut Ui, origin: &str, pets: &[Listing], assignments: &Assignments, actions: &mut Actions) {
    let name = |id: &Option<&String>| match id {
        None => "Default".to_owned(),
        Some(id) => pets.iter().find(|pet| pet.id == **id).map_or(*id, |pet| &pet.name).clone(),
    };
    let options = [None].into_iter().chain(pets.iter().map(|pet| Some(&pet.id)));
    if let Some(pet) = pick(ui, (origin, "pet"), assignments.by_origin.get(origin), options, name) {
        actions.push(Change::Assign { origin: Some(origin.to_owned()), pet: pet.cloned() });
    }
}
