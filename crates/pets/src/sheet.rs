//! A sprite sheet, cut into cells.

use std::io::Cursor;

use image::{GenericImageView, ImageReader, Rgba, RgbaImage, SubImage, imageops};

const LONGEST_SIDE: u32 = 8192;

#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    pub columns: u32,
    pub rows: u32,
    pub cell: (u32, u32),
}

impl Grid {
    pub fn dividing((width, height): (u32, u32), columns: u32, rows: u32) -> Result<Self, String> {
        if width == 0 || height == 0 || !width.is_multiple_of(columns) || !height.is_multiple_of(rows) {
            return Err(format!("{width} × {height} pixels do not divide into {columns} columns and {rows} rows"));
        }
        Ok(Self { columns, rows, cell: (width / columns, height / rows) })
    }
}

/// All of its pixels, which are 11 MB at the usual size, and so never kept.
pub struct Sheet {
    pub grid: Grid,
    whole: RgbaImage,
}

/// Which cells of a sheet are not blank.
pub struct Contents {
    pub grid: Grid,
    is_drawn: Vec<bool>,
}

/// The cells of one row, compressed.
pub struct Strip {
    size: (u32, u32),
    cells: Vec<Box<[u8]>>,
}

fn reader(bytes: &[u8]) -> Result<ImageReader<Cursor<&[u8]>>, String> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| error.to_string())?;
    match reader.format() {
        Some(format) if format.reading_enabled() => Ok(reader),
        _ => Err("this is neither a WebP nor a PNG image".to_owned()),
    }
}

/// The size that an image's header gives, if it is one that we would decode.
pub fn measure(bytes: &[u8]) -> Result<(u32, u32), String> {
    let (width, height) = reader(bytes)?.into_dimensions().map_err(|error| error.to_string())?;
    if width.max(height) > LONGEST_SIDE {
        return Err(format!("the image is {width} × {height} pixels, and no side may be over {LONGEST_SIDE}"));
    }
    Ok((width, height))
}

impl Sheet {
    /// `grid` must come from [`measure`]'s answer for the same bytes.
    pub fn decode(bytes: &[u8], grid: Grid) -> Result<Self, String> {
        let whole = reader(bytes)?.decode().map_err(|error| error.to_string())?.into_rgba8();
        Ok(Self { grid, whole })
    }

    fn cell(&self, index: u32) -> SubImage<&RgbaImage> {
        let Grid { columns, cell: (width, height), .. } = self.grid;
        imageops::crop_imm(&self.whole, index % columns * width, index / columns * height, width, height)
    }

    pub fn contents(&self) -> Contents {
        let is_drawn = |index| !self.cell(index).pixels().all(|(.., pixel)| is_blank(&pixel));
        Contents { grid: self.grid, is_drawn: (0..self.grid.columns * self.grid.rows).map(is_drawn).collect() }
    }

    pub fn strip(&self, row: u32) -> Option<Strip> {
        let compressed = |column| {
            let mut cell = self.cell(row * self.grid.columns + column).to_image();
            // Lossy encoders leave noise in invisible pixels, which would not compress.
            cell.pixels_mut().filter(|pixel| pixel[3] == 0).for_each(|pixel| pixel.0 = [0; 4]);
            zstd::bulk::compress(&cell, 1).ok().map(Vec::into_boxed_slice)
        };
        Some(Strip { size: self.grid.cell, cells: (0..self.grid.columns).map(compressed).collect::<Option<_>>()? })
    }
}

impl Contents {
    pub fn has(&self, index: usize) -> bool {
        self.is_drawn.get(index) == Some(&true)
    }
}

impl Strip {
    pub fn bytes(&self) -> usize {
        self.cells.iter().map(|cell| cell.len()).sum()
    }

    pub fn cell(&self, column: usize) -> Option<RgbaImage> {
        let (width, height) = self.size;
        let pixels = zstd::bulk::decompress(self.cells.get(column)?, 4 * (width * height) as usize);
        RgbaImage::from_raw(width, height, pixels.ok()?)
    }
}

/// Transparent, or the magenta that marks a placeholder.
fn is_blank(&Rgba([red, green, blue, alpha]): &Rgba<u8>) -> bool {
    alpha <= 8 || (red >= 240 && blue >= 240 && green <= 20)
}

/// The cell, as large as fits, centred on the bottom edge.
pub fn fit(mut cell: RgbaImage, width: u32, height: u32) -> RgbaImage {
    let scale = (width as f32 / cell.width() as f32).min(height as f32 / cell.height() as f32);
    let [across, down] = [cell.width(), cell.height()].map(|side| ((side as f32 * scale).round() as u32).max(1));
    // Mixing in the colour of invisible pixels would leave a fringe, so each is weighted by its opacity.
    scale_colours(&mut cell, |alpha| alpha / 255.);
    let is_pixel_art = scale >= 2.;
    let filter = if is_pixel_art { imageops::Nearest } else { imageops::Triangle };
    let mut scaled = imageops::resize(&cell, across, down, filter);
    scale_colours(&mut scaled, |alpha| 255. / alpha.max(1.));
    if height <= crate::TINY_HEIGHT {
        scaled.pixels_mut().for_each(|pixel| pixel[3] = if pixel[3] < 128 { 0 } else { 255 });
    }
    let mut picture = RgbaImage::new(width, height);
    imageops::replace(
        &mut picture,
        &scaled,
        width.saturating_sub(across) as i64 / 2,
        height.saturating_sub(down).into(),
    );
    picture
}

fn scale_colours(picture: &mut RgbaImage, factor_for_alpha: impl Fn(f32) -> f32) {
    for pixel in picture.pixels_mut() {
        let factor = factor_for_alpha(pixel[3].into());
        pixel.0[..3].iter_mut().for_each(|channel| *channel = (f32::from(*channel) * factor).round() as u8);
    }
}
