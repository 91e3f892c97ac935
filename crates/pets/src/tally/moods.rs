//! Scenes in which the agent is not working, and those of being picked up.

use super::beat::Beat;
use super::canvas::Canvas;
use super::face::{Eyes, Mouth};
use super::figure::{LEFT_AT_REST, Pose, RIGHT_AT_REST, paw_print};
use super::palette::{FLUSHED, INK, PINK, RED, SLATE, SPECTRAL, STEEL, WHITE, WOOD, YELLOW};
use super::shapes::{at, circle, curve, oval, polygon, slab, zigzag};
use super::symbols::{droplet, heart, twinkle};

const CROSSED_ARMS: [(f32, f32); 2] = [(52., 82.), (44., 79.)];

pub fn idle(canvas: &mut Canvas, beat: Beat) {
    let looking_round = if (12..20).contains(&beat.frame) { beat.later(20).wave(4) } else { 0. };
    let ear_droop = if [5, 7].contains(&beat.frame) { 12. } else { 0. };
    let (head_drop, tail_swing) = (0.8 * beat.wave(2), 8. * beat.later(3).wave(2) - 3.);
    Pose { gaze: (looking_round, 0.), ear_droop, head_drop, tail_swing, ..beat.alive() }.draw(canvas);
}

pub fn standby(canvas: &mut Canvas, beat: Beat) {
    let swing = beat.wave(3);
    let paw = (13. + 3. * swing, 62. - 4. * swing);
    let pose = Pose {
        eyes: Eyes::Happy,
        mouth: Mouth::Laugh,
        head_tilt: 7.,
        tail_swing: 8. * beat.wave(2) - 4.,
        paws: [paw, RIGHT_AT_REST],
        ..beat.alive()
    };
    pose.draw(canvas);
    canvas.moved(at(paw.0, paw.1).pre_rotate(15. * swing - 25.), |canvas| {
        canvas.solid(&circle(0., 0., 6.), pose.coat.socks);
        canvas.fine(|canvas| paw_print(canvas, PINK));
    });
    twinkle(canvas, beat, &[(10., 38.), (50., 16.)], YELLOW);
}

pub fn waiting(canvas: &mut Canvas, beat: Beat) {
    let hop = beat.hop(2);
    let pose = Pose {
        mouth: Mouth::Round,
        head_tilt: 9.,
        shift: (2., -3. * hop),
        paws: [(15., 70.), RIGHT_AT_REST],
        ..beat.alive()
    };
    pose.draw_holding(canvas, |canvas| {
        let sway = if canvas.is_tiny { 0. } else { 4. * beat.wave(2) + 5. };
        canvas.moved(at(15., 72.).pre_rotate(sway), |canvas| {
            canvas.limb(&zigzag(&[(-1., 4.), (-1., -36.)]), 2.6, WOOD);
            if canvas.is_tiny {
                canvas.patch(&slab(-16., -64., 28., 32., 5.), YELLOW);
                canvas.pixels(-8., -60., &["###", "  #", " ##", " #", "", " #"], INK);
            } else {
                canvas.solid(&slab(-16., -64., 28., 30., 8.), YELLOW);
                canvas.line(
                    &curve(&[(-7., -54.), (-6., -59.), (3., -59.), (3.5, -52.), (-2., -50.), (-2., -46.5)]),
                    3.6,
                    INK,
                );
                canvas.patch(&circle(-2., -40., 2.2), INK);
            }
        });
    });
}

pub fn errored(canvas: &mut Canvas, beat: Beat) {
    let slumped = Pose {
        eyes: Eyes::Dazed,
        mouth: Mouth::Frown,
        ear_droop: 52.,
        head_drop: 8. + 0.8 * beat.wave(1),
        head_tilt: 3. * beat.wave(1),
        tail_swing: 5.,
        paws: [(24., 92.), (72., 92.)],
        ..Pose::SITTING
    };
    slumped.draw(canvas);
    for (index, x) in (0..).zip([32., 64.]) {
        droplet(canvas, (x, 24. + 14. * beat.later(index * 4).ramp(2)));
    }
    canvas.moved(at(48. + 1.5 * beat.wave(1), 16.), |canvas| {
        let puffs =
            [(-14., 1., 7.), (14., 1., 7.), (-5., -3., 9.), (6., -2., 8.)].map(|(x, y, size)| circle(x, y, size));
        let base = slab(-14., 0., 28., 8., 0.);
        puffs.iter().chain([&base]).for_each(|puff| canvas.solid(puff, SLATE));
        puffs.iter().chain([&base]).for_each(|puff| canvas.patch(puff, SLATE));
        let bolt = polygon(&[(-1., -2.), (7., -2.), (3., 6.), (8., 6.), (-4., 20.), (-1., 10.), (-6., 10.)]);
        canvas.solid(&bolt, if beat.part(8) % 4 == 1 { YELLOW } else { RED });
    });
}

pub fn revive(canvas: &mut Canvas, beat: Beat) {
    let hop = beat.hop(2);
    let reach = 76. - 14. * hop;
    let pose = Pose {
        eyes: Eyes::Happy,
        mouth: Mouth::Laugh,
        shift: (0., -12. * hop),
        squash: 0.06 - 0.09 * hop,
        ear_droop: 14. - 18. * hop,
        paws: [(16., reach), (80., reach)],
        ..beat.alive()
    };
    pose.draw(canvas);
    for (index, x) in (0..).zip([10., 86.]) {
        heart(canvas, (x, 40. - 30. * beat.later(index * 8).ramp(1)), RED);
    }
}

pub fn impatient(canvas: &mut Canvas, beat: Beat) {
    let pose = Pose {
        eyes: Eyes::Bored,
        mouth: Mouth::Flat,
        gaze: (if beat.part(2) == 0 { -1. } else { 0. }, 0.),
        head_tilt: -4.,
        paws: CROSSED_ARMS,
        foot_lifts: [0., 3.5 * beat.hop(4)],
        ..beat.alive()
    };
    pose.draw(canvas);
    canvas.moved(at(14., 88.), |canvas| {
        canvas.both_sides(|canvas| canvas.solid(&circle(6.5, -10., 3.6), YELLOW));
        canvas.solid(&circle(0., 0., 10.5), RED);
        canvas.patch(&circle(0., 0., 8.), WHITE);
        canvas.fine(|canvas| canvas.line(&zigzag(&[(0., 0.), (3., 2.)]), 1.6, INK));
        let hand = at(0., 0.).pre_rotate(45. * beat.part(8) as f32);
        canvas.moved(hand, |canvas| canvas.line(&zigzag(&[(0., 0.), (0., -5.6)]), 1.6, INK));
    });
}

pub fn frustrated(canvas: &mut Canvas, beat: Beat) {
    let stamp = beat.wave(4);
    let pose = Pose {
        coat: FLUSHED,
        eyes: Eyes::Squeezed,
        mouth: Mouth::Frown,
        ear_droop: 24.,
        head_tilt: 3. * stamp,
        tail_swing: 8. * stamp - 3.,
        paws: [(23., 79. + 4. * stamp), (73., 79. - 4. * stamp)],
        foot_lifts: [4. * stamp.max(0.), -4. * stamp.min(0.)],
        ..Pose::SITTING
    };
    pose.draw(canvas);
    canvas.moved(at(48., 0.), |canvas| {
        canvas.both_sides(|canvas| {
            let rise = beat.ramp(2);
            canvas.solid(&circle(30. + 7. * rise, 20. - 9. * rise, 2.5 + 3. * rise), STEEL);
        });
    });
    let throb = 1. + 0.15 * beat.hop(4);
    for quarter in [0., 90., 180., 270.] {
        let vein = curve(&[(2.8, -7.), (2.8, -2.8), (7., -2.8)]);
        canvas.moved(at(48., 16.).pre_scale(throb, throb).pre_rotate(quarter), |canvas| canvas.limb(&vein, 2., RED));
    }
}

pub fn ghost(canvas: &mut Canvas, beat: Beat) {
    let float = -2. + 3. * beat.wave(1);
    let pose = Pose {
        coat: SPECTRAL,
        eyes: Eyes::Shut,
        mouth: Mouth::Round,
        ear_droop: 20.,
        shift: (0., float),
        tail_swing: 10. * beat.wave(2),
        paws: [(27., 80.), (69., 79.)],
        has_legs: false,
        ..Pose::SITTING
    };
    pose.draw(canvas);
    canvas.moved(at(48., 16. + 3. * beat.later(14).wave(1)), |canvas| canvas.limb(&oval(0., 0., 12., 4.), 2.4, YELLOW));
}

/// `towards` is -1 for the left.
pub fn dragged(canvas: &mut Canvas, beat: Beat, towards: f32) {
    let kick = beat.wave(4);
    let pose = Pose {
        mouth: Mouth::Laugh,
        gaze: (-1., 0.),
        lean: -11.,
        ear_droop: 14. + 8. * kick,
        shift: (0., -4.),
        tail_swing: 6. * kick - 8.,
        paws: [(22., 76. + 3. * kick), (72., 76. - 3. * kick)],
        foot_lifts: [2.5 * kick, -2.5 * kick],
        ..Pose::SITTING
    };
    // The tail always trails behind.
    let facing = if towards > 0. { at(96., 0.).pre_scale(-1., 1.) } else { at(0., 0.) };
    canvas.moved(facing, |canvas| {
        pose.draw(canvas);
        for (y, length) in [(18., 10.), (27., 6.)] {
            let x = 78. + 3. * beat.ramp(4);
            canvas.limb(&zigzag(&[(x, y), (x + length, y)]), 1.6, STEEL);
        }
    });
}

pub fn held(canvas: &mut Canvas, beat: Beat) {
    let pose = Pose {
        eyes: Eyes::Shut,
        ear_droop: 30.,
        squash: 0.04 + 0.02 * beat.wave(2),
        head_tilt: 6. * beat.wave(1),
        tail_swing: 6. * beat.wave(4) - 8.,
        paws: [(LEFT_AT_REST.0 - 9., 70.), (RIGHT_AT_REST.0 + 9., 70.)],
        ..Pose::SITTING
    };
    pose.draw(canvas);
    heart(canvas, (48., 20. - 8. * beat.hop(2)), PINK);
}
