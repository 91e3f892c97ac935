//! Times that a store writes without an offset.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use pawtrail_model::Moment;

/// Takes the time to be in this machine's zone, so it must be no part of a key.
pub fn parse(text: &str) -> Option<Moment> {
    Moment::from_millis(TimeZone::system().to_timestamp(text.parse::<DateTime>().ok()?).ok()?.as_millisecond())
}
