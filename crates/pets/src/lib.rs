//! Pet packages, and the frame that a state shows.
//!
//! A [`Library`] finds, loads and installs packages in the formats of Codex and Codogotchi. A [`Pet`] is one of those,
//! or Tally, who is built in. Given the [`Look`]s that a window could show and the time, a pet chooses a [`Frame`], and
//! draws it at any size. Nothing here knows of windows or terminals.

mod error;
mod files;
mod install;
mod library;
mod look;
mod manifest;
mod package;
mod pet;
mod rows;
mod sheet;
mod tally;

pub use error::PetError;
pub use image::RgbaImage;
pub use library::{Library, Listing, Source};
pub use look::{Look, Tint};
pub use pet::{Frame, Pet};

/// The id of pawtrail's own pet.
pub const BUILT_IN: &str = pawtrail_live::BUILT_IN_PET;

/// Up to this height a picture is for a terminal, where a pixel is either there or not.
const TINY_HEIGHT: u32 = 40;
