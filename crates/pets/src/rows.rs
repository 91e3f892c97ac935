//! Which row of which sheet shows a look.

use std::time::Duration;

use pawtrail_live::State::{self, *};

use crate::Look;

/// One of the sheets that Codogotchi adds to a Codex package. Each has 8 columns.
pub struct ExtraSheet {
    pub file_name: &'static str,
    pub rows: &'static [Look],
}

pub const EXTRA_FRAME_TIME: Duration = Duration::from_micros(187_500);

const fn of(state: State) -> Look {
    Look::State(state)
}

#[rustfmt::skip]
pub const EXTRA_SHEETS: [ExtraSheet; 3] = [
    ExtraSheet {
        file_name: "codogotchi-soa-spritesheet.webp",
        rows: &[
            of(TicketStarted), of(RedTdd), of(GreenTdd), of(AdversarialReview), of(OpenPr), of(PollReview),
            of(ReviewClean), of(RecordReview), of(Advance), of(TicketCompleted),
        ],
    },
    ExtraSheet {
        file_name: "codogotchi-lite-enhanced-spritesheet.webp",
        rows: &[
            Look::Impatient, Look::Frustrated, of(Cramming), of(Editing), of(GitOps), of(Verifying), of(Searching),
            of(WebSearch),
        ],
    },
    ExtraSheet {
        file_name: "codogotchi-lite-basic-spritesheet.webp",
        rows: &[
            of(Revive), of(Standby), of(Thinking), of(Reading), of(Implementing), of(Testing), of(Errored),
            of(WaitingForInput), Look::Ghost,
        ],
    },
];

pub struct CodexRow {
    pub index: usize,
    /// What a manifest's `animations` may call it.
    pub names: &'static [&'static str],
    pub frame_millis: &'static [u64],
}

const fn row(index: usize, names: &'static [&'static str], frame_millis: &'static [u64]) -> CodexRow {
    CodexRow { index, names, frame_millis }
}

pub const IDLE_ROW: CodexRow = row(0, &["idle"], &[280, 110, 110, 140, 140, 320]);

/// `None` for a gate, under which the session's own state shows.
pub fn codex_row(look: Look) -> Option<CodexRow> {
    const RUN: &[u64] = &[120, 120, 120, 120, 120, 120, 120, 220];
    Some(match look {
        Look::State(Idle) | Look::Impatient | Look::Frustrated | Look::Ghost => IDLE_ROW,
        Look::DraggedRight => row(1, &["running-right", "move_right"], RUN),
        Look::DraggedLeft => row(2, &["running-left", "move_left"], RUN),
        Look::State(Standby) => row(3, &["waving", "wave"], &[140, 140, 140, 280]),
        Look::State(Revive) | Look::Held => row(4, &["jumping", "bounce"], &[140, 140, 140, 140, 280]),
        Look::State(Errored) => row(5, &["failed", "sad"], &[140, 140, 140, 140, 140, 140, 140, 240]),
        Look::State(WaitingForInput) => row(6, &["waiting"], &[150, 150, 150, 150, 150, 260]),
        Look::State(Implementing | Editing | Testing | Verifying | GitOps) => {
            row(7, &["running"], &[120, 120, 120, 120, 120, 220])
        }
        Look::State(Thinking | Searching | WebSearch | Reading | Cramming) => {
            row(8, &["review"], &[150, 150, 150, 150, 150, 280])
        }
        Look::State(_) => return None,
    })
}
