//! Which windows are open, and what an action does to them.

use std::collections::BTreeMap;

use eframe::egui::{Context, ViewportCommand, ViewportId};
use pawtrail_engine::live::{Frame, WindowKey};

use crate::action::{Action, Change};
use crate::menu::{self, Menu};
use crate::model::Model;
use crate::pet::PetWindow;
use crate::screens::Screens;
use crate::settings::Settings;
use crate::welcome::Welcome;

pub struct Desk {
    pub model: Model,
    pub screens: Screens,
    pub pets: BTreeMap<WindowKey, PetWindow>,
    pub menu: Option<Menu>,
    pub settings: Option<Settings>,
    pub welcome: Option<Welcome>,
}

#[derive(Clone, Debug, Hash)]
pub enum Surface {
    Pet(WindowKey),
    Bubble(WindowKey),
    Menu,
    Settings,
    Welcome,
}

impl Surface {
    pub fn id(&self) -> ViewportId {
        ViewportId::from_hash_of(self)
    }
}

impl Desk {
    pub fn new(model: Model) -> Self {
        let welcome = (!model.view.is_onboarded).then(|| Welcome::new(&model));
        Self { model, screens: Screens::default(), pets: BTreeMap::new(), menu: None, settings: None, welcome }
    }

    pub fn tick(&mut self, context: &Context, screens: Option<Screens>) {
        self.model.tick();
        let changed_screens = screens.filter(|screens| *screens != self.screens);
        let screens_changed = changed_screens.map(|screens| self.screens = screens).is_some();
        let Self { model, screens, pets, .. } = self;
        pets.retain(|key, _| model.window(key).is_some());
        self.menu.take_if(|menu| model.window(&menu.key).is_none());

        // Windows with a saved place take it first, so that newcomers keep clear of them.
        let (placed, unplaced): (Vec<_>, Vec<_>) = model.view.windows.iter().partition(|window| window.frame.is_some());
        for window in placed.into_iter().chain(unplaced) {
            let Some(pet) = pets.get_mut(&window.key) else {
                let taken: Vec<_> = pets.values().map(|pet| pet.rect).collect();
                pets.insert(window.key.clone(), PetWindow::new(window, model, screens, &taken));
                continue;
            };
            if pet.settle(window, model, screens, screens_changed) {
                let id = Surface::Pet(window.key.clone()).id();
                context.send_viewport_cmd_to(id, ViewportCommand::OuterPosition(pet.rect.min));
            }
        }
    }

    pub fn act(&mut self, context: &Context, action: Action) {
        match action {
            Action::Change(change) => self.change(context, change),
            Action::OpenMenu(key) if self.menu.as_ref().is_some_and(|menu| menu.key == key) => {}
            Action::OpenMenu(key) => {
                let taken: Vec<_> = self.pets.values().map(|pet| pet.rect).collect();
                let place = self.pets.get(&key).map(|pet| self.screens.clear_of(pet.rect, menu::SIZE, &taken));
                self.menu = place.map(|place| Menu::new(key, place));
            }
            Action::CloseMenu => self.menu = None,
            Action::OpenSettings if self.settings.is_some() => {
                context.send_viewport_cmd_to(Surface::Settings.id(), ViewportCommand::Minimized(false));
                context.send_viewport_cmd_to(Surface::Settings.id(), ViewportCommand::Focus);
            }
            Action::OpenSettings => self.settings = Some(Settings::new(&self.model)),
            Action::CloseSettings => (self.settings, self.model.refusal) = (None, None),
            Action::Resize(key, side) => {
                if let Some(frame) = self.pets.get(&key).map(|pet| pet.frame(&self.screens)) {
                    let x = frame.x + (frame.width - side) / 2.;
                    self.change(context, Change::Place(key, Frame { x, width: side, height: side, ..frame }));
                }
            }
            Action::Rearrange => {}
            Action::Quit => context.send_viewport_cmd_to(ViewportId::ROOT, ViewportCommand::Close),
        }
    }

    fn change(&mut self, context: &Context, change: Change) {
        if change == Change::FinishOnboarding {
            self.welcome = None;
        }
        self.model.refusal = self.model.apply(change).err().map(|error| format!("{error:#}"));
        if let Some(settings) = &mut self.settings {
            settings.reload(&self.model);
        }
        match &mut self.welcome {
            Some(welcome) => welcome.reload(&self.model),
            // The settings have the room to say why.
            None if self.model.refusal.is_some() => self.act(context, Action::OpenSettings),
            None => {}
        }
    }
}
