//! Scenes of an agent at work. Each has a prop of its own shape and colour.

use super::beat::Beat;
use super::canvas::Canvas;
use super::face::{Eyes, Mouth, eye};
use super::figure::{LEFT_AT_REST, Pose, RIGHT_AT_REST, paw_print};
use super::palette::{
    BLUE, Colour, GLASS, GREEN, INK, PAPER, PINK, RED, SKY, SLATE, STEEL, VIOLET, WHITE, WOOD, YELLOW,
};
use super::shapes::{at, blob, circle, curve, oval, polygon, slab, symmetric, zigzag};
use super::symbols::{droplet, tick};

pub fn thinking(canvas: &mut Canvas, beat: Beat) {
    let chin = (40., 73. - 1.5 * beat.hop(4));
    Pose { mouth: Mouth::Flat, gaze: (0.8, -1.), head_tilt: -8., paws: [chin, RIGHT_AT_REST], ..beat.alive() }
        .draw(canvas);
    canvas.solid(&circle(86., 32., 2.6), GLASS);
    canvas.solid(&slab(56., 4., 36., 20., 10.), GLASS);
    for dot in 0..3 {
        let lift = if beat.part(4) == dot { 3. } else { 0. };
        canvas.moved(at(64. + 8. * dot as f32, 13. - lift), |canvas| canvas.patch(&circle(2., 2., 2.5), BLUE));
    }
}

fn open_book(canvas: &mut Canvas, cover: Colour, turning_page: Option<f32>) {
    canvas.moved(at(48., 76.), |canvas| {
        canvas.both_sides(|canvas| {
            canvas.solid(&polygon(&[(0., 2.), (4., -2.), (17., -4.), (17., 4.), (0., 6.)]), PAPER)
        });
        if let Some(turned) = turning_page {
            let (x, y) = (17. - 34. * turned, -4. - 28. * turned * (1. - turned));
            canvas.solid(&polygon(&[(0., 3.), (x, y), (x, y + 10.), (0., 12.)]), WHITE);
        }
        canvas.solid(&polygon(&[(0., 4.), (20., 0.), (20., 16.), (0., 20.), (-20., 16.), (-20., 0.)]), cover);
        canvas.fine(|canvas| {
            canvas.line(&zigzag(&[(0., 4.), (0., 20.)]), 1.3, INK);
            canvas.line(&zigzag(&[(5., 8.5), (13., 7.)]), 1.6, PAPER);
        });
    });
}

pub fn reading(canvas: &mut Canvas, beat: Beat) {
    let along_the_line = 2. * beat.ramp(2) - 1.;
    let pose = Pose { gaze: (along_the_line, 1.), paws: [(27., 85.), (69., 85.)], ..beat.alive() };
    let turning_page = (beat.part(4) == 3).then(|| beat.ramp(4) + 0.12);
    pose.draw_holding(canvas, |canvas| open_book(canvas, BLUE, turning_page));
}

pub fn cramming(canvas: &mut Canvas, beat: Beat) {
    let pose = Pose { mouth: Mouth::Flat, gaze: (beat.wave(4), 0.6), paws: [(27., 85.), (69., 85.)], ..beat.alive() };
    pose.draw_holding(canvas, |canvas| open_book(canvas, VIOLET, Some(beat.ramp(4) + 0.12)));
    pose.on_head(canvas, |canvas| {
        canvas.fine(|canvas| {
            canvas.both_sides(|canvas| canvas.line(&circle(12.5, 0.5, 9.), 1.7, INK));
            canvas.line(&curve(&[(-3.5, 0.), (0., -2.5), (3.5, 0.)]), 1.7, INK);
        });
        for (height, colour) in [(0., GREEN), (1., RED), (2., BLUE)] {
            canvas.moved(at(height * 1.6 * beat.wave(2), -28. - 8. * height), |canvas| {
                canvas.solid(&slab(-12., 0., 24., 8., 2.), colour);
                canvas.fine(|canvas| canvas.patch(&slab(-7., 2.2, 19., 3.6, 1.), PAPER));
            });
        }
    });
    droplet(canvas, (87., 36. + 10. * beat.ramp(2)));
}

pub fn implementing(canvas: &mut Canvas, beat: Beat) {
    let tap = 3. * beat.wave(4);
    let pose = Pose {
        mouth: Mouth::Tongue,
        gaze: (0.4 * beat.wave(1), 1.),
        head_drop: beat.hop(4) - 1.,
        paws: [(23., 84. + tap), (73., 84. - tap)],
        ..beat.alive()
    };
    pose.draw(canvas);
    canvas.solid(&slab(28., 74., 40., 24., 3.), STEEL);
    canvas.solid(&slab(22., 96., 52., 4., 2.), SLATE);
    canvas.moved(at(48., 85.).pre_scale(1.4, 1.4), |canvas| {
        if canvas.is_tiny { canvas.patch(&circle(0., 0., 3.), WHITE) } else { paw_print(canvas, WHITE) }
    });
    for (index, (x, points, colour)) in (0..).zip([(9., -1., GREEN), (87., 1., SKY)]) {
        let bracket = zigzag(&[(-2.5 * points, -4.), (2.5 * points, 0.), (-2.5 * points, 4.)]);
        canvas.moved(at(x, 40. - 26. * beat.later(index * 8).ramp(1)), |canvas| canvas.limb(&bracket, 2.2, colour));
    }
}

pub fn editing(canvas: &mut Canvas, beat: Beat) {
    let tip = (26. + 14. * beat.ramp(1), 93. + 2. * beat.wave(4));
    let pose = Pose {
        mouth: Mouth::Tongue,
        gaze: (beat.ramp(1) - 1., 1.),
        head_tilt: -5.,
        paws: [(tip.0 - 6., tip.1 - 14.), (62., 88.)],
        ..beat.alive()
    };
    pose.draw_holding(canvas, |canvas| {
        canvas.solid(&polygon(&[(22., 86.), (64., 86.), (70., 100.), (14., 100.)]), PAPER);
        let written: Vec<_> =
            (0..=beat.frame + 1).map(|step| (23. + step as f32, 93. + (step as f32 * 1.6).sin() * 2.)).collect();
        canvas.line(&zigzag(&written), 1.1, BLUE);
        canvas.moved(at(tip.0, tip.1).pre_rotate(-26.), |canvas| {
            canvas.solid(&slab(-4., -40., 8., 10., 3.), PINK);
            canvas.solid(&polygon(&[(0., 0.), (-4., -8.), (-4., -32.), (4., -32.), (4., -8.)]), YELLOW);
            canvas.patch(&polygon(&[(0., 0.), (-4., -8.), (4., -8.)]), WOOD);
            canvas.patch(&polygon(&[(0., 0.), (-1.8, -3.6), (1.8, -3.6)]), INK);
        });
    });
}

pub fn searching(canvas: &mut Canvas, beat: Beat) {
    let sweep = beat.wave(1);
    let pose = Pose {
        mouth: Mouth::Round,
        gaze: (sweep, 0.),
        lean: 5. * sweep,
        shift: (3. * sweep, -1.),
        paws: [(21., 76.), RIGHT_AT_REST],
        ..beat.alive()
    };
    pose.draw_holding(canvas, |canvas| {
        canvas.limb(&zigzag(&[(27., 64.), (18., 81.)]), 4.4, SLATE);
        canvas.moved(at(33., 52.), |canvas| {
            canvas.solid(&circle(0., 0., 14.), BLUE);
            canvas.patch(&circle(0., 0., 11.), GLASS);
            canvas.moved(at(2. * sweep, 0.).pre_scale(1.7, 1.7), |canvas| eye(canvas, pose.eyes, -1.));
        });
    });
}

pub fn web_search(canvas: &mut Canvas, beat: Beat) {
    let pose =
        Pose { gaze: (-1., 0.8), head_tilt: -6., paws: [LEFT_AT_REST, (42., 80. + 3. * beat.wave(2))], ..beat.alive() };
    pose.draw_holding(canvas, |canvas| {
        canvas.moved(at(22., 82.), |canvas| {
            let globe = circle(0., 0., 17.);
            canvas.solid(&globe, BLUE);
            canvas.inside(&globe, |canvas| {
                for lap in [0., 40.] {
                    canvas.moved(at(lap - 40. * beat.ramp(1), 0.), |canvas| {
                        canvas.patch(
                            &blob(&[
                                (-16., -12.),
                                (-2., -14.),
                                (0., -4.),
                                (-8., 0.),
                                (-3., 6.),
                                (-9., 16.),
                                (-13., 2.),
                            ]),
                            GREEN,
                        );
                        canvas.patch(&blob(&[(5., -9.), (20., -12.), (18., 0.), (12., 11.), (8., 0.)]), GREEN);
                    });
                }
                canvas.fine(|canvas| canvas.line(&curve(&[(-13., -4.), (-11., -11.), (-4., -13.)]), 2., GLASS));
            });
        });
    });
    for ring in 0..beat.part(4) {
        let reach = 4. + 6. * ring as f32;
        canvas.limb(
            &curve(&[(48. - reach, 25. - reach), (48., 24. - 1.6 * reach), (48. + reach, 25. - reach)]),
            2.,
            SKY,
        );
    }
}

pub fn testing(canvas: &mut Canvas, beat: Beat) {
    let pose =
        Pose { gaze: (-1., 0.4), head_tilt: 5., shift: (2., 0.), paws: [(26., 80.), RIGHT_AT_REST], ..beat.alive() };
    pose.draw_holding(canvas, |canvas| {
        pose.on_head(canvas, |canvas| {
            canvas.limb(&curve(&[(-24., -13.), (0., -21.), (24., -13.)]), 3., SLATE);
            canvas.both_sides(|canvas| canvas.solid(&oval(8., -18., 6.4, 5.), GLASS));
        });
        canvas.moved(at(16., 72.).pre_rotate(7. * beat.wave(2)), |canvas| {
            let flask = symmetric(&[(4., -8.), (4., -8.), (4., 2.), (4., 2.), (14., 19.), (10., 22.)]);
            canvas.solid(&flask, GLASS);
            canvas.inside(&flask, |canvas| canvas.patch(&slab(-16., 8., 32., 16., 0.), GREEN));
            canvas.fine(|canvas| {
                canvas.limb(&zigzag(&[(-4.6, -8.), (4.6, -8.)]), 1.6, GLASS);
                canvas.patch(&circle(-3., 18. - 7. * beat.ramp(2), 1.5), GLASS);
            });
        });
    });
    for bubble in 0..3 {
        let rising = beat.later(bubble * 5);
        canvas.solid(&circle(10. + 2.5 * rising.wave(2), 58. - 42. * rising.ramp(1), 2.2 + 2. * rising.ramp(1)), GREEN);
    }
}

pub fn verifying(canvas: &mut Canvas, beat: Beat) {
    let done = beat.part(4);
    let eyes = if done == 3 { Eyes::Happy } else { Eyes::Open };
    let pose =
        Pose { eyes, gaze: (-1., 0.8), head_drop: 2. * beat.hop(4), paws: [LEFT_AT_REST, (37., 84.)], ..beat.alive() };
    pose.draw_holding(canvas, |canvas| {
        canvas.solid(&slab(4., 64., 32., 36., 3.), WOOD);
        canvas.patch(&slab(7., 68., 26., 29., 1.), WHITE);
        canvas.solid(&slab(14., 61., 12., 6., 2.), SLATE);
        for row in 0..3 {
            let y = 74. + 8. * row as f32;
            canvas.line(&zigzag(&[(22., y), (29., y)]), 1.6, STEEL);
            if row < done {
                tick(canvas, (13.5, y), 3.4, GREEN);
            }
        }
    });
}

pub fn git_ops(canvas: &mut Canvas, beat: Beat) {
    let commits = beat.part(4) as usize + 1;
    let pose = Pose {
        gaze: (-1., 1. - 2. * beat.ramp(1)),
        head_tilt: 8. * beat.ramp(1) - 2.,
        shift: (4., 0.),
        tail_swing: -12. + 3. * beat.wave(1),
        paws: [(24., 84. - 3. * beat.hop(4)), RIGHT_AT_REST],
        ..beat.alive()
    };
    pose.draw(canvas);
    let graph = [((10., 78.), GREEN), ((10., 58.), GREEN), ((26., 38.), VIOLET), ((10., 22.), GREEN)];
    canvas.limb(&zigzag(&[(10., 90.), graph[[0, 1, 1, 3][commits - 1]].0]), 2.6, GREEN);
    if commits > 2 {
        canvas.limb(&curve(&[(10., 58.), (26., 54.), (26., 38.)]), 2.6, VIOLET);
    }
    for &((x, y), colour) in &graph[..commits] {
        canvas.solid(&circle(x, y, 5.8), colour);
        canvas.patch(&circle(x, y, 2.4), WHITE);
    }
    canvas.solid(&polygon(&[(3., 88.), (19., 88.), (17., 100.), (5., 100.)]), WOOD);
}
