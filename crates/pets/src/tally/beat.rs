//! A moment in a loop, and the motions that scenes make of it.

use std::f32::consts::TAU;

use super::face::Eyes;
use super::figure::Pose;

#[derive(Clone, Copy)]
pub struct Beat {
    pub frame: u32,
    pub frames: u32,
}

impl Beat {
    /// Rises from 0 towards 1, `times` in a loop.
    pub fn ramp(self, times: u32) -> f32 {
        (self.frame * times % self.frames) as f32 / self.frames as f32
    }

    /// Swings between -1 and 1, `times` in a loop.
    pub fn wave(self, times: u32) -> f32 {
        (self.ramp(times) * TAU).sin()
    }

    /// Bounces from 0 up to 1 and back, `times` in a loop.
    pub fn hop(self, times: u32) -> f32 {
        (self.ramp(times) * TAU / 2.).sin()
    }

    /// Which of `parts` equal parts of the loop this is.
    pub fn part(self, parts: u32) -> u32 {
        self.frame * parts / self.frames
    }

    pub fn later(self, frames: u32) -> Self {
        Self { frame: (self.frame + frames) % self.frames, ..self }
    }

    /// Breathing, swaying and blinking: what every scene starts from.
    pub fn alive(self) -> Pose {
        Pose {
            eyes: if self.frame == self.frames - 3 { Eyes::Shut } else { Eyes::Open },
            head_drop: 0.8 * self.wave(1),
            tail_swing: 7. * self.later(3).wave(1) - 3.,
            ..Pose::SITTING
        }
    }
}
