//! The choice of frame, and its picture.

use std::time::Duration;

use image::RgbaImage;
use pawtrail_live::State;

use crate::package::{Cell, Package};
use crate::{Look, Tint, sheet, tally};

pub struct Pet {
    name: String,
    /// `None` for the built-in pet.
    package: Option<Package>,
}

/// One picture of one pet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame(Picture);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Picture {
    Drawn { look: Look, number: u32 },
    Cut { cell: Cell, is_grey: bool },
}

impl Pet {
    pub fn built_in() -> Self {
        Self { name: tally::NAME.to_owned(), package: None }
    }

    pub(crate) fn packaged(id: &str, package: Package) -> Self {
        Self { name: package.manifest.name().unwrap_or(id).to_owned(), package: Some(package) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The frame `elapsed` into the first of `looks` that this pet can show, and the time until the next frame.
    pub fn frame(&self, looks: &[Look], elapsed: Duration) -> (Frame, Duration) {
        let frames = self.frames(looks);
        let whole: Duration = frames.iter().map(|(_, time)| *time).sum();
        let mut left = Duration::from_nanos_u128(elapsed.as_nanos() % whole.as_nanos());
        for (picture, time) in frames {
            if left < time {
                return (Frame(picture), time - left);
            }
            left -= time;
        }
        unreachable!("what was left is less than the whole loop")
    }

    /// With straight alpha, and the pet standing in the middle of the bottom edge. The natural shape is 12:13.
    pub fn draw(&self, frame: Frame, tint: Tint, width: u32, height: u32) -> RgbaImage {
        let (mut picture, tint) = match frame.0 {
            Picture::Drawn { look, number } => (tally::draw(look, number, width, height), tint),
            Picture::Cut { cell, is_grey } => {
                let cut = self.package.as_ref().and_then(|package| package.picture(cell));
                let fitted = cut.map_or_else(|| RgbaImage::new(width, height), |cut| sheet::fit(cut, width, height));
                (fitted, if is_grey { Tint::Grey } else { tint })
            }
        };
        tint.apply(&mut picture);
        picture
    }

    fn frames(&self, looks: &[Look]) -> Vec<(Picture, Duration)> {
        let Some(package) = &self.package else {
            let look = looks.first().copied().unwrap_or(State::Idle.into());
            return (0..tally::frame_count(look))
                .map(|number| (Picture::Drawn { look, number }, tally::FRAME_TIME))
                .collect();
        };
        let loop_for = |&look: &Look| match package.own_loop(look) {
            Some(cells) => Some((cells, false)),
            None => Some((package.codex_loop(look)?, look == Look::Ghost)),
        };
        let (cells, is_grey) = looks.iter().find_map(loop_for).unwrap_or_else(|| (package.idle(), false));
        cells.into_iter().map(|(cell, time)| (Picture::Cut { cell, is_grey }, time)).collect()
    }
}
