//! The controls that the pages share. Each is drawn from the files' present values, and returns what was chosen.

use eframe::egui::{Align, ComboBox, Frame, Layout, RichText, Ui};

use crate::model::Model;
use crate::theme::{CARD, RED};

pub fn page_frame() -> Frame {
    Frame::new().fill(CARD).inner_margin(16)
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(8.);
    ui.label(RichText::new(title).size(17.));
}

pub fn refusal(ui: &mut Ui, model: &Model) {
    if let Some(refusal) = &model.refusal {
        ui.colored_label(RED, refusal);
    }
}

/// A label on the left, and controls from the right edge inwards.
pub fn row<T>(ui: &mut Ui, label: &str, controls: impl FnOnce(&mut Ui) -> T) -> T {
    let both = |ui: &mut Ui| {
        ui.label(label);
        ui.with_layout(Layout::right_to_left(Align::Center), controls).inner
    };
    ui.horizontal(both).inner
}

pub fn switch(ui: &mut Ui, label: &str, mut is_on: bool) -> Option<bool> {
    ui.checkbox(&mut is_on, label).changed().then_some(is_on)
}

/// `present` need not be among `options`: it may have been typed into the file.
pub fn pick<T: PartialEq>(
    ui: &mut Ui,
    id: (&str, &str),
    present: T,
    options: impl IntoIterator<Item = T>,
    name: impl Fn(&T) -> String,
) -> Option<T> {
    let list = |ui: &mut Ui| {
        let is_clicked = |option: &T| ui.selectable_label(*option == present, name(option)).clicked();
        options.into_iter().filter(is_clicked).last()
    };
    ComboBox::from_id_salt(id).width(124.).truncate().selected_text(name(&present)).show_ui(ui, list).inner.flatten()
}

pub fn pick_row<T: PartialEq>(
    ui: &mut Ui,
    label: &str,
    present: T,
    options: impl IntoIterator<Item = T>,
    name: impl Fn(&T) -> String,
) -> Option<T> {
    row(ui, label, |ui| pick(ui, (label, ""), present, options, name))
}

pub fn seconds_name(seconds: &u32) -> String {
    let counted = |number: u32, unit| pawtrail_engine::text::counted(number.into(), unit);
    match *seconds {
        0 => "Never".to_owned(),
        seconds if seconds % 3600 == 0 => counted(seconds / 3600, "hour"),
        seconds if seconds % 60 == 0 => counted(seconds / 60, "minute"),
        seconds => counted(seconds, "second"),
    }
}
