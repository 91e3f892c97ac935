//! `pet.json`, in Codex's and Codogotchi's spellings. Every key is optional.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use crate::sheet::Grid;

pub const FILE_NAMES: [&str; 2] = ["pet.json", "avatar.json"];
const MOST_CELLS: u64 = 256;
const MOST_FPS: f64 = 60.;

// Packages often hold both spellings of a key, which serde's aliases would refuse as a duplicate.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Manifest {
    pub id: Option<String>,
    display_name: Option<String>,
    #[serde(rename = "display_name")]
    snake_display_name: Option<String>,
    pub description: Option<String>,
    spritesheet_path: Option<String>,
    #[serde(rename = "spritesheet_path")]
    snake_spritesheet_path: Option<String>,
    sprite_version_number: Option<u32>,
    frame: Option<Cells>,
    animations: Option<BTreeMap<String, Animation>>,
}

#[derive(Deserialize)]
struct Cells {
    width: u32,
    height: u32,
    columns: u32,
    rows: u32,
}

#[derive(Deserialize)]
pub struct Animation {
    #[serde(default)]
    pub frames: Vec<usize>,
    fps: Option<f64>,
}

impl Animation {
    pub fn frame_time(&self) -> Duration {
        const LONGEST_SECONDS: f64 = 3600.;
        Duration::from_secs_f64((1. / self.fps.unwrap_or(8.)).min(LONGEST_SECONDS))
    }
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let manifest: Self = serde_json::from_str(&text).map_err(|error| match error.is_data() {
            true => error.to_string(),
            false => format!("it is not plain JSON ({error})"),
        })?;
        for (name, animation) in manifest.animations.iter().flatten() {
            if animation.fps.is_some_and(|fps| fps <= 0. || fps > MOST_FPS) {
                return Err(format!("the fps of {name:?} must be above 0 and at most {MOST_FPS}"));
            }
        }
        manifest.sheet_path()?;
        Ok(manifest)
    }

    pub fn name(&self) -> Option<&str> {
        [&self.display_name, &self.snake_display_name, &self.id].into_iter().find_map(filled)
    }

    /// The main sheet's path within the package, with `/` between its parts.
    pub fn sheet_path(&self) -> Result<String, String> {
        let given = [&self.spritesheet_path, &self.snake_spritesheet_path].into_iter().find_map(filled);
        let given = given.unwrap_or("spritesheet.webp");
        let parts: Vec<_> = given.split(['/', '\\']).filter(|part| *part != ".").collect();
        if parts.is_empty() || parts.iter().any(|part| part.is_empty() || *part == ".." || part.contains(':')) {
            return Err(format!("the sheet's path {given:?} must stay inside the pet's folder"));
        }
        Ok(parts.join("/"))
    }

    pub fn animation(&self, names: &[&str]) -> Option<&Animation> {
        names.iter().find_map(|name| self.animations.as_ref()?.get(*name))
    }

    /// How a main sheet of this size is cut up.
    pub fn grid(&self, (width, height): (u32, u32)) -> Result<Grid, String> {
        let Some(cells) = &self.frame else {
            let has_tall_proportions = u64::from(width) * 2288 == u64::from(height) * 1536;
            let is_tall = self.sprite_version_number == Some(2) || has_tall_proportions;
            return Grid::dividing((width, height), 8, if is_tall { 11 } else { 9 });
        };
        if u64::from(cells.columns) * u64::from(cells.rows) > MOST_CELLS {
            return Err(format!("\"frame\" gives more than {MOST_CELLS} cells"));
        }
        let grid = Grid::dividing((width, height), cells.columns, cells.rows)?;
        if grid.cell != (cells.width, cells.height) {
            return Err(format!("\"frame\" does not cover the sheet of {width} × {height} pixels exactly"));
        }
        Ok(grid)
    }
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
