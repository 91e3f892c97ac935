//! Where days, weeks and months are cut.

use std::env;

use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use pawtrail_report::Calendar;

use crate::Options;
use crate::config::Config;

pub(crate) fn of(options: &Options, config: &Config) -> Result<Calendar, String> {
    let zone = options.timezone.as_deref().map(parse_zone).transpose()?;
    Ok(Calendar {
        zone: zone.or_else(|| config.timezone.clone()).map_or_else(system_zone, Ok)?,
        week_start: options.start_of_week.or(config.start_of_week).unwrap_or(Weekday::Monday),
        billing_day: options.billing_day.or(config.billing_day).unwrap_or(1),
    })
}

pub(crate) fn parse_zone(name: &str) -> Result<TimeZone, String> {
    if name.eq_ignore_ascii_case("local") {
        return system_zone();
    }
    TimeZone::get(name.trim())
        .map_err(|_| format!("there is no time zone `{name}`; use a name like Europe/Paris, UTC or local"))
}

/// A bare container has no zone, and lives in UTC. A `TZ` that names none would cut days in the wrong place.
fn system_zone() -> Result<TimeZone, String> {
    TimeZone::try_system().or_else(|_| match env::var("TZ") {
        Ok(name) => Err(format!("the variable TZ is `{name}`, which is no time zone; set it right or give --timezone")),
        Err(_) => Ok(TimeZone::UTC),
    })
}

pub fn parse_weekday(name: &str) -> Result<Weekday, String> {
    let typed = name.trim().to_lowercase();
    let is_it = |day: &Weekday| typed.len() >= 3 && format!("{day:?}").to_lowercase().starts_with(&typed);
    Weekday::Monday.cycle_forward().take(7).find(is_it).ok_or_else(|| format!("`{name}` is not a day of the week"))
}
