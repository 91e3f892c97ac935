//! From a log's call to its dollars, and the commands that change rates.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::home::{CONFIG, Home};
use crate::stores::Edit;
use crate::stores::claude::{LOG, answer, cost_state};

fn call_of(model: &str, counts: [u64; 4]) -> Value {
    answer(model, 0, counts).with("message.model", model)
}

fn cost(calls: &[Value]) -> Value {
    Home::new().with_log(LOG, calls).totals()["totalCost"].take()
}

/// Of a million tokens of output.
fn price(home: &Home, model: &str) -> Value {
    home.json(&format!("price {model} --output 1000000"))["usd"].take()
}

#[test]
fn an_unknown_model_is_unpriced_in_every_view_and_never_takes_a_near_match() {
    let unknown = call_of("claude-sonnet-4-6-turbo", [70, 0, 0, 0]).with("timestamp", "2026-12-02T00:00:00Z");
    let home = Home::new().with_log(LOG, &[answer("a", 0, [1000, 0, 0, 0]), unknown]);
    let report = home.json("daily");
    assert_eq!([&report["totals"]["totalCost"], &report["totals"]["unpricedTokens"]], [&json!(0.003), &json!(70)]);
    assert_eq!(report["totals"]["unpricedModels"], json!(["claude-sonnet-4-6-turbo"]));
    assert_eq!(report["daily"][1]["modelBreakdowns"][0]["missingPricing"], true);
    for view in ["", "daily", "weekly", "monthly", "session", "blocks", "explain", "report --by model --format csv"] {
        let text = home.text(&format!("{view} --since 2026-12-02"));
        assert!(text.contains("unpriced"), "{view}: {text}");
    }
}

#[test]
fn one_hour_cache_writes_take_their_own_rate() {
    let call = answer("a", 0, [0, 0, 10_000, 0]).with("message.usage.cache_creation.ephemeral_1h_input_tokens", 6000);
    assert_eq!(cost(&[call]), 0.051);
}

#[test]
fn each_call_takes_the_rates_of_its_own_day() {
    // Output went from $40 to $8 a million on 10 June 2025.
    let on = |day: &str| {
        answer(day, 0, [0, 0, 0, 1000]).with("message.model", "o3").with("timestamp", format!("{day}T12:00:00Z"))
    };
    assert_eq!(cost(&[on("2025-06-09"), on("2025-06-10")]), 0.048);
}

#[test]
fn each_request_picks_one_tier_by_its_whole_prompt() {
    let call = |id, counts| answer(id, 0, counts).with("message.model", "claude-sonnet-4-5");
    // Over 200,000, all of it is at $6, $0.60 and $22.50.
    assert_eq!(cost(&[call("a", [1000, 200_000, 0, 1000])]), 0.1485);
    assert_eq!(cost(&[call("a", [150_000, 0, 0, 0]), call("b", [150_000, 0, 0, 0])]), 0.9);
    let sum = Home::new().with_log(LOG, &[cost_state("claude-sonnet-4-5", [300_000, 0, 0, 0])]);
    assert!(sum.text("daily").contains("≥$0.90"));
}

#[test]
fn speed_tier_and_region_come_from_each_record() {
    let call = || call_of("claude-opus-4-8", [0, 0, 0, 1000]);
    for (field, value, usd) in [
        ("speed", "standard", 0.025),
        ("speed", "fast", 0.05),
        ("service_tier", "batch", 0.0125),
        ("inference_geo", "us", 0.0275),
    ] {
        assert_eq!(cost(&[call().with(&format!("message.usage.{field}"), value)]), usd, "{value}");
    }
}

#[test]
fn price_is_exact_or_says_why_not() {
    let home = Home::new();
    let known = home.json("price gpt-5.2 --provider openai --at 2026-12-01 --input 1000 --cache-read 1 --output 30");
    assert_eq!(known["usd"], "0.002170175");
    assert!(known["source"].as_str().unwrap().starts_with("https://"));
    assert_eq!(home.json("price nope"), json!({ "usd": null, "reason": "no rate is listed for this model id" }));
    assert!(home.text("price claude-opus-4-8").contains("$0.50 a million"));
    assert_eq!(home.text("prices list nope-nope"), "No model matches.\n");
}

#[test]
fn the_command_that_a_report_offers_prices_every_call_of_the_model() {
    let call =
        call_of("new model", [1, 20, 700, 4000]).with("message.usage.cache_creation.ephemeral_1h_input_tokens", 400);
    for config in ["", "--config 'my prices.toml'"] {
        let home = Home::new().with_log(LOG, std::slice::from_ref(&call));
        home.write("my prices.toml", "");
        let table = home.text(&format!("daily {config}"));
        home.text(&table.split_once("  pawtrail ").unwrap().1.replace("\\\n", "").replace("USD", "2"));
        let totals = &home.json(&format!("daily {config}"))["totals"];
        assert_eq!([&totals["totalCost"], &totals["unpricedTokens"]], [&json!(0.009442), &json!(0)]);
    }
    assert!(Home::fixture().text("daily --home .").contains("give both commands --config FILE"));
}

#[test]
fn set_alias_and_unset_keep_the_rest_of_the_config() {
    let (home, written) = (Home::new(), "# Mine.\nbilling_day = 14\n");
    home.write(CONFIG, written);
    home.text("prices set my-4.5 --input 1 --output 2.5");
    assert_eq!(price(&home, "MY-4.5"), "2.5");
    assert_eq!(home.json("prices list my-4")["models"][0]["rates"]["input"], "1");
    home.text("prices alias my-4.5 claude-sonnet-4-6");
    assert_eq!(price(&home, "my-4.5"), "15");
    home.text("prices unset my-4.5");
    assert_eq!(price(&home, "my-4.5"), Value::Null);
    assert!(std::fs::read_to_string(home.path(CONFIG)).unwrap().starts_with(written));
}

fn catalogue(output_rate: u32) -> String {
    let provider = |(id, model)| {
        let prices = json!({ "input_mtok": 1, "output_mtok": output_rate });
        json!({ "id": id, "models": [{ "id": model, "match": { "equals": model }, "prices": prices }] })
    };
    json!([("anthropic", "claude-next"), ("openai", "gpt-next"), ("google", "gemini-next")].map(provider)).to_string()
}

fn update_from_a_server(home: &Home, status: u16, body: String) -> crate::home::Run {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().map(Result::unwrap).find(String::is_empty);
        write!(stream, "HTTP/1.1 {status} Said\r\nContent-Length: {}\r\n\r\n{body}", body.len())
    });
    home.run(&format!("prices update --from http://ada:hunter2@{address}/data.json?token=hunter3"))
}

#[test]
fn an_update_adds_rates_and_keeps_the_embedded_ones() {
    let home = Home::new();
    assert_eq!(update_from_a_server(&home, 200, catalogue(7)).status, 0);
    assert_eq!([price(&home, "claude-next"), price(&home, "claude-sonnet-4-6")], ["7", "15"]);
    home.write("data.json", catalogue(8));
    home.text("prices update --from data.json");
    assert_eq!(price(&home, "gpt-next"), "8");
}

#[test]
fn a_failed_update_keeps_the_last_good_rates() {
    let home = Home::new();
    update_from_a_server(&home, 200, catalogue(7));
    for (status, body, cause) in
        [(503, "", "503"), (200, "<html>", "expected layout"), (200, "[]", "not a whole catalogue")]
    {
        let run = update_from_a_server(&home, status, body.into());
        assert!(run.status == 1 && run.stderr.contains(cause), "{}", run.stderr);
    }
    assert_eq!(price(&home, "claude-next"), "7");
}

#[test]
fn a_mirrors_password_and_token_are_neither_shown_nor_kept() {
    let home = Home::new();
    let runs = [update_from_a_server(&home, 503, String::new()), update_from_a_server(&home, 200, catalogue(7))];
    let said = runs.map(|run| run.stdout + &run.stderr).into_iter().chain([home.text("prices list gpt-next --json")]);
    for text in said {
        assert!(text.contains("/data.json") && !text.contains("hunter"), "{text}");
    }
}
