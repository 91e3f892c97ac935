//! `config.json`: the active pet and the rules of the RPG. It can hold Codogotchi's secrets, which are only passed on.

use super::checked::{Checked, FLAG, NUMBER, Shape, TEXT, WHOLE, word};
use crate::json_file::{Fields, Object};
use crate::{Folder, LiveError, Result};

const FILE: &str = "config.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum HudMode {
    All,
    MostRecent,
    Hidden,
}

impl HudMode {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

#[derive(Clone, Debug, PartialEq)]
pub struct PetConfig {
    pub pet: Option<String>,
    pub rpg_enabled: bool,
    pub hud: HudMode,
    pub skip_prune_confirmation: bool,
    pub skip_weekends: bool,
    pub sickness: bool,
    /// Away this long, the pet loses half a heart.
    pub decay_hours: f64,
    /// This much work gives half a heart back.
    pub regen_minutes: u32,
    pub problems: Vec<String>,
    /// Turned off, and not merely never turned on.
    pub(crate) rpg_disabled: bool,
    /// In half hearts; 0 is never.
    pub(crate) mildly_sick_at: u8,
    pub(crate) severely_sick_at: u8,
}

impl Folder {
    pub fn config(&self) -> PetConfig {
        const HUD: Shape<HudMode> = Shape(word, "all, most_recent or hidden");
        const HOURS: Shape<f64> = Shape(|value| NUMBER.0(value).filter(|hours| *hours > 0.0), "a number above 0");
        const MINUTES: Shape<u32> = Shape(|value| WHOLE.0(value).filter(|count| *count > 0), "a whole number above 0");
        const HEARTS: Shape<u8> = Shape(|value| Some(WHOLE.0(value)?.min(4) as u8), "a whole number from 0 to 4");
        let mut file = Checked::read(self.file(FILE));
        let rpg = file.get("features.rpg_enabled", &FLAG);
        let has_hud = file.get("features.rpg_hud_enabled", &FLAG).unwrap_or(true);
        let mild = file.get("health_logic.mild_sickness_half_hearts", &HEARTS).unwrap_or(2);
        let severe = file.get("health_logic.severe_sickness_half_hearts", &HEARTS).unwrap_or(1);
        PetConfig {
            pet: file.get("pet", &TEXT).filter(|pet| !pet.is_empty()),
            rpg_enabled: rpg == Some(true),
            rpg_disabled: rpg == Some(false),
            hud: file.get("features.rpg_hud_mode", &HUD).unwrap_or(match has_hud {
                true => HudMode::MostRecent,
                false => HudMode::Hidden,
            }),
            skip_prune_confirmation: file.get("features.skip_prune_confirmation", &FLAG).unwrap_or(true),
            skip_weekends: file.get("health_logic.skip_weekends", &FLAG).unwrap_or(true),
            sickness: file.get("health_logic.disease_animations_enabled", &FLAG).unwrap_or(true),
            decay_hours: file.get("health_logic.inactivity_decay_hours", &HOURS).unwrap_or(8.0),
            regen_minutes: file.get("health_logic.activity_regen_minutes", &MINUTES).unwrap_or(60),
            mildly_sick_at: mild,
            severely_sick_at: severe.min(mild.saturating_sub(1)),
            problems: file.problems,
        }
    }

    pub(crate) fn merge_config(&self, change: impl FnOnce(&mut Object)) -> Result {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| LiveError(format!("no random number for a profile: {error}")))?;
        self.merge(FILE, |config| {
            // Codogotchi's command line rejects a file without these two.
            let profile = uuid::Builder::from_random_bytes(random).into_uuid();
            config.entry("profile_id").or_insert(profile.to_string().into());
            config.section("features").entry("rpg_enabled").or_insert(false.into());
            change(config);
        })
    }
}
