//! Pet packages: installed from a zip, loaded, and drawn.

use std::hint::black_box;
use std::io::{Cursor, Write};
use std::time::Duration;

use image::{ImageFormat, Rgba, RgbaImage};
use pawtrail_pets::{Library, Look, Tint};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::seals::sealed_png;
use super::{Run, seed};
use crate::fuzz::mutation::Vocabulary;
use crate::home::Home;

fn sheet(rows: u32, format: ImageFormat) -> Vec<u8> {
    let (picture, mut bytes) = (RgbaImage::from_fn(16, 2 * rows, |x, y| Rgba([9, x as u8, y as u8, 255])), Vec::new());
    picture.write_to(&mut Cursor::new(&mut bytes), format).unwrap();
    bytes
}

fn zipped(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(format!("otter/{name}"), SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Returns whether it was installed.
fn install_and_draw(zip: &[u8]) -> bool {
    let home = Home::new();
    home.write("otter.zip", zip);
    let library = Library::new(&home.path("ours"), &home.path("codex"));
    let Ok(listing) = library.install(&home.path("otter.zip"), false) else { return false };
    let pet = library.load(&listing.id).expect("what was installed loads");
    for look in Look::all() {
        black_box(pet.draw(pet.frame(&[look], Duration::from_millis(1234)).0, Tint::None, 3, 4));
    }
    true
}

pub fn packages(_: &str) -> Run {
    let vocabulary = Vocabulary::default().with_words_of("pets/src/manifest.rs").with_words_of("pets/src/rows.rs");
    let sound = [
        ("pet.json", seed("pet.json")),
        ("art/sheet.png", sheet(9, ImageFormat::Png)),
        ("spritesheet.webp", sheet(9, ImageFormat::WebP)),
        ("codogotchi-lite-basic-spritesheet.webp", sheet(9, ImageFormat::WebP)),
    ];
    assert!(install_and_draw(&zipped(&sound)));
    Box::new(move |case| {
        let (mut mutator, mut files) = (vocabulary.mutator(case), sound.clone());
        let choice = mutator.rng.u8(..8);
        match choice {
            0 => {}
            1 => files[1].1 = sealed_png(mutator.blindly(&files[1].1)),
            2 => (files[0].1, files[2].1) = ("{}".into(), mutator.blindly(&files[2].1)),
            3 => files[3].1 = mutator.blindly(&files[3].1),
            _ => files[0].1 = mutator.mutated(&files[0].1),
        }
        install_and_draw(&if choice == 0 { mutator.blindly(&zipped(&files)) } else { zipped(&files) });
    })
}
