//! One change to `customization.json` or `config.json`.

use pawtrail_model::Moment;
use serde_json::Value;

use super::customization;
use crate::files::slice::newest;
use crate::json_file::{Fields, Object, stamp};
use crate::{Customization, Folder, HudMode, Mode, Result, WindowKey};

/// A `String` is an origin.
#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Mode(String, Mode),
    SessionPets(String, bool),
    SessionCap(String, u32),
    EvictSessionPets(bool),
    DismissSeconds(u32),
    ImpatientSeconds(u32),
    FrustratedSeconds(u32),
    CombinedMinimalist(bool),
    BadgeScale(f64),
    Rpg(bool),
    Hud(HudMode),
    SkipPruneConfirmation(bool),
    SkipWeekends(bool),
    Sickness(bool),
    DecayHours(f64),
    RegenMinutes(u32),
}

impl Folder {
    pub fn set(&self, setting: Setting, now: Moment) -> Result {
        let overall = |key, value: Value| self.customize(|file| file.put(key, Some(value)));
        let of_origin =
            |key, origin: &str, value: Value| self.customize(|file| file.section(key).put(origin, Some(value)));
        let config = |section, key, value: Value| self.merge_config(|file| file.section(section).put(key, Some(value)));
        match setting {
            Setting::Mode(origin, mode) => of_origin("platform_modes", &origin, mode.to_string().into()),
            Setting::SessionPets(origin, true) if !self.customization().session_pets(&origin) => {
                self.start_session_pets(&origin, now)
            }
            Setting::SessionPets(origin, on) => of_origin("session_pets_enabled", &origin, on.into()),
            Setting::SessionCap(origin, cap) => of_origin("session_cap", &origin, cap.into()),
            Setting::EvictSessionPets(on) => overall("evict_session_pets_enabled", on.into()),
            Setting::DismissSeconds(seconds) => overall("idle_dismiss_ttl_seconds", seconds.into()),
            Setting::ImpatientSeconds(seconds) => overall("idle_impatient_seconds", seconds.into()),
            Setting::FrustratedSeconds(seconds) => overall("idle_frustrated_seconds", seconds.into()),
            Setting::CombinedMinimalist(on) => overall("combined_minimalist_enabled", on.into()),
            Setting::BadgeScale(scale) => overall("minimalist_badge_scale", Customization::clamp_scale(scale).into()),
            Setting::Rpg(on) => config("features", "rpg_enabled", on.into()),
            Setting::Hud(mode) => self.merge_config(|file| {
                let features = file.section("features");
                features.put("rpg_hud_enabled", Some(mode != HudMode::Hidden));
                features.put("rpg_hud_mode", Some(mode.to_string()));
            }),
            Setting::SkipPruneConfirmation(on) => config("features", "skip_prune_confirmation", on.into()),
            Setting::SkipWeekends(on) => config("health_logic", "skip_weekends", on.into()),
            Setting::Sickness(on) => config("health_logic", "disease_animations_enabled", on.into()),
            Setting::DecayHours(hours) => config("health_logic", "inactivity_decay_hours", hours.into()),
            Setting::RegenMinutes(minutes) => config("health_logic", "activity_regen_minutes", minutes.into()),
        }
    }

    fn customize(&self, change: impl FnOnce(&mut Object)) -> Result {
        self.merge(customization::FILE, |file| {
            file.entry("schema_version").or_insert(1.into());
            change(file);
        })
    }

    fn start_session_pets(&self, origin: &str, now: Moment) -> Result {
        let slices = self.fresh_slices(now);
        let shown = newest(slices.iter().filter(|slice| slice.key.origin == origin)).map(|slice| &slice.key);
        self.customize(|file| {
            file.section("session_pets_enabled").put(origin, Some(true));
            file.section("session_pets_activated_at").put(origin, stamp(Some(now)));
            file.section("session_pets_grandfathered_session_id").put(origin, shown.map(|key| key.session.as_str()));
        })?;
        let place = self.app_state().frames.remove(&WindowKey::Origin(origin.into()));
        shown.zip(place).map_or(Ok(()), |(key, frame)| self.save_frame(&WindowKey::Session(key.clone()), frame))
    }
}
