//! `app-state.json`: where the windows are, and which the user hid. Each change is written at once.

use std::collections::{BTreeMap, BTreeSet};

use pawtrail_model::Moment;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::checked::Checked;
use crate::json_file::{Fields, Object, stamp};
use crate::{Folder, Result, WindowKey};

const FILE: &str = "app-state.json";
const SCHEMA: u8 = 3;
const FRAMES: &str = "floating_pet_positions";
const HIDDEN: &str = "floating_pet_hidden";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AppState {
    pub frames: BTreeMap<WindowKey, Frame>,
    pub hidden: BTreeSet<WindowKey>,
    pub is_onboarded: bool,
    pub problems: Vec<String>,
}

/// On disk, as on macOS, `y` goes up from the bottom of the main screen to the bottom of the window.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Frame {
    pub fn default_on(main_screen_width: f64) -> Self {
        let (side, margin) = (160.0, 24.0);
        Self { x: main_screen_width - side - margin, y: margin, width: side, height: side }
    }

    /// Between the disk's `y` and one that goes down to the top of the window, either way.
    pub fn flipped(self, main_screen_height: f64) -> Self {
        Self { y: main_screen_height - self.y - self.height, ..self }
    }

    /// Moved as little as puts all of it on one screen.
    pub fn clamped(self, screens: &[Self]) -> Self {
        let onto = |screen: &Self| Self {
            x: self.x.min(screen.x + screen.width - self.width).max(screen.x),
            y: self.y.min(screen.y + screen.height - self.height).max(screen.y),
            ..self
        };
        let distance = |moved: &Self| (moved.x - self.x).hypot(moved.y - self.y);
        screens.iter().map(onto).min_by(|left, right| distance(left).total_cmp(&distance(right))).unwrap_or(self)
    }

    fn sized(self) -> Self {
        Self { width: self.width.clamp(96.0, 256.0), height: self.height.clamp(96.0, 256.0), ..self }
    }
}

fn is_too_new(file: &Object) -> bool {
    file.number("schema_version").is_some_and(|version| version > SCHEMA.into())
}

const TOO_NEW: &str = "a newer program wrote it; update pawtrail";

impl Folder {
    pub fn app_state(&self) -> AppState {
        let mut file = Checked::read(self.file(FILE));
        if is_too_new(file.object()) {
            file.note(TOO_NEW);
            return AppState { problems: file.problems, ..AppState::default() };
        }
        let object = file.object();
        let entries =
            |section| object.object(section).into_iter().flatten().map(|(key, value)| (key.as_str().into(), value));
        let frame = |(key, value): (WindowKey, &Value)| Some((key, Frame::deserialize(value).ok()?.sized()));
        AppState {
            frames: entries(FRAMES).filter_map(frame).collect(),
            hidden: entries(HIDDEN).filter(|(_, value)| **value == true).map(|(key, _)| key).collect(),
            is_onboarded: object.name("onboarding_completed_at").is_some(),
            problems: file.problems,
        }
    }

    pub fn save_frame(&self, key: &WindowKey, frame: Frame) -> Result {
        self.merge_app_state(|file| file.section(FRAMES).put(&key.to_string(), Some(json!(frame.sized()))))
    }

    pub fn complete_onboarding(&self, now: Moment) -> Result {
        self.merge_app_state(|file| file.put("onboarding_completed_at", stamp(Some(now))))
    }

    pub fn hide(&self, key: &WindowKey) -> Result {
        self.merge_app_state(|file| file.section(HIDDEN).put(&key.to_string(), Some(true)))
    }

    pub fn unhide(&self, key: &WindowKey) -> Result {
        if self.app_state().hidden.contains(key) { self.forget_in(&[HIDDEN], key) } else { Ok(()) }
    }

    pub(crate) fn forget_window(&self, key: &WindowKey) -> Result {
        let state = self.app_state();
        let is_known = state.hidden.contains(key) || state.frames.contains_key(key);
        if is_known { self.forget_in(&[HIDDEN, FRAMES], key) } else { Ok(()) }
    }

    fn forget_in(&self, sections: &[&str], key: &WindowKey) -> Result {
        self.merge_app_state(|file| {
            sections.iter().for_each(|name| drop(file.section(name).shift_remove(&key.to_string())))
        })
    }

    pub(crate) fn merge_app_state(&self, change: impl FnOnce(&mut Object)) -> Result {
        if is_too_new(&self.file(FILE).read_or_empty()) {
            return Err(self.file(FILE).error(TOO_NEW));
        }
        self.merge(FILE, |file| {
            // Codogotchi ignores a file without these two.
            file.put("schema_version", Some(SCHEMA));
            file.entry("floating_pet").or_insert(json!({"visible": true, "frame": Frame::default_on(1440.0)}));
            change(file);
        })
    }
}
