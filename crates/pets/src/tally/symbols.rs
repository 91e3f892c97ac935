//! Small signs that several scenes use, each drawn around its own centre.

use super::beat::Beat;
use super::canvas::Canvas;
use super::palette::{Colour, SKY};
use super::shapes::{Point, at, polygon, symmetric, zigzag};

pub fn sparkle(canvas: &mut Canvas, (x, y): Point, size: f32, colour: Colour) {
    canvas.moved(at(x, y), |canvas| match (canvas.is_tiny, size > 4.) {
        (true, true) => canvas.pixels(-4., -4., &[" #", "###", " #"], colour),
        (true, false) => canvas.pixels(0., 0., &["#"], colour),
        (false, _) => {
            let (tip, waist) = (size, size * 0.3);
            let half = [(0., -tip), (waist, -waist), (tip, 0.), (waist, waist)];
            canvas.solid(&polygon(&[half, half.map(|(x, y)| (-x, -y))].concat()), colour);
        }
    });
}

/// Sparkles that swell and shrink in turn.
pub fn twinkle(canvas: &mut Canvas, beat: Beat, places: &[Point], colour: Colour) {
    for (index, &place) in (0..).zip(places) {
        sparkle(canvas, place, 4. + 2. * beat.later(index * 3).wave(2), colour);
    }
}

pub fn heart(canvas: &mut Canvas, (x, y): Point, colour: Colour) {
    canvas.moved(at(x, y), |canvas| {
        if canvas.is_tiny {
            canvas.pixels(-4., -4., &["# #", "###", " #"], colour);
        } else {
            canvas.solid(&symmetric(&[(0., -2.), (2., -5.5), (6.5, -4.), (6., 1.), (0., 5.5)]), colour);
        }
    });
}

pub fn droplet(canvas: &mut Canvas, (x, y): Point) {
    canvas.moved(at(x, y), |canvas| {
        if canvas.is_tiny {
            canvas.pixels(0., -4., &["#", "#"], SKY);
        } else {
            canvas.solid(&symmetric(&[(0., -4.), (3., 1.), (1.8, 3.4)]), SKY);
        }
    });
}

pub fn tick(canvas: &mut Canvas, (x, y): Point, size: f32, colour: Colour) {
    let stroke = zigzag(&[(x - size, y), (x - size * 0.3, y + size * 0.7), (x + size, y - size * 0.8)]);
    canvas.line(&stroke, size * 0.6, colour);
}
