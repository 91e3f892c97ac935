//! Tally, the red panda: pawtrail's own pet. It is drawn from shapes, so it is sharp at any size.
//!
//! A scene turns a [`Beat`] into a pose and some props, and paints them on a [`Canvas`].

mod beat;
mod canvas;
mod face;
mod figure;
mod gates;
mod moods;
mod palette;
mod shapes;
mod symbols;
mod work;

use std::time::Duration;

use image::RgbaImage;
use pawtrail_live::State;

use self::beat::Beat;
use self::canvas::Canvas;
use crate::Look;

pub const NAME: &str = "Tally";
pub const DESCRIPTION: &str = "A red panda who keeps count.";
pub const FRAME_TIME: Duration = Duration::from_millis(125);

pub fn frame_count(look: Look) -> u32 {
    // What is on screen for hours should repeat less often.
    if look == Look::State(State::Idle) { 32 } else { 16 }
}

pub fn draw(look: Look, frame: u32, width: u32, height: u32) -> RgbaImage {
    let Some(mut canvas) = Canvas::new(width, height) else { return RgbaImage::new(width, height) };
    scene(look)(&mut canvas, Beat { frame, frames: frame_count(look) });
    canvas.finish()
}

fn scene(look: Look) -> fn(&mut Canvas, Beat) {
    match look {
        Look::Impatient => moods::impatient,
        Look::Frustrated => moods::frustrated,
        Look::Ghost => moods::ghost,
        Look::DraggedLeft => |canvas, beat| moods::dragged(canvas, beat, -1.),
        Look::DraggedRight => |canvas, beat| moods::dragged(canvas, beat, 1.),
        Look::Held => moods::held,
        Look::State(state) => match state {
            State::Idle => moods::idle,
            State::Standby => moods::standby,
            State::Errored => moods::errored,
            State::WaitingForInput => moods::waiting,
            State::Revive => moods::revive,
            State::Thinking => work::thinking,
            State::Reading => work::reading,
            State::Cramming => work::cramming,
            State::Implementing => work::implementing,
            State::Editing => work::editing,
            State::Searching => work::searching,
            State::WebSearch => work::web_search,
            State::Testing => work::testing,
            State::Verifying => work::verifying,
            State::GitOps => work::git_ops,
            State::TicketStarted => gates::ticket_started,
            State::TicketCompleted => gates::ticket_completed,
            State::Advance => gates::advance,
            State::RedTdd => gates::red_tdd,
            State::GreenTdd => gates::green_tdd,
            State::OpenPr => gates::open_pr,
            State::AdversarialReview => gates::adversarial_review,
            State::PollReview => gates::poll_review,
            State::RecordReview => gates::record_review,
            State::ReviewClean => gates::review_clean,
        },
    }
}
