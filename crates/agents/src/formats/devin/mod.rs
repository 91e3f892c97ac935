//! Devin's CLI and Desktop: one database with many copies of each call, and two lesser stores to fall back on.

mod nodes;
mod stream;
mod transcript;
mod trees;

use pawtrail_model::{Counts, Scope, Tokens};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::read::json::Count;
use crate::read::log::Log;
use crate::{Agent, Fields, Files, Platform, Root, Store};

const FAMILY: &str = "devin";

pub const DEVIN: Agent = Agent {
    id: "devin",
    label: "Devin",
    stores: &[
        Store {
            roots: &[
                Root::xdg_data("devin/cli").on(&[Platform::Linux, Platform::Macos]),
                Root::app_config("devin/cli").on(&[Platform::Windows]),
            ],
            files: &[
                Files::new("sessions.db", &nodes::Nodes),
                Files::new("transcripts/*.json", &transcript::Transcript),
            ],
        },
        Store {
            roots: &[
                Root::app_config("Devin/User/acp-events"),
                Root::app_config("devin/User/acp-events").on(&[Platform::Linux]),
            ],
            files: &[Files::new("*.ndjson", &Log(stream::Stream))],
        },
    ],
    fields: &[&ANSWER_FIELDS, &STEP_FIELDS],
    caveats: &[
        "`adaptive` is a router, and has no price.",
        "A Desktop stream that the database lacks is one sum, read by a rule that is not verified.",
        "A subagent's calls count as its parent's. Its messages are found by the task that it was given.",
    ],
    resume: &["devin", "--resume", "{session}"],
    ..Agent::DEFAULTS
};

const ANSWER_FIELDS: Fields = Fields {
    kind: "assistant",
    names: &["request_id", "generation_model", "metrics.input_tokens", "metrics.output_tokens"],
};
const STEP_FIELDS: Fields = Fields { kind: "step", names: &["metrics"] };

#[derive(Deserialize)]
struct Metrics {
    input_tokens: Option<Count>,
    output_tokens: Option<Count>,
    cache_read_tokens: Option<Count>,
    cache_creation_tokens: Option<Count>,
    #[serde(rename = "total_time_ms")]
    _time: Option<IgnoredAny>,
}

impl Metrics {
    fn tokens(&self) -> Tokens {
        let [input, cache_read, cache_write, output] =
            [self.input_tokens, self.cache_read_tokens, self.cache_creation_tokens, self.output_tokens]
                .map(Count::or_zero);
        Counts { input, cache_read, cache_write, output, ..Counts::default() }.into()
    }
}

/// A transcript counts only if the database has no usage for its session.
fn session_scope(session: &str) -> Scope {
    Scope::of(FAMILY, ("session", session))
}

/// A stream names its session only by title.
fn title_scope(title: &str) -> Scope {
    Scope::of(FAMILY, ("title", title.trim()))
}
