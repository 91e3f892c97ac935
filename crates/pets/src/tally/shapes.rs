//! The few outlines that everything is made of.

use tiny_skia::{Path, PathBuilder, Rect, Transform};

pub type Point = (f32, f32);

fn built(draw: impl FnOnce(&mut PathBuilder)) -> Path {
    let mut builder = PathBuilder::new();
    draw(&mut builder);
    builder.finish().expect("a shape has at least two points")
}

fn halfway(a: Point, b: Point) -> Point {
    ((a.0 + b.0) / 2., (a.1 + b.1) / 2.)
}

pub fn at(x: f32, y: f32) -> Transform {
    Transform::from_translate(x, y)
}

pub fn oval(x: f32, y: f32, across: f32, down: f32) -> Path {
    let bounds = Rect::from_xywh(x - across, y - down, 2. * across, 2. * down).expect("radii are not negative");
    built(|path| path.push_oval(bounds))
}

pub fn circle(x: f32, y: f32, radius: f32) -> Path {
    oval(x, y, radius, radius)
}

/// A rectangle with round corners.
pub fn slab(left: f32, top: f32, width: f32, height: f32, corner: f32) -> Path {
    let (right, bottom) = (left + width, top + height);
    built(|path| {
        path.move_to(left + corner, top);
        path.line_to(right - corner, top);
        path.quad_to(right, top, right, top + corner);
        path.line_to(right, bottom - corner);
        path.quad_to(right, bottom, right - corner, bottom);
        path.line_to(left + corner, bottom);
        path.quad_to(left, bottom, left, bottom - corner);
        path.line_to(left, top + corner);
        path.quad_to(left, top, left + corner, top);
        path.close();
    })
}

fn join(path: &mut PathBuilder, points: &[Point]) {
    path.move_to(points[0].0, points[0].1);
    points[1..].iter().for_each(|&(x, y)| path.line_to(x, y));
}

pub fn zigzag(points: &[Point]) -> Path {
    built(|path| join(path, points))
}

pub fn polygon(points: &[Point]) -> Path {
    built(|path| {
        join(path, points);
        path.close();
    })
}

/// A smooth line from the first point to the last, pulled towards those between.
pub fn curve(points: &[Point]) -> Path {
    built(|path| {
        path.move_to(points[0].0, points[0].1);
        for (index, pair) in points.windows(2).enumerate().skip(1) {
            let end = if index + 2 == points.len() { pair[1] } else { halfway(pair[0], pair[1]) };
            path.quad_to(pair[0].0, pair[0].1, end.0, end.1);
        }
    })
}

/// A smooth closed shape pulled towards `points`. A point given twice is a corner.
pub fn blob(points: &[Point]) -> Path {
    built(|path| {
        let start = halfway(points[points.len() - 1], points[0]);
        path.move_to(start.0, start.1);
        for (&pull, &next) in points.iter().zip(points.iter().cycle().skip(1)) {
            let end = halfway(pull, next);
            path.quad_to(pull.0, pull.1, end.0, end.1);
        }
        path.close();
    })
}

/// A blob from its right half, given from top to bottom.
pub fn symmetric(half: &[Point]) -> Path {
    let mirrored = half.iter().rev().map(|&(x, y)| (-x, y));
    blob(&half.iter().copied().chain(mirrored).collect::<Vec<_>>())
}
