//! Draws every look of the built-in pet into one PNG: `contact_sheet FILE [HEIGHT]`.

use std::time::Duration;

use image::{RgbaImage, imageops};
use pawtrail_pets::{Look, Pet, Tint};

const COLUMNS: u32 = 8;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let file = arguments.next().ok_or("name the file to write")?;
    let height: u32 = arguments.next().map_or(Ok(208), |height| height.parse())?;
    let width = height * 12 / 13;
    let pet = Pet::built_in();
    let mut sheet = RgbaImage::new(COLUMNS * width, (Look::all().count() as u32).div_ceil(COLUMNS) * height);
    for (index, look) in (0..).zip(Look::all()) {
        let (frame, _) = pet.frame(&[look], Duration::from_millis(1250));
        let (left, top) = (index % COLUMNS * width, index / COLUMNS * height);
        imageops::replace(&mut sheet, &pet.draw(frame, Tint::None, width, height), left.into(), top.into());
    }
    Ok(sheet.save(file)?)
}
