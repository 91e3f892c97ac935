//! Hearts come from the hook, which sees when the user works. The level comes from the ledger, one XP a token.

use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use pawtrail_model::Moment;
use serde::Serialize;
use serde_json::{Value, json};

use crate::folder::{Purpose, age};
use crate::json_file::{Fields, JsonFile, Object, stamp};
use crate::{Folder, PetConfig, Result};

const FILE: &str = "rpg-state.json";
const LEDGER: &str = ".local-xp-cache.json";
pub(crate) const LEGACY_FILE: &str = "state.json";

const FULL: u8 = 6;
const TOP_LEVEL: u8 = 100;
const TOP_XP: f64 = 68_000_000_000.0;
const REVIVAL: i64 = 5_000;

/// What a viewer draws.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rpg {
    pub level: u8,
    pub level_fraction: f64,
    pub half_hearts: u8,
    /// The way to the next half heart.
    pub regen_fraction: f64,
    pub health: Health,
    pub is_reviving: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Well,
    MildlySick,
    SeverelySick,
    Ghost,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Level(u8, f64);

/// Both files hold these under the same keys.
#[derive(Clone, Copy)]
struct Hearts {
    halves: u8,
    active_minutes: u32,
    last_activity: Option<Moment>,
    revive_until: Option<Moment>,
}

impl Level {
    fn read(file: &Object) -> Self {
        let level = file.number("level").map_or(1, |level| (level as u8).clamp(1, TOP_LEVEL));
        Self(level, file.number("level_fraction").unwrap_or(0.0).clamp(0.0, 1.0))
    }

    fn of(xp: u64) -> Self {
        let start = |level: u8| (TOP_XP * (f64::from(level - 1) / f64::from(TOP_LEVEL - 1)).powf(2.5)).round();
        let xp = xp as f64;
        match (1..TOP_LEVEL).find(|level| xp < start(level + 1)) {
            // Rounded, so that the file changes seldom and reads back the same.
            Some(level) => Self(level, ((xp - start(level)) / (start(level + 1) - start(level)) * 1e4).floor() / 1e4),
            None => Self(TOP_LEVEL, 1.0),
        }
    }
}

impl Hearts {
    fn read(file: &Object) -> Self {
        Self {
            halves: file.number("half_hearts").map_or(FULL, |halves| (halves as u8).min(FULL)),
            active_minutes: file.number("active_minutes").unwrap_or(0.0) as u32,
            last_activity: file.moment("last_activity_at"),
            revive_until: file.moment("revive_until"),
        }
    }

    fn write(self, file: &mut Object) {
        file.insert("half_hearts".into(), self.halves.into());
        file.insert("active_minutes".into(), self.active_minutes.into());
        file.insert("last_activity_at".into(), stamp(self.last_activity).into());
        file.insert("revive_until".into(), stamp(self.revive_until).into());
    }

    /// `zone` is asked for only after a long absence, since finding it takes longer than the rest of a hook.
    fn decayed(self, config: &PetConfig, now: Moment, zone: impl FnOnce() -> TimeZone) -> u8 {
        let Some(last) = self.last_activity else { return self.halves };
        let periods = |millis: i64| (millis as f64 / (config.decay_hours * Moment::HOUR as f64)) as u8;
        let mut lost = periods(age(last, now));
        if lost > 0 && config.skip_weekends {
            lost = periods(weekday_millis(last, now, zone()));
        }
        self.halves.saturating_sub(lost)
    }

    fn after_event(self, earns_minute: bool, config: &PetConfig, now: Moment, zone: impl FnOnce() -> TimeZone) -> Self {
        let minutes = self.active_minutes.saturating_add(earns_minute.into());
        let healed = u32::from(self.decayed(config, now, zone)).saturating_add(minutes / config.regen_minutes);
        let halves = if self.last_activity.is_some() { healed.min(FULL.into()) as u8 } else { FULL };
        let revive_until = match halves > self.halves {
            true => Some(now.plus(REVIVAL)),
            false => self.revive_until.filter(|until| *until > now),
        };
        Self { halves, active_minutes: minutes % config.regen_minutes, last_activity: Some(now), revive_until }
    }
}

/// The part of that time that falls on no Saturday or Sunday.
fn weekday_millis(from: Moment, to: Moment, zone: TimeZone) -> i64 {
    let first = from.timestamp().to_zoned_datetime(zone);
    let starts = std::iter::successors(Some(first), |day| day.tomorrow().and_then(|next| next.start_of_day()).ok());
    let days = starts.map(|start| (Moment::from(start.timestamp()), start.weekday()));
    itertools::Itertools::tuple_windows(days)
        .take_while(|((start, _), _)| *start < to)
        .filter(|((_, weekday), _)| !matches!(weekday, Weekday::Saturday | Weekday::Sunday))
        .map(|((start, _), (end, _))| age(start, end.min(to)))
        .sum()
}

impl Folder {
    /// `None` while the RPG is off. Hearts are decayed to `now`; a viewer never heals and never writes.
    pub fn rpg(&self, config: &PetConfig, zone: &TimeZone, now: Moment) -> Option<Rpg> {
        let file = self.file(FILE).read().ok().flatten();
        if config.rpg_disabled || !(config.rpg_enabled || file.is_some()) {
            return None;
        }
        let file = file.unwrap_or_default();
        let (Level(level, level_fraction), hearts) = (Level::read(&file), Hearts::read(&file));
        let half_hearts = hearts.decayed(config, now, || zone.clone());
        let health = match half_hearts {
            0 => Health::Ghost,
            _ if config.sickness && half_hearts <= config.severely_sick_at => Health::SeverelySick,
            _ if config.sickness && half_hearts <= config.mildly_sick_at => Health::MildlySick,
            _ => Health::Well,
        };
        let regen_fraction = (f64::from(hearts.active_minutes) / f64::from(config.regen_minutes)).min(1.0);
        let is_reviving = hearts.revive_until > Some(now);
        Some(Rpg { level, level_fraction, half_hearts, regen_fraction, health, is_reviving })
    }

    /// Raises the level to what all tokens so far have earned. It never falls. `total` is asked for only if needed.
    pub fn credit_tokens(&self, total: impl FnOnce() -> u64, now: Moment) -> Result {
        if self.purpose != Purpose::Own || !self.config().rpg_enabled {
            return Ok(());
        }
        let earned = Level::of(total());
        let _lock = self.lock()?;
        self.rescue_progress(now)?;
        let file = self.file(FILE).read_or_empty();
        if earned > Level::read(&file) { self.write_rpg(earned, Hearts::read(&file)) } else { Ok(()) }
    }

    /// The caller holds the lock.
    pub(crate) fn credit_activity(&self, config: &PetConfig, now: Moment, zone: impl FnOnce() -> TimeZone) -> Result {
        self.rescue_progress(now)?;
        let mut ledger = self.file(LEDGER).read_or_empty();
        let earns_minute = ledger.moment("last_active_credit_at").is_none_or(|at| age(at, now) >= Moment::MINUTE);
        if earns_minute {
            ledger.put("last_active_credit_at", stamp(Some(now)));
        }
        let hearts = Hearts::read(&ledger).after_event(earns_minute, config, now, zone);
        hearts.write(&mut ledger);
        // Codogotchi's own counts, which are passed on.
        for agent in ["claude", "codex"] {
            ledger.entry(format!("cumulative_{agent}_tokens")).or_insert(0.into());
            ledger.entry(format!("last_read_at_{agent}")).or_insert(Value::Null);
        }
        self.file(LEDGER).write(&ledger)?;
        self.write_rpg(Level::read(&self.file(FILE).read_or_empty()), hearts)
    }

    /// Old versions of Codogotchi kept a pet's progress in its slices, and before that in one file.
    pub(crate) fn rescue_progress(&self, now: Moment) -> Result {
        if !self.file(FILE).read_or_empty().is_empty() {
            return Ok(());
        }
        let has_progress = |file: &Object| file.number("level").and(file.number("half_hearts")).is_some();
        let slices = self.slices(now).into_iter().map(|slice| JsonFile::at(slice.path).read_or_empty());
        let newest = slices.filter(has_progress).max_by_key(|file| file.moment("updated_at"));
        let old = newest.or_else(|| Some(self.file(LEGACY_FILE).read_or_empty()).filter(has_progress));
        old.map_or(Ok(()), |old| self.write_rpg(Level::read(&old), Hearts::read(&old)))
    }

    fn write_rpg(&self, Level(level, fraction): Level, hearts: Hearts) -> Result {
        let mut file = Object::from_iter([("level".into(), json!(level)), ("level_fraction".into(), json!(fraction))]);
        hearts.write(&mut file);
        self.file(FILE).write(&file)
    }
}
