use std::str::FromStr;

use anyhow::Result;
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use itertools::Itertools;
use pawtrail_engine::EngineError;
use pawtrail_engine::live::{Customization, Folder, Hooked, PetConfig, Setting};
use serde_json::{Map, Value, json};

use super::target::origins;
use crate::commands::Context;
use crate::output::{self, Cell, Column, Format, Table};

#[derive(Args)]
pub struct Arguments {
    #[arg(requires = "value", ignore_case = true)]
    setting: Option<Key>,
    value: Option<String>,
    /// For the settings that each agent has [default: all agents]
    #[arg(value_name = "AGENT")]
    origins: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Key {
    /// own, combined, minimalist or off; for each agent
    Mode,
    /// A window for each session; for each agent
    SessionPets,
    /// The most session windows, or 0 for any; for each agent
    SessionCap,
    /// A busier session may take a seat under the cap
    Evict,
    /// Idle seconds until a pet leaves, or 0 for never
    DismissAfter,
    /// Idle seconds until it is impatient
    ImpatientAfter,
    /// Idle seconds until it is frustrated
    FrustratedAfter,
    /// The combined window is a strip
    CombinedStrip,
    /// The size of strips, from 0.75 to 1.16
    StripScale,
    /// Hearts and levels
    Rpg,
    /// Which pets show them: all, most_recent or hidden
    Hud,
    /// Hours away that cost half a heart
    DecayHours,
    /// Minutes of work that give half a heart
    RegenMinutes,
    /// Weekends cost no hearts
    SkipWeekends,
    /// A pet with few hearts looks sick
    Sickness,
    /// The menu asks before it prunes
    ConfirmPrune,
}

impl Key {
    fn word(self) -> PossibleValue {
        self.to_possible_value().expect("no key is skipped")
    }

    fn is_by_agent(self) -> bool {
        matches!(self, Self::Mode | Self::SessionPets | Self::SessionCap)
    }

    fn value(self, origin: &str, windows: &Customization, config: &PetConfig) -> Value {
        match self {
            Self::Mode => windows.mode(origin).to_string().into(),
            Self::SessionPets => windows.session_pets(origin).into(),
            Self::SessionCap => windows.session_cap(origin).into(),
            Self::Evict => windows.evict_session_pets.into(),
            Self::DismissAfter => windows.dismiss_seconds.into(),
            Self::ImpatientAfter => windows.impatient_seconds.into(),
            Self::FrustratedAfter => windows.frustrated_seconds.into(),
            Self::CombinedStrip => windows.combined_minimalist.into(),
            Self::StripScale => windows.badge_scale.into(),
            Self::Rpg => config.rpg_enabled.into(),
            Self::Hud => config.hud.to_string().into(),
            Self::DecayHours => config.decay_hours.into(),
            Self::RegenMinutes => config.regen_minutes.into(),
            Self::SkipWeekends => config.skip_weekends.into(),
            Self::Sickness => config.sickness.into(),
            Self::ConfirmPrune => (!config.skip_prune_confirmation).into(),
        }
    }

    /// The error is what was expected.
    fn setting(self, origin: String, typed: &str) -> Result<Setting, &'static str> {
        fn read<T: FromStr>(typed: &str, fits: fn(&T) -> bool, expected: &'static str) -> Result<T, &'static str> {
            typed.parse().ok().filter(fits).ok_or(expected)
        }
        let whole = || read(typed, |_| true, "a whole number of 0 or more");
        let switch = || match typed {
            "on" | "true" | "yes" => Ok(true),
            "off" | "false" | "no" => Ok(false),
            _ => Err("on or off"),
        };
        Ok(match self {
            Self::Mode => Setting::Mode(origin, read(typed, |_| true, "own, combined, minimalist or off")?),
            Self::SessionPets => Setting::SessionPets(origin, switch()?),
            Self::SessionCap => Setting::SessionCap(origin, whole()?),
            Self::Evict => Setting::EvictSessionPets(switch()?),
            Self::DismissAfter => Setting::DismissSeconds(whole()?),
            Self::ImpatientAfter => Setting::ImpatientSeconds(whole()?),
            Self::FrustratedAfter => Setting::FrustratedSeconds(whole()?),
            Self::CombinedStrip => Setting::CombinedMinimalist(switch()?),
            Self::StripScale => Setting::BadgeScale(read(
                typed,
                |scale| Customization::BADGE_SCALES.contains(scale),
                "a number from 0.75 to 1.16",
            )?),
            Self::Rpg => Setting::Rpg(switch()?),
            Self::Hud => Setting::Hud(read(&typed.replace('-', "_"), |_| true, "all, most_recent or hidden")?),
            Self::DecayHours => {
                Setting::DecayHours(read(typed, |hours: &f64| hours.is_finite() && *hours > 0.0, "a number above 0")?)
            }
            Self::RegenMinutes => Setting::RegenMinutes(read(typed, |minutes| *minutes > 0, "a whole number above 0")?),
            Self::SkipWeekends => Setting::SkipWeekends(switch()?),
            Self::Sickness => Setting::Sickness(switch()?),
            Self::ConfirmPrune => Setting::SkipPruneConfirmation(!switch()?),
        })
    }
}

pub fn run(context: &mut Context, folder: &Folder, arguments: Arguments) -> Result<()> {
    let named = origins(&arguments.origins, context, folder)?;
    let all = || Hooked::ALL.iter().map(|agent| agent.origin().to_owned()).collect_vec();
    let origins = if named.is_empty() { all() } else { named.clone() };
    let Some((key, typed)) = arguments.setting.zip(arguments.value) else {
        return list(context, folder, Key::value_variants(), &origins);
    };
    let name = key.word().get_name().to_owned();
    if !key.is_by_agent() && !named.is_empty() {
        return Err(EngineError::WrongCall(format!("`{name}` is the same for all agents, so name none")).into());
    }
    for origin in origins.iter().take(if key.is_by_agent() { usize::MAX } else { 1 }) {
        let wrong = |expected| EngineError::WrongCall(format!("`{name}` is {expected}, not `{typed}`"));
        folder.set(key.setting(origin.clone(), &typed.to_lowercase()).map_err(wrong)?, context.engine.now)?;
    }
    list(context, folder, &[key], &all())
}

fn list(context: &mut Context, folder: &Folder, keys: &[Key], origins: &[String]) -> Result<()> {
    let (windows, config) = (folder.customization(), folder.config());
    output::warnings(&[windows.problems.clone(), config.problems.clone()].concat());
    let by_origin = |key: Key| {
        origins.iter().map(|origin| (origin.clone(), key.value(origin, &windows, &config))).collect::<Map<_, _>>()
    };
    if context.out.format == Format::Json {
        let value = |key: Key| if key.is_by_agent() { by_origin(key).into() } else { key.value("", &windows, &config) };
        let settings: Map<_, _> = keys.iter().map(|key| (key.word().get_name().into(), value(*key))).collect();
        return Ok(context.out.json(&json!({"settings": settings}))?);
    }
    let mut table = Table::new([
        Column::label("Setting", "setting"),
        Column::label("Value", "value"),
        Column::name("Meaning", "meaning"),
    ]);
    for key in keys {
        let values = by_origin(*key).into_iter().map(|(origin, value)| (origin, shown(&value))).collect_vec();
        let count = |value: &&String| values.iter().filter(|(_, other)| other == *value).count();
        let usual = values.iter().map(|(_, value)| value).max_by_key(count).cloned().unwrap_or_default();
        let word = key.word();
        table.row([Cell::text(word.get_name()), Cell::text(&usual), Cell::or_unknown(word.get_help())]);
        for (origin, value) in values.into_iter().filter(|(_, value)| *value != usual) {
            table.row([Cell::text(format!("  {origin}")), Cell::text(value), Cell::Blank]);
        }
    }
    Ok(context.out.table(table)?)
}

fn shown(value: &Value) -> String {
    match value {
        Value::Bool(on) => if *on { "on" } else { "off" }.into(),
        Value::String(word) => word.clone(),
        number => number.as_f64().unwrap_or_default().to_string(),
    }
}
