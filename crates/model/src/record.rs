use serde::{Deserialize, Serialize};

use crate::{Doubt, Key, Moment, Name, Scope, Tokens, Usd};

/// What many calls have in common. Readers build it from borrowed text; a batch keeps one copy.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Origin<Text = Name> {
    /// For a subagent, the session that started it.
    pub session: Text,
    pub subagent: Option<Text>,
    pub model: Option<Text>,
    /// Who served the call, as the agent names it.
    pub provider: Option<Text>,
    pub cwd: Option<Text>,
    pub branch: Option<Text>,
    pub modifiers: Modifiers<Text>,
    pub grain: Grain,
    pub merge: Merge,
    /// Among copies of one call, the lowest precedence owns it.
    pub precedence: i64,
    /// Among records of one [`Scope`], only those of the lowest rank count.
    pub rank: u8,
    pub doubt: Option<Doubt>,
}

/// What, beside the model and the time, changes a call's price.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Modifiers<Text = Name> {
    pub speed: Option<Text>,
    pub service_tier: Option<Text>,
    pub region: Option<Text>,
}

impl<Text> Origin<Text> {
    fn map<'a, To>(&'a self, convert: impl Fn(&'a Text) -> To) -> Origin<To> {
        let optional = |text: &'a Option<Text>| text.as_ref().map(&convert);
        Origin {
            session: convert(&self.session),
            subagent: optional(&self.subagent),
            model: optional(&self.model),
            provider: optional(&self.provider),
            cwd: optional(&self.cwd),
            branch: optional(&self.branch),
            modifiers: Modifiers {
                speed: optional(&self.modifiers.speed),
                service_tier: optional(&self.modifiers.service_tier),
                region: optional(&self.modifiers.region),
            },
            grain: self.grain,
            merge: self.merge,
            precedence: self.precedence,
            rank: self.rank,
            doubt: self.doubt,
        }
    }
}

impl Origin {
    pub fn borrowed(&self) -> Origin<&str> {
        self.map(Name::as_str)
    }
}

impl Origin<&str> {
    pub fn owned(&self) -> Origin {
        self.map(|text| Name::new(text))
    }
}

/// An origin's place in its [`Batch`](crate::Batch), or in the [`Records`](crate::Records) that took the batch in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OriginId(pub u32);

impl OriginId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Grain {
    /// One request, with its own time.
    #[default]
    Request,
    /// Several requests added up. Its date is coarse, and it cannot choose a long-context tier.
    Sum,
}

/// Which counts stand when copies of one call disagree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Merge {
    /// The maximum of each count, since early copies can be partial.
    #[default]
    Largest,
    /// The minimum of each count, since later copies can be inflated.
    Smallest,
    /// Those of the copy with the highest [`Call::revision`](crate::Call::revision).
    Latest,
}

/// Figures that are never added to tokens or to list value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Extras {
    pub web_searches: u64,
    pub reported: Reported,
    /// Millionths of the agent's own credit.
    pub microcredits: u64,
    /// Tokens that the agent does not split into buckets.
    pub unsplit_tokens: u64,
    /// Millionths of a yuan: the agent's own cost where it is not in dollars. It is never converted.
    pub microyuan: u64,
}

/// The agent's own idea of the cost. Zero means that it has none, not that the call was free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reported {
    pub cost: Usd,
    /// How many tokens that cost is for.
    pub tokens: u64,
}

impl Reported {
    pub fn new(cost: Option<Usd>, tokens: Tokens) -> Self {
        cost.filter(|cost| *cost > Usd::ZERO).map(|cost| Self { cost, tokens: tokens.total() }).unwrap_or_default()
    }
}

impl Extras {
    pub fn credits(&self) -> Option<f64> {
        (self.microcredits > 0).then(|| self.microcredits as f64 / 1e6)
    }

    pub fn yuan(&self) -> Option<f64> {
        (self.microyuan > 0).then(|| self.microyuan as f64 / 1e6)
    }

    pub fn plus(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add, |left, right| left + right)
    }

    pub fn beyond(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub, Usd::beyond)
    }

    pub(crate) fn max_each(self, other: Self) -> Self {
        self.zip(other, u64::max, Usd::max)
    }

    pub(crate) fn min_each(self, other: Self) -> Self {
        self.zip(other, u64::min, Usd::min)
    }

    fn zip(self, other: Self, count: fn(u64, u64) -> u64, money: fn(Usd, Usd) -> Usd) -> Self {
        Self {
            web_searches: count(self.web_searches, other.web_searches),
            reported: Reported {
                cost: money(self.reported.cost, other.reported.cost),
                tokens: count(self.reported.tokens, other.reported.tokens),
            },
            microcredits: count(self.microcredits, other.microcredits),
            unsplit_tokens: count(self.unsplit_tokens, other.unsplit_tokens),
            microyuan: count(self.microyuan, other.microyuan),
        }
    }
}

/// A series' counts as of a time of the agent's own. Every distinct observation is kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunningTotal {
    pub series: Key,
    pub at: Moment,
    pub includes: Includes,
    /// The series began at another's counts, so its first observation is only a baseline.
    pub inherited: bool,
    pub scope: Option<Scope>,
    pub parts: Vec<TotalPart>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TotalPart {
    pub tokens: Tokens,
    pub extras: Extras,
    pub origin: OriginId,
}

/// Which calls a running total already holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Includes {
    /// None: the total is all there is. It has one part, whose model is no part of the series.
    NoCalls,
    /// Those of its session, subagents too. It has one part for each model.
    SessionCalls,
    /// The same, and the copies that its session holds of another's calls. It is rewritten after each call, so its
    /// last observation holds them all, whatever their times. A fork's can also have begun without the copies.
    SessionCopies,
    /// Its session's calls and copies, of any model, with their extras. It has one part, whose input holds the cache
    /// writes. If that part is a subagent's, the total holds only the subagents' calls.
    WholeSession,
}

/// Says that a source describes a scope at this rank, which silences fallbacks of a worse one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Claim {
    pub scope: Scope,
    pub rank: u8,
}

/// The provider's own word on a usage limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    pub at: Moment,
    pub window_minutes: Option<u32>,
    pub used_percent: f64,
    pub resets_at: Option<Moment>,
    pub plan: Option<Name>,
}
