//! Which windows exist.

use jiff::tz::TimeZone;
use pawtrail_live::{Frame, Mode, Setting, State, Viewer, WindowKey};
use serde_json::{Value, json};

use crate::world::{HOUR, World};

const PLACE: Frame = Frame { x: 900.0, y: 24.0, width: 160.0, height: 160.0 };

fn capped(cap: u32, evicts: bool) -> Value {
    json!({"session_pets_enabled": {"codex": true}, "session_cap": {"codex": cap}, "evict_session_pets_enabled": evicts})
}

fn labels(world: &mut World) -> Vec<String> {
    world.tick().windows.iter().map(|window| format!("{}={}", window.slice.key.session, window.label)).collect()
}

#[test]
fn each_mode_gives_its_windows() {
    let modes = json!({"codex": "combined", "pi": "combined", "cursor": "off", "gemini": "minimalist", "qwen": "odd"});
    let mut world =
        World::customized(json!({"platform_modes": modes, "session_pets_enabled": {"gemini": true, "pi": true}}));
    for key in ["codex:a", "pi:a", "cursor:a", "gemini:a", "gemini:b", "qwen:a", "qwen:b"] {
        world.slice(key, "editing");
    }
    let view = world.tick();
    let drawn = view.windows.iter().map(|it| format!("{} {} {} {:?}", it.key, it.slice.key, it.is_strip, it.chip));
    let expected = [
        r#"qwen qwen:b false Some("Qwen Code")"#,
        "gemini:a gemini:a true None",
        "gemini:b gemini:b true None",
        r#"combined pi:a false Some("Combined")"#,
    ];
    assert_eq!(drawn.collect::<Vec<_>>(), expected);
    assert_eq!(view.away, []);

    world.folder.set(Setting::CombinedMinimalist(true), world.now).unwrap();
    world.folder.set(Setting::Mode("cursor".into(), Mode::Own), world.now).unwrap();
    let windows = world.tick().windows;
    assert_eq!((windows[0].key.to_string(), windows[4].is_strip), ("cursor".into(), true));
}

#[test]
fn the_latest_slice_wins_whatever_its_state_and_a_tie_goes_to_the_smallest_key() {
    let mut world = World::new();
    world.slice("codex:waits", "waiting_for_input").slice("codex:b", "editing").slice_with(
        "codex:a",
        "testing",
        json!({}),
    );
    world.write("state.d/codex:odd.json", json!({"activity_state": "errored", "updated_at": "never"}));
    assert_eq!(world.window().state, State::Testing);
    // The same instant in another zone is no later.
    world.write("state.d/codex:c.json", json!({"activity_state": "idle", "updated_at": "2026-06-17T14:00:02+02:00"}));
    assert_eq!(world.window().state, State::Testing);
}

#[test]
fn a_newcomer_displaces_only_a_holder_of_lower_rank() {
    for ([a, b, c], evicts, hides_b, shown, is_blocked) in [
        (["editing", "standby", "thinking"], true, false, "a c", false),
        (["editing", "standby", "thinking"], false, false, "a b", true),
        (["editing", "standby", "thinking"], true, true, "a", true),
        (["editing", "testing", "thinking"], true, false, "a b", true),
        (["errored", "waiting_for_input", "standby"], true, false, "a b", false),
    ] {
        let mut world = World::customized(capped(2, evicts));
        world.slice("codex:a", a).slice("codex:b", b).tick();
        if hides_b {
            world.folder.hide(&"codex:b".into()).unwrap();
        }
        let windows = world.slice("codex:c", c).tick().windows;
        let sessions: Vec<_> = windows.iter().map(|window| window.slice.key.session.as_str()).collect();
        assert_eq!((sessions.join(" "), windows[0].conflict.is_some()), (shown.into(), is_blocked), "{a} {b} {c}");
        assert!(world.has("state.d/codex:b.json") && world.has("state.d/codex:c.json"));
    }
}

#[test]
fn a_newcomer_takes_the_number_and_the_place_of_the_window_that_it_displaces() {
    let mut world = World::customized(capped(2, true));
    world.slice("codex:a", "standby").slice("codex:b", "editing").tick();
    world.folder.save_frame(&"codex:a".into(), PLACE).unwrap();
    assert_eq!(labels(world.slice("codex:c", "editing")), ["b=Session 2", "c=Session 1"]);
    assert_eq!(world.tick().windows[1].frame, Some(PLACE));
    assert_eq!(world.away(), ["codex:a over the cap"]);
}

#[test]
fn without_a_cap_a_number_is_not_used_again() {
    let mut world = World::customized(capped(0, true));
    world.slice("codex:a", "idle").slice("codex:b", "idle").slice("codex:c", "idle").slice("codex:d", "idle").tick();
    std::fs::remove_file(world.path("state.d/codex:a.json")).unwrap();
    assert_eq!(labels(world.slice("codex:e", "idle")), ["b=Session 2", "c=Session 3", "d=Session 4", "e=Session 5"]);
}

#[test]
fn a_hidden_window_keeps_its_seat_and_number_until_the_cap_is_lowered() {
    let mut world = World::customized(capped(2, true));
    let first = WindowKey::from("codex:a");
    world.slice("codex:a", "standby").slice("codex:b", "editing").tick();
    world.folder.hide(&first).unwrap();
    assert_eq!(labels(world.slice("codex:a", "standby")), ["b=Session 2"]);
    world.viewer.show(&first, world.now).unwrap();
    assert_eq!(labels(&mut world), ["a=Session 1", "b=Session 2"]);

    world.folder.hide(&first).unwrap();
    world.write("customization.json", capped(1, true));
    assert_eq!(world.away(), ["codex:a over the cap"]);
    assert!(world.folder.app_state().hidden.is_empty());
}

#[test]
fn after_a_prune_in_any_process_only_a_working_session_takes_the_seat() {
    let mut world = World::customized(capped(1, true));
    let session = world.slice("codex:a", "editing").slice("codex:b", "standby").window().slice.key;
    world.folder.rename(&"codex:a".into(), "mine").unwrap();
    world.folder.save_frame(&"codex:a".into(), PLACE).unwrap();
    Viewer::new(world.folder.clone(), TimeZone::UTC).prune(&session).unwrap();
    assert_eq!((world.keys().len(), world.read("session-labels.json")), (0, json!({})));
    assert!(world.folder.app_state().frames.is_empty() && !world.has("state.d/codex:a.json"));
    assert_eq!(labels(world.slice("codex:b", "thinking")), ["b=Session 1"]);
    world.slice("codex:b", "standby").restart();
    assert_eq!(world.keys(), ["codex:b"]);
}

#[test]
fn show_seats_a_session_that_was_over_the_cap() {
    let mut world = World::customized(capped(1, true));
    world.slice("codex:a", "standby").tick();
    assert_eq!(world.slice("codex:b", "standby").keys(), ["codex:a"]);
    let now = world.pass(1).now;
    world.viewer.show(&"codex:b".into(), now).unwrap();
    assert_eq!(world.keys(), ["codex:b"]);
}

#[test]
fn a_conflict_bubble_starts_at_most_once_an_hour_on_the_window_seen_first() {
    let mut world = World::customized(capped(2, true));
    world.slice("codex:z", "editing").tick();
    world.slice("codex:a", "editing").tick();
    let mut bubbles = |state, seconds| {
        let windows = world.pass(seconds).slice("codex:new", state).tick().windows;
        windows
            .into_iter()
            .filter_map(|window| Some(format!("{}: {}", window.key, window.conflict?)))
            .collect::<Vec<_>>()
    };
    let bubble = ["codex:z: 1 more Codex session is working, over the cap of 2"];
    assert_eq!(bubbles("editing", 0), bubble);
    assert_eq!(bubbles("testing", 60), bubble);
    assert!(bubbles("standby", 0).is_empty() && bubbles("editing", 0).is_empty());
    assert_eq!(bubbles("editing", HOUR), bubble);
}

#[test]
fn turning_session_pets_on_keeps_the_shown_session_and_brings_up_no_old_one() {
    let mut world = World::new();
    world.slice("codex:old", "standby").slice("codex:z", "editing").tick();
    world.folder.save_frame(&"codex".into(), PLACE).unwrap();
    world.folder.set(Setting::SessionPets("codex".into(), true), world.now).unwrap();
    let file = world.read("customization.json");
    assert_eq!(file["session_pets_activated_at"]["codex"], "2026-06-17T12:00:02.000Z");
    assert_eq!(file["session_pets_grandfathered_session_id"]["codex"], "z");
    assert_eq!(labels(world.slice("codex:a", "editing")), ["a=Session 2", "z=Session 1"]);
    assert_eq!(world.tick().windows[1].frame, Some(PLACE));

    world.folder.rename(&"codex".into(), "reviewer").unwrap();
    world.folder.set(Setting::SessionPets("codex".into(), true), world.now).unwrap();
    assert_eq!(labels(world.slice("codex:old", "thinking")), ["a=Session 2", "old=Session 3", "z=reviewer"]);
}

#[test]
fn the_hud_stays_with_a_working_window_and_then_goes_to_the_latest() {
    let mut world = World::new();
    world.write("config.json", json!({"features": {"rpg_enabled": true}}));
    let holders = |world: &mut World| {
        world
            .tick()
            .windows
            .iter()
            .filter(|window| window.has_hud)
            .map(|window| window.key.to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(holders(world.slice("codex:a", "editing")), ["codex"]);
    assert_eq!(holders(world.slice("pi:a", "editing")), ["codex"]);
    assert_eq!(holders(world.slice("codex:a", "standby").slice("pi:a", "testing")), ["pi"]);
    for (features, count) in [
        (json!({"rpg_enabled": true, "rpg_hud_enabled": false}), 0),
        (json!({"rpg_enabled": true, "rpg_hud_enabled": false, "rpg_hud_mode": "all"}), 2),
        (json!({"rpg_enabled": false}), 0),
    ] {
        world.write("config.json", json!({"features": features}));
        assert_eq!(holders(&mut world).len(), count);
    }
}

#[test]
fn a_gate_replaces_the_state_of_its_own_session_until_it_expires() {
    let mut world = World::new();
    let gate = |world: &World, name| json!({"gate": name, "since": world.time(0), "expires_at": world.time(30)});
    world.write("state.d/pi:alone.gate.json", gate(&world, "open_pr"));
    world.write("state.d/codex:other.gate.json", gate(&world, "open_pr"));
    assert_eq!(world.slice("codex:other", "idle").slice("codex:a", "idle").window().gate, None);
    for (content, state) in [
        (gate(&world, "editing").to_string(), State::Idle),
        (r#"{"gate": "red_tdd", "since": "2026"#.into(), State::Idle),
        (json!({"gate": "red_tdd", "since": world.time(0), "expires_at": "soon"}).to_string(), State::Idle),
        (gate(&world, "red_tdd").to_string(), State::RedTdd),
    ] {
        world.write("state.d/codex:a.gate.json", content);
        assert_eq!(world.window().state, state);
    }
    assert_eq!(world.pass(31).window().state, State::Idle);
    world.write("gate.json", gate(&world, "advance"));
    assert_eq!(world.slice("codex:new", "idle").window().state, State::Advance);
    assert_eq!(world.slice("pi:b", "idle").tick().windows[0].state, State::Idle);
}

#[test]
fn a_ticket_shows_while_its_lease_lasts_and_only_in_its_repository() {
    let mut world = World::new();
    let [shop, worktree] = ["shop", "fix"].map(|name| world.path(name).to_str().unwrap().to_owned());
    world.write("shop/.git/HEAD", "");
    world.write("fix/.git", format!("gitdir: {shop}/.git/worktrees/fix"));
    world.slice_with("codex:a", "idle", json!({"source_event": {"repo_root": worktree}}));
    let active = json!({"owner": "soa", "status": "active", "repo_root": shop, "ticket_id": "P2.04", "last_gate": "red_tdd",
        "lease_expires_at": world.time(24 * HOUR)});
    let spoilers = [("status", "cleared"), ("owner", "me"), ("repo_root", "/srv/other"), ("ticket_id", "")];
    for (key, value) in spoilers.into_iter().chain([("lease_expires_at", world.time(-1).as_str())]) {
        let mut context = active.clone();
        context[key] = value.into();
        world.write("state.d/codex:a.context.json", context);
        assert_eq!(world.window().ticket, None, "{key}");
    }
    world.write("state.d/codex:a.context.json", active);
    assert_eq!(world.window().ticket.unwrap().id, "P2.04");
    assert_eq!(world.pass(2 * HOUR).slice("codex:a", "idle").window().ticket, None);
}
