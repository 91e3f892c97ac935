//! The three clocks, the three write-backs, and the logs.

use std::fs;

use jiff::tz::TimeZone;
use pawtrail_live::{State, Viewer, timer_text};
use serde_json::{Value, json};

use crate::world::{HOUR, MINUTE, World};

fn waiting(world: &mut World, key: &str) {
    let attention = json!({"reason_kind": "input_requested", "summary": "Fix it", "expires_at": world.time(900)});
    let more = json!({"attention": attention, "session_started_at": world.time(-90), "prompt_started_at": world.time(-60),
        "turn_ended_at": world.time(0), "pid": 7});
    world.slice_with(key, "standby", more);
}

fn log(world: &World, name: &str) -> Vec<Value> {
    world.text(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_dismiss_clock_runs_only_while_idle_and_spares_the_last_active() {
    let mut world = World::new();
    world.slice("codex:a", "editing").slice("gemini:a", "errored").slice("pi:a", "idle").tick();
    assert_eq!(world.pass(HOUR).keys(), ["codex", "gemini", "pi"]);
    assert_eq!(world.slice("codex:a", "idle").keys(), ["codex", "gemini"]);
    world.slice("gemini:a", "errored");
    assert_eq!(world.pass(298).keys(), ["codex", "gemini"]);
    assert_eq!(world.pass(1).away(), ["codex dismissed", "pi dismissed"]);
    assert!(world.has("state.d/codex:a.json"));
    assert_eq!(world.slice("pi:a", "thinking").keys(), ["gemini", "pi"]);

    world.restart();
    assert_eq!(world.keys().len(), 3);
    world.write("customization.json", json!({"idle_dismiss_ttl_seconds": 0}));
    assert_eq!(world.pass(30 * MINUTE).keys().len(), 3);
}

#[test]
fn a_show_from_another_process_restarts_the_dismiss_clock() {
    let mut world = World::new();
    world.slice("codex:a", "idle").slice("pi:a", "editing").tick();
    assert_eq!(world.pass(301).keys(), ["pi"]);
    Viewer::new(world.folder.clone(), TimeZone::UTC).show(&"codex".into(), world.now).unwrap();
    assert_eq!(world.slice("pi:a", "testing").keys(), ["codex", "pi"]);
    assert_eq!(world.pass(301).keys(), ["pi"]);
}

#[test]
fn an_idle_pet_grows_impatient_and_then_frustrated() {
    let mut world = World::new();
    world.slice("codex:a", "idle");
    let badges = [0, 299, 1, 299, 1].map(|seconds| world.pass(seconds).window().badge);
    assert_eq!(badges, ["Idle", "Idle", "Impatient", "Impatient", "Frustrated"]);
    world.write("customization.json", json!({"idle_frustrated_seconds": 0}));
    assert_eq!(world.window().badge, "Impatient");
    assert_eq!(world.slice("codex:a", "standby").pass(HOUR).window().badge, "Standby");
    assert_eq!(world.slice("codex:a", "idle").window().badge, "Idle");
}

#[test]
fn expired_attention_reads_as_idle_and_leaves_the_file() {
    let mut world = World::new();
    waiting(&mut world, "codex:a");
    let (file, window) = (world.text("state.d/codex:a.json"), world.pass(900).window());
    assert_eq!((window.bubble.as_deref(), window.turn_millis), (Some("Re: Fix it"), Some(60_000)));
    let window = world.pass(1).window();
    assert_eq!((window.state, window.bubble, window.turn_millis), (State::Idle, None, None));
    assert_eq!(world.text("state.d/codex:a.json"), file);
}

#[test]
fn the_turn_timer_stops_a_minute_after_an_error() {
    let mut world = World::new();
    world.slice_with(
        "codex:a",
        "errored",
        json!({"prompt_started_at": world.time(-10), "errored_since": world.time(0)}),
    );
    assert_eq!([30, 600].map(|seconds| world.pass(seconds).window().turn_millis), [Some(40_000), Some(70_000)]);
    let texts = [247, HOUR + 300, 12 * HOUR + 300, 100 * HOUR].map(|seconds| timer_text(seconds * 1000));
    assert_eq!(texts, ["4:07", "1h 05m", "12h 5m", "4d 4h"]);
}

#[test]
fn a_file_is_invisible_after_two_hours_and_swept_after_a_day_with_its_label() {
    let mut world = World::new();
    world.slice("codex:a", "editing").write("state.d/codex:a.gate.json", "{}");
    ["state.d/.keep.json", "state.d/notes.txt"].iter().for_each(|name| world.write(name, ""));
    let labels = json!({"codex:a": "mine", "codex:gone": "orphan", "codex": "reviewer", "combined": "all"});
    world.write("session-labels.json", &labels);
    assert_eq!(world.keys(), ["codex"]);
    world.pass(4).tick();
    assert_eq!(world.read("session-labels.json"), labels);
    assert_eq!(world.pass(2 * HOUR - 4).keys(), ["codex"]);
    assert_eq!(world.pass(1).away(), ["codex archived"]);
    world.pass(22 * HOUR - 1).tick();
    assert_eq!(world.read("session-labels.json"), json!({"codex:a": "mine", "codex": "reviewer", "combined": "all"}));

    world.write("state.d/codex:b.json.tmp-old", "");
    assert!(world.pass(30 * MINUTE - 1).away().is_empty() && world.has("state.d/codex:a.json"));
    world.write("state.d/codex:b.json.tmp-new", "");
    world.pass(1).tick();
    let mut left: Vec<_> =
        fs::read_dir(world.path("state.d")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, [".keep.json", "codex:b.json.tmp-new", "notes.txt"]);
    assert_eq!(world.read("session-labels.json"), json!({"codex": "reviewer", "combined": "all"}));
}

#[test]
fn force_idle_changes_only_the_windows_fresh_slice() {
    let mut world =
        World::customized(json!({"platform_modes": {"pi": "combined", "qwen": "combined", "droid": "combined"}}));
    waiting(&mut world, "droid:stale");
    world.pass(3 * HOUR);
    let keys = ["codex:older", "codex%3Anewer", "gemini:a", "pi:older", "pi:newer", "qwen:a"];
    keys.iter().for_each(|key| waiting(world.pass(1), key));
    ["codex", "combined", "droid:stale"]
        .iter()
        .for_each(|key| world.folder.force_idle(&(*key).into(), world.now).unwrap());
    let is_idle = |key: &&str| world.read(&format!("state.d/{key}.json"))["activity_state"] == "idle";
    let idle: Vec<_> = keys.into_iter().chain(["droid:stale"]).filter(is_idle).collect();
    assert_eq!(idle, ["codex%3Anewer", "pi:newer", "qwen:a"]);
    let expected =
        json!({"session_started_at": world.time(-90), "pid": 7, "activity_state": "idle", "updated_at": world.time(0)});
    assert_eq!(world.read("state.d/qwen:a.json"), expected);
}

#[test]
fn show_rewrites_a_stale_slice_as_idle_and_leaves_a_fresh_ones_state() {
    let mut world = World::new();
    world.slice("codex:older", "editing").slice("codex:newer", "editing").pass(3 * HOUR).slice("pi:a", "testing");
    world.slice("gemini:a", "editing");
    world.folder.hide(&"pi".into()).unwrap();
    world.restart();
    assert_eq!(world.slice("pi:a", "testing").away(), ["codex archived", "pi hidden"]);
    let untouched = ["codex:older", "gemini:a"].map(|key| world.text(&format!("state.d/{key}.json")));

    let now = world.pass(5).now;
    world.viewer.show_all(now).unwrap();
    assert_eq!(world.read("state.d/codex:newer.json"), json!({"activity_state": "idle", "updated_at": world.time(0)}));
    assert_eq!(world.read("state.d/pi:a.json"), json!({"activity_state": "testing", "updated_at": world.time(0)}));
    assert_eq!(["codex:older", "gemini:a"].map(|key| world.text(&format!("state.d/{key}.json"))), untouched);
    assert_eq!(world.keys(), ["codex", "gemini", "pi"]);
}

#[test]
fn each_transition_is_logged_once_with_a_heartbeat_after_a_quiet_hour() {
    let mut world = World::new();
    let mut second = Viewer::new(world.folder.clone(), TimeZone::UTC);
    world.slice("codex:a", "thinking").tick();
    world.pass(1).slice_with("codex:a", "testing", json!({"schema_version": 10, "tool_command": "cargo test"}));
    let gate = json!({"gate": "red_tdd", "since": world.time(0), "expires_at": world.time(30)});
    world.write("state.d/codex:a.gate.json", gate);
    for seconds in [0, 1, HOUR - 2, 1] {
        second.tick(world.pass(seconds).now);
        world.tick();
    }
    let (start, later) = ("2026-06-17T12:00:02.000Z", "2026-06-17T13:00:02.000Z");
    let states = log(&world, "state-transitions.log");
    assert_eq!((&states[0]["state"], &states[0]["prev"]), (&json!("thinking"), &json!("thinking")));
    let transition = json!({"ts": start, "schema_version": 1, "state": "testing", "prev": "thinking", "state_schema_version": 10,
        "updated_at": start, "source_origin": "codex", "session_id": "a", "tool_command": "cargo test"});
    assert_eq!(
        states[1..],
        [transition, json!({"ts": later, "schema_version": 1, "state": "testing", "heartbeat": true})]
    );
    let gates = log(&world, "gate-transitions.log");
    assert_eq!([&gates[0]["gate"], &gates[0]["origin"], &gates[0]["session_id"]], ["red_tdd", "codex", "a"]);
    assert_eq!(gates[1..], [json!({"ts": later, "schema_version": 1, "heartbeat": true})]);

    world.write("state-transitions.log", " ".repeat((10 << 20) + 1));
    world.slice("codex:a", "idle").tick();
    assert!(log(&world, "state-transitions.log").len() == 1 && world.has("state-transitions.log.1"));
}

#[test]
fn the_demo_goes_through_every_state_in_its_own_folder() {
    let mut world = World::new();
    world.viewer = Viewer::demo(world.folder.root(), TimeZone::UTC);
    let states: Vec<_> = (0..75).map(|_| world.pass(1).window().state).collect();
    assert!(State::ALL.iter().all(|state| states.iter().filter(|shown| *shown == state).count() == 3));
    assert!(world.has("codogotchi-demo/state.d") && fs::read_dir(world.folder.root()).unwrap().count() == 1);
}
