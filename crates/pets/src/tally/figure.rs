//! The whole animal, from a pose.

use tiny_skia::Transform;

use super::canvas::Canvas;
use super::face::{self, Eyes, Mouth};
use super::palette::{ALIVE, Coat, Colour, PINK};
use super::shapes::{Point, at, blob, circle, curve, oval, symmetric, zigzag};

const MIDDLE: f32 = 48.;
const GROUND: f32 = 100.;
const HEAD_HEIGHT: f32 = 52.;
pub const LEFT_AT_REST: Point = (41., 84.);
pub const RIGHT_AT_REST: Point = (55., 84.);

/// Angles are in degrees, clockwise. Left and right are the picture's.
#[derive(Clone, Copy)]
pub struct Pose {
    pub coat: Coat,
    pub eyes: Eyes,
    pub mouth: Mouth,
    /// From -1 to 1, across and down.
    pub gaze: Point,
    pub ear_droop: f32,
    pub head_tilt: f32,
    pub head_drop: f32,
    pub tail_swing: f32,
    pub paws: [Point; 2],
    pub foot_lifts: [f32; 2],
    pub lean: f32,
    pub shift: Point,
    /// Above 0 is wider and lower.
    pub squash: f32,
    pub has_legs: bool,
}

impl Pose {
    pub const SITTING: Self = Self {
        coat: ALIVE,
        eyes: Eyes::Open,
        mouth: Mouth::Smile,
        gaze: (0., 0.),
        ear_droop: 0.,
        head_tilt: 0.,
        head_drop: 0.,
        tail_swing: 0.,
        paws: [LEFT_AT_REST, RIGHT_AT_REST],
        foot_lifts: [0., 0.],
        lean: 0.,
        shift: (0., 0.),
        squash: 0.,
        has_legs: true,
    };

    pub fn draw(&self, canvas: &mut Canvas) {
        self.draw_holding(canvas, |_| {});
    }

    /// What `held` draws is in front of the body and behind the paws.
    pub fn draw_holding(&self, canvas: &mut Canvas, held: impl FnOnce(&mut Canvas)) {
        let mut whole = at(self.shift.0, self.shift.1);
        if !canvas.is_tiny {
            let squashed =
                at(MIDDLE, GROUND).pre_scale(1. + self.squash, 1. - self.squash).pre_translate(-MIDDLE, -GROUND);
            whole = whole.pre_rotate_at(self.lean, MIDDLE, HEAD_HEIGHT + 10.).pre_concat(squashed);
        }
        canvas.moved(whole, |canvas| {
            if self.has_legs {
                self.tail(canvas);
                self.body(canvas);
            } else {
                self.wisp(canvas);
            }
            for (shoulder, paw) in [(36., 76.), (60., 76.)].into_iter().zip(self.paws) {
                canvas.limb(&zigzag(&[shoulder, paw]), 8., self.coat.socks);
            }
            self.on_head(canvas, |canvas| face::head(canvas, self));
            held(canvas);
            for (x, y) in self.paws {
                let is_on_lap = [LEFT_AT_REST, RIGHT_AT_REST].contains(&(x, y));
                if !is_on_lap {
                    canvas.moved(at(x, y), |canvas| canvas.solid(&circle(0., 0., 4.4), self.coat.socks));
                }
            }
        });
    }

    /// Draws around the centre of the head, moving with it.
    pub fn on_head(&self, canvas: &mut Canvas, draw: impl FnOnce(&mut Canvas)) {
        let tilt = if canvas.is_tiny { 0. } else { self.head_tilt };
        canvas.moved(at(MIDDLE, HEAD_HEIGHT + self.head_drop).pre_rotate_at(tilt, 0., 16.), draw);
    }

    fn tail(&self, canvas: &mut Canvas) {
        let tail =
            blob(&[(-4., -5.), (12., -6.), (15., -18.), (16., -33.), (29., -30.), (31., -9.), (21., 7.), (-4., 7.)]);
        canvas.moved(at(60., 92.).pre_rotate(self.tail_swing), |canvas| {
            canvas.solid(&tail, self.coat.fur);
            canvas.inside(&tail, |canvas| {
                canvas.line(&curve(&[(9., -8.), (15., -1.), (15., 9.)]), 4.6, self.coat.mask);
                canvas.line(&curve(&[(12., -13.), (22., -7.), (33., -6.)]), 4.6, self.coat.mask);
                canvas.patch(&oval(23., -31., 14., 11.), self.coat.stripe);
            });
        });
    }

    fn body(&self, canvas: &mut Canvas) {
        canvas.moved(at(MIDDLE, 0.), |canvas| {
            // With no outlines, only a darker body stands out from the tail.
            let fur = if canvas.is_tiny { self.coat.stripe } else { self.coat.fur };
            canvas.solid(&symmetric(&[(12., 64.), (19., 82.), (18., 98.5)]), fur);
            canvas.fine(|canvas| canvas.patch(&oval(0., 86., 9., 10.), self.coat.mask));
        });
        for (side, lift) in [-1., 1.].into_iter().zip(self.foot_lifts) {
            let splay = if canvas.is_tiny { Transform::identity() } else { Transform::from_rotate(14. * side) };
            canvas.moved(at(MIDDLE + 13. * side, 94.5 - lift).pre_concat(splay), |canvas| {
                canvas.solid(&oval(0., 0., 6.4, 5.6), self.coat.socks);
                canvas.fine(|canvas| paw_print(canvas, PINK));
            });
        }
    }

    fn wisp(&self, canvas: &mut Canvas) {
        let tip = (74. + self.tail_swing / 3., 86. - self.tail_swing / 2.);
        canvas.solid(
            &blob(&[(33., 62.), (29., 86.), (46., 99.), (68., 97.), tip, tip, (62., 88.), (64., 62.)]),
            self.coat.fur,
        );
    }
}

pub fn paw_print(canvas: &mut Canvas, colour: Colour) {
    canvas.patch(&oval(0., 1.5, 2.6, 2.), colour);
    for (x, y) in [(-3., -1.4), (0., -2.6), (3., -1.4)] {
        canvas.patch(&circle(x, y, 1.1), colour);
    }
}
