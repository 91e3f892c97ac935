use std::fs;

use crate::desktop::Desktop;
use crate::home::insist;

const WELCOME: &str = "Welcome to pawtrail";
const SETTINGS: &str = "pawtrail settings";

#[test]
fn the_first_run_connects_an_agent_and_does_not_return() {
    let desktop = Desktop::first_run();
    desktop.home.write("bin/pawtrail", "");
    desktop.home.write(".claude/settings.json", r#"{"model": "opus"}"#);
    let app = desktop.start();
    let welcome = desktop.painted(WELCOME);
    let hooks = || fs::read_to_string(desktop.home.path(".claude/settings.json")).unwrap();
    let connect = || desktop.click(welcome, (476, 226), 1);
    insist("the hook is installed", connect, || hooks().contains("pawtrail' hook claude"));
    assert!(hooks().contains("opus"));
    desktop.click_away(WELCOME, |welcome| (480, welcome.height - 30));

    drop(app);
    desktop.home.slice("codex:a", "testing");
    let _app = desktop.start();
    desktop.painted(crate::windows::CODEX);
    assert_eq!(desktop.find(WELCOME), None);
}

#[test]
fn a_second_start_opens_the_settings_which_write_the_shared_files() {
    let desktop = Desktop::new();
    desktop.home.slice("codex:a", "testing");
    let _app = desktop.start();
    desktop.window(crate::windows::CODEX);
    assert!(desktop.app().status().unwrap().success());

    let settings = desktop.painted(SETTINGS);
    let game_page = (40, 188);
    let is_selected = || desktop.pixel(settings.x + 110, settings.y + game_page.1) == [0xB4, 0x53, 0x1A];
    insist("the game's page shows", || desktop.click(settings, game_page, 1), is_selected);
    let is_on = || desktop.home.pet_file("config.json")["features"]["rpg_enabled"] == true;
    insist("the game is on", || desktop.click(settings, (200, 59), 1), is_on);
    desktop.press_away(SETTINGS, "ctrl+w");
}
