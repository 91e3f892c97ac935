use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Milliseconds since 1970, in UTC. Days are cut only when a report asks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Moment(i64);

impl Moment {
    pub const MINUTE: i64 = 60_000;
    pub const HOUR: i64 = 60 * Self::MINUTE;
    pub const DAY: i64 = 24 * Self::HOUR;

    /// The year 9000, which leaves calendar arithmetic room at the top.
    const LATEST: i64 = 221_845_392_000_000;

    pub const ALWAYS: std::ops::Range<Self> = Self(0)..Self(Self::LATEST);

    pub fn from_millis(millis: i64) -> Option<Self> {
        (0..Self::LATEST).contains(&millis).then_some(Self(millis))
    }

    pub fn from_seconds(seconds: i64) -> Option<Self> {
        Self::from_millis(seconds.checked_mul(1000)?)
    }

    /// Reads RFC 3339.
    pub fn parse(text: &str) -> Option<Self> {
        Self::from_millis(text.parse::<Timestamp>().ok()?.as_millisecond())
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn plus(self, millis: i64) -> Self {
        Self(self.0.saturating_add(millis).clamp(0, Self::LATEST))
    }

    /// Days since 1970, in UTC.
    pub fn day(self) -> i64 {
        self.0 / Self::DAY
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::UNIX_EPOCH)
    }
}

/// For stored bytes, which may hold any number.
impl TryFrom<i64> for Moment {
    type Error = &'static str;

    fn try_from(millis: i64) -> Result<Self, Self::Error> {
        (0..=Self::LATEST).contains(&millis).then_some(Self(millis)).ok_or("a time is out of range")
    }
}

impl From<Timestamp> for Moment {
    fn from(timestamp: Timestamp) -> Self {
        Self(0).plus(timestamp.as_millisecond())
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.3}", self.timestamp())
    }
}
