//! `customization.json`: which windows there are, and for how long.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use pawtrail_model::Moment;

use super::checked::{Checked, FLAG, NUMBER, Shape, TEXT, WHOLE, word};
use crate::{Folder, SessionKey, Slice, WindowKey};

pub const FILE: &str = "customization.json";

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    #[default]
    Own,
    Combined,
    Minimalist,
    Off,
}

impl Mode {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// A time of 0 seconds means never.
#[derive(Clone, Debug, PartialEq)]
pub struct Customization {
    pub evict_session_pets: bool,
    pub dismiss_seconds: u32,
    pub impatient_seconds: u32,
    pub frustrated_seconds: u32,
    pub combined_minimalist: bool,
    pub badge_scale: f64,
    pub problems: Vec<String>,
    modes: BTreeMap<String, Mode>,
    session_pets: BTreeMap<String, bool>,
    session_caps: BTreeMap<String, u32>,
    activated_at: BTreeMap<String, Moment>,
    grandfathered: BTreeMap<String, String>,
}

impl Folder {
    pub fn customization(&self) -> Customization {
        const MODE: Shape<Mode> = Shape(word, "own, combined, minimalist or off");
        const TIME: Shape<Moment> = Shape(|value| Moment::parse(value.as_str()?), "a time with its zone");
        let mut file = Checked::read(self.file(FILE));
        Customization {
            evict_session_pets: file.get("evict_session_pets_enabled", &FLAG).unwrap_or(true),
            dismiss_seconds: file.get("idle_dismiss_ttl_seconds", &WHOLE).unwrap_or(300),
            impatient_seconds: file.get("idle_impatient_seconds", &WHOLE).unwrap_or(300),
            frustrated_seconds: file.get("idle_frustrated_seconds", &WHOLE).unwrap_or(600),
            combined_minimalist: file.get("combined_minimalist_enabled", &FLAG).unwrap_or(false),
            badge_scale: file.get("minimalist_badge_scale", &NUMBER).map_or(1.0, Customization::clamp_scale),
            modes: file.by_origin("platform_modes", &MODE),
            session_pets: file.by_origin("session_pets_enabled", &FLAG),
            session_caps: file.by_origin("session_cap", &WHOLE),
            activated_at: file.by_origin("session_pets_activated_at", &TIME),
            grandfathered: file.by_origin("session_pets_grandfathered_session_id", &TEXT),
            problems: file.problems,
        }
    }
}

impl Customization {
    pub const BADGE_SCALES: RangeInclusive<f64> = 0.75..=256.0 / 220.0;

    pub(crate) fn clamp_scale(scale: f64) -> f64 {
        scale.clamp(*Self::BADGE_SCALES.start(), *Self::BADGE_SCALES.end())
    }

    pub fn mode(&self, origin: &str) -> Mode {
        self.modes.get(origin).copied().unwrap_or_default()
    }

    pub fn session_pets(&self, origin: &str) -> bool {
        self.session_pets.get(origin).copied().unwrap_or(false)
    }

    /// 0 is no limit.
    pub fn session_cap(&self, origin: &str) -> u32 {
        self.session_caps.get(origin).copied().unwrap_or(3)
    }

    /// `None` for an origin that is off.
    pub fn window_of(&self, session: &SessionKey) -> Option<WindowKey> {
        match self.mode(&session.origin) {
            Mode::Off => None,
            Mode::Combined => Some(WindowKey::Combined),
            _ if self.session_pets(&session.origin) => Some(WindowKey::Session(session.clone())),
            _ => Some(WindowKey::Origin(session.origin.clone())),
        }
    }

    /// Whether the key names this session, its origin, or the combined window while that has it.
    pub fn is_in(&self, session: &SessionKey, window: &WindowKey) -> bool {
        match window {
            WindowKey::Session(only) => session == only,
            WindowKey::Origin(origin) => session.origin == *origin,
            WindowKey::Combined => self.mode(&session.origin) == Mode::Combined,
        }
    }

    pub(crate) fn is_strip(&self, window: &WindowKey) -> bool {
        window.origin().map_or(self.combined_minimalist, |origin| self.mode(origin) == Mode::Minimalist)
    }

    /// It was on screen when its origin's session pets were turned on.
    pub(crate) fn is_grandfathered(&self, session: &SessionKey) -> bool {
        self.grandfathered.get(&session.origin) == Some(&session.session)
    }

    /// Turning session pets on must not bring up a window for every old session.
    pub(crate) fn passes_grandfather_gate(&self, slice: &Slice) -> bool {
        let activated_at = self.activated_at.get(&slice.key.origin);
        activated_at.is_none_or(|since| slice.updated_at > Some(*since) || self.is_grandfathered(&slice.key))
    }
}
