//! Each expected amount is worked out by hand from the provider's published rates.

use std::collections::BTreeMap;

use pawtrail_model::{Counts, Grain, Modifiers, Moment, Usd};
use pawtrail_prices::{Alias, Bucket, Cost, OwnPrice, OwnPrices, PriceList, Provenance, Unpriced, genai};

const MILLION: u64 = 1_000_000;

#[derive(Default)]
struct Request {
    provider: Option<&'static str>,
    model: &'static str,
    at: Option<&'static str>,
    counts: Counts,
    modifiers: Modifiers<&'static str>,
    searches: u64,
    grain: Grain,
}

/// A million output tokens, so that the cost is the rate.
fn output_of(model: &'static str) -> Request {
    Request { model, counts: Counts { output: MILLION, ..Counts::default() }, ..Request::default() }
}

fn cost_in(list: &PriceList, request: Request) -> Cost {
    let at = Moment::parse(request.at.unwrap_or("2026-12-29T12:00:00Z")).unwrap();
    let tariff = list.tariff(request.provider, Some(request.model), &request.modifiers);
    tariff.cost(at, request.counts.into(), request.searches, request.grain)
}

fn cost(request: Request) -> Cost {
    cost_in(&PriceList::new(OwnPrices::default(), None), request)
}

fn usd(amount: &str) -> Usd {
    amount.parse().unwrap()
}

fn exactly(amount: &str) -> Cost {
    Cost::Exact(usd(amount))
}

#[test]
fn a_near_match_is_unpriced() {
    for model in
        ["claude-opus-4-6-acme-ft", "claude-opus-4-11", "claude-opus-5.6-fast", "gpt-5.5-tiny", "qwen3-coder:30b"]
    {
        assert_eq!(cost(output_of(model)), Cost::Unpriced(Unpriced::UnknownModel), "{model}");
    }
}

#[test]
fn windows_dates_and_reasoning_labels_name_the_same_model() {
    for model in
        ["Claude-Haiku-4-5", "claude-haiku-4-5-20251001[1m]", "claude-haiku-4-5@default", "claude-haiku-4.5-high"]
    {
        assert_eq!(cost(output_of(model)), exactly("5"), "{model}");
    }
}

#[test]
fn routers_and_local_models_never_take_a_hosted_price() {
    assert_eq!(cost(output_of("opusplan")), Cost::Unpriced(Unpriced::Router));
    assert_eq!(cost(Request { provider: Some("lmstudio"), ..output_of("glm-5.3") }), Cost::Unpriced(Unpriced::Local));
    assert_eq!(cost(Request { provider: Some("my-gateway"), ..output_of("glm-5.3") }), exactly("4.4"));
}

#[test]
fn a_call_is_priced_at_the_rates_of_its_own_time() {
    let on = |at| cost(Request { at: Some(at), ..output_of("gpt-5.6-sol") });
    assert_eq!(
        [on("2026-08-20T23:59:59Z"), on("2026-08-21T00:00:00Z"), on("2026-12-01T00:00:00Z")],
        ["30", "20", "30"].map(exactly)
    );
    let retired = cost(Request { at: Some("2026-05-15T00:00:00Z"), ..output_of("grok-code-fast-1") });
    assert_eq!(retired, Cost::Unpriced(Unpriced::MissingRate(Bucket::Output)));
}

#[test]
fn peak_hours_are_only_on_weekdays_since_they_began() {
    let on = |at| cost(Request { at: Some(at), ..output_of("deepseek-v4-pro") });
    let times = ["2026-08-14T02:00:00Z", "2026-12-04T02:00:00Z", "2026-12-04T04:00:00Z", "2026-12-06T02:00:00Z"];
    assert_eq!(times.map(on), ["0.87", "3.96", "1.98", "1.98"].map(exactly));
}

#[test]
fn one_hour_cache_writes_have_their_own_rate() {
    let counts = Counts { cache_write: 4 * MILLION, cache_write_1h: 3 * MILLION, ..Counts::default() };
    assert_eq!(cost(Request { counts, ..output_of("claude-sonnet-4-6") }), exactly("21.75"));
}

#[test]
fn a_missing_cache_rate_is_not_guessed() {
    let counts = Counts { cache_write: 1000, ..Counts::default() };
    assert_eq!(cost(Request { counts, ..output_of("gpt-5.3-codex") }), exactly("0.00175"));
    let unknown = Cost::Unpriced(Unpriced::MissingRate(Bucket::CacheWrite));
    assert_eq!(cost(Request { counts, ..output_of("gemini-3.8-flash") }), unknown);
}

#[test]
fn the_whole_prompt_picks_one_tier_and_a_sum_picks_none() {
    let request = |cache_read, grain| {
        let counts = Counts { input: 100_000, cache_read, output: 10_000, ..Counts::default() };
        cost(Request { counts, grain, ..output_of("claude-sonnet-4-5") })
    };
    assert_eq!(request(100_000, Grain::Request), exactly("0.48"));
    assert_eq!(request(110_000, Grain::Request), exactly("0.891"));
    assert_eq!(request(100_000, Grain::Sum), exactly("0.48"));
    assert_eq!(request(110_000, Grain::Sum), Cost::AtLeast(usd("0.483")));
}

#[test]
fn speed_and_region_stack_and_leave_searches_alone() {
    let modifiers = Modifiers { speed: Some("fast"), region: Some("us"), service_tier: None };
    assert_eq!(cost(Request { modifiers, searches: 3, ..output_of("claude-opus-5-6") }), exactly("44.03"));
}

#[test]
fn a_speed_or_tier_with_no_rate_is_not_standard() {
    let fast = Modifiers { speed: Some("fast"), ..Modifiers::default() };
    assert_eq!(cost(Request { modifiers: fast, ..output_of("claude-opus-4-6") }), Cost::Unpriced(Unpriced::Variant));
    let modifiers = Modifiers { service_tier: Some("priority"), ..Modifiers::default() };
    let counts = Counts { input: 300_000, ..Counts::default() };
    assert_eq!(cost(Request { modifiers, counts, ..output_of("gpt-5.5") }), Cost::Unpriced(Unpriced::LongPrompt));
}

#[test]
fn bedrock_goes_by_the_profile_in_the_id() {
    let ids =
        ["global.anthropic.claude-opus-5-6-v1", "apac.anthropic.claude-opus-5-6", "us-gov.anthropic.claude-opus-5-6"];
    assert_eq!(ids.map(|id| cost(output_of(id))), ["20", "22", "24"].map(exactly));
    assert_eq!(
        cost(Request { provider: Some("aws"), ..output_of("claude-opus-5-6") }),
        Cost::Unpriced(Unpriced::Region)
    );
}

#[test]
fn the_users_prices_and_aliases_come_first() {
    let price = OwnPrice {
        input: usd("1"),
        output: usd("2"),
        cache_read: None,
        cache_write: None,
        cache_write_1h: None,
        web_search: None,
    };
    let own = OwnPrices {
        prices: BTreeMap::from([("Claude-Haiku-4-5".into(), price)]),
        aliases: BTreeMap::from([("auto".into(), Alias::Model("claude-sonnet-4-6".into()))]),
    };
    let list = PriceList::new(own, None);
    assert_eq!(["claude-haiku-4-5", "auto"].map(|id| cost_in(&list, output_of(id))), ["2", "15"].map(exactly));
}

#[test]
fn a_refreshed_entry_with_an_unknown_rule_is_unpriced_and_the_rest_still_count() {
    let model = |id, prices| format!(r#"{{"id":"{id}","match":{{"equals":"{id}"}},"prices":{prices}}}"#);
    let plain = model("claude-haiku-4-5", r#"{"output_mtok":7}"#);
    let new_charge = model("claude-a", r#"{"output_mtok":1,"thinking_minutes":3}"#);
    let new_rule = model("claude-b", r#"[{"constraint":{"moon":"full"},"prices":{"output_mtok":1}}]"#);
    let providers = ["anthropic", "openai", "google"]
        .map(|id| format!(r#"{{"id":"{id}","models":[{plain},{new_charge},{new_rule}]}}"#));
    let refreshed = genai::read(&format!("[{}]", providers.join(","))).unwrap().finish(&Provenance::default());
    let list = PriceList::new(OwnPrices::default(), Some(refreshed));
    let costs =
        ["claude-haiku-4-5", "claude-a", "claude-b", "claude-sonnet-4-6"].map(|id| cost_in(&list, output_of(id)));
    let unsupported = Cost::Unpriced(Unpriced::Unsupported);
    assert_eq!(costs, [exactly("7"), unsupported, unsupported, exactly("15")]);
    assert!(genai::read("[]").is_err());
}

#[test]
fn every_pinned_rate_holds() {
    #[derive(serde::Deserialize)]
    struct Case {
        provider: String,
        model: String,
        at: String,
        input: Usd,
        output: Usd,
        source: String,
    }
    let pinned: BTreeMap<String, Vec<Case>> = toml::from_str(include_str!("pinned.toml")).unwrap();
    let list = PriceList::new(OwnPrices::default(), None);
    for case in &pinned["case"] {
        let tariff = list.tariff(Some(&case.provider), Some(&case.model), &Modifiers::default());
        let rates = tariff.rates(Moment::parse(&case.at).unwrap(), 0, Grain::Request).unwrap();
        let held = [Bucket::Input, Bucket::Output].map(|bucket| rates.get(bucket));
        assert_eq!(held, [Some(case.input), Some(case.output)], "{} at {}", case.model, case.source);
    }
}
