//! Settings that only this app has, and which therefore stay out of the folder that it shares with Codogotchi.

use std::path::Path;

use pawtrail_engine::live::{JsonFile, LiveError};
use serde_json::Value;

const OPAQUE: &str = "opaque_card";
const STILL: &str = "still_pictures";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Preferences {
    /// For X11 without a compositor, where a transparent window is black.
    pub is_opaque: bool,
    pub is_still: bool,
}

fn file(data_dir: &Path) -> JsonFile {
    JsonFile::settings(data_dir.join("desktop.json"))
}

impl Preferences {
    pub fn read(data_dir: &Path) -> Result<Self, LiveError> {
        let saved = file(data_dir).read()?.unwrap_or_default();
        let is_on = |key| saved.get(key) == Some(&Value::Bool(true));
        Ok(Self { is_opaque: is_on(OPAQUE), is_still: is_on(STILL) })
    }

    pub fn write(self, data_dir: &Path) -> Result<(), LiveError> {
        let edited = file(data_dir).edit(|saved| {
            saved.extend([(OPAQUE, self.is_opaque), (STILL, self.is_still)].map(|(key, on)| (key.into(), on.into())));
            Ok(())
        });
        edited.map(drop)
    }
}
