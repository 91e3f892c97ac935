//! A loaded package: its manifest, and its sheets, each decoded when first needed.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use image::RgbaImage;

use crate::files::Files;
use crate::manifest::Manifest;
use crate::rows::{CodexRow, EXTRA_FRAME_TIME, EXTRA_SHEETS, IDLE_ROW, codex_row};
use crate::sheet::Sheet;
use crate::{Look, PetError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    /// Which of the extra sheets; `None` is the main one.
    extra: Option<usize>,
    index: usize,
}

pub type Loop = Vec<(Cell, Duration)>;

pub struct Package {
    folder: PathBuf,
    pub manifest: Manifest,
    main: Sheet,
    extras: [OnceLock<Option<Sheet>>; EXTRA_SHEETS.len()],
}

impl Package {
    pub fn open(files: &impl Files) -> Result<Self, PetError> {
        let (manifest, _) = files.manifest()?;
        let file = files.main_sheet(&manifest)?;
        let main = Sheet::decode(&file.bytes, file.grid).map_err(|cause| files.blame(&file.name, cause))?;
        let package = Self { folder: files.place().to_owned(), manifest, main, extras: Default::default() };
        if package.idle().is_empty() {
            return Err(files.blame(&file.name, "the idle animation has only blank frames".to_owned()));
        }
        Ok(package)
    }

    /// Never empty once the package is open.
    pub fn idle(&self) -> Loop {
        self.main_loop(&IDLE_ROW)
    }

    pub fn own_loop(&self, look: Look) -> Option<Loop> {
        let (extra, row) = EXTRA_SHEETS
            .iter()
            .enumerate()
            .find_map(|(extra, sheet)| Some((extra, sheet.rows.iter().position(|shown| *shown == look)?)))?;
        let sheet = self.extra(extra)?;
        let cells = (8 * row..8 * row + 8).filter(|&index| sheet.has(index));
        let frames: Loop = cells.map(|index| (Cell { extra: Some(extra), index }, EXTRA_FRAME_TIME)).collect();
        (!frames.is_empty()).then_some(frames)
    }

    pub fn codex_loop(&self, look: Look) -> Option<Loop> {
        Some(self.main_loop(&codex_row(look)?)).filter(|frames| !frames.is_empty())
    }

    pub fn picture(&self, cell: Cell) -> Option<RgbaImage> {
        cell.extra.map_or(Some(&self.main), |extra| self.extra(extra))?.cell(cell.index)
    }

    fn main_loop(&self, row: &CodexRow) -> Loop {
        let timed: Vec<_> = match self.manifest.animation(row.names) {
            Some(animation) => animation.frames.iter().map(|&index| (index, animation.frame_time())).collect(),
            None => {
                let columns = self.main.grid.columns as usize;
                let times = row.frame_millis.iter().map(|&millis| Duration::from_millis(millis));
                (row.index * columns..).take(columns).zip(times).collect()
            }
        };
        let drawn = timed.into_iter().filter(|&(index, _)| self.main.has(index));
        drawn.map(|(index, time)| (Cell { extra: None, index }, time)).collect()
    }

    /// A broken extra sheet counts as missing; the list of pets reports it.
    fn extra(&self, index: usize) -> Option<&Sheet> {
        let decode = || {
            let file = self.folder.extra_sheet(index).ok()??;
            Sheet::decode(&file.bytes, file.grid).ok()
        };
        self.extras[index].get_or_init(decode).as_ref()
    }
}
