//! Paints shapes in a space of 96 by 104 units, smoothly or, when tiny, as flat pixels of 4 units each.

use image::RgbaImage;
use tiny_skia::{FillRule, LineCap, LineJoin, Mask, Paint, Path, Pixmap, PixmapPaint, Stroke, Transform};

use super::palette::{Colour, INK, WHITE};
use super::shapes::{at, slab};

const WIDTH: f32 = 96.;
const HEIGHT: f32 = 104.;
pub const PIXEL: f32 = 4.;
const OUTLINE: f32 = 1.5;
/// A white rim outside the dark outline, so that the pet shows on any wallpaper.
const RIM: f32 = 1.3;
const ROOM_FOR_OUTLINES: Transform = Transform { sx: 0.94, kx: 0., ky: 0., sy: 0.94, tx: 2.4, ty: 5.2 };

pub struct Canvas {
    picture: Pixmap,
    rim: Pixmap,
    transform: Transform,
    clip: Option<Mask>,
    pub is_tiny: bool,
}

impl Canvas {
    pub fn new(width: u32, height: u32) -> Option<Self> {
        let is_tiny = height <= crate::TINY_HEIGHT;
        let (across, down) = (width as f32, height as f32);
        // Losing the top and bottom rows keeps whole pixels in a square of 24.
        let needed_height = if is_tiny { HEIGHT - 2. * PIXEL } else { HEIGHT };
        let scale = (across / WIDTH).min(down / needed_height);
        let sunk = if is_tiny && down < HEIGHT * scale { PIXEL * scale } else { 0. };
        let corner = at(((across - WIDTH * scale) / 2.).round(), down - HEIGHT * scale + sunk);
        let mut transform = corner.pre_scale(scale, scale);
        if !is_tiny {
            transform = transform.pre_concat(ROOM_FOR_OUTLINES);
        }
        let picture = Pixmap::new(width, height)?;
        Some(Self { rim: picture.clone(), picture, transform, clip: None, is_tiny })
    }

    pub fn finish(mut self) -> RgbaImage {
        let (width, height) = (self.rim.width(), self.rim.height());
        self.rim.draw_pixmap(0, 0, self.picture.as_ref(), &PixmapPaint::default(), Transform::identity(), None);
        RgbaImage::from_raw(width, height, self.rim.take_demultiplied()).expect("four bytes a pixel")
    }

    /// A filled shape with an outline.
    pub fn solid(&mut self, path: &Path, colour: Colour) {
        self.edge(path, 0.);
        self.patch(path, colour);
    }

    /// A thick line with an outline.
    pub fn limb(&mut self, path: &Path, width: f32, colour: Colour) {
        self.edge(path, width);
        self.line(path, width, colour);
    }

    pub fn patch(&mut self, path: &Path, colour: Colour) {
        let paint = self.paint(colour);
        self.picture.fill_path(path, &paint, FillRule::Winding, self.transform, self.clip.as_ref());
    }

    pub fn line(&mut self, path: &Path, width: f32, colour: Colour) {
        let width = if self.is_tiny { width.max(PIXEL + 0.2) } else { width };
        let paint = self.paint(colour);
        self.picture.stroke_path(path, &paint, &round_stroke(width), self.transform, self.clip.as_ref());
    }

    /// Whole pixels of the tiny picture, as rows of `#` from the given corner.
    pub fn pixels(&mut self, left: f32, top: f32, rows: &[&str], colour: Colour) {
        for (row, text) in rows.iter().enumerate() {
            for (column, _) in text.match_indices('#') {
                self.patch(&slab(left + column as f32 * PIXEL, top + row as f32 * PIXEL, PIXEL, PIXEL, 0.), colour);
            }
        }
    }

    pub fn moved(&mut self, transform: Transform, draw: impl FnOnce(&mut Self)) {
        let before = self.transform;
        // Moving by part of a pixel would make a tiny shape shimmer.
        let snap = |units: f32| if self.is_tiny { (units / PIXEL).round() * PIXEL } else { units };
        self.transform = before.pre_concat(Transform { tx: snap(transform.tx), ty: snap(transform.ty), ..transform });
        draw(self);
        self.transform = before;
    }

    /// Draws the right side, then its mirror image.
    pub fn both_sides(&mut self, draw: impl Fn(&mut Self)) {
        draw(self);
        self.moved(Transform::from_scale(-1., 1.), draw);
    }

    pub fn inside(&mut self, path: &Path, draw: impl FnOnce(&mut Self)) {
        let mut mask = Mask::new(self.picture.width(), self.picture.height()).expect("the picture has this size");
        mask.fill_path(path, FillRule::Winding, !self.is_tiny, self.transform);
        let before = self.clip.replace(mask);
        draw(self);
        self.clip = before;
    }

    /// Detail that would only be noise in a tiny picture.
    pub fn fine(&mut self, draw: impl FnOnce(&mut Self)) {
        if !self.is_tiny {
            draw(self);
        }
    }

    fn edge(&mut self, path: &Path, width: f32) {
        if !self.is_tiny {
            let paint = self.paint(WHITE);
            self.rim.stroke_path(path, &paint, &round_stroke(width + 2. * (OUTLINE + RIM)), self.transform, None);
            self.line(path, width + 2. * OUTLINE, INK);
        }
    }

    fn paint(&self, colour: Colour) -> Paint<'static> {
        let [red, green, blue, alpha] = colour.to_be_bytes();
        let mut paint = Paint { anti_alias: !self.is_tiny, ..Paint::default() };
        paint.set_color_rgba8(red, green, blue, alpha);
        paint
    }
}

fn round_stroke(width: f32) -> Stroke {
    Stroke { width, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() }
}
