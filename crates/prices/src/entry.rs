//! One model's prices, as the catalogue and the overlay store them.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use pawtrail_model::{Moment, Tokens, Usd};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub id: String,
    /// Where the rates were published.
    pub source: String,
    /// The last one in force wins.
    pub prices: Vec<Period>,
    /// Rates for a speed or tier. The first in force wins, and a rate that it leaves out is the standard one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Period>,
    /// It has a rule or a charge that token counts cannot settle.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsupported: bool,
    /// Rates are known only for prompts up to this size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longest_prompt: Option<u64>,
}

/// Rates, and when they are in force.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Period {
    /// For a variant: `speed=fast`, `tier=flex` and so on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Day>,
    /// The first day on which it is no longer in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Day>,
    /// Minutes of the UTC day, the end excluded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minutes: Option<(u16, u16)>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub weekends_only: bool,
    pub rates: Rates,
    /// Where it is not the entry's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Period {
    pub fn is_in_force(&self, at: Moment) -> bool {
        let minute = || (at.millis() % Moment::DAY / Moment::MINUTE) as u16;
        let within = |(start, end)| {
            if start <= end { (start..end).contains(&minute()) } else { !(end..start).contains(&minute()) }
        };
        // 1 January 1970 was a Thursday.
        let is_weekend = || matches!(at.day() % 7, 2 | 3);
        self.from.is_none_or(|from| from.0 <= at)
            && self.until.is_none_or(|until| at < until.0)
            && self.minutes.is_none_or(within)
            && (!self.weekends_only || is_weekend())
    }

    /// Every moment at which it may begin or cease to be in force, as seen from these `days` since 1970.
    pub(crate) fn edges(&self, days: &[i64]) -> impl Iterator<Item = Moment> {
        let minutes = self.minutes.or(self.weekends_only.then_some((0, 0)));
        let on = move |day: i64| {
            let at = move |minute: u16| Moment::default().plus(day * Moment::DAY + i64::from(minute) * Moment::MINUTE);
            minutes.into_iter().flat_map(move |(start, end)| [0, start, end].map(at))
        };
        [self.from, self.until].into_iter().flatten().map(Day::start).chain(days.iter().copied().flat_map(on))
    }
}

/// A date, from 00:00 UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Date", into = "Date")]
pub struct Day(Moment);

impl Day {
    pub fn start(self) -> Moment {
        self.0
    }
}

impl TryFrom<Date> for Day {
    type Error = jiff::Error;

    fn try_from(date: Date) -> Result<Self, jiff::Error> {
        Ok(Self(date.to_zoned_datetime(TimeZone::UTC)?.timestamp().into()))
    }
}

impl From<Day> for Date {
    fn from(day: Day) -> Self {
        TimeZone::UTC.to_datetime(day.0.timestamp()).date()
    }
}

/// What is charged for. A rate is for a million tokens, or for a thousand searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Bucket {
    Input,
    CacheRead,
    CacheWrite,
    #[strum(to_string = "cache_write_1h")]
    CacheWrite1h,
    Output,
    WebSearch,
}

impl Bucket {
    pub const ALL: [Self; 6] =
        [Self::Input, Self::CacheRead, Self::CacheWrite, Self::CacheWrite1h, Self::Output, Self::WebSearch];

    /// How much of a call falls in each bucket that it uses.
    pub fn counts(tokens: Tokens, searches: u64) -> impl Iterator<Item = (Self, u64)> {
        let short_writes = tokens.cache_write - tokens.cache_write_1h;
        let counts = [tokens.input, tokens.cache_read, short_writes, tokens.cache_write_1h, tokens.output, searches];
        Self::ALL.into_iter().zip(counts).filter(|(_, count)| *count > 0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rates {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Rate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_read: Option<Rate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<Rate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write_1h: Option<Rate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Rate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub web_search: Option<Rate>,
}

impl Rates {
    pub fn from_fn(mut rate: impl FnMut(Bucket) -> Option<Rate>) -> Self {
        let [input, cache_read, cache_write, cache_write_1h, output, web_search] = Bucket::ALL.map(&mut rate);
        Self { input, cache_read, cache_write, cache_write_1h, output, web_search }
    }

    pub fn get(&self, bucket: Bucket) -> Option<&Rate> {
        match bucket {
            Bucket::Input => &self.input,
            Bucket::CacheRead => &self.cache_read,
            Bucket::CacheWrite => &self.cache_write,
            Bucket::CacheWrite1h => &self.cache_write_1h,
            Bucket::Output => &self.output,
            Bucket::WebSearch => &self.web_search,
        }
        .as_ref()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Rate {
    Flat(Usd),
    /// A base rate, and in rising order the prompt sizes above which another rate is charged for the whole request.
    Tiered(Usd, Vec<(u64, Usd)>),
}

impl Rate {
    pub fn for_prompt(&self, prompt: u64) -> Usd {
        match self {
            Self::Flat(rate) => *rate,
            Self::Tiered(base, tiers) => {
                tiers.iter().rfind(|(above, _)| prompt > *above).map_or(*base, |(_, rate)| *rate)
            }
        }
    }

    pub fn thresholds(&self) -> impl Iterator<Item = u64> {
        let tiers = if let Self::Tiered(_, tiers) = self { tiers.as_slice() } else { &[] };
        tiers.iter().map(|(above, _)| *above)
    }
}
