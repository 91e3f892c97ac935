//! The head, drawn around its own centre.

use tiny_skia::Transform;

use super::canvas::Canvas;
use super::figure::Pose;
use super::palette::{INK, PINK, RED, WHITE};
use super::shapes::{at, blob, circle, curve, oval, slab, symmetric, zigzag};

#[derive(Clone, Copy, PartialEq)]
pub enum Eyes {
    Open,
    Shut,
    Happy,
    Bored,
    Cross,
    Squeezed,
    Dazed,
}

#[derive(Clone, Copy)]
pub enum Mouth {
    Smile,
    Laugh,
    Tongue,
    Round,
    Flat,
    Frown,
}

#[rustfmt::skip]
const SKULL: [(f32, f32); 11] = [
    (13., -22.5), (25., -16.), (28.5, -3.), (33., 3.5), (33., 3.5), (29.5, 6.), (29.5, 6.), (32., 10.5), (32., 10.5),
    (24., 18.5), (9., 20.5),
];

pub fn head(canvas: &mut Canvas, pose: &Pose) {
    let coat = pose.coat;
    canvas.both_sides(|canvas| {
        canvas.moved(at(20., -16.).pre_rotate(24. + pose.ear_droop), |canvas| {
            canvas.solid(&symmetric(&[(3.5, -19.), (11., -7.), (10., 6.)]), coat.mask);
            canvas.patch(&symmetric(&[(1.5, -13.5), (6., -5.), (6., 4.)]), coat.socks);
        });
    });
    let skull = symmetric(&SKULL);
    canvas.solid(&skull, coat.fur);
    canvas.fine(|canvas| canvas.patch(&blob(&[(-5., -22.), (0., -12.), (5., -22.), (0., -22.6)]), coat.stripe));
    // The features slide over the skull, which reads as the head turning.
    let turned = if canvas.is_tiny { Transform::identity() } else { at(pose.gaze.0 * 1.6, pose.gaze.1 * 1.6) };
    canvas.inside(&skull, |canvas| {
        canvas.moved(turned, |canvas| {
            canvas.both_sides(|canvas| {
                canvas.fine(|canvas| canvas.line(&curve(&[(12.5, 2.), (16., 10.), (13., 22.)]), 7., coat.stripe));
                canvas.patch(&oval(28., 10., 10., 11.), coat.mask);
                canvas.fine(|canvas| canvas.patch(&oval(23.5, 9., 4., 2.6), PINK));
            });
            canvas.patch(&oval(0., 11.5, 11.5, 9.5), coat.mask);
            if canvas.is_tiny { tiny_features(canvas, pose) } else { features(canvas, pose) }
        });
    });
}

fn features(canvas: &mut Canvas, pose: &Pose) {
    let (brow_height, brow_slant) = match pose.eyes {
        Eyes::Cross | Eyes::Squeezed => (-8., -28.),
        Eyes::Bored => (-7.5, 0.),
        Eyes::Dazed => (-10., 28.),
        _ => (-10.5, 12.),
    };
    canvas.both_sides(|canvas| {
        let brow = at(11., brow_height).pre_rotate(brow_slant);
        canvas.moved(brow, |canvas| canvas.patch(&oval(0., 0., 4.2, 2.6), pose.coat.mask));
    });
    for side in [-1., 1.] {
        canvas.moved(at(12.5 * side + pose.gaze.0, pose.gaze.1), |canvas| eye(canvas, pose.eyes, side));
    }
    mouth(canvas, pose.mouth);
    canvas.patch(&symmetric(&[(4., 4.), (3., 7.), (0.6, 8.8)]), INK);
}

/// `side` is -1 for the eye on the left of the picture.
pub fn eye(canvas: &mut Canvas, eyes: Eyes, side: f32) {
    let ball = |canvas: &mut Canvas| {
        canvas.patch(&oval(0., 0., 4.3, 5.), INK);
        canvas.patch(&circle(-1.3, -1.7, 1.7), WHITE);
        canvas.patch(&circle(1.6, 2., 0.8), WHITE);
    };
    let mut stroke = |path| canvas.line(&path, 2.1, INK);
    match eyes {
        Eyes::Open => ball(canvas),
        Eyes::Shut => stroke(curve(&[(-4., 0.5), (0., 4.5), (4., 0.5)])),
        Eyes::Happy => stroke(curve(&[(-4., 2.), (0., -5.), (4., 2.)])),
        Eyes::Squeezed => stroke(zigzag(&[(3.5 * side, -3.), (-3. * side, 0.5), (3.5 * side, 3.5)])),
        Eyes::Dazed => {
            stroke(zigzag(&[(-3., -3.), (3., 3.)]));
            stroke(zigzag(&[(-3., 3.), (3., -3.)]));
        }
        Eyes::Bored | Eyes::Cross => {
            let slant = if eyes == Eyes::Cross { -20. * side } else { 0. };
            canvas.moved(Transform::from_rotate(slant), |canvas| {
                canvas.inside(&slab(-6., -1.5, 12., 8., 0.), ball);
                canvas.line(&zigzag(&[(-4.8, -1.8), (4.8, -1.8)]), 1.7, INK);
            });
        }
    }
}

fn mouth(canvas: &mut Canvas, mouth: Mouth) {
    let lips = |canvas: &mut Canvas| {
        canvas.both_sides(|canvas| canvas.line(&curve(&[(0., 8.), (0., 12.), (3.6, 13.), (5.2, 10.6)]), 1.3, INK));
    };
    match mouth {
        Mouth::Smile => lips(canvas),
        Mouth::Laugh => {
            let open = symmetric(&[(0., 10.5), (4.2, 12.), (4.2, 12.), (3.2, 18.)]);
            canvas.patch(&open, INK);
            canvas.inside(&open, |canvas| canvas.patch(&circle(0., 17., 3.4), PINK));
            lips(canvas);
        }
        Mouth::Tongue => {
            canvas.patch(&oval(2.4, 14., 2.1, 2.6), PINK);
            lips(canvas);
        }
        Mouth::Round => canvas.patch(&oval(0., 13.5, 2., 2.4), INK),
        Mouth::Flat => canvas.line(&zigzag(&[(-2.8, 13.), (2.8, 13.)]), 1.4, INK),
        Mouth::Frown => canvas.line(&curve(&[(-4., 15.), (0., 10.), (4., 15.)]), 1.4, INK),
    }
}

fn tiny_features(canvas: &mut Canvas, pose: &Pose) {
    let eye: &[&str] = match pose.eyes {
        Eyes::Open => &["", " ##", " ##"],
        Eyes::Shut => &["", "", " ###"],
        Eyes::Happy => &["", "  #", " # #"],
        Eyes::Bored => &["", " ###", " ##"],
        Eyes::Cross => &["   #", " ##", " ##"],
        Eyes::Squeezed => &["  ##", " #", "  ##"],
        Eyes::Dazed => &[" # #", "  #", " # #"],
    };
    canvas.both_sides(|canvas| {
        canvas.pixels(8., -16., &["##"], pose.coat.mask);
        canvas.pixels(4., -8., eye, INK);
        canvas.pixels(20., 8., &["#"], PINK);
    });
    canvas.pixels(-4., 4., &["##"], INK);
    match pose.mouth {
        Mouth::Laugh | Mouth::Round => canvas.pixels(-4., 12., &["##"], RED),
        Mouth::Tongue => canvas.pixels(0., 12., &["#"], PINK),
        Mouth::Frown => canvas.pixels(-8., 12., &[" ##", "#  #"], pose.coat.socks),
        Mouth::Smile | Mouth::Flat => {}
    }
}
