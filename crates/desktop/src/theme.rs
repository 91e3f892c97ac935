//! Colours and type. Cards are dark and opaque, so they read on any wallpaper.

use std::sync::Arc;

use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{Color32, Context, FontId, Galley, Painter, Rect, Stroke, StrokeKind, TextStyle, Theme, vec2};
use pawtrail_engine::live::State;
use pawtrail_engine::{Level, text};

pub const CARD: Color32 = Color32::from_rgb(0x26, 0x23, 0x2B);
pub const RAISED: Color32 = Color32::from_rgb(0x39, 0x35, 0x41);
pub const EDGE: Color32 = Color32::from_rgb(0x5A, 0x54, 0x66);
pub const TEXT: Color32 = Color32::from_rgb(0xFA, 0xF6, 0xF0);
pub const FAINT: Color32 = Color32::from_rgb(0xC2, 0xBB, 0xCB);
pub const ACCENT: Color32 = Color32::from_rgb(0xB4, 0x53, 0x1A);
pub const RED: Color32 = Color32::from_rgb(0xFF, 0x6B, 0x73);
pub const YELLOW: Color32 = Color32::from_rgb(0xFF, 0xD2, 0x3F);
pub const GREEN: Color32 = Color32::from_rgb(0x5F, 0xD9, 0x8A);
pub const BLUE: Color32 = Color32::from_rgb(0x7F, 0xC4, 0xFF);
pub const VIOLET: Color32 = Color32::from_rgb(0xC4, 0xA8, 0xFF);

pub fn install(context: &Context) {
    context.set_theme(Theme::Dark);
    context.options_mut(|options| {
        // Zoom would change what a point is, and with it every saved place.
        options.zoom_with_keyboard = false;
        // A press is timed by the frames that see it, so on a busy machine a quick click could seem too long for one.
        options.input_options.max_click_duration = f64::INFINITY;
    });
    context.all_styles_mut(|style| {
        for (kind, size) in
            [(TextStyle::Body, 14.), (TextStyle::Button, 14.), (TextStyle::Small, 12.), (TextStyle::Heading, 20.)]
        {
            style.text_styles.insert(kind, FontId::proportional(size));
        }
        style.spacing.item_spacing = vec2(10., 8.);
        style.spacing.button_padding = vec2(10., 4.);
        style.spacing.interact_size.y = 24.;
        style.spacing.icon_width = 16.;
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.weak_text_color) = (CARD, CARD, Some(FAINT));
        (visuals.selection.bg_fill, visuals.selection.stroke.color) = (ACCENT, TEXT);
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.fg_stroke.color = TEXT;
        for (widget, fill) in [
            (&mut widgets.inactive, RAISED),
            (&mut widgets.hovered, EDGE),
            (&mut widgets.active, EDGE),
            (&mut widgets.open, EDGE),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, TEXT);
            widget.corner_radius = 5.into();
        }
    });
}

pub fn of_state(state: State) -> Color32 {
    match state {
        State::Idle => FAINT,
        State::Standby => GREEN,
        State::WaitingForInput => YELLOW,
        State::Errored => RED,
        _ if state.is_gate() => VIOLET,
        _ => BLUE,
    }
}

pub fn of_level(level: Level) -> Color32 {
    match level {
        Level::Ok => GREEN,
        Level::Warning => YELLOW,
        Level::Over => RED,
    }
}

pub fn card(painter: &Painter, rect: Rect, edge: Color32) {
    painter.rect(rect, 9., CARD, Stroke::new(1., edge), StrokeKind::Inside);
}

/// Text that ends in an ellipsis if it needs more than `rows` of `width`.
pub fn fitted(context: &Context, words: &str, size: f32, colour: Color32, width: f32, rows: usize) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(text::printable(words).into_owned(), FontId::proportional(size), colour);
    job.wrap = TextWrapping { max_width: width, max_rows: rows, break_anywhere: rows == 1, ..Default::default() };
    context.fonts_mut(|fonts| fonts.layout_job(job))
}
