use std::fs;

use serde_json::json;

use crate::desktop::{Desktop, Place};
use crate::home::{Running, insist, until};
use crate::menu::{HIDE, choose};

pub const CODEX: &str = "pawtrail pet codex";
pub const CLAUDE: &str = "pawtrail pet claude_code";
const FUR: [u8; 3] = [0xF2, 0x85, 0x3A];

#[test]
fn windows_come_and_go_with_their_slices_and_leave_the_keyboard_alone() {
    let desktop = Desktop::new();
    let _app = Running::start(desktop.app().arg("--settings"));
    let focused = || desktop.output("xdotool", &["getactivewindow", "getwindowname"]);
    until("the settings have the keyboard", || focused() == "pawtrail settings\n");

    desktop.home.slice("codex:a", "testing");
    assert_eq!(desktop.painted(CODEX), Place { x: 1096, y: 584, width: 160, height: 160 });
    desktop.home.slice("claude_code:b", "waiting_for_input");
    assert_eq!(desktop.painted(CLAUDE).x, 928, "a newcomer takes the next free place");
    desktop.window("pawtrail bubble claude_code");
    assert_eq!(focused(), "pawtrail settings\n");
    desktop.xdotool("getactivewindow windowmove 500 240 windowraise");
    until("the settings lie under the pet", || desktop.window("pawtrail settings").x >= 500);
    until("the pet is in front of them", || desktop.pixel(1176, 644) == FUR);
    assert_eq!(desktop.find("pawtrail"), None, "the root window stays out of sight");

    fs::remove_file(desktop.home.path(".codogotchi/state.d/codex:a.json")).unwrap();
    desktop.gone(CODEX);
    desktop.home.write_pet_file("customization.json", json!({"platform_modes": {"claude_code": "combined"}}));
    desktop.window("pawtrail pet combined");
    desktop.gone(CLAUDE);
}

#[test]
fn a_dragged_place_and_a_hidden_pet_survive_a_kill() {
    let desktop = Desktop::new();
    desktop.home.slice("claude_code:b", "thinking");
    desktop.home.slice("codex:a", "testing");
    let app = desktop.start();
    choose(&desktop, CLAUDE, HIDE);
    desktop.gone(CLAUDE);

    let before = desktop.painted(CODEX);
    let drag = || {
        let Place { x, y, .. } = desktop.window(CODEX);
        desktop.xdotool(&format!("mouseup 1 mousemove {} {} mousedown 1", x + 80, y + 60));
        desktop.xdotool("mousemove 700 400");
    };
    insist("the window follows the pointer", drag, || desktop.window(CODEX).x == 620);
    desktop.xdotool("mousemove 300 200 mouseup 1");
    let saved = || desktop.home.pet_file("app-state.json")["floating_pet_positions"]["codex"].take();
    let frame = json!({"x": 220., "y": 500., "width": 160., "height": 160.});
    until("the new place is saved, measured from the bottom", || saved() == frame);

    drop(app);
    desktop.gone(CODEX);
    let _app = desktop.start();
    assert_eq!(desktop.painted(CODEX), Place { x: 220, y: 140, ..before });
    assert_eq!(desktop.find(CLAUDE), None);
}

#[test]
fn a_frame_from_a_screen_that_is_gone_is_brought_back() {
    let desktop = Desktop::new();
    let mut state = desktop.home.pet_file("app-state.json");
    state["floating_pet_positions"] = json!({"codex": {"x": 3000, "y": 100, "width": 900, "height": 200}});
    desktop.home.write_pet_file("app-state.json", state);
    desktop.home.slice("codex:a", "idle");
    let _app = desktop.start();
    assert_eq!(desktop.painted(CODEX), Place { x: 1024, y: 500, width: 256, height: 200 });
}

#[test]
fn closing_the_bubble_dismisses_the_attention() {
    let desktop = Desktop::new();
    desktop.home.slice("codex:a", "waiting_for_input");
    let _app = desktop.start();
    let (pet, bubble) = (desktop.painted(CODEX), desktop.painted("pawtrail bubble codex"));
    assert_eq!(bubble.y + bubble.height, pet.y);
    desktop.click_away("pawtrail bubble codex", |bubble| (bubble.width - 15, 15));
    assert_eq!(desktop.home.state_of("codex:a"), "idle");
}

#[test]
fn with_a_compositor_the_wallpaper_shows_around_a_moving_pet() {
    const GREY: [u8; 3] = [128; 3];
    let desktop = Desktop::new();
    let _compositor = Running::start(desktop.command("picom").args(["--backend", "xrender", "--config", "/dev/null"]));
    until("picom paints its grey wallpaper", || desktop.pixel(0, 0) == GREY);
    desktop.home.slice("codex:a", "errored");
    let _app = desktop.start();
    let pet = desktop.painted(CODEX);
    until("the pet shows", || desktop.pixel(pet.x + 80, pet.y + 66) == FUR);
    assert_eq!(desktop.pixel(pet.x + 2, pet.y + 2), GREY);
    for (name, colour) in [("red", [0xEE, 0x46, 0x51]), ("yellow", [0xFF, 0xD2, 0x3F])] {
        until(&format!("the lightning is {name}"), || desktop.pixel(pet.x + 81, pet.y + 27) == colour);
    }
}

#[test]
fn the_demo_leaves_the_live_folder_alone() {
    let desktop = Desktop::first_run();
    let _app = Running::start(desktop.app().arg("--demo"));
    choose(&desktop, CLAUDE, HIDE);
    desktop.gone(CLAUDE);
    assert!(!desktop.home.path(".codogotchi").exists());
}

#[test]
fn with_no_display_it_says_so() {
    let output =
        crate::home::Home::new().command(env!("CARGO_BIN_EXE_pawtrail-desktop")).arg("--demo").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs a display"), "{output:?}");
}
