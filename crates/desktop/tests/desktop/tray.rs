//! The test plays the panel: it reads the tray's menu over a bus of its own, and clicks in it.

use std::process::Stdio;

use serde_json::json;

use crate::desktop::{Desktop, first_line};
use crate::home::{Running, eventually, insist};
use crate::windows::CODEX;

const BUS: &str = r#"<busconfig><type>session</type><listen>unix:path=SOCKET</listen>
    <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"#;

fn write_usage(desktop: &Desktop) {
    let now = jiff::Timestamp::now();
    let prices = "[prices.house-model]\ninput = 2\noutput = 10\n[[budgets]]\nper = \"month\"\nusd = 30\n";
    // Today is the same day for the whole test wherever it is now about noon.
    let hours_ahead_of_noon = now.as_second() / 3600 % 24 - 12;
    let zone = format!("timezone = \"Etc/GMT{hours_ahead_of_noon:+}\"\n");
    desktop.home.write(".config/pawtrail/config.toml", zone + prices);
    let tokens = json!({"input_tokens": 1_000_000, "cached_input_tokens": 0, "output_tokens": 100_000, "total_tokens": 1_100_000});
    let quota = json!({"primary": {"used_percent": 42.0, "window_minutes": 300, "resets_at": now.as_second() + 7200}});
    let count = json!({"type": "token_count", "info": {"total_token_usage": tokens, "last_token_usage": tokens}, "rate_limits": quota});
    let records = [
        ("session_meta", json!({"id": "a", "timestamp": now, "cwd": "/shop"})),
        ("turn_context", json!({"model": "house-model"})),
        ("event_msg", count),
    ];
    let lines =
        records.map(|(kind, payload)| format!("{}\n", json!({"timestamp": now, "type": kind, "payload": payload})));
    desktop.home.write(".codex/sessions/rollout-a.jsonl", lines.concat());
}

#[test]
fn the_tray_gives_todays_cost_and_the_quotas_and_shows_a_hidden_pet() {
    let desktop = Desktop::new();
    let home = &desktop.home;
    write_usage(&desktop);
    home.slice("codex:a", "testing");
    home.write_pet_file("session-labels.json", json!({"codex": "R&D_lab"}));
    let mut state = home.pet_file("app-state.json");
    state["floating_pet_hidden"] = json!({"codex": true});
    home.write_pet_file("app-state.json", state);

    home.write("bus.conf", BUS.replace("SOCKET", home.path("bus").to_str().unwrap()));
    let mut bus = home.command("dbus-daemon");
    bus.arg("--print-address").arg("--config-file").arg(home.path("bus.conf")).stdout(Stdio::piped());
    let mut bus = Running::start(&mut bus);
    let address = first_line(&mut bus);
    let app = Running::start(desktop.app().env("DBUS_SESSION_BUS_ADDRESS", &address));
    let (bus_option, item) =
        (format!("--bus={address}"), format!("--dest=org.kde.StatusNotifierItem-{}-1", app.0.id()));
    let call = |method: &str, arguments: &[&str]| {
        let method = format!("com.canonical.dbusmenu.{method}");
        desktop.output("dbus-send", &[&[&bus_option, "--print-reply", &item, "/MenuBar", &method], arguments].concat())
    };

    let layout = || call("GetLayout", &["int32:0", "int32:-1", "array:string:label"]);
    let counted = eventually("usage is counted", || Some(layout()).filter(|layout| layout.contains("Today: $")));
    for line in ["Today: $3.00, 1.10M tokens", "Codex 5h: 42%, resets in", "Monthly: $3.00 of $30.00"] {
        assert!(counted.contains(line), "{line} in {counted}");
    }
    assert_eq!(desktop.find(CODEX), None);
    // The menu is made anew each minute, and its items' numbers with it.
    let click = || {
        if let Some((before_show, _)) = layout().split_once("Show Codex · R&D__lab (hidden)") {
            let id = before_show.rsplit("int32 ").next().unwrap().lines().next().unwrap();
            call("Event", &[&format!("int32:{id}"), "string:clicked", "variant:int32:0", "uint32:0"]);
        }
    };
    insist("the pet shows", click, || desktop.find(CODEX).is_some());
}
