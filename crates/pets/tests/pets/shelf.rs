//! Packages whose every cell says, by its colour, where it came from.

use std::fs;
use std::io::Cursor;
use std::path::PathBuf;
use std::time::Duration;

use image::{ImageFormat, Rgba, RgbaImage};
use pawtrail_pets::{Library, Look, Pet, Tint};
use tempfile::TempDir;

pub const CELL: (u32, u32) = (12, 13);
pub const MAIN: u8 = 50;

/// Red is `mark`, green is the row and blue is the column.
pub fn painted(mark: u8, columns: u32, rows: u32) -> RgbaImage {
    let colour = |x, y| Rgba([mark, (y / CELL.1) as u8, (x / CELL.0) as u8, 255]);
    RgbaImage::from_fn(columns * CELL.0, rows * CELL.1, colour)
}

pub fn encoded(sheet: &RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    sheet.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn webp(mark: u8, rows: u32) -> Vec<u8> {
    encoded(&painted(mark, 8, rows), ImageFormat::WebP)
}

/// The mark, row and column of the cell that shows.
pub fn shown(pet: &Pet, looks: &[Look], millis: u64) -> (u8, u8, u8) {
    let (frame, _) = pet.frame(looks, Duration::from_millis(millis));
    let [mark, row, column, _] = pet.draw(frame, Tint::None, 48, 52).get_pixel(24, 26).0;
    (mark, row, column)
}

pub struct Shelf(TempDir);

impl Shelf {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn library(&self) -> Library {
        Library::new(&self.path("ours"), &self.path("codex"))
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    pub fn package(&self, folder: &str, manifest: &str) {
        self.write(&format!("{folder}/pet.json"), manifest);
        self.write(&format!("{folder}/spritesheet.webp"), webp(MAIN, 9));
    }

    pub fn otter(manifest: &str) -> Self {
        let shelf = Self::new();
        shelf.package("ours/pets/otter", manifest);
        shelf
    }

    pub fn load(&self) -> Pet {
        self.library().load("otter").unwrap()
    }

    pub fn refusal(&self) -> String {
        let (pet, error) = self.library().load_or_built_in(Some("otter"));
        assert_eq!(pet.name(), "Tally");
        error.unwrap().to_string()
    }
}
