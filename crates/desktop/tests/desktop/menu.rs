use serde_json::json;

use crate::desktop::{Desktop, Place};
use crate::home::{eventually, insist, until};
use crate::windows::CODEX;

const MENU: &str = "pawtrail menu";
const FORCE_IDLE: (i32, i32) = (100, 48);
const RENAME: (i32, i32) = (100, 76);
const PRUNE: (i32, i32) = (100, 104);
pub const HIDE: (i32, i32) = (100, 132);
const STRIP: (i32, i32) = (147, 169);
const LARGEST: (i32, i32) = (212, 197);
const QUIT: (i32, i32) = (100, 290);

fn open(desktop: &Desktop, pet: &str) -> Place {
    let has_keyboard = || desktop.output("xdotool", &["getactivewindow", "getwindowname"]).trim() == MENU;
    insist("the menu has the keyboard", || desktop.click(desktop.painted(pet), (60, 20), 3), has_keyboard);
    desktop.painted(MENU)
}

pub fn choose(desktop: &Desktop, pet: &str, item: (i32, i32)) {
    open(desktop, pet);
    desktop.click_away(MENU, |_| item);
}

#[test]
fn the_menu_acts_on_its_own_window_only() {
    let desktop = Desktop::new();
    let home = &desktop.home;
    home.slice("codex:a", "testing");
    home.slice("cursor:b", "testing");
    let mut app = desktop.start();

    open(&desktop, CODEX);
    desktop.press_away(MENU, "Escape");
    choose(&desktop, CODEX, FORCE_IDLE);
    until("the slice is idle", || home.state_of("codex:a") == "idle");
    assert_eq!(home.state_of("cursor:b"), "testing");

    let rename = || {
        let menu = open(&desktop, CODEX);
        let is_dark = || desktop.pixel(menu.x + 220, menu.y + RENAME.1).iter().all(|channel| *channel < 20);
        insist("the dark text field shows", || desktop.click(menu, RENAME, 1), is_dark);
        desktop.xdotool("key ctrl+a type reviewer");
        desktop.press_away(MENU, "Return");
    };
    insist("the label is saved", rename, || home.pet_file("session-labels.json") == json!({"codex": "reviewer"}));

    choose(&desktop, CODEX, PRUNE);
    desktop.gone(CODEX);
    assert!(home.state_of("codex:a").is_null());

    choose(&desktop, "pawtrail pet cursor", QUIT);
    assert!(eventually("the app ends", || app.0.try_wait().unwrap()).success());
}

#[test]
fn the_menu_changes_size_and_mode_and_keeps_unknown_keys() {
    let desktop = Desktop::new();
    desktop.home.write_pet_file("customization.json", json!({"from_codogotchi": true}));
    desktop.home.slice("codex:a", "testing");
    let _app = desktop.start();
    let becomes = |width| until(&format!("it is {width} wide"), || desktop.window(CODEX).width == width);

    choose(&desktop, CODEX, LARGEST);
    becomes(256);
    choose(&desktop, CODEX, STRIP);
    becomes(220);
    choose(&desktop, CODEX, LARGEST);
    becomes(256);
    assert!(desktop.window(CODEX).height < 60);
    let saved = desktop.home.pet_file("customization.json");
    assert_eq!((&saved["platform_modes"], &saved["from_codogotchi"]), (&json!({"codex": "minimalist"}), &json!(true)));
}

#[test]
fn a_refused_change_opens_the_settings_and_keeps_the_file() {
    let desktop = Desktop::new();
    desktop.home.write_pet_file("customization.json", "{half");
    desktop.home.slice("codex:a", "testing");
    let _app = desktop.start();
    choose(&desktop, CODEX, STRIP);
    desktop.window("pawtrail settings");
    assert_eq!(std::fs::read(desktop.home.path(".codogotchi/customization.json")).unwrap(), b"{half");
}
