use std::time::Duration;

use image::{ImageFormat, Rgba, RgbaImage};
use pawtrail_live::State::{self, *};
use pawtrail_pets::{Look, Source};

use crate::shelf::{CELL, MAIN, Shelf, encoded, painted, shown, webp};

const SHEET: &str = "ours/pets/otter/spritesheet.webp";

#[test]
fn a_codex_sheet_shows_each_state_in_its_row() {
    let shelf = Shelf::otter("{}");
    let pet = shelf.load();
    let rows: [(u8, &[State]); 7] = [
        (0, &[Idle, RedTdd]),
        (3, &[Standby]),
        (4, &[Revive]),
        (5, &[Errored]),
        (6, &[WaitingForInput]),
        (7, &[Implementing, Editing, Testing, Verifying, GitOps]),
        (8, &[Thinking, Searching, WebSearch, Reading, Cramming]),
    ];
    for (row, states) in rows {
        states.iter().for_each(|&state| assert_eq!(shown(&pet, &[state.into()], 0), (MAIN, row, 0), "{state}"));
    }
    assert_eq!([Look::DraggedRight, Look::DraggedLeft, Look::Held].map(|look| shown(&pet, &[look], 0).1), [1, 2, 4]);
    assert_eq!(shown(&pet, &[RedTdd.into(), Testing.into()], 0).1, 7, "the state under a gate shows");
    let (red, green, blue) = shown(&pet, &[Look::Ghost], 0);
    assert!(red == green && green == blue, "a ghost is grey");
}

#[test]
fn frames_follow_the_codex_timings_and_loop() {
    let shelf = Shelf::otter("{}");
    let pet = shelf.load();
    let columns = [0, 279, 280, 390, 780, 1099, 1100].map(|millis| shown(&pet, &[Idle.into()], millis).2);
    assert_eq!(columns, [0, 0, 1, 2, 5, 5, 0]);
    assert_eq!(pet.frame(&[Idle.into()], Duration::from_millis(300)).1, Duration::from_millis(90));
}

#[test]
fn extra_sheets_come_first_and_a_broken_one_is_skipped() {
    let shelf = Shelf::otter("{}");
    shelf.write("ours/pets/otter/codogotchi-soa-spritesheet.webp", webp(60, 10));
    shelf.write("ours/pets/otter/codogotchi-lite-basic-spritesheet.webp", webp(70, 9));
    shelf.write("ours/pets/otter/codogotchi-lite-enhanced-spritesheet.webp", webp(80, 8));
    let pet = shelf.load();
    assert_eq!(shown(&pet, &[OpenPr.into(), Testing.into()], 188), (60, 4, 1));
    assert_eq!(shown(&pet, &[Look::Ghost], 1499), (70, 8, 7));
    assert_eq!(shown(&pet, &[Look::Frustrated], 0), (80, 1, 0));
    assert_eq!(shown(&pet, &[Editing.into()], 0), (80, 3, 0));

    shelf.write("ours/pets/otter/codogotchi-lite-enhanced-spritesheet.webp", webp(80, 7));
    assert_eq!(shown(&shelf.load(), &[Editing.into()], 0), (MAIN, 7, 0));
    assert!(shelf.library().list()[1].problem.as_ref().unwrap().contains("do not divide into 8 columns and 8 rows"));
}

#[test]
fn blank_frames_are_dropped_and_a_blank_row_falls_through() {
    let shelf = Shelf::otter("{}");
    let mut sheet = painted(MAIN, 8, 9);
    for (x, y, pixel) in sheet.enumerate_pixels_mut() {
        match (y / CELL.1, x / CELL.0) {
            (3, 0) => *pixel = Rgba([255, 0, 255, 255]),
            (5, _) => pixel[3] = 8,
            _ => {}
        }
    }
    shelf.write(SHEET, encoded(&sheet, ImageFormat::Png));
    assert_eq!(shown(&shelf.load(), &[Standby.into()], 0), (MAIN, 3, 1));
    assert_eq!(shown(&shelf.load(), &[Errored.into()], 0), (MAIN, 0, 0));
}

#[test]
fn a_pet_whose_files_have_gone_keeps_the_picture_that_it_had() {
    let shelf = Shelf::otter("{}");
    let pet = shelf.load();
    assert_eq!(shown(&pet, &[Standby.into()], 0), (MAIN, 3, 0));
    std::fs::remove_dir_all(shelf.path("ours")).unwrap();
    assert_eq!(shown(&pet, &[Standby.into()], 140), (MAIN, 3, 1));
    assert_eq!(shown(&pet, &[Errored.into()], 140), (MAIN, 3, 0));
}

#[test]
fn the_taller_sheet_is_known_by_its_proportions() {
    let shelf = Shelf::otter("{}");
    shelf.write(SHEET, webp(MAIN, 11));
    assert_eq!(shown(&shelf.load(), &[Thinking.into()], 0), (MAIN, 8, 0));
}

#[test]
fn a_manifest_can_set_the_grid_and_the_animations() {
    let shelf = Shelf::otter(
        r#"{"frame": {"width": 12, "height": 13, "columns": 3, "rows": 2},
            "animations": {"sad": {"frames": [5, 99, 3], "fps": 2}}}"#,
    );
    shelf.write(SHEET, encoded(&painted(MAIN, 3, 2), ImageFormat::Png));
    let pet = shelf.load();
    assert_eq!([499, 500, 1000].map(|millis| shown(&pet, &[Errored.into()], millis)), [2, 0, 2].map(|x| (MAIN, 1, x)));
    assert_eq!(shown(&pet, &[Idle.into()], 500), (MAIN, 0, 0), "a row ends with its columns");
}

#[test]
fn a_manifest_loads_as_people_save_it() {
    let manifest = "\u{feff}{\r\n\"displayName\": \"Otter\", \"display_name\": \"Otter\", \"new\": 1,\r\n\
                    \"spritesheet_path\": \".\\\\spritesheet.webp\"}";
    assert_eq!(Shelf::otter(manifest).load().name(), "Otter");
}

#[test]
fn a_broken_pet_gives_the_built_in_one_and_the_cause() {
    for (manifest, cause) in [
        ("{", "pet.json: it is not plain JSON (EOF"),
        (r#"{"spritesheetPath": "../otter/spritesheet.webp"}"#, "must stay inside"),
        (r#"{"spritesheetPath": "/spritesheet.webp"}"#, "must stay inside"),
        (r#"{"spritesheetPath": "gone.png"}"#, "gone.png: the file is missing"),
        (r#"{"spritesheetPath": "pet.json"}"#, "neither a WebP nor a PNG"),
        (r#"{"spriteVersionNumber": 2}"#, "do not divide into 8 columns and 11 rows"),
        (r#"{"frame": {"width": 1, "height": 1, "columns": 0, "rows": 0}}"#, "do not divide"),
        (r#"{"frame": {"width": 1, "height": 1, "columns": 96, "rows": 117}}"#, "more than 256 cells"),
        (r#"{"animations": {"idle": {"frames": [0], "fps": 0}}}"#, "above 0"),
        (r#"{"animations": {"idle": {"frames": []}}}"#, "only blank frames"),
    ] {
        let refusal = Shelf::otter(manifest).refusal();
        assert!(refusal.contains(cause), "{manifest}: {refusal}");
    }
    assert!(Shelf::new().refusal().contains("no pet called \"otter\""));
}

#[test]
fn sheets_past_the_limits_are_refused() {
    let shelf = Shelf::otter("{}");
    shelf.write(SHEET, encoded(&RgbaImage::new(8200, 9), ImageFormat::Png));
    assert!(shelf.refusal().contains("no side may be over 8192"));
    shelf.write(SHEET, vec![0; (20 << 20) + 1]);
    assert!(shelf.refusal().contains("over 20 MiB"));
}

#[cfg(unix)]
#[test]
fn a_sheet_may_not_link_out_of_its_folder() {
    let shelf = Shelf::otter(r#"{"spritesheetPath": "link.webp"}"#);
    shelf.write("elsewhere.webp", webp(MAIN, 9));
    std::os::unix::fs::symlink(shelf.path("elsewhere.webp"), shelf.path("ours/pets/otter/link.webp")).unwrap();
    assert!(shelf.refusal().contains("outside the pet's folder"));
}

#[test]
fn pets_are_named_by_their_folders_and_ours_come_before_codexs() {
    let shelf = Shelf::otter(r#"{"id": "lutra", "displayName": "Ours"}"#);
    shelf.package("codex/pets/otter", r#"{"displayName": "Shadowed"}"#);
    shelf.package("codex/pets/fox", "{}");
    shelf.write("codex/avatars/owl/avatar.json", r#"{"displayName": "Owl"}"#);
    shelf.write("ours/pets/notes.txt", "");
    let listed = shelf.library().list();
    let listed: Vec<_> = listed.iter().map(|pet| (&*pet.id, &*pet.name, pet.source, pet.problem.is_some())).collect();
    let expected = [
        ("tally", "Tally", Source::BuiltIn, false),
        ("fox", "fox", Source::Codex, false),
        ("otter", "Ours", Source::Installed, false),
        ("owl", "Owl", Source::Codex, true),
    ];
    assert_eq!(listed, expected);
}
