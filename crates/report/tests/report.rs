use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use pawtrail_model::*;
use pawtrail_prices::{OwnPrices, PriceList};
use pawtrail_report::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const MODELS: [&str; 3] = ["claude-sonnet-4-6", "gpt-5.5", "made-up"];

fn at(time: &str) -> Moment {
    Moment::parse(&format!("2026-10-24T{time}:00Z")).unwrap()
}

fn usage(calls: impl IntoIterator<Item = (Moment, usize, Counts)>) -> Usage {
    let mut batch = Batch::default();
    for (number, (at, model, counts)) in calls.into_iter().enumerate() {
        let origin = Origin { session: ["a", "b"][number % 2], model: Some(MODELS[model]), ..Origin::default() };
        batch.push_call(&origin, Call::new(Key::of("test", number), at, counts.into()));
    }
    let mut records = Records::default();
    let source = records.add_source(SourceName { agent: AgentId::new("test"), path: "log".into() });
    records.add(source, batch);
    Usage::new(settle(records), Ownership::default(), &PriceList::new(OwnPrices::default(), None))
}

fn sonnet_at(times: &[&str]) -> Usage {
    let counts = Counts { input: 1000, cache_read: 10_000, cache_write: 2000, output: 500, ..Counts::default() };
    usage(times.iter().map(|time| (at(time), 0, counts)))
}

#[test]
fn an_active_block_is_projected_from_its_pace() {
    let usage = sonnet_at(&["07:12", "07:42", "08:12"]);
    let blocks = usage.blocks(&Filter::default(), 5 * Moment::HOUR, at("09:00"));
    let [block] = blocks.as_slice() else { panic!("{blocks:?}") };
    assert_eq!((block.start, block.end, block.is_active), (at("07:00"), at("12:00"), true));
    assert_eq!(block.burn_rate.unwrap().tokens_per_minute, 675.0);
    let projection = block.projection.unwrap();
    assert_eq!((projection.remaining_minutes, projection.total_tokens), (180, 162_000));
    assert_eq!(projection.total_cost.to_string(), "0.25");
    assert_eq!(block.limit_status(200_000).unwrap().status, "warning");
}

#[test]
fn a_call_at_a_blocks_end_stays_and_only_a_longer_pause_is_a_gap() {
    let usage = sonnet_at(&["01:30", "06:00", "11:00", "16:20"]);
    let blocks = usage.blocks(&Filter::default(), 5 * Moment::HOUR, at("23:00"));
    let outline: Vec<_> = blocks.iter().map(|block| (block.start, block.is_gap, block.row.sums.calls)).collect();
    let expected = [("01:00", false, 2), ("11:00", false, 1), ("16:00", true, 0), ("16:00", false, 1)];
    assert_eq!(outline, expected.map(|(start, is_gap, calls)| (at(start), is_gap, calls)));
}

fn utc() -> Calendar {
    Calendar { zone: TimeZone::UTC, week_start: Weekday::Monday, billing_day: 1 }
}

fn noon(day: &str) -> Moment {
    Moment::parse(&format!("2026-{day}T12:00:00Z")).unwrap()
}

fn days(since: &str, until: &str) -> Filter {
    let range = DateRange::parse(Some(since), Some(until), jiff::civil::date(2026, 12, 31)).unwrap();
    Filter { time: range.moments(&utc()), ..Filter::default() }
}

/// $0.30 at 09:00 and again at 15:00 of each day, from October 1 until `now`.
fn steady(now: Moment) -> Usage {
    let times =
        (0..200).flat_map(|day| [-3, 3].map(|hours| noon("10-01").plus(day * Moment::DAY + hours * Moment::HOUR)));
    usage(times.filter(|at| *at < now).map(|at| (at, 0, Counts { input: 100_000, ..Counts::default() })))
}

#[test]
fn a_running_period_is_held_against_as_much_of_the_one_before() {
    let now = noon("12-10");
    let calls_before = |filter| steady(now).period_before(&filter, &utc(), now).map(|earlier| earlier.sums.calls);
    assert_eq!(calls_before(days("2026-12-10", "2026-12-10")), Some(1), "yesterday until noon");
    assert_eq!(calls_before(days("2026-12", "2026-12")), Some(19), "November until noon of the 10th");
    assert_eq!(calls_before(days("2026-11", "2026-11")), Some(62), "all of October");
    assert_eq!(calls_before(days("2026-10-05", "2026-10-11")), None, "the ledger is younger");
    assert_eq!(calls_before(Filter::default()), None);
}

#[test]
fn a_month_is_projected_only_from_some_days_of_calls() {
    let projected = |now| steady(now).month_projection(&Filter::default(), &utc(), now).map(|usd| usd.rounded(2));
    assert_eq!(projected(noon("12-02")).as_deref(), Some("18.60"), "31 days at $0.60");
    assert_eq!(projected(noon("10-02")), None);
}

#[test]
fn the_cache_saves_what_reads_spare_less_what_writes_add() {
    // At $3 a million, a read spares $2.70 and a write adds $0.75.
    let cache = sonnet_at(&["07:00"]).cache_use(&Filter::default());
    assert_eq!((cache.saved().unwrap().to_string(), cache.overpaid()), ("0.0255".into(), None));
    let only_written = usage([(at("07:00"), 0, Counts { cache_write: 100_000, ..Counts::default() })]);
    assert_eq!(only_written.cache_use(&Filter::default()).overpaid().unwrap().to_string(), "0.075");
}

#[test]
fn a_call_with_a_wild_date_is_one_more_bar() {
    let times = [noon("10-01"), Moment::parse("8000-01-01T00:00:00Z").unwrap()];
    let usage = usage(times.map(|at| (at, 0, Counts { input: 5, ..Counts::default() })));
    let series = usage.series(Dimension::Model, Measure::Tokens, &Filter::default(), &utc(), noon("12-01"));
    assert_eq!((series.bars.len(), series.bars[400].period.label.as_str()), (401, "8000-01"));
}

#[test]
fn a_chart_of_decades_has_its_idle_months_next_to_the_busy_ones() {
    let filter =
        Filter { time: Moment::parse("1970-01-02T00:00:00Z").unwrap()..Moment::ALWAYS.end, ..Filter::default() };
    let series = sonnet_at(&["07:00"]).series(Dimension::Model, Measure::Tokens, &filter, &utc(), noon("12-01"));
    let labels: Vec<_> = series.bars.iter().rev().take(4).map(|bar| bar.period.label.as_str()).collect();
    assert_eq!(labels, ["2026-12", "2026-11", "2026-10", "2026-09"]);
}

#[test]
fn calls_around_a_change_of_clocks_fall_in_their_own_period_in_every_zone_there_is() {
    let mut zones = 0;
    for name in jiff::tz::db().available() {
        let zone = TimeZone::get(name.as_str()).unwrap();
        let changes = zone.preceding(noon("12-01").timestamp()).take(2).map(|change| Moment::from(change.timestamp()));
        let near = |change: Moment| (-30..30).map(move |step| change.plus(step * 53 * Moment::MINUTE));
        let times: Vec<_> =
            changes.filter(|change| change.millis() > Moment::DAY * 9).chain([noon("11-01")]).flat_map(near).collect();
        let usage = usage(times.iter().map(|at| (*at, 0, Counts { input: 1, ..Counts::default() })));
        let calendar = Calendar { zone: zone.clone(), week_start: Weekday::Monday, billing_day: 1 };
        let rows = |by| {
            let rows = usage.report(&[by], &Filter::default(), &calendar).rows;
            let mut rows: Vec<_> =
                rows.iter().map(|row| (row.keys[0].as_deref().unwrap().to_owned(), row.sums.calls)).collect();
            rows.sort();
            rows
        };
        for (by, label) in [(Dimension::Day, "%F"), (Dimension::Month, "%Y-%m")] {
            let mut right = std::collections::BTreeMap::new();
            for at in &times {
                *right
                    .entry(at.timestamp().to_zoned_datetime(zone.clone()).strftime(label).to_string())
                    .or_default() += 1;
            }
            assert_eq!(rows(by), Vec::from_iter(right), "{name}");
        }
        for by in [Dimension::Hour, Dimension::Week] {
            assert_eq!(rows(by).iter().map(|(_, calls)| calls).sum::<u64>(), times.len() as u64, "{name}");
        }
        zones += 1;
    }
    assert!(zones > 300, "the system knows only {zones} zones");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn groups_add_up_to_the_total_in_every_zone(
        calls in prop::collection::vec((0..60 * 24 * 45i64, 0..3usize, 1..400_000u64), 0..80),
        zone in prop::sample::select(&["UTC", "Europe/Paris", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Pago_Pago"][..]),
        billing_day in 1..=31i8,
    ) {
        let right: u64 = calls.iter().map(|(_, _, input)| input).sum();
        let call = |(minutes, model, input)| (at("00:00").plus(minutes * Moment::MINUTE), model, Counts { input, ..Counts::default() });
        let usage = usage(calls.into_iter().map(call));
        let calendar = Calendar { zone: TimeZone::get(zone).unwrap(), week_start: Weekday::Sunday, billing_day };
        let whole = usage.report(&[], &Filter::default(), &calendar).totals.sums;
        prop_assert_eq!(whole.tokens.total(), right);
        use Dimension::*;
        let series = usage.series(Model, Measure::Cost, &Filter::default(), &calendar, noon("12-09"));
        prop_assert_eq!(series.bars.iter().flat_map(|bar| bar.layers.clone()).sum::<Sums>(), whole);
        let year = usage.heat_map(Measure::Tokens, &Filter::default(), &calendar, noon("12-09"));
        prop_assert_eq!(year.iter().map(|(day, _)| day.sums).sum::<Sums>(), whole);
        prop_assert!(year.iter().all(|(day, level)| (*level == 0) == day.sums.span.is_none() && *level <= 4));
        for by in [&[Hour][..], &[Day, Model], &[Month, Week], &[Session, Month]] {
            let report = usage.report(by, &Filter::default(), &calendar);
            prop_assert_eq!(report.rows.iter().map(|row| row.sums).sum::<Sums>(), whole);
            prop_assert_eq!(report.totals.sums, whole);
        }
    }
}
