//! The pets in half blocks: two pixels a cell, one above the other.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use pawtrail_engine::live::{self, Folder, Rpg, State};
use pawtrail_engine::{Engine, LiveSession};
use pawtrail_pets::{Frame, Library, Look, Pet, RgbaImage, Tint};
use ratatui::crossterm::style::available_color_count;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Line;

use crate::canvas::{Canvas, Cut, span};
use crate::theme::{BAD, BOLD, CAUTION, PLAIN, QUIET};

const PIXELS: (u32, u32) = (24, 26);
const CAPTION_LINES: usize = 3;
pub const HEIGHT: usize = PIXELS.1 as usize / 2 + CAPTION_LINES;
const SLOT_WIDTH: usize = 32;
/// Without colour, only what is lighter than this is drawn, which keeps eyes and outlines.
const DARK: u32 = 90;

struct Loaded {
    pet: Pet,
    problem: Option<String>,
    pictures: HashMap<(Frame, Tint), RgbaImage>,
}

struct Part {
    /// `None` is the built-in one.
    pet: Option<String>,
    looks: Vec<Look>,
    caption: Vec<Line<'static>>,
}

pub struct Pets {
    library: Library,
    loaded: BTreeMap<Option<String>, Loaded>,
    parts: Vec<Part>,
    tint: Tint,
    started: Instant,
    has_every_colour: bool,
}

impl Pets {
    pub fn new(engine: &Engine, folder: &Folder) -> Self {
        Self {
            library: Library::new(folder.root(), &engine.codex_home()),
            loaded: BTreeMap::new(),
            parts: Vec::new(),
            tint: Tint::None,
            started: Instant::now(),
            has_every_colour: available_color_count() > 256,
        }
    }

    /// One for each of the desktop's windows, those that wait first. Without any, the default pet stands alone.
    pub fn cast(&mut self, pool: &live::View, sessions: &[LiveSession], folder: &Folder) {
        let mut windows: Vec<_> = pool.windows.iter().collect();
        windows.sort_by_key(|window| !window.slice.needs_user());
        let part = |window: &live::Window| {
            let badge = span(window.badge, if window.slice.needs_user() { CAUTION } else { PLAIN });
            let hud = pool.rpg.as_ref().filter(|_| window.has_hud).map(hearts);
            let said = window.bubble.as_ref().or(window.prompt.as_ref()).map_or("", String::as_str);
            let status = Line::from_iter([badge].into_iter().chain(hud.into_iter().flatten()));
            let caption = vec![span(&window.label, BOLD).into(), status, span(said, QUIET).into()];
            Part { pet: window.pet.clone(), looks: Look::of(window, pool.rpg.as_ref()), caption }
        };
        (self.parts, self.tint) = (windows.into_iter().map(part).collect(), Tint::of(pool));
        if self.parts.is_empty() {
            let state = sessions.first().map_or(State::Idle, |live| live.state.unwrap_or(State::Implementing));
            let pet = folder.assignments().pet(None).map(Into::into);
            self.parts.push(Part { pet, looks: vec![state.into()], caption: Vec::new() });
        }
        for part in &self.parts {
            self.loaded.entry(part.pet.clone()).or_insert_with(|| {
                let (pet, problem) = self.library.load_or_built_in(part.pet.as_deref());
                Loaded { pet, problem: problem.map(|cause| cause.to_string()), pictures: HashMap::new() }
            });
        }
    }

    pub fn problems(&self) -> impl Iterator<Item = String> {
        let is_cast = |id: &Option<String>| self.parts.iter().any(|part| part.pet == *id);
        self.loaded.iter().filter(move |(id, _)| is_cast(id)).filter_map(|(_, loaded)| loaded.problem.clone())
    }

    /// As many as fit. It returns the time until one of them moves.
    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect) -> Option<Duration> {
        let room = usize::from(area.width);
        let count = self.parts.len().min(room / (PIXELS.0 as usize + 2));
        let width = room.checked_div(count)?.min(SLOT_WIDTH);
        area.cut_left((room - width * count) / 2);
        let waits = self.parts[..count].iter().filter_map(|part| {
            let Loaded { pet, pictures, .. } = self.loaded.get_mut(&part.pet)?;
            let (frame, wait) = pet.frame(&part.looks, self.started.elapsed());
            let picture =
                pictures.entry((frame, self.tint)).or_insert_with(|| pet.draw(frame, self.tint, PIXELS.0, PIXELS.1));
            let mut slot = area.cut_left(width);
            let mut caption = slot.cut_bottom(CAPTION_LINES);
            caption.cut_right(1);
            part.caption.iter().for_each(|line| canvas.centred(caption.cut_top(1), line.clone()));
            slot.cut_left((width - PIXELS.0 as usize) / 2);
            paint(canvas, slot.as_position(), picture, self.has_every_colour);
            Some(wait)
        });
        waits.min()
    }
}

fn hearts(rpg: &Rpg) -> Line<'static> {
    let whole = usize::from(rpg.half_hearts / 2);
    let hearts = format!("  {}{}", "♥".repeat(whole), if rpg.half_hearts % 2 == 1 { "½" } else { "" });
    Line::from_iter([span(hearts, BAD), span(format!(" Lv {}", rpg.level), QUIET)])
}

fn paint(canvas: &mut Canvas, corner: Position, picture: &RgbaImage, has_every_colour: bool) {
    let has_colour = canvas.has_colour;
    let colour = |x, y| {
        let [red, green, blue, alpha] = picture.get_pixel(x, y).0;
        let lightness = (3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue)) / 10;
        let colour = if has_every_colour { Color::Rgb(red, green, blue) } else { nearest_of_256([red, green, blue]) };
        (alpha > 0 && (has_colour || lightness > DARK)).then_some(colour)
    };
    for (line, x) in itertools::iproduct!(0..picture.height() / 2, 0..picture.width()) {
        let (symbol, style) = match (colour(x, 2 * line), colour(x, 2 * line + 1)) {
            (None, None) => continue,
            (Some(upper), None) => ("▀", Style::new().fg(upper)),
            (None, Some(lower)) => ("▄", Style::new().fg(lower)),
            (Some(_), Some(_)) if !has_colour => ("█", PLAIN),
            (Some(upper), Some(lower)) if upper == lower => (" ", Style::new().bg(upper)),
            (Some(upper), Some(lower)) => ("▄", Style::new().fg(lower).bg(upper)),
        };
        canvas.cell(Position::new(corner.x + x as u16, corner.y + line as u16), symbol, style);
    }
}

/// In the cube of six levels a side, which starts at index 16.
fn nearest_of_256(channels: [u8; 3]) -> Color {
    const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
    let level = |channel: u8| (0..6u8).min_by_key(|level| LEVELS[usize::from(*level)].abs_diff(channel)).unwrap_or(0);
    Color::Indexed(16 + channels.into_iter().fold(0, |index, channel| index * 6 + level(channel)))
}
