//! The counting rules.

use pawtrail_model::{Call, Counts, Extras, Grain, Key, Moment, Name, Origin, Reported, Tokens};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{FAMILY, STATS_FIELDS};
use crate::read::json::{self, Count, Text, filled};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source, model_name};

/// A count of zero is left out.
#[derive(Deserialize)]
struct Row<'a> {
    #[serde(borrow)]
    ts: Text<'a>,
    model: Option<Text<'a>>,
    prompt: Option<Count>,
    completion: Option<Count>,
    reasoning: Option<Count>,
    cache_hit: Option<Count>,
    cache_miss: Option<Count>,
    total: Option<Count>,
    requests: Option<Count>,
    cost_amount: Option<Text<'a>>,
    cost_currency: Option<Text<'a>>,
    turn: Option<bool>,
    compaction: Option<IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
pub struct Day {
    name: Name,
    rows: u64,
}

pub struct Stats;

impl LineFormat for Stats {
    type State = Day;

    fn start(&self, source: &Source, _: &mut Sink) -> Day {
        Day { name: source.stem().into(), rows: 0 }
    }

    fn line(&self, day: &mut Day, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let row: Row = json::parse(line)?;
        if row.turn == Some(true) || row.compaction.is_some() {
            return Ok(());
        }
        let at = Moment::parse(&row.ts).ok_or(Flaw::Missing("ts"))?;
        let [prompt, cache_read, output, reasoning] =
            [row.prompt, row.cache_hit, row.completion, row.reasoning].map(Count::or_zero);
        let input = row.cache_miss.map_or(prompt.saturating_sub(cache_read), |miss| miss.0);
        let tokens = Tokens::from(Counts { input, cache_read, output, reasoning, ..Counts::default() });
        let present = [row.model.is_some(), row.prompt.is_some(), row.completion.is_some()];
        let disagrees = row.total.is_some_and(|total| total.0 != tokens.total());
        sink.saw(&STATS_FIELDS, at, None, &present).disagreeing += u32::from(disagrees);
        let Some((provider, model)) = filled(&row.model).filter(|_| !tokens.is_zero()).map(model_name::split) else {
            return Ok(());
        };
        let grain = if Count::or_zero(row.requests) > 1 { Grain::Sum } else { Grain::Request };
        let origin = Origin { session: day.name.as_str(), model: Some(model), provider, grain, ..Origin::default() };
        let cost_in =
            |currency| filled(&row.cost_amount).filter(|_| filled(&row.cost_currency) == Some(currency))?.parse().ok();
        let (reported, microyuan) =
            (Reported::new(json::dollars(cost_in("USD")), tokens), json::millionths(cost_in("CNY")));
        day.rows += 1;
        let call = Call::new(Key::of(FAMILY, (&day.name, day.rows, &*row.ts)), at, tokens);
        sink.call(&origin, call.with_extras(Extras { reported, microyuan, ..Extras::default() }));
        Ok(())
    }
}
