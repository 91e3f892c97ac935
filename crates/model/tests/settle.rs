use pawtrail_model::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn output(count: u64) -> Tokens {
    Counts { output: count, ..Counts::default() }.into()
}

fn at(millis: i64) -> Moment {
    Moment::from_millis(millis).unwrap()
}

fn session(id: &str) -> Origin<&str> {
    Origin { session: id, model: Some("owl"), ..Origin::default() }
}

fn call(origin: &Origin<&str>, id: u32, millis: i64, count: u64) -> Batch {
    one(origin, Call::new(Key::of("test", id), at(millis), output(count)))
}

fn one(origin: &Origin<&str>, call: Call) -> Batch {
    let mut batch = Batch::default();
    batch.push_call(origin, call);
    batch
}

fn total(origin: &Origin<&str>, includes: Includes, millis: i64, count: u64) -> Batch {
    let mut batch = Batch::default();
    let part = TotalPart {
        tokens: output(count),
        extras: Extras::default(),
        origin: batch.intern(&Origin { grain: Grain::Sum, ..origin.clone() }),
    };
    let series = Key::of("test", (origin.session, includes));
    batch.totals.push(RunningTotal {
        series,
        at: at(millis),
        includes,
        inherited: false,
        scope: None,
        parts: vec![part],
    });
    batch
}

fn settled(batches: impl IntoIterator<Item = Batch>) -> Settled {
    let mut records = Records::default();
    for (number, batch) in batches.into_iter().enumerate() {
        let source = records.add_source(SourceName { agent: AgentId::new("test"), path: number.to_string() });
        records.add(source, batch);
    }
    settle(records)
}

/// Each counted call as (time, session, output), in order of time.
fn timeline(batches: impl IntoIterator<Item = Batch>) -> Vec<(i64, String, u64)> {
    let settled = settled(batches);
    let row = |call: &Call| (call.at.millis(), settled.origin(call.origin).session.to_string(), call.tokens().output);
    let mut rows: Vec<_> = settled.calls.iter().map(row).collect();
    rows.sort();
    rows
}

fn amounts(batches: impl IntoIterator<Item = Batch>) -> Vec<(i64, u64)> {
    timeline(batches).into_iter().map(|(millis, _, count)| (millis, count)).collect()
}

#[test]
fn a_restamped_copy_counts_once_for_its_first_owner() {
    let copies = [call(&session("fork"), 1, 900, 40), call(&session("parent"), 1, 100, 5)];
    assert_eq!(timeline(copies), [(100, "parent".into(), 40)]);
}

#[test]
fn the_latest_revision_wins_even_when_it_is_smaller() {
    let origin = Origin { merge: Merge::Latest, ..session("a") };
    let revision =
        |number, count| one(&origin, Call::new(Key::of("test", 1), at(1), output(count)).with_revision(number));
    assert_eq!(amounts([revision(2, 10), revision(1, 99)]), [(1, 10)]);
}

#[test]
fn a_fallback_counts_only_without_a_better_rank() {
    let scope = Scope::of("test", "leg");
    let mirror = Origin { rank: 1, ..session("mirror") };
    let fallback = || one(&mirror, Call::new(Key::of("test", 1), at(1), output(7)).with_scope(scope));
    assert_eq!(amounts([fallback()]), [(1, 7)]);
    assert_eq!(amounts([fallback(), Batch { claims: vec![Claim { scope, rank: 0 }], ..Batch::default() }]), []);
}

#[test]
fn a_session_total_is_dated_by_its_growth_and_restarts_after_a_fall() {
    let observed = [(1, 100), (2, 130), (2, 130), (3, 20), (4, 25)];
    let totals = observed.map(|(millis, count)| total(&session("a"), Includes::NoCalls, millis, count));
    assert_eq!(amounts(totals), [(1, 100), (2, 30), (3, 20), (4, 5)]);
}

#[test]
fn a_total_adds_only_what_its_calls_leave_out_and_never_moves_it() {
    let a = session("a");
    let sum = |millis, count| total(&a, Includes::SessionCalls, millis, count);
    let batches = [call(&a, 1, 10, 100), sum(11, 107), call(&a, 2, 20, 50), sum(21, 160)];
    assert_eq!(amounts(batches), [(10, 100), (11, 7), (20, 50), (21, 3)]);
}

#[test]
fn a_subagent_that_outlasts_its_parent_is_not_counted_twice() {
    let (a, helper) = (session("a"), Origin { subagent: Some("helper"), ..session("a") });
    let batches = [call(&a, 1, 10, 100), total(&a, Includes::SessionCalls, 11, 130), call(&helper, 2, 15, 30)];
    assert_eq!(amounts(batches), [(10, 100), (15, 30)]);
}

#[test]
fn a_total_under_another_model_name_does_not_double_the_calls() {
    let renamed = Origin { model: Some("gateway/owl"), ..session("a") };
    let batches = [call(&session("a"), 1, 10, 100), total(&renamed, Includes::SessionCalls, 11, 104)];
    assert_eq!(amounts(batches), [(10, 100), (11, 4)]);
}

#[test]
fn an_unmarked_forks_total_does_not_count_its_parent_again() {
    let (parent, fork) = (session("a"), session("b"));
    let batches = [
        call(&parent, 1, 10, 100),
        call(&fork, 1, 10, 100),
        call(&fork, 2, 20, 5),
        total(&fork, Includes::SessionCalls, 21, 105),
        total(&fork, Includes::SessionCalls, 31, 108),
    ];
    assert_eq!(amounts(batches), [(10, 100), (20, 5), (31, 3)]);
}

#[test]
fn a_total_of_the_whole_session_keeps_an_earlier_remainder_on_its_day() {
    let a = session("a");
    let sum = |millis, count| total(&a, Includes::WholeSession, millis, count);
    let batches = [sum(11, 7), call(&a, 1, 20, 50), sum(21, 65), call(&a, 2, 30, 5)];
    assert_eq!(amounts(batches), [(11, 7), (20, 50), (21, 3), (30, 5)]);
}

#[test]
fn a_subagent_of_a_subagent_belongs_to_the_top_session() {
    let child = Origin { subagent: Some("child"), ..session("top") };
    let grandchild = Origin { subagent: Some("grandchild"), ..session("child") };
    let rows = timeline([call(&grandchild, 2, 2, 1), call(&child, 1, 1, 1)]);
    assert_eq!(rows, [(1, "top".into(), 1), (2, "top".into(), 1)]);
}

#[test]
fn a_better_reader_corrects_its_own_keys_and_keeps_the_rest() {
    let a = session("a");
    let old = call(&a, 1, 1, 500).extended_by(call(&a, 2, 2, 20));
    assert_eq!(amounts([old.corrected_by(call(&a, 1, 1, 50))]), [(1, 50), (2, 20)]);
}

/// Few ids, times and sessions, so that records collide in every way.
fn any_batch() -> impl Strategy<Value = Batch> {
    let choices = (0..9u32, 0..6i64, 0..40u64, 0..3usize, 0..3usize, 0..3u8, 0..2i64, 0..8u8);
    choices.prop_map(|(id, millis, count, owner, model, rank, precedence, kind)| {
        let origin = Origin {
            model: [None, Some("owl"), Some("fox")][model],
            subagent: (count % 4 == 0).then_some("helper"),
            merge: [Merge::Largest, Merge::Smallest, Merge::Latest][id as usize % 3],
            precedence,
            rank,
            ..session(["a", "b", "c"][owner])
        };
        let tokens = Counts { input: count % 7, output: count, reasoning: count % 5, ..Counts::default() }.into();
        let call = Call::new(Key::of("test", id), at(millis), tokens)
            .with_revision(rank.into())
            .with_extras(Extras { web_searches: count % 3, ..Extras::default() });
        match kind {
            0 => total(&origin, Includes::NoCalls, millis, count),
            1 => total(&origin, Includes::SessionCalls, millis, count * 5),
            2 => one(&origin, call.with_scope(Scope::of("test", id % 2))),
            3 => total(&origin, Includes::SessionCopies, millis, count * 5),
            4 => total(&origin, Includes::WholeSession, millis, count * 5),
            _ => one(&origin, call),
        }
    })
}

fn outcome(batches: impl IntoIterator<Item = Batch>) -> Vec<impl Ord + std::fmt::Debug> {
    let settled = settled(batches);
    let whole = |call: &Call| (call.at, call.tokens(), call.extras().copied(), settled.origin(call.origin).clone());
    let mut calls: Vec<_> = settled.calls.iter().map(whole).collect();
    calls.sort();
    calls
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_order_of_reading_changes_the_result(
        (batches, shuffled) in prop::collection::vec(any_batch(), 0..24)
            .prop_flat_map(|batches| (Just(batches.clone()), Just(batches).prop_shuffle()))
    ) {
        prop_assert_eq!(outcome(batches), outcome(shuffled));
    }

    #[test]
    fn reading_sources_again_changes_nothing(batches in prop::collection::vec(any_batch(), 0..24), again in 0..24usize) {
        let repeated: Vec<_> = batches.iter().chain(batches.iter().take(again)).cloned().collect();
        prop_assert_eq!(outcome(batches), outcome(repeated));
    }

    #[test]
    fn merging_early_gives_the_same_calls(mut batches in prop::collection::vec(any_batch(), 0..24), cut in 0..24usize) {
        batches.retain(|batch| batch.totals.is_empty());
        let (merged, apart) = batches.split_at(cut.min(batches.len()));
        let merged = merged.iter().cloned().fold(Batch::default(), Batch::extended_by);
        let early: Vec<_> = apart.iter().cloned().chain([merged]).collect();
        prop_assert_eq!(outcome(batches), outcome(early));
    }
}
