//! The settings window. It keeps no copy of a setting, so a change from the menu or an editor shows within a second.

mod agents;
pub mod behaviour;
pub mod controls;
mod gallery;
pub mod game;
pub mod hooks;
mod today;

use eframe::egui::{Align, CentralPanel, Key, Layout, Modifiers, Panel, ScrollArea, Ui};
use pawtrail_pets::Listing;

use self::gallery::Gallery;
pub use self::today::away_name;
use crate::action::{Action, Actions};
use crate::model::Model;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Page {
    Today,
    Hooks,
    Agents,
    Pets,
    Behaviour,
    Game,
}

pub struct Settings {
    page: Page,
    hooks: hooks::Statuses,
    pets: Vec<Listing>,
    gallery: Gallery,
}

impl Settings {
    pub fn new(model: &Model) -> Self {
        Self {
            page: Page::Today,
            hooks: model.hook_statuses(),
            pets: model.cast.library.list(),
            gallery: Gallery::default(),
        }
    }

    /// Reads again what is too slow to read on every tick.
    pub fn reload(&mut self, model: &Model) {
        (self.hooks, self.pets) = (model.hook_statuses(), model.cast.library.list());
    }

    pub fn ui(&mut self, ui: &mut Ui, model: &Model, actions: &mut Actions) {
        if ui.input_mut(|input| input.viewport().close_requested() || input.consume_key(Modifiers::COMMAND, Key::W)) {
            actions.push(Action::CloseSettings);
        }
        Panel::left("pages").frame(controls::page_frame()).exact_size(140.).resizable(false).show(ui, |ui| {
            ui.with_layout(Layout::top_down_justified(Align::Min), |ui| {
                for page in [Page::Today, Page::Hooks, Page::Agents, Page::Pets, Page::Behaviour, Page::Game] {
                    if ui.selectable_value(&mut self.page, page, format!("{page:?}")).clicked() {
                        self.reload(model);
                    }
                }
            });
            ui.with_layout(Layout::bottom_up(Align::Min).with_cross_justify(true), |ui| {
                if ui.button("Quit pawtrail").clicked() {
                    actions.push(Action::Quit);
                }
            });
        });
        CentralPanel::default().frame(controls::page_frame()).show(ui, |ui| {
            controls::refusal(ui, model);
            let assignments = || model.viewer.folder().assignments();
            ScrollArea::vertical().id_salt(self.page as u8).auto_shrink(false).show(ui, |ui| match self.page {
                Page::Today => today::ui(ui, model, actions),
                Page::Hooks => hooks::ui(ui, &self.hooks, actions),
                Page::Agents => agents::ui(ui, model, &self.pets, &assignments(), actions),
                Page::Pets => self.gallery.ui(ui, &model.cast.library, &self.pets, &assignments(), actions),
                Page::Behaviour => behaviour::ui(ui, model, actions),
                Page::Game => game::ui(ui, model, actions),
            });
        });
    }
}
