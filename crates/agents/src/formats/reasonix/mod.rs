//! Reasonix keeps tokens in daily files and text in its sessions, and nothing links the two.

mod conversation;
mod frames;
mod stats;

use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Platform, Root, Store};

const FAMILY: &str = "reasonix";

pub const REASONIX: Agent = Agent {
    id: "reasonix",
    label: "Reasonix",
    stores: &[Store {
        roots: &[
            Root::variable("REASONIX_STATE_HOME", ""),
            Root::variable("REASONIX_HOME", "").unless_set("REASONIX_STATE_HOME"),
            Root::home(".reasonix")
                .on(&[Platform::Linux, Platform::Macos])
                .unless_set("REASONIX_STATE_HOME")
                .nor_set("REASONIX_HOME"),
            Root::app_config("reasonix")
                .on(&[Platform::Windows])
                .unless_set("REASONIX_STATE_HOME")
                .nor_set("REASONIX_HOME"),
        ],
        files: &[
            Files::new("stats/*.jsonl", &Log(stats::Stats)),
            framed("projects/*/sessions-v4/*/events.frames"),
            framed("sessions-v4/*/events.frames"),
            framed("desktop-sessions-v5/by-id/*/events.frames"),
            transcripts("projects/*/sessions/*.jsonl"),
            transcripts("{sessions,archive}/*.jsonl"),
        ],
    }],
    fields: &[&STATS_FIELDS],
    caveats: &[
        "Its counts name no session or folder, so each day stands for a session.",
        "Cache writes count as input, so the cost of Anthropic's models is too low.",
        "Its own cost is shown in dollars or in yuan, as it is stored, and never converted.",
        "An older transcript can lag behind its `.events.jsonl`, which is not read.",
    ],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const STATS_FIELDS: Fields = Fields { kind: "stats", names: &["model", "prompt", "completion"] };

const fn framed(pattern: &'static str) -> Files {
    Files::new(pattern, &frames::Frames).except(&[".*"]).without_usage()
}

const fn transcripts(pattern: &'static str) -> Files {
    const NO_TRANSCRIPTS: &[&str] = &[".*", "*.{events,conflicts,guardian,turns}.jsonl"];
    Files::new(pattern, &Log(conversation::Transcript)).except(NO_TRANSCRIPTS).without_usage()
}
