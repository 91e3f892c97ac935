//! Each file as it may be found: missing, edited by hand or broken.

use std::fs;

use pawtrail_live::{Frame, Mode, SessionKey, Setting, State};
use serde_json::json;

use crate::world::{HOUR, World};

const PLACE: Frame = Frame { x: 900.0, y: 24.0, width: 160.0, height: 160.0 };

#[test]
fn a_files_name_is_its_identity() {
    let mut world = World::new();
    let names = ["a:1", "b", "c:", "d:x:y", "e%3A1", "f\u{f03a}1", ":1", "", "g:1.tmp-2", "g:1.gate", "g:1.context"];
    for name in names {
        world.slice_with(name, "editing", json!({"origin": "other", "session_id": "other"}));
    }
    world.slice("b:default", "testing").write("state.d/g:1.txt", "{}");
    let slices = world.folder.fresh_slices(world.now);
    let keys: Vec<_> = slices.iter().map(|slice| slice.key.to_string()).collect();
    assert_eq!(keys, ["a:1", "b:default", "c:default", "d:x:y", "e:1", "f:1"]);
    assert_eq!(slices[1].state, State::Testing);
}

#[test]
fn an_id_that_is_unfit_for_a_name_is_hashed() {
    // printf ../x | sha256sum
    assert_eq!(SessionKey::new("codex", "../x").session, "h-d6b96a97d147daaae49eb87a5ca7bfbc");
    for id in ["a.tmp-b", "a.gate", "a.context", "a:b", "é", &"a".repeat(129)] {
        assert!(SessionKey::new("codex", id).session.starts_with("h-"), "{id}");
    }
    assert_eq!(["", "ses_1.A-b"].map(|id| SessionKey::new("codex", id).session), ["default", "ses_1.A-b"]);
}

#[test]
fn a_bad_slice_spoils_no_other_and_a_newer_schema_is_reported() {
    let mut world = World::new();
    assert!(world.tick().no_hook_has_run);
    world.slice("unknown:a", "dancing").slice_with("old:a", "editing", json!({"schema_version": 6, "hp": 3}));
    world.slice_with("odd:a", "editing", json!({"schema_version": "10"}));
    for (name, content) in
        [("list", "[]"), ("half", r#"{"activity_state": "#), ("bare", r#"{"activity_state": "idle"}"#)]
    {
        world.write(&format!("state.d/{name}:a.json"), content);
    }
    fs::create_dir(world.path("state.d/folder:a.json")).unwrap();
    let view = world.tick();
    assert_eq!(view.windows.iter().map(|window| window.state).collect::<Vec<_>>(), [State::Editing, State::Idle]);
    assert!(!view.needs_update && !view.no_hook_has_run);

    let view = world.slice_with("new:a", "editing", json!({"schema_version": 11})).tick();
    assert!(view.needs_update && view.windows.len() == 2 && view.problems[0].contains("its schema is 11"));
    world.folder.force_idle(&"new".into(), world.now).unwrap();
    assert_eq!(world.read("state.d/new:a.json")["activity_state"], "editing");
}

#[test]
fn a_bad_value_costs_only_its_own_key_and_is_named() {
    let world = World::customized(
        json!({"idle_dismiss_ttl_seconds": -5, "idle_impatient_seconds": "9", "idle_frustrated_seconds": 7,
        "session_cap": {"codex": -1, "pi": 0}, "platform_modes": [], "minimalist_badge_scale": 9}),
    );
    let it = world.folder.customization();
    assert_eq!([it.dismiss_seconds, it.impatient_seconds, it.frustrated_seconds], [300, 300, 7]);
    assert_eq!((it.session_cap("codex"), it.session_cap("pi"), it.mode("pi")), (3, 0, Mode::Own));
    assert_eq!((it.badge_scale, it.evict_session_pets, it.combined_minimalist), (256.0 / 220.0, true, false));
    assert!(it.problems.len() == 4 && it.problems[3].contains("`session_cap.codex` is not a whole number"));
    let problems = World::customized(json!({"platform_modes": {"claude": "off"}})).tick().problems;
    assert!(problems[0].ends_with("`claude` is ignored; this file calls that agent `claude_code`"));
}

#[test]
fn a_write_keeps_unknown_keys_and_the_files_style() {
    let world = World::new();
    world.write("customization.json", "\u{feff}{\r\n\t\"menubar_icon_monochrome\": true\r\n}\r\n");
    world.folder.set(Setting::DismissSeconds(60), world.now).unwrap();
    let expected = "\u{feff}{\r\n\t\"menubar_icon_monochrome\": true,\r\n\t\"schema_version\": 1,\r\n\t\"idle_dismiss_ttl_seconds\": 60\r\n}\r\n";
    assert_eq!(
        (world.text("customization.json").as_str(), world.folder.customization().dismiss_seconds),
        (expected, 60)
    );

    world.write("config.json", json!({"github_token": "kept"}));
    world.folder.set(Setting::SkipWeekends(false), world.now).unwrap();
    let config = world.read("config.json");
    assert_eq!((&config["github_token"], &config["features"]), (&json!("kept"), &json!({"rpg_enabled": false})));
    assert_eq!((config["profile_id"].as_str().unwrap().len(), world.folder.config().skip_weekends), (36, false));
}

#[test]
fn a_broken_settings_file_gives_defaults_and_is_never_replaced() {
    let names = ["customization.json", "config.json", "app-state.json", "session-labels.json", "assignments.json"];
    for broken in [r#"{"github_token": "hunter2",}"#, "[]"] {
        let mut world = World::new();
        names.iter().chain(&["rpg-state.json", "prompt-attention.json"]).for_each(|name| world.write(name, broken));
        world.slice("codex:a", "editing").tick();
        let (view, folder, key) = (world.pass(HOUR).tick(), &world.folder, "codex".into());
        assert_eq!((view.windows.len(), view.problems.len()), (1, names.len()));
        assert!(!view.problems.concat().contains("hunter2"));
        let writes = [
            folder.set(Setting::EvictSessionPets(false), world.now),
            folder.set(Setting::Rpg(true), world.now),
            folder.hide(&key),
            folder.rename(&key, "mine"),
            folder.assign(None, Some("otter")),
        ];
        for (name, write) in names.into_iter().zip(writes) {
            assert!(write.unwrap_err().to_string().contains(name) && world.text(name) == broken, "{name}");
        }
    }
}

#[test]
fn hiding_and_places_are_saved_at_once_in_a_form_that_codogotchi_reads() {
    let world = World::new();
    world.folder.hide(&"claude_code:abc".into()).unwrap();
    world.folder.save_frame(&"codex".into(), Frame { width: 999.0, height: 1.0, ..PLACE }).unwrap();
    world.folder.complete_onboarding(world.now).unwrap();
    let file = world.read("app-state.json");
    assert_eq!((&file["schema_version"], &file["floating_pet"]["frame"]["x"]), (&json!(3), &json!(1256.0)));
    assert_eq!(file["floating_pet_hidden"], json!({"claude_code:abc": true}));
    assert_eq!(file["floating_pet_positions"]["codex"], json!({"x": 900.0, "y": 24.0, "width": 256.0, "height": 96.0}));
    assert!(world.folder.app_state().is_onboarded);

    let screens = [
        Frame { x: 0.0, y: 0.0, width: 1000.0, height: 800.0 },
        Frame { x: 1000.0, y: 100.0, width: 500.0, height: 500.0 },
    ];
    assert_eq!((PLACE.flipped(800.0).y, PLACE.clamped(&screens).x), (616.0, 840.0));
    assert_eq!(Frame { x: 3000.0, ..PLACE }.clamped(&screens), Frame { x: 1340.0, y: 100.0, ..PLACE });
}

#[test]
fn a_label_is_the_users_name_or_else_the_agents_title() {
    let mut world = World::new();
    let title = "A title of well over twenty-four letters";
    assert_eq!(
        world.slice_with("codex:a", "idle", json!({"source_event": {"repo_root": "/srv/shop"}})).window().label,
        "shop"
    );
    world.folder.offer_titles([(SessionKey::new("codex", "a"), title.into())]).unwrap();
    assert_eq!(world.window().label, title);
    world.folder.rename(&"codex:a".into(), "mine").unwrap();
    assert_eq!(world.window().label, "mine");
    world.folder.rename(&"codex".into(), &format!("  {}", "👩‍👩‍👧".repeat(30))).unwrap();
    assert_eq!(world.window().label, "👩‍👩‍👧".repeat(24));
    world.folder.rename(&"codex".into(), " ").unwrap();
    assert_eq!(world.window().label, "mine");
}

#[test]
fn a_prompts_summary_expires_on_its_own() {
    let mut world = World::new();
    let entry = |summary, seconds| json!({"summary": summary, "updated_at": world.time(seconds)});
    world.write(
        "prompt-attention.json",
        json!({"by_session": {"codex:a": entry("older", -HOUR), "codex:b": entry("newer", -60)}}),
    );
    assert_eq!(world.slice("codex:a", "idle").window().prompt.as_deref(), Some("newer"));
    assert_eq!(world.pass(2 * HOUR - 60).window().prompt, None);
}

#[test]
fn an_origin_has_its_own_pet_or_the_default() {
    let mut world = World::new();
    assert_eq!(world.slice("codex:a", "idle").window().pet, None);
    world.write("config.json", json!({"pet": "maew"}));
    world.restart();
    assert_eq!(world.window().pet.as_deref(), Some("maew"));
    assert_eq!(world.read("assignments.json"), json!({"schema_version": 1, "default": "maew"}));
    world.write("assignments.json", json!({"default": "", "codex": "otter"}));
    assert_eq!(world.window().pet.as_deref(), Some("maew"));
    world.folder.assign(Some("codex"), Some("owl")).unwrap();
    world.folder.assign(None, Some("fox")).unwrap();
    assert_eq!((world.window().pet.as_deref(), &world.read("config.json")["pet"]), (Some("owl"), &json!("fox")));
    world.folder.assign(Some("codex"), None).unwrap();
    assert_eq!(world.window().pet.as_deref(), Some("fox"));
}

#[test]
fn retired_files_go_at_the_start_and_their_progress_stays() {
    let mut world = World::new();
    world.write(
        "state.json",
        json!({"activity_state": "editing", "updated_at": world.time(0), "level": 9, "half_hearts": 3}),
    );
    ["gate.json", "delivery-context.json", "profile.json"].iter().for_each(|name| world.write(name, "{}"));
    let view = world.tick();
    assert_eq!((view.windows.len(), view.rpg.map(|rpg| (rpg.level, rpg.half_hearts))), (0, Some((9, 3))));
    let left = ["state.json", "gate.json", "delivery-context.json", "profile.json"].map(|name| world.has(name));
    assert_eq!(left, [false, false, false, true]);
}
