//! A loaded package: its manifest, what its sheets hold, and the rows of them that were shown last.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use image::RgbaImage;

use crate::files::Files;
use crate::manifest::Manifest;
use crate::rows::{CodexRow, EXTRA_FRAME_TIME, EXTRA_SHEETS, IDLE_ROW, codex_row};
use crate::sheet::{Contents, Sheet, Strip};
use crate::{Look, PetError};

/// Enough for the half-dozen states that a working agent goes round, so that a sheet is seldom decoded again.
const MOST_BYTES_KEPT: usize = 3 << 20;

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
    main: Contents,
    extras: [OnceLock<Option<Contents>>; EXTRA_SHEETS.len()],
    /// Each by its first cell, and the latest last.
    kept: Mutex<Vec<(Cell, Strip)>>,
}

impl Package {
    pub fn open(files: &impl Files) -> Result<Self, PetError> {
        let (manifest, _) = files.manifest()?;
        let file = files.main_sheet(&manifest)?;
        let main = Sheet::decode(&file.bytes, file.grid).map_err(|cause| files.blame(&file.name, cause))?;
        let idle = main.strip(IDLE_ROW.index as u32).map(|strip| (Cell { extra: None, index: 0 }, strip));
        let (extras, kept) = (Default::default(), Mutex::new(idle.into_iter().collect()));
        let package = Self { folder: files.place().to_owned(), manifest, main: main.contents(), extras, kept };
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

    /// Once its sheet has gone or changed, the row that was shown last stands in.
    pub fn picture(&self, cell: Cell) -> Option<RgbaImage> {
        let grid = cell.extra.map_or(Some(&self.main), |extra| self.extra(extra))?.grid;
        let (row, column) = (cell.index / grid.columns as usize, cell.index % grid.columns as usize);
        let first = Cell { index: cell.index - column, ..cell };
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let strip = match kept.iter().position(|(known, _)| *known == first) {
            Some(place) => Some(kept.remove(place).1),
            None => self.sheet(cell.extra).filter(|sheet| sheet.grid == grid).and_then(|it| it.strip(row as u32)),
        };
        let Some(strip) = strip else { return kept.last()?.1.cell(0) };
        let picture = strip.cell(column);
        kept.push((first, strip));
        while kept.len() > 1 && kept.iter().map(|(_, strip)| strip.bytes()).sum::<usize>() > MOST_BYTES_KEPT {
            kept.remove(0);
        }
        picture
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
    fn extra(&self, index: usize) -> Option<&Contents> {
        self.extras[index].get_or_init(|| Some(self.sheet(Some(index))?.contents())).as_ref()
    }

    fn sheet(&self, extra: Option<usize>) -> Option<Sheet> {
        let file = match extra {
            Some(index) => self.folder.extra_sheet(index).ok()??,
            None => self.folder.main_sheet(&self.manifest).ok()?,
        };
        Sheet::decode(&file.bytes, file.grid).ok()
    }
}
