//! Files as people save them and words as people type them: the same result, or a message that names the cause.

use serde_json::json;

use crate::home::{CONFIG, Home};

fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_config_from_windows_gives_its_prices_and_can_be_edited() {
    let text = "# Café\r\nstart_of_week = 'Sunday'\r\n\r\n[prices.Mine]\r\ninput = 2.5\r\noutput = 10\r\n";
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf_16(text)] {
        let home = Home::new();
        home.write(CONFIG, bytes);
        assert_eq!(home.json("price mine --input 1000000")["usd"], "2.5");
        home.text("prices alias other mine");
        assert_eq!(home.json("price other --output 1000000")["usd"], "10");
    }
}

#[test]
fn a_mistake_in_the_config_is_named_in_plain_words() {
    let home = Home::new();
    for (text, cause) in [
        (&b"[history]\nexclude = ['caf\xe9']"[..], "save it as UTF-8"),
        (b"```toml\nbilling_day = 2\n```", "remove the lines of ```"),
        ("timezone = “UTC”".as_bytes(), "curly"),
        ("billing_day\u{a0}= 2".as_bytes(), "no-break space"),
        (b"[agents.claude]\nroots = [\"C:\\Users\\ada\"]", "single quotes"),
        (b"[history]\nexclude = [\"D:\\temp\\notes\"]", "single quotes"),
        (b"[budgets]\nper = 'day'\nusd = 3", "double brackets"),
        (b"[agents.claude]\nroots = '~/work'", "needs brackets"),
        (b"[prices.new]\ninput = 0,5\noutput = 1", "write a number like"),
        (b"[prices.new]\ninput = '0.5'\noutput = 1", "write a number like"),
        (b"[agents.claude]\nplan = $200", "write a number like"),
        (b"[prices.gpt-5.9]\ninput = 1\noutput = 2", "needs quotes"),
        (b"[agents.Claude]\nenabled = false\n[agents.claude]\nplan = 3", "two tables under [agents] name `claude`"),
        (b"[prices.New]\ninput = 1\noutput = 1\n[aliases]\nnew = 'gpt-5.2'", "`new` has two entries"),
    ] {
        home.write(CONFIG, text);
        let run = home.run("daily");
        assert!(run.status == 1 && run.stderr.contains(cause), "{cause}: {}", run.stderr);
    }
}

#[test]
fn a_csvs_amount_is_read_in_any_style_that_is_clear() {
    let import = |date: &str, cost: &str| {
        let home = Home::new();
        let header =
            "Date;Model;Input (w/ Cache Write);Input (w/o Cache Write);Cache Read;Output Tokens;Total Tokens;Cost";
        home.write("usage.csv", format!("{header}\n{date};gpt-5.5;0;7;0;3;10;{cost}"));
        (home.run("import usage.csv").stderr, home)
    };
    for cost in ["1234.56", "$1,234.56", "1.234,56 $", "1\u{a0}234,56", "1'234.56"] {
        assert_eq!(import("2026-11-03", cost).1.totals()["reportedCost"], 1234.56, "{cost}");
    }
    for cost in ["1,234", "1.234.567", "-0.5", "-.5", "０.１９"] {
        assert!(import("2026-11-03", cost).0.contains(&format!("line 2: `Cost` is `{cost}`")), "{cost}");
    }
    assert_eq!(import("2026/11/03 23:15:30", "").1.tokens_by("day"), ["2026-11-03=10"]);
}

#[test]
fn a_workbook_is_told_from_a_csv() {
    let home = Home::new();
    home.write("usage.xlsx", b"PK\x03\x04\x14\0\x06\0[Content_Types].xml");
    assert!(home.run("import usage.xlsx").stderr.contains("save it as CSV"));
}

#[test]
fn a_pet_settings_word_has_any_letter_case_and_a_misspelt_key_is_named() {
    let home = Home::new();
    let saved = "\u{feff}{\r\n\"platform_modes\": {\"codex\": \" Off\"},\r\n\"idleDismissTTLSeconds\": 5\r\n}\r\n";
    home.write(".codogotchi/customization.json", saved);
    home.write(".codogotchi/config.json", r#"{"features": {"rpg_hud_mode": "ALL", "RPG_enabled": true}}"#);
    let settings = &home.json("pet set")["settings"];
    assert_eq!([&settings["mode"]["codex"], &settings["hud"]], [&json!("off"), &json!("all")]);
    let warnings = home.run("pet set").stderr;
    assert!(warnings.contains("spells it `idle_dismiss_ttl_seconds`"), "{warnings}");
    assert!(warnings.contains("`RPG_enabled` is ignored"), "{warnings}");
}

#[test]
fn a_date_or_an_agent_has_many_spellings() {
    let home = Home::fixture();
    let tokens = |filter: String| home.json(&format!("daily {filter}"))["totals"]["totalTokens"].clone();
    for (day, expected) in [
        ("Dec 2, 2026", 447_676),
        ("2 december 2026", 447_676),
        ("02-Dec-2026", 447_676),
        ("December 2026", 1_480_260),
        ("2026", 1_480_260),
    ] {
        assert_eq!(tokens(format!("--since '{day}' --until '{day}'")), expected, "{day}");
    }
    for agent in ["claude-code", "claude_code", "'Claude Code'", "CLAUDE,"] {
        assert_eq!(tokens(format!("--agent {agent}")), 1_048_987, "{agent}");
    }
    assert!(home.run("daily --since 2026-12-02T10:00:00Z").stderr.contains("has a time of day"));
    assert!(home.run("daily --since 'Dec 26'").stderr.contains("is not a date"));
}
