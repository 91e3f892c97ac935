//! GitHub Copilot's CLI and desktop app, which can store one call in five places.
//!
//! A session is cut into legs, at each start and resume. For each leg only the best of those places counts.

mod conversation;
mod event;
mod events;
mod legs;
mod spans;
mod tables;

use events::Events;
use pawtrail_model::{Counts, Extras, Key, Moment, Tokens};
use spans::Spans;
use tables::{DesktopTotals, UsageRows};

use crate::read::json::{self, Count};
use crate::read::log::Log;
use crate::{Agent, Evidence, Fields, Files, Root, Store};

const FAMILY: &str = "copilot";

pub const COPILOT: Agent = Agent {
    id: "copilot",
    label: "GitHub Copilot CLI",
    stores: &[
        Store {
            roots: &[Root::variable("COPILOT_HOME", ""), Root::home(".copilot").unless_set("COPILOT_HOME")],
            files: &[
                Files::new("session-state/*/events.jsonl", &Log(Events)),
                Files::new("session-state/*.jsonl", &Log(Events)),
                Files::new("session-store.db", &UsageRows),
                Files::new("otel/*.jsonl", &Log(Spans)),
                Files::new("data.db", &DesktopTotals),
            ],
        },
        Store {
            roots: &[Root::variable("COPILOT_OTEL_FILE_EXPORTER_PATH", "")],
            files: &[Files::new("", &Log(Spans))],
        },
    ],
    fields: &[&ROW_FIELDS, &RECORD_FIELDS, &SPAN_FIELDS, &SHUTDOWN_FIELDS],
    caveats: &[
        "One-hour cache writes are not told from five-minute ones, and are priced as those.",
        "Older releases store a total at each exit. After a crash they leave only the output count.",
        "The desktop app's own total has no count of cache writes, which stay in its input. In a fork, only its growth since pawtrail first saw it counts, and reports mark it.",
    ],
    resume: &["copilot", "--resume", "{session}"],
    evidence: Evidence::Recording,
    ..Agent::DEFAULTS
};

const ROW_FIELDS: Fields = Fields {
    kind: "assistant_usage_events",
    names: &["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"],
};
const COUNT_NAMES: &[&str] = &["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];
const RECORD_FIELDS: Fields = Fields { kind: "session.usage_record", names: COUNT_NAMES };
const SHUTDOWN_FIELDS: Fields = Fields { kind: "session.shutdown", names: COUNT_NAMES };
const SPAN_FIELDS: Fields = Fields {
    kind: "chat span",
    names: &["gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens", "gen_ai.usage.cache_read.input_tokens"],
};

/// The places, best first.
#[derive(Clone, Copy)]
enum Rank {
    Row,
    Record,
    Span,
    Shutdown,
    DesktopTotal,
    OutputOnly,
    /// With no log to say which leg it is in, a span counts only if nothing else describes its session.
    StraySpan,
}

/// Input with both caches in it, output with reasoning in it, cache reads, cache writes and reasoning.
type StoredCounts = [Option<Count>; 5];

fn tokens(counts: StoredCounts) -> Tokens {
    let [prompt, output, cache_read, cache_write, reasoning] = counts.map(Count::or_zero);
    let input = prompt.saturating_sub(cache_read + cache_write);
    Counts { input, cache_read, cache_write, output, reasoning, ..Counts::default() }.into()
}

fn credits(nano_units: Option<f64>) -> Extras {
    Extras { microcredits: json::millionths(nano_units.map(|units| units / 1e9)), ..Extras::default() }
}

/// A compaction's row and its event share no id. They must meet, since only the log has its reasoning.
fn compaction_key(at: Moment, tokens: Tokens) -> Key {
    Key::of(FAMILY, ("compaction", at.day(), tokens.prompt(), tokens.cache_read, tokens.output))
}
