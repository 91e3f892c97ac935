use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use pawtrail_pets::PetError;
use zip::write::SimpleFileOptions;

use crate::shelf::{MAIN, Shelf, webp};

fn zipped(shelf: &Shelf, entries: &[(&str, &[u8])]) -> PathBuf {
    let path = shelf.path("otter.zip");
    let mut zip = zip::ZipWriter::new(File::create(&path).unwrap());
    for (name, bytes) in entries {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
    path
}

fn names(shelf: &Shelf, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(shelf.path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_zip_gives_only_its_manifest_and_sheets() {
    for prefix in ["", "Otter v2/"] {
        let shelf = Shelf::new();
        let (manifest, sheet) = (format!("{prefix}pet.json"), format!("{prefix}spritesheet.webp"));
        let entries: [(&str, &[u8]); 4] =
            [("__MACOSX/._pet.json", b""), (&manifest, b"{}"), (&sheet, &webp(MAIN, 9)), ("../../stray", b"x")];
        assert_eq!(shelf.library().install(&zipped(&shelf, &entries), false).unwrap().id, "otter");
        assert_eq!(names(&shelf, "ours/pets/otter"), ["pet.json", "spritesheet.webp"]);
        assert_eq!(names(&shelf, "ours/pets"), ["otter"]);
        assert_eq!(names(&shelf, "ours"), ["pets"]);
        shelf.load();
    }
}

#[test]
fn nothing_is_written_for_a_package_that_would_escape_or_not_load() {
    let (sheet, huge) = (webp(MAIN, 9), vec![0; (20 << 20) + 1]);
    for (manifest, name, bytes, cause) in [
        (r#"{"id": "../out"}"#, "spritesheet.webp", &sheet[..], "cannot name a folder"),
        (r#"{"id": ".."}"#, "spritesheet.webp", &sheet, "cannot name a folder"),
        (r#"{"id": "tally"}"#, "spritesheet.webp", &sheet, "the built-in pet's id"),
        (r#"{"spritesheetPath": "../out.webp"}"#, "../out.webp", &sheet, "must stay inside"),
        ("{}", "spritesheet.webp", &sheet[..sheet.len() / 2], "spritesheet.webp: "),
        ("{}", "spritesheet.webp", &huge, "over 20 MiB"),
    ] {
        let shelf = Shelf::new();
        let zip = zipped(&shelf, &[("pet.json", manifest.as_bytes()), (name, bytes)]);
        let refusal = shelf.library().install(&zip, true).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{manifest}: {refusal}");
        assert_eq!(names(&shelf, ""), ["otter.zip"]);
    }
}

#[test]
fn an_installed_pet_is_replaced_only_on_request() {
    let shelf = Shelf::otter(r#"{"displayName": "Old"}"#);
    shelf.package("download", r#"{"id": "otter", "displayName": "New"}"#);
    let refused = shelf.library().install(&shelf.path("download"), false);
    assert!(matches!(refused, Err(PetError::AlreadyInstalled(_))));
    assert_eq!(shelf.load().name(), "Old");
    shelf.library().install(&shelf.path("download"), true).unwrap();
    assert_eq!(shelf.load().name(), "New");
}
