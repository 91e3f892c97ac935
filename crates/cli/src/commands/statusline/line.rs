//! The text of each field, from whatever is known so far.

use anstyle::Style;
use clap::{Args, ValueEnum, value_parser};
use itertools::Itertools;
use pawtrail_engine::live::{Slice, State, origin_label};
use pawtrail_engine::model::{Moment, Usd};
use pawtrail_engine::report::{Sums, project_name};
use pawtrail_engine::text::Worth;
use pawtrail_engine::{Field, QuotaStatus, Spending};
use serde_json::{Value, json};

use super::input::Input;
use crate::commands::gauges::style_of;
use crate::output::{BAD, CAUTION, GOOD, text};

#[derive(Args)]
pub struct Look {
    /// Whose figure the session's cost is
    #[arg(long, value_name = "SOURCE", default_value = "auto", ignore_case = true)]
    cost_source: CostSource,
    /// Rate the burn in words or a sign
    #[arg(short = 'B', long, value_name = "HOW", default_value = "off", ignore_case = true)]
    visual_burn_rate: BurnSign,
    /// The context is green below this percentage
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = value_parser!(u8).range(..=100))]
    context_low_threshold: u8,
    /// The context is yellow below this percentage, and red from it
    #[arg(long, value_name = "N", default_value_t = 80, value_parser = value_parser!(u8).range(..=100))]
    context_medium_threshold: u8,
}

#[derive(Clone, Copy, ValueEnum)]
enum CostSource {
    /// The list value that `pawtrail session` gives
    #[value(aliases = ["pawtrail", "ccusage"])]
    Auto,
    /// Claude Code's own
    Cc,
    Both,
}

#[derive(Clone, Copy, ValueEnum)]
enum BurnSign {
    Off,
    Emoji,
    Text,
    EmojiText,
}

#[derive(Default)]
pub struct Known {
    pub input: Option<Input>,
    pub quotas: Vec<QuotaStatus>,
    pub waiting: Vec<Slice>,
    pub spending: Option<Spending>,
}

impl Known {
    /// Where Claude Code has a cost and no call is on record, the session is not free: it keeps no transcript.
    pub fn take_spending(&mut self, spending: Option<Spending>) {
        let has_cost = self.input.as_ref().and_then(Input::reported_cost) > Some(Usd::ZERO);
        self.spending = spending.map(|spending| match spending.session {
            Some(sums) if has_cost && sums.span.is_none() => Spending { session: None, is_partial: true, ..spending },
            _ => spending,
        });
    }

    pub fn field(&self, field: Field, look: &Look, now: Moment) -> Option<String> {
        match field {
            Field::Model => self.input.as_ref()?.model().map(|model| text::printable(&model).into_owned()),
            Field::Session => Some(self.session(look.cost_source)),
            Field::Today => Some(self.today().to_string()),
            Field::Block => Some(self.block(now)),
            Field::Burn => self.burn(look.visual_burn_rate),
            Field::Context => context(self.input.as_ref()?, look),
            Field::Quota => listed(self.quotas.iter().map(|quota| self.quota(quota, now))),
            Field::Waiting => waiting(&self.waiting, now),
        }
    }

    pub fn as_json(&self, line: String) -> Value {
        let figures = |sums: Option<&Sums>, worth: Worth| {
            sums.map(|sums| {
                json!({
                    "totalCost": worth.amount(),
                    "costIsLowerBound": matches!(worth, Worth::AtLeast(_)),
                    "totalTokens": sums.tokens.total(),
                    "unpricedTokens": sums.unpriced_tokens,
                })
            })
        };
        let spending = self.spending.as_ref();
        let block = spending.and_then(|spending| spending.block.as_ref()).and_then(|block| {
            let mut figures = figures(Some(&block.sums), self.worth(Some(&block.sums)))?;
            (figures["endsAt"], figures["costPerHour"]) = (json!(block.end.to_string()), json!(block.cost_per_hour()));
            Some(figures)
        });
        json!({
            "line": line,
            "session": figures(self.session_sums(), self.worth(self.session_sums())),
            "today": figures(spending.map(|spending| &spending.today), self.today()),
            "block": block,
            "quotas": self.quotas,
            "waiting": self.waiting.iter().map(|slice| slice.key.to_string()).collect_vec(),
        })
    }

    fn worth(&self, sums: Option<&Sums>) -> Worth {
        self.spending.as_ref().zip(sums).map_or(Worth::Unknown, |(spending, sums)| spending.worth(sums))
    }

    fn today(&self) -> Worth {
        let Some(spending) = &self.spending else { return Worth::Unknown };
        let worth = spending.worth(&spending.today);
        if spending.lacks_others { worth.or_more() } else { worth }
    }

    fn session_sums(&self) -> Option<&Sums> {
        self.spending.as_ref()?.session.as_ref()
    }

    fn session(&self, source: CostSource) -> String {
        let own = self.worth(self.session_sums());
        let reported = self.input.as_ref().and_then(Input::reported_cost).map_or(Worth::Unknown, Worth::Dollars);
        match source {
            CostSource::Auto => own.to_string(),
            CostSource::Cc => reported.to_string(),
            CostSource::Both => format!("({reported} cc / {own} pawtrail)"),
        }
    }

    fn block(&self, now: Moment) -> String {
        match &self.spending {
            Some(Spending { block: Some(block), .. }) => {
                let left = text::duration(block.end.millis() - now.millis());
                format!("{} block ({left} left) est.", self.worth(Some(&block.sums)))
            }
            Some(Spending { session: Some(_), is_partial: false, .. }) => "No active block".into(),
            _ => format!("{} block", text::UNKNOWN),
        }
    }

    fn burn(&self, sign: BurnSign) -> Option<String> {
        let block = self.spending.as_ref().filter(|spending| !spending.is_partial)?.block.as_ref()?;
        let (emoji, word) = match block.burn_rate?.tokens_per_minute_for_indicator {
            ..2000.0 => ("🟢", "Normal"),
            ..5000.0 => ("⚠️", "Moderate"),
            _ => ("🚨", "High"),
        };
        let rate = text::hourly(block.cost_per_hour()?, &block.sums);
        Some(match sign {
            BurnSign::Off => rate,
            BurnSign::Emoji => format!("{rate} {emoji}"),
            BurnSign::Text => format!("{rate} ({word})"),
            BurnSign::EmojiText => format!("{rate} {emoji} ({word})"),
        })
    }

    /// A reading that this session did not send itself comes with its age.
    fn quota(&self, quota: &QuotaStatus, now: Moment) -> String {
        let Some(used) = quota.used_percent else { return format!("{} expired", quota.window_name()) };
        let until = |at: Moment| text::duration(at.millis() - now.millis());
        let age = (!self.is_sent(quota, now)).then(|| text::duration(now.millis() - quota.at.millis()));
        let remarks = [
            quota.resets_at.map(|at| format!("resets {}", until(at))),
            quota.estimated_run_out.map(|at| format!("out in {} est.", until(at))),
            age.map(|age| format!("{age} ago")),
        ];
        let used = styled(style_of(quota.level), &text::percent(used));
        format!("{} {used} ({})", quota.window_name(), remarks.into_iter().flatten().join(", "))
    }

    fn is_sent(&self, quota: &QuotaStatus, now: Moment) -> bool {
        let mut sent = self.input.iter().flat_map(|input| input.quotas(now));
        sent.any(|sent| sent.window_minutes == quota.window_minutes && Some(sent.used_percent) == quota.used_percent)
    }
}

fn context(input: &Input, look: &Look) -> Option<String> {
    let (tokens, percent) = input.context();
    let percent = percent.map(|percent| {
        let style = match percent {
            _ if percent >= look.context_medium_threshold.into() => BAD,
            _ if percent >= look.context_low_threshold.into() => CAUTION,
            _ => GOOD,
        };
        styled(style, &text::percent(percent))
    });
    match (tokens.map(text::count), percent) {
        (Some(tokens), Some(percent)) => Some(format!("{tokens} ({percent})")),
        (tokens, percent) => tokens.or(percent),
    }
}

fn waiting(slices: &[Slice], now: Moment) -> Option<String> {
    const MOST_NAMED: usize = 2;
    let named = slices.iter().take(MOST_NAMED).map(|slice| {
        let verb = if slice.state == State::Errored { "failed" } else { "waits" };
        let place = slice.repo_root.as_deref().map(|root| format!(" in {}", text::shortened(project_name(root), 24)));
        let time = slice.since().map(|since| format!(" ({})", text::duration(now.millis() - since.millis())));
        let (agent, place, time) =
            (origin_label(&slice.key.origin), place.unwrap_or_default(), time.unwrap_or_default());
        styled(CAUTION, &text::printable(&format!("{agent} {verb}{place}{time}")))
    });
    let more = slices.len().saturating_sub(MOST_NAMED);
    listed(named.chain((more > 0).then(|| format!("{more} more"))))
}

fn listed(mut items: impl Iterator<Item = String>) -> Option<String> {
    Some(items.join(", ")).filter(|list| !list.is_empty())
}

fn styled(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}
