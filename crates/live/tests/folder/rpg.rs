//! Hearts and levels.

use pawtrail_live::{Health, Hooked};
use serde_json::{Value, json};

use crate::world::{HOUR, World};

fn playing(health_logic: Value) -> World {
    let world = World::new();
    world.write("config.json", json!({"features": {"rpg_enabled": true}, "health_logic": health_logic}));
    world
}

#[test]
fn absence_costs_hearts_and_work_gives_them_back() {
    const FRIDAY_EVENING: i64 = 54 * HOUR;
    for (start, skips_weekends, (hearts, minutes), later, expected) in [
        (0, false, (6, 10), 17 * HOUR, (4, 11, false)),
        (0, false, (3, 59), 61, (4, 0, true)),
        (0, false, (3, 59), 30, (3, 59, false)),
        (0, false, (1, 59), 100 * HOUR, (1, 0, false)),
        (FRIDAY_EVENING, true, (6, 0), 63 * HOUR, (5, 1, false)),
        (FRIDAY_EVENING, false, (6, 0), 63 * HOUR, (0, 1, false)),
    ] {
        let mut world = playing(json!({"skip_weekends": skips_weekends}));
        let then = world.pass(start).time(0);
        let ledger = json!({"half_hearts": hearts, "active_minutes": minutes, "last_activity_at": then,
            "last_active_credit_at": then, "cumulative_claude_tokens": 12});
        world.write(".local-xp-cache.json", ledger);
        world.pass(later - 1).hook(Hooked::Pi, json!({"hook": "input"}));
        let rpg = world.tick().rpg.unwrap();
        let minutes = world.read("rpg-state.json")["active_minutes"].as_u64().unwrap();
        assert_eq!((rpg.half_hearts, minutes, rpg.is_reviving), expected);
        assert_eq!(world.read(".local-xp-cache.json")["cumulative_claude_tokens"], 12);
        assert!(!world.pass(5).tick().rpg.unwrap().is_reviving);
    }
}

#[test]
fn the_viewer_shows_decay_and_never_writes_it() {
    let mut world = playing(json!({"skip_weekends": false}));
    let state = json!({"half_hearts": 3, "active_minutes": 15, "last_activity_at": world.time(0)});
    world.write("rpg-state.json", &state);
    let health = [8 * HOUR - 1, 1, 8 * HOUR, 8 * HOUR].map(|seconds| world.pass(seconds).tick().rpg.unwrap().health);
    assert_eq!(health, [Health::Well, Health::MildlySick, Health::SeverelySick, Health::Ghost]);
    assert_eq!((world.tick().rpg.unwrap().regen_fraction, world.read("rpg-state.json")), (0.25, state));
}

#[test]
fn a_level_starts_at_its_tokens_and_never_falls() {
    let mut world = playing(json!({}));
    let mut level_at = |tokens: u64| {
        world.folder.credit_tokens(|| tokens, world.now).unwrap();
        world.hook(Hooked::Pi, json!({"hook": "input"}));
        world.tick().rpg.map(|rpg| (rpg.level, rpg.level_fraction)).unwrap()
    };
    assert_eq!(level_at(348_651), (1, 0.5));
    for (level, start) in [(2, 697_302), (3, 3_944_536), (10, 169_444_392), (50, 11_719_555_129)] {
        assert_eq!((level_at(start - 1).0, level_at(start)), (level - 1, (level, 0.0)));
    }
    assert_eq!([level_at(5), level_at(68_000_000_000)], [(50, 0.0), (100, 1.0)]);
}

#[test]
fn nothing_is_played_until_it_is_turned_on() {
    let mut world = World::new();
    world.hook(Hooked::Pi, json!({"hook": "input"}));
    world.folder.credit_tokens(|| 1 << 30, world.now).unwrap();
    assert!(world.tick().rpg.is_none() && !world.has("rpg-state.json") && !world.has(".local-xp-cache.json"));
}

#[test]
fn a_broken_file_is_no_copy_of_the_level() {
    let mut world = World::new();
    world.write("rpg-state.json", "{");
    world.write("state.json", json!({"level": 9, "half_hearts": 3}));
    assert_eq!(world.tick().rpg.map(|rpg| rpg.level), Some(9));
}
