//! Scenes for the gates that a delivery tool reports.

use super::beat::Beat;
use super::canvas::Canvas;
use super::face::{Eyes, Mouth};
use super::figure::{Pose, RIGHT_AT_REST};
use super::palette::{
    BLUE, Colour, GLASS, GREEN, INK, PAPER, PINK, RED, SKY, SLATE, STEEL, VIOLET, WHITE, WOOD, YELLOW,
};
use super::shapes::{at, circle, curve, oval, polygon, slab, symmetric, zigzag};
use super::symbols::{sparkle, tick, twinkle};

fn cheering(beat: Beat) -> Pose {
    Pose { eyes: Eyes::Happy, mouth: Mouth::Laugh, shift: (0., -4. * beat.hop(2)), ..beat.alive() }
}

pub fn ticket_started(canvas: &mut Canvas, beat: Beat) {
    let pose =
        Pose { mouth: Mouth::Laugh, head_tilt: 5. * beat.wave(2), paws: [(27., 85.), (69., 85.)], ..beat.alive() };
    pose.draw_holding(canvas, |canvas| {
        canvas.moved(at(48., 85. - 2. * beat.hop(2)).pre_rotate(-5. * beat.wave(2)), |canvas| {
            canvas.solid(&slab(-20., -9., 40., 18., 2.), PINK);
            for y in [-6., -2., 2., 6.] {
                canvas.fine(|canvas| canvas.patch(&circle(9., y, 0.9), INK));
            }
            canvas.patch(&polygon(&[(-9., -5.), (1., 0.), (-9., 5.)]), WHITE);
        });
    });
    twinkle(canvas, beat, &[(10., 72.)], PINK);
}

pub fn ticket_completed(canvas: &mut Canvas, beat: Beat) {
    Pose { paws: [(33., 82.), (63., 82.)], ..cheering(beat) }.draw_holding(canvas, |canvas| {
        canvas.moved(at(48., 76.), |canvas| {
            canvas.solid(&polygon(&[(-2., 10.), (2., 10.), (3., 18.), (8., 22.), (-8., 22.), (-3., 18.)]), YELLOW);
            canvas.solid(&symmetric(&[(12., -2.), (12., -2.), (11., 11.), (3., 14.)]), YELLOW);
            canvas.fine(|canvas| canvas.line(&curve(&[(-7.5, 1.5), (-7., 7.), (-4., 9.)]), 1.8, WHITE));
        });
    });
    for (index, (x, colour)) in (0..).zip([(8., RED), (26., SKY), (46., GREEN), (68., VIOLET), (88., YELLOW)]) {
        let fall = beat.later(index * 7).ramp(1);
        let depth = if index % 4 == 0 { 44. } else { 16. };
        let place = at(x, 7. + depth * fall).pre_rotate(360. * fall);
        canvas.moved(place, |canvas| canvas.solid(&slab(-3., -2.2, 6., 4.4, 0.5), colour));
    }
}

pub fn advance(canvas: &mut Canvas, beat: Beat) {
    let stride = beat.wave(2);
    let pose = Pose {
        gaze: (1., 0.),
        lean: 5.,
        shift: (0., -1. - 2. * beat.hop(4)),
        paws: [(28., 82. + 4. * stride), (68., 80. - 4. * stride)],
        foot_lifts: [5. * stride.max(0.), -5. * stride.min(0.)],
        ..beat.alive()
    };
    pose.draw(canvas);
    let arrow = polygon(&[(-12., -4.), (0., -4.), (0., -10.), (12., 0.), (0., 10.), (0., 4.), (-12., 4.)]);
    canvas.moved(at(44. + 8. * beat.ramp(2), 15.), |canvas| canvas.solid(&arrow, BLUE));
}

fn wave_flag(canvas: &mut Canvas, beat: Beat, pose: Pose, colour: Colour, emblem: impl FnOnce(&mut Canvas)) {
    Pose { paws: [(16., 78.), RIGHT_AT_REST], head_tilt: 7., shift: (2., pose.shift.1), ..pose }.draw_holding(
        canvas,
        |canvas| {
            canvas.limb(&zigzag(&[(10., 10.), (14., 86.)]), 2.6, WOOD);
            let ripple = |x: f32| 1.8 * (x / 5. - beat.ramp(2) * std::f32::consts::TAU).sin() * x / 28.;
            let along = || (0..=14).map(|step| 2. * step as f32);
            let top = along().map(|x| (11. + x, 11. + ripple(x)));
            let bottom = along().rev().map(|x| (12. + x, 32. + ripple(x)));
            canvas.solid(&polygon(&top.chain(bottom).collect::<Vec<_>>()), colour);
            canvas.moved(at(25., 21. + ripple(14.)), emblem);
        },
    );
}

pub fn red_tdd(canvas: &mut Canvas, beat: Beat) {
    wave_flag(canvas, beat, Pose { eyes: Eyes::Cross, ..beat.alive() }, RED, |canvas| {
        if canvas.is_tiny {
            canvas.pixels(-4., -4., &["# #", " #", "# #"], WHITE);
        }
        let stroke = zigzag(&[(-4.5, -4.5), (4.5, 4.5)]);
        canvas.fine(|canvas| canvas.both_sides(|canvas| canvas.line(&stroke, 3.2, WHITE)));
    });
}

pub fn green_tdd(canvas: &mut Canvas, beat: Beat) {
    wave_flag(canvas, beat, cheering(beat), GREEN, |canvas| tick(canvas, (0., 0.), 6., WHITE));
}

pub fn open_pr(canvas: &mut Canvas, beat: Beat) {
    let flown = beat.ramp(1);
    let pose = Pose {
        mouth: Mouth::Laugh,
        gaze: (2. * flown - 1., -1.),
        head_tilt: 12. * flown - 6.,
        paws: [(17., 74. - 12. * beat.hop(1)), RIGHT_AT_REST],
        ..beat.alive()
    };
    pose.draw(canvas);
    let flight = at(17. + 62. * flown, 34. - 21. * (3. * flown).min(1.)).pre_rotate(40. * flown - 30.);
    canvas.moved(flight, |canvas| {
        canvas.solid(&polygon(&[(14., 0.), (-8., 9.), (-6., 1.)]), BLUE);
        canvas.solid(&polygon(&[(14., 0.), (-6., 2.), (-13., -8.)]), SKY);
    });
}

pub fn adversarial_review(canvas: &mut Canvas, beat: Beat) {
    let pose =
        Pose { eyes: Eyes::Cross, mouth: Mouth::Flat, ear_droop: 12., paws: [(18., 80.), (64., 84.)], ..beat.alive() };
    pose.draw_holding(canvas, |canvas| {
        canvas.moved(at(18., 80.).pre_rotate(9. * beat.wave(2) - 5.), |canvas| {
            canvas.solid(&polygon(&[(0., -42.), (3.5, -36.), (3.5, -7.), (-3.5, -7.), (-3.5, -36.)]), STEEL);
            canvas.limb(&zigzag(&[(-6., -7.), (6., -7.)]), 2.6, YELLOW);
        });
    });
    canvas.moved(at(60., 84. + beat.wave(2)), |canvas| {
        canvas.solid(&symmetric(&[(0., -13.), (13., -9.), (13., -9.), (13., 8.), (0., 15.)]), VIOLET);
        sparkle(canvas, (0., 0.), 6., YELLOW);
    });
}

pub fn poll_review(canvas: &mut Canvas, beat: Beat) {
    Pose { mouth: Mouth::Flat, gaze: (-1., 1.), head_tilt: -10., ..beat.alive() }.draw(canvas);
    let is_turning = beat.part(8) == 7;
    let run = (beat.ramp(1) * 8. / 7.).min(1.);
    let turn = if is_turning { 60. + 120. * beat.ramp(8) } else { 0. };
    canvas.moved(at(19., 84.).pre_rotate(turn), |canvas| {
        let glass =
            symmetric(&[(9., -14.), (9., -14.), (9., -5.), (1.5, -1.), (1.5, 1.), (9., 5.), (9., 14.), (9., 14.)]);
        canvas.solid(&glass, GLASS);
        canvas.inside(&glass, |canvas| {
            canvas.patch(&slab(-10., -9. + 9. * run, 20., 9.1 - 9. * run, 0.), YELLOW);
            canvas.patch(&slab(-10., 13. - 9. * run, 20., 10., 0.), YELLOW);
            canvas.line(&zigzag(&[(0., 0.), (0., 13.)]), 1.2, YELLOW);
        });
        for y in [-14., 14.] {
            canvas.limb(&zigzag(&[(-9.5, y), (9.5, y)]), 2.6, VIOLET);
        }
    });
}

pub fn record_review(canvas: &mut Canvas, beat: Beat) {
    let base = 92. - 16. * beat.hop(2);
    let pose = Pose {
        gaze: (-1., 1.),
        head_drop: 2. - 3. * beat.hop(2),
        paws: [(24., base - 14.), RIGHT_AT_REST],
        ..beat.alive()
    };
    pose.draw_holding(canvas, |canvas| {
        canvas.solid(&polygon(&[(7., 88.), (36., 88.), (40., 100.), (3., 100.)]), PAPER);
        canvas.line(&oval(21., 94., 7., 2.6), 1.6, RED);
        canvas.moved(at(20., base), |canvas| {
            canvas.solid(&symmetric(&[(5., -21.), (5., -13.), (2., -11.), (3., -3.)]), WOOD);
            canvas.solid(&slab(-10., -6., 20., 7., 2.), RED);
        });
    });
}

pub fn review_clean(canvas: &mut Canvas, beat: Beat) {
    let sweep = beat.wave(2);
    let pose = Pose { eyes: Eyes::Happy, head_tilt: -4. * sweep, paws: [(24., 74.), RIGHT_AT_REST], ..beat.alive() };
    pose.draw_holding(canvas, |canvas| {
        canvas.moved(at(24., 74.).pre_rotate(10. + 13. * sweep), |canvas| {
            canvas.limb(&zigzag(&[(0., -12.), (0., 10.)]), 2.8, WOOD);
            canvas.solid(&polygon(&[(-4.5, 9.), (4.5, 9.), (10., 24.), (-10., 24.)]), YELLOW);
            canvas.line(&zigzag(&[(-4.5, 11.5), (4.5, 11.5)]), 2.4, SLATE);
            canvas.fine(|canvas| canvas.both_sides(|canvas| canvas.line(&zigzag(&[(2., 17.), (3.2, 24.)]), 1., WOOD)));
        });
    });
    twinkle(canvas, beat, &[(9., 40.), (48., 16.), (87., 36.)], SKY);
}
