use serde_json::json;

use super::mirrors::{GENAI, LITELLM, Mirrors, PAGE};
use super::{assert_says, home_using, new_home, watch};

#[test]
fn a_changed_rate_is_a_finding_with_both_values_and_its_url() {
    for (path, old, new, id, rate, ours, theirs) in [
        (PAGE, "$25 /", "$26 /", "anthropic/anthropic/claude-opus-5", "output", 25.0, 26.0),
        (PAGE, "$50 /", "$60 /", "anthropic/anthropic/claude-opus-5", "output at speed=fast", 50.0, 60.0),
        (PAGE, "$12.50 /", "$13 /", "anthropic/anthropic/claude-opus-5", "output at tier=batch", 12.5, 13.0),
        (GENAI, ": 10}", ": 11}", "genai-prices/openai/gpt-5", "output", 10.0, 11.0),
        (GENAI, ": 24", ": 23", "genai-prices/anthropic/claude-2", "output", 24.0, 23.0),
        (GENAI, "1.32", "1.4", "genai-prices/deepseek/deepseek-v4-pro", "input at 01:00 UTC", 1.32, 1.4),
        (GENAI, "0.435", "0.4", "genai-prices/deepseek/deepseek-v4-pro", "input before 2026-08-17", 0.435, 0.4),
        (LITELLM, "1.4e-5", "1.5e-5", "litellm/openai/gpt-5.2", "output", 14.0, 15.0),
    ] {
        let mirrors = Mirrors::start();
        mirrors.edit(path, old, new);
        let run = watch(&new_home(), &mirrors.options());
        assert_eq!((run.status, run.ids()), (3, vec![format!("rates/{id}").as_str()]));
        assert_eq!(run.only()["differences"], json!([{ "rate": rate, "ours": ours, "theirs": theirs }]));
        assert_eq!(run.only()["url"], format!("{}{path}", mirrors.origin));
    }
}

#[test]
fn a_finding_says_how_many_dollars_rest_on_the_rate() {
    let mirrors = Mirrors::start();
    mirrors.edit(PAGE, "$15 /", "$16 /");
    let run = watch(&home_using(&["claude-sonnet-4-6", "claude-opus-5"]), &mirrors.options());
    assert_says(run.only()["summary"].as_str().unwrap(), &["output is 15 here and 16 there", "$15.00"]);
}

#[test]
fn a_source_that_cannot_be_fetched_or_read_is_skipped_with_its_reason() {
    for (path, name, old, new) in [
        (PAGE, "Anthropic's page", "$25 / MTok", "on request"),
        (GENAI, "genai-prices", "models", "items"),
        (LITELLM, "LiteLLM", "{", "<"),
    ] {
        let mirrors = Mirrors::start();
        mirrors.edit(path, old, new);
        let unreadable = watch(&new_home(), &mirrors.options());
        mirrors.remove(path);
        for (run, cause) in [(unreadable, "cannot read"), (watch(&new_home(), &mirrors.options()), "cannot fetch")] {
            assert_eq!((run.status, run.check("rates").0), (0, "skipped"));
            assert_says(run.check("rates").1, &[&format!("Not checked: {name} ({cause} {}{path}", mirrors.origin)]);
        }
    }
}

#[test]
fn a_table_that_is_gone_and_a_used_model_that_nobody_lists_are_named() {
    let mirrors = Mirrors::start();
    mirrors.edit(PAGE, "Fast mode pricing", "Speed");
    let run = watch(&home_using(&["claude-opus-5", "claude-haiku-4-5"]), &mirrors.options());
    assert_eq!(run.check("rates").0, "skipped");
    assert_says(run.check("rates").1, &["no table `Fast mode pricing`", "in use: `anthropic/claude-haiku-4-5`."]);
}

#[test]
fn one_failed_source_hides_no_finding_of_another() {
    let mirrors = Mirrors::start();
    mirrors.remove(PAGE);
    mirrors.edit(GENAI, "1.25", "1.5");
    let run = watch(&new_home(), &mirrors.options());
    assert_eq!(run.check("rates").0, "findings");
    assert_says(run.check("rates").1, &["Not checked: Anthropic's page"]);
}

#[test]
fn offline_skips_the_check() {
    let mirrors = Mirrors::start();
    mirrors.edit(PAGE, "$25 /", "$26 /");
    let run = watch(&new_home(), &format!("--offline {}", mirrors.options()));
    assert_eq!(run.check("rates"), ("skipped", "Not checked: any rate, because of --offline."));
}
