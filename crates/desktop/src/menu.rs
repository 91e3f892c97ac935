//! A pet's right-click menu. It has a window of its own, because a menu cannot leave the window that draws it.

use eframe::egui::{
    Button, Color32, Key, Pos2, Rect, Response, RichText, Stroke, TextEdit, Ui, Vec2, ViewportCommand, vec2,
};
use pawtrail_engine::live::{Mode, Setting, Window, WindowKey};

use crate::action::{Action, Actions, Change};
use crate::model::Model;
use crate::pet::caption;
use crate::theme::{self, EDGE, FAINT, RAISED, TEXT};

const WIDTH: f32 = 240.;
const PADDING: f32 = 6.;
const ROW: f32 = 28.;
const RULE: f32 = 9.;
pub const SIZE: Vec2 = vec2(WIDTH, 2. * PADDING + 11. * ROW + 3. * RULE);
const SIZE_NAMES: [&str; 4] = ["S", "M", "L", "XL"];
const PET_SIDES: [f64; 4] = [120., 160., 208., 256.];

pub struct Menu {
    pub key: WindowKey,
    pub rect: Rect,
    new_label: Option<String>,
    is_confirming_prune: bool,
    has_had_focus: bool,
}

/// Hands out the menu's rows from the top.
struct Rows<'a> {
    ui: &'a mut Ui,
    next: Pos2,
    chosen: Option<Action>,
}

impl Menu {
    pub fn new(key: WindowKey, rect: Rect) -> Self {
        Self { key, rect, new_label: None, is_confirming_prune: false, has_had_focus: false }
    }

    pub fn ui(&mut self, ui: &mut Ui, window: &Window, model: &Model, actions: &mut Actions) {
        theme::card(ui.painter(), ui.max_rect(), EDGE);
        let key = &window.key;
        let mut rows = Rows { next: ui.max_rect().min + Vec2::splat(PADDING), ui, chosen: None };
        rows.note(&caption::name(window));
        rows.item("Force Idle", true, Change::ForceIdle(key.clone()));
        self.rename(&mut rows, window);
        self.prune(&mut rows, window, model);
        rows.item("Hide", true, Change::Hide(key.clone()));
        rows.rule();
        rows.choice("Mode", modes(window));
        rows.choice("Size", sizes(window, model));
        rows.rule();
        rows.item("Show All", model.can_show_all(), Change::ShowAll);
        rows.item("Settings…", true, Action::OpenSettings);
        rows.item("Quit", true, Action::Quit);
        rows.rule();
        rows.note(&model.usage.today);

        let Rows { ui, chosen, .. } = rows;
        if chosen.is_some() || self.is_abandoned(ui) {
            actions.push(Action::CloseMenu);
        }
        actions.0.extend(chosen);
    }

    fn rename(&mut self, rows: &mut Rows, window: &Window) {
        let Some(label) = &mut self.new_label else {
            if rows.button("Rename…", true).clicked() {
                self.new_label = Some(String::new());
                rows.ui.ctx().request_repaint();
            }
            return;
        };
        let rect = rows.take().shrink(2.);
        let response = rows.ui.put(rect, TextEdit::singleline(label).hint_text(window.label.as_str()));
        if response.lost_focus() && rows.ui.input(|input| input.key_pressed(Key::Enter)) {
            rows.chosen = Some(Change::Rename(window.key.clone(), label.clone()).into());
        }
        response.request_focus();
    }

    fn prune(&mut self, rows: &mut Rows, window: &Window, model: &Model) {
        let prune = Change::Prune(window.slice.key.clone());
        if model.view.config.skip_prune_confirmation {
            rows.item("Prune Session", true, prune);
        } else if self.is_confirming_prune {
            rows.item("Click again to prune", true, prune);
        } else {
            self.is_confirming_prune = rows.button("Prune Session…", true).clicked();
        }
    }

    fn is_abandoned(&mut self, ui: &Ui) -> bool {
        let has_focus = ui.input(|input| input.viewport().focused == Some(true));
        if !self.has_had_focus {
            ui.ctx().send_viewport_cmd(ViewportCommand::Focus);
        }
        self.has_had_focus |= has_focus;
        let is_closed = ui.input(|input| input.key_pressed(Key::Escape) || input.viewport().close_requested());
        is_closed || (self.has_had_focus && !has_focus)
    }
}

/// A name, whether it is the present choice, and what choosing it does.
type Choice = (&'static str, bool, Action);

fn modes(window: &Window) -> Vec<Choice> {
    let mode = |mode| Setting::Mode(window.slice.key.origin.clone(), mode).into();
    let (pet, strip, other) = match window.key {
        WindowKey::Combined => {
            let as_strip = |on| Setting::CombinedMinimalist(on).into();
            (as_strip(false), as_strip(true), ("Split", false, mode(Mode::Own)))
        }
        _ => (mode(Mode::Own), mode(Mode::Minimalist), ("Combine", false, mode(Mode::Combined))),
    };
    vec![("Pet", !window.is_strip, pet), ("Strip", window.is_strip, strip), other]
}

fn sizes(window: &Window, model: &Model) -> Vec<Choice> {
    let (sizes, present) = match window.is_strip {
        true => (caption::STRIP_SCALES, model.view.customization.badge_scale),
        false => (PET_SIDES, window.frame.map_or(PET_SIDES[1], |frame| frame.width)),
    };
    let resize = |size| {
        if window.is_strip { Setting::BadgeScale(size).into() } else { Action::Resize(window.key.clone(), size) }
    };
    SIZE_NAMES.into_iter().zip(sizes).map(|(name, size)| (name, (size - present).abs() < 0.01, resize(size))).collect()
}

impl Rows<'_> {
    fn take(&mut self) -> Rect {
        let rect = Rect::from_min_size(self.next, vec2(WIDTH - 2. * PADDING, ROW));
        self.next.y += ROW;
        rect
    }

    fn write(&self, rect: Rect, words: &str, size: f32, colour: Color32) {
        let galley = theme::fitted(self.ui.ctx(), words, size, colour, rect.width() - 20., 1);
        self.ui.painter().galley(rect.left_center() + vec2(10., -galley.size().y / 2.), galley, colour);
    }

    fn note(&mut self, words: &str) {
        let rect = self.take();
        self.write(rect, words, 12.5, FAINT);
    }

    fn rule(&mut self) {
        self.ui.painter().hline(PADDING..=WIDTH - PADDING, self.next.y + RULE / 2., Stroke::new(1., RAISED));
        self.next.y += RULE;
    }

    fn button(&mut self, words: &str, is_enabled: bool) -> Response {
        let rect = self.take();
        let button = Button::new(words).right_text("").frame_when_inactive(false).min_size(rect.size());
        self.ui.add_enabled_ui(is_enabled, |ui| ui.put(rect, button)).inner
    }

    fn item(&mut self, words: &str, is_enabled: bool, action: impl Into<Action>) {
        if self.button(words, is_enabled).clicked() {
            self.chosen = Some(action.into());
        }
    }

    fn choice(&mut self, title: &str, choices: Vec<Choice>) {
        const TITLE_WIDTH: f32 = 54.;
        let row = self.take();
        self.write(row, title, 14., TEXT);
        let width = (row.width() - TITLE_WIDTH) / choices.len() as f32;
        self.ui.spacing_mut().button_padding.x = 0.;
        for (index, (name, is_present, action)) in choices.into_iter().enumerate() {
            let rect = Rect::from_min_size(row.min + vec2(TITLE_WIDTH + width * index as f32, 0.), vec2(width, ROW));
            let button = Button::new(RichText::new(name).size(12.5)).selected(is_present);
            if self.ui.put(rect.shrink2(vec2(1., 2.)), button).clicked() {
                self.chosen = Some(action);
            }
        }
        self.ui.reset_style();
    }
}
