//! What a sum is worth, and what it leaves out.

use std::fmt;

use itertools::Itertools;
use pawtrail_model::{AgentId, Doubt, Usd};
use pawtrail_prices::Unpriced;
use pawtrail_report::{CacheMisses, Filter, Row, Sums};

use super::{count, counted, dollars, short_count};
use crate::{Engine, Snapshot};

pub const UNKNOWN: &str = "–";

#[derive(Clone, Copy)]
pub enum Worth {
    Unknown,
    Unpriced,
    AtLeast(Usd),
    Dollars(Usd),
}

impl Worth {
    pub fn of(sums: &Sums) -> Self {
        match sums.list_value() {
            None if sums.tokens.is_zero() => Self::Unknown,
            None => Self::Unpriced,
            Some(usd) if sums.is_lower_bound => Self::AtLeast(usd),
            Some(usd) => Self::Dollars(usd),
        }
    }

    /// For a figure with no note beside it to name the unpriced calls that it leaves out.
    pub fn alone(sums: &Sums) -> Self {
        if sums.why_unpriced.is_some() { Self::of(sums).or_more() } else { Self::of(sums) }
    }

    pub fn or_more(self) -> Self {
        self.amount().map_or(self, Self::AtLeast)
    }

    pub fn amount(self) -> Option<Usd> {
        match self {
            Self::Unknown | Self::Unpriced => None,
            Self::AtLeast(usd) | Self::Dollars(usd) => Some(usd),
        }
    }
}

impl fmt::Display for Worth {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Unknown => out.pad(UNKNOWN),
            Self::Unpriced => out.pad("unpriced"),
            Self::AtLeast(usd) => out.pad(&format!("≥{}", dollars(usd).replace("<$0.01", "$0.00"))),
            Self::Dollars(usd) => out.pad(&dollars(usd)),
        }
    }
}

pub fn cost(sums: &Sums) -> String {
    Worth::of(sums).to_string()
}

/// A rate that was worked out from `sums`.
pub fn hourly(rate: Usd, sums: &Sums) -> String {
    let is_lower_bound = matches!(Worth::alone(sums), Worth::AtLeast(_));
    format!("{}/hr", if is_lower_bound { Worth::AtLeast(rate) } else { Worth::Dollars(rate) })
}

/// There were calls, but their agent stores no counts.
pub fn lacks_counts(sums: &Sums) -> bool {
    sums.tokens.is_zero() && sums.span.is_some()
}

pub fn tokens(sums: &Sums) -> String {
    if lacks_counts(sums) { UNKNOWN.into() } else { short_count(sums.tokens.total()) }
}

/// Running totals hold an unknown number.
pub fn lacks_calls(sums: &Sums) -> bool {
    sums.calls == 0 && sums.span.is_some()
}

pub fn calls(sums: &Sums) -> String {
    if lacks_calls(sums) { UNKNOWN.into() } else { count(sums.calls) }
}

/// What agents store beside tokens, each with its name. None of it is in the cost or in the tokens.
pub fn figures_apart(Sums { extras, has_bare_cost, .. }: &Sums) -> Vec<(&'static str, String)> {
    let figures = [
        has_bare_cost.then(|| ("Reported by agents", dollars(extras.reported.cost))),
        extras.yuan().filter(|_| *has_bare_cost).map(|yuan| ("Reported in yuan", yuan.to_string())),
        extras.credits().map(|credits| ("Credits", credits.to_string())),
        (extras.unsplit_tokens > 0).then(|| ("Unsplit tokens", short_count(extras.unsplit_tokens))),
    ];
    figures.into_iter().flatten().collect()
}

/// Such as `$1.20 · 340K tokens, 12K unpriced`.
pub fn spent(sums: &Sums, with_cost: bool) -> String {
    let tokens = format!("{} tokens", tokens(sums));
    let is_partly_priced = sums.unpriced_tokens > 0 && sums.list_value().is_some();
    let left_out =
        if is_partly_priced { format!(", {} unpriced", short_count(sums.unpriced_tokens)) } else { String::new() };
    match sums.span {
        None => "no usage recorded".into(),
        Some(_) if with_cost => format!("{} · {tokens}{left_out}", cost(sums)),
        Some(_) => tokens,
    }
}

pub fn cache_misses(CacheMisses { calls, tokens, lost }: CacheMisses, with_cost: bool) -> String {
    let lost = lost.filter(|_| with_cost).map(|lost| format!(", which cost about {} more than a hit", dollars(lost)));
    match calls {
        0 => "No call missed the cache.".into(),
        _ => {
            let (calls, tokens) = (counted(calls, "call"), counted(tokens, "token"));
            format!("{calls} missed the cache and sent {tokens} again{}.", lost.unwrap_or_default())
        }
    }
}

/// A model whose calls a cost leaves out.
pub struct LeftOut<'a> {
    pub model: Option<&'a str>,
    pub reason: Unpriced,
    pub sums: Sums,
}

impl<'a> LeftOut<'a> {
    /// The largest first.
    pub fn of(totals: &Row<'a>) -> Vec<Self> {
        let models = totals.split_by(|part| part.model).into_iter();
        let unpriced =
            models.filter_map(|(model, row)| Some(Self { model, reason: row.sums.why_unpriced?, sums: row.sums }));
        unpriced.sorted_by_key(|it| (it.sums.unpriced_tokens, it.model)).rev().collect()
    }
}

impl fmt::Display for LeftOut<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (tokens, name) = (counted(self.sums.unpriced_tokens, "token"), self.model.unwrap_or("an unknown model"));
        write!(out, "Cost leaves out {tokens} of {name}: {}.", self.reason)
    }
}

pub fn coarse_note(sums: &Sums) -> Option<String> {
    let tokens = counted(sums.coarse_tokens, "token");
    (sums.coarse_tokens > 0)
        .then(|| format!("{tokens} are stored as sums of requests, so their dates are approximate."))
}

pub fn lower_bound_note(sums: &Sums) -> Option<String> {
    let cause = match sums.doubts().any(Doubt::is_lower_bound) {
        true => "partial counts in it",
        false => "sums of requests in it, which may hide long-context rates",
    };
    sums.is_lower_bound.then(|| format!("≥ marks a cost with {cause}."))
}

pub fn doubt(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::Partial => "only part of what was billed is stored, so the real usage is higher",
        Doubt::LastPrompt => {
            "only each turn's last prompt is stored, so input is a lower bound, and is priced as cached"
        }
        Doubt::MixedModels => "a session that changed model has one total, which is priced as its last model",
        Doubt::UnclearFork => "a fork's total may or may not hold what it copied, so it may be too high or too low",
        Doubt::MayRepeat => "some usage may be stored in two places that cannot be matched, and so count twice",
        Doubt::MayBeShort => "some of what was billed can be dropped without a trace, so the real usage may be higher",
    }
}

/// A sentence for each thing that a store cannot tell about these totals.
pub fn doubt_notes(totals: &Row) -> Vec<String> {
    let agents = totals.split_by(|part| part.agent);
    let note = |kind| {
        let doubted = agents.iter().filter(|(_, row)| row.sums.doubts().contains(&kind));
        format!("In {}, {}.", doubted.map(|(agent, _)| agent).sorted().join(", "), doubt(kind))
    };
    totals.sums.doubts().map(note).collect()
}

impl Engine {
    /// All that casts doubt on the filter's totals, or is left out of them.
    pub fn caveats(&self, snapshot: &Snapshot, totals: &Row, warnings: Vec<String>) -> Vec<String> {
        let doubts = self.logged_rate_findings().into_iter().chain(warnings);
        // Only the first few are in sight, and neither kind may hide the other.
        doubts.interleave(snapshot.notes(totals, &self.filter)).collect()
    }
}

impl Snapshot {
    pub fn silent_agents_note(&self, filter: &Filter) -> Option<String> {
        let has_calls =
            |id: &&str| self.usage.has_call(&Filter { agents: vec![AgentId::new(id)], ..Filter::default() });
        let keeps_tokens = |id: &&str| self.uncounted.iter().any(|it| it.agent.as_str() == *id && it.keeps_tokens);
        let (partly, wholly): (Vec<_>, Vec<_>) =
            self.not_recorded(filter).into_iter().partition(|id| keeps_tokens(id) && has_calls(id));
        let sentences = [
            ("No readable token counts are stored by", wholly),
            ("Some calls are stored without readable counts by", partly),
        ];
        let sentences = sentences.iter().filter(|(_, agents)| !agents.is_empty());
        let note = sentences.map(|(start, agents)| format!("{start} {}.", agents.join(", "))).join(" ");
        Some(note).filter(|note| !note.is_empty())
    }

    /// Every sentence on what these totals leave out.
    pub fn notes(&self, totals: &Row, filter: &Filter) -> Vec<String> {
        let others = [coarse_note(&totals.sums), lower_bound_note(&totals.sums), self.silent_agents_note(filter)];
        let unpriced = LeftOut::of(totals);
        unpriced
            .iter()
            .map(ToString::to_string)
            .chain(doubt_notes(totals))
            .chain(others.into_iter().flatten())
            .collect()
    }
}
