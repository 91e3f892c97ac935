//! Carries records on through settling, pricing and grouping, where a value that a parser let in would overflow.

use std::hint::black_box;
use std::sync::LazyLock;

use jiff::civil::Weekday;
use jiff::tz::{TimeZone, offset};
use pawtrail_engine::model::{AgentId, Batch, Moment, Records, SourceName, settle};
use pawtrail_engine::prices::{OwnPrices, PriceList};
use pawtrail_engine::report::{Calendar, Dimension, Filter, Ownership, Usage};

pub static PRICES: LazyLock<PriceList> = LazyLock::new(|| PriceList::new(OwnPrices::default(), None));

/// Returns the tokens in all.
pub fn ask(batches: impl IntoIterator<Item = Batch>, prices: &PriceList) -> u64 {
    let mut records = Records::default();
    for (number, batch) in batches.into_iter().enumerate() {
        let source = records.add_source(SourceName { agent: AgentId::new("any"), path: number.to_string() });
        records.add(source, batch);
    }
    let (usage, all) = (Usage::new(settle(records), Ownership::default(), prices), Filter::default());
    let calendar = Calendar { zone: TimeZone::fixed(offset(-11)), week_start: Weekday::Sunday, billing_day: 31 };
    let by = [Dimension::Hour, Dimension::Week, Dimension::Month, Dimension::Session, Dimension::Provider];
    let report = usage.report(&by, &all, &calendar);
    let (totals, in_rows) = (report.totals.sums, report.rows.iter().map(|row| row.sums).sum());
    assert_eq!(totals, in_rows);
    black_box(serde_json::to_string(&report.totals.figures()).unwrap());
    black_box(totals.cost.rounded(2));
    black_box(usage.blocks(&all, 5 * Moment::HOUR, totals.last().unwrap_or_default()));
    black_box(usage.explain(&all).collect::<Vec<_>>());
    black_box((usage.cache_use(&all), usage.cache_misses(&usage.calls(&all))));
    totals.tokens.total()
}
