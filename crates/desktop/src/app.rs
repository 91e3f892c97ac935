//! The hidden root window. It ticks once a second and declares the others, each of which then repaints by itself.

use std::sync::Arc;
use std::time::Duration;

use eframe::egui::mutex::Mutex;
use eframe::egui::{Context, Ui, ViewportBuilder, ViewportCommand, ViewportId, Visuals};

use crate::action::{Action, Actions};
use crate::bubble::Bubble;
use crate::desk::{Desk, Surface};
use crate::instance::Instance;
use crate::model::{self, Model};
use crate::screens::Screens;
use crate::tray::Tray;
use crate::{platform, theme};

/// A request with no delay would paint twice.
const SOON: Duration = Duration::from_millis(1);

pub struct App {
    desk: Arc<Mutex<Desk>>,
    tray: Option<Tray>,
    instance: Instance,
}

impl App {
    pub fn new(creation: &eframe::CreationContext, model: Model, instance: Instance, opens_settings: bool) -> Self {
        let context = &creation.egui_ctx;
        theme::install(context);
        let mut desk = Desk::new(model);
        if opens_settings {
            desk.act(context, Action::OpenSettings);
        }
        let tray = Tray::new(context).inspect_err(|error| eprintln!("Going on without a tray icon: {error}")).ok();
        Self { desk: Arc::new(Mutex::new(desk)), tray, instance }
    }

    fn open(
        &self,
        context: &Context,
        surface: Surface,
        builder: ViewportBuilder,
        draw: impl Fn(&mut Ui, &mut Desk, &mut Actions) -> Option<()> + Send + Sync + 'static,
    ) {
        let desk = self.desk.clone();
        context.show_viewport_deferred(surface.id(), builder, move |ui, _| {
            let (mut desk, mut actions) = (desk.lock(), Actions::default());
            draw(ui, &mut desk, &mut actions);
            for action in actions.0 {
                desk.act(ui.ctx(), action);
                ui.ctx().request_repaint_after_for(SOON, ViewportId::ROOT);
            }
        });
        context.request_repaint_after_for(SOON, surface.id());
    }

    fn open_pets(&self, context: &Context, desk: &Desk) {
        let mut bubbles = Vec::new();
        for (key, pet) in &desk.pets {
            let builder = platform::floating(&format!("pawtrail pet {key}"), pet.requested);
            let own_key = key.clone();
            self.open(context, Surface::Pet(key.clone()), builder, move |ui, desk, actions| {
                let window = desk.model.window(&own_key)?;
                desk.pets.get_mut(&own_key).map(|pet| pet.ui(ui, window, &desk.model, &desk.screens, actions))
            });

            let window = desk.model.window(key).filter(|_| !pet.is_moving() && desk.menu.is_none());
            let Some(bubble) = window.and_then(|window| Bubble::of(window, pet.shows_tooltip)) else { continue };
            let rect = desk.screens.beside(pet.rect, bubble.size(context), &bubbles);
            bubbles.push(rect);
            let builder = platform::floating(&format!("pawtrail bubble {key}"), rect);
            let (own_key, speaker) = (key.clone(), pet.rect.translate(-rect.min.to_vec2()));
            self.open(context, Surface::Bubble(key.clone()), builder, move |ui, desk, actions| {
                desk.model.window(&own_key).map(|window| bubble.ui(ui, window, speaker, actions))
            });
        }
    }
}

impl eframe::App for App {
    fn logic(&mut self, context: &Context, frame: &mut eframe::Frame) {
        let mut desk = self.desk.lock();
        let knock = self.instance.take_knock().then_some(Action::OpenSettings);
        for action in self.tray.iter().flat_map(Tray::chosen).chain(knock) {
            desk.act(context, action);
        }
        desk.tick(context, frame.winit_window().and_then(|window| Screens::of(window)));
        if let Some(Err(error)) = self.tray.as_mut().map(|tray| tray.update(&desk.model)) {
            eprintln!("The tray's menu could not be updated: {error}");
        }
        if context.input(|input| input.viewport().visible() == Some(false)) {
            context.send_viewport_cmd(ViewportCommand::RequestPaintWhileHidden);
        }
        let into_second = model::now().millis().rem_euclid(1000) as u64;
        context.request_repaint_after(Duration::from_millis(1000 - into_second));
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let (context, desk) = (ui.ctx(), self.desk.lock());
        if context.cumulative_pass_nr() == 0 {
            context.send_viewport_cmd(ViewportCommand::Visible(false));
        }
        self.open_pets(context, &desk);
        if let Some(menu) = &desk.menu {
            let builder = platform::popup("pawtrail menu", menu.rect);
            self.open(context, Surface::Menu, builder, |ui, desk, actions| {
                let menu = desk.menu.as_mut()?;
                desk.model.window(&menu.key).map(|window| menu.ui(ui, window, &desk.model, actions))
            });
        }
        if desk.settings.is_some() {
            let builder = platform::ordinary("pawtrail settings", [760., 540.]);
            self.open(context, Surface::Settings, builder, |ui, desk, actions| {
                desk.settings.as_mut().map(|settings| settings.ui(ui, &desk.model, actions))
            });
        }
        if desk.welcome.is_some() {
            let builder = platform::ordinary("Welcome to pawtrail", [540., 540.]);
            self.open(context, Surface::Welcome, builder, |ui, desk, actions| {
                desk.welcome.as_mut().map(|welcome| welcome.ui(ui, &desk.model, actions))
            });
        }
    }

    fn clear_color(&self, _: &Visuals) -> [f32; 4] {
        [0.; 4]
    }
}
