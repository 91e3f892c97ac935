//! Desktop's stream of events, which is one sum: its last prompt, and all of its output.

use pawtrail_model::{Call, Counts, Doubt, Grain, Key, Merge, Moment, Name, Origin, Scope};
use serde::{Deserialize, Serialize};

use super::{FAMILY, title_scope};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source, any_time};

pub struct Stream;

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    stream: Name,
    title: Option<Scope>,
    model: Option<Name>,
    at: Moment,
    counts: Counts,
    /// Input and cached reads together.
    prompt: u64,
    updates: u32,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    notification: Option<Notification<'a>>,
}

#[derive(Deserialize)]
struct Notification<'a> {
    #[serde(borrow, rename = "sessionUpdate")]
    kind: Option<Text<'a>>,
    title: Option<Text<'a>>,
    timestamp: Option<Raw<'a>>,
    created_at: Option<Raw<'a>>,
    metadata: Option<Metadata>,
    #[serde(rename = "_meta")]
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Metadata {
    generation_model: Option<Name>,
}

#[derive(Deserialize)]
struct Usage {
    #[serde(rename = "cognition.ai/inputTokens")]
    prompt: Option<Count>,
    #[serde(rename = "cognition.ai/cachedReadTokens")]
    cache_read: Option<Count>,
    #[serde(rename = "cognition.ai/cachedWriteTokens")]
    cache_write: Option<Count>,
    #[serde(rename = "cognition.ai/outputTokens")]
    output: Option<Count>,
}

impl LineFormat for Stream {
    type State = State;

    fn start(&self, source: &Source, _: &mut Sink) -> State {
        State { stream: source.stem().into(), at: source.modified(), ..State::default() }
    }

    fn passes_over(&self, _: &mut State, line: &[u8], _: &mut Sink) -> bool {
        ["usage_update", "session_info_update"].iter().all(|kind| memchr::memmem::find(line, kind.as_bytes()).is_none())
    }

    fn line(&self, state: &mut State, line: &str, _: &mut Sink) -> Result<(), Flaw> {
        let Some(event) = json::parse::<Line>(line)?.notification else { return Ok(()) };
        match (filled(&event.kind), event.usage) {
            (Some("session_info_update"), _) => state.title = filled(&event.title).map(title_scope).or(state.title),
            (Some("usage_update"), Some(usage)) => {
                let counts = &mut state.counts;
                state.prompt = usage.prompt.map_or(state.prompt, |count| count.0);
                counts.cache_read = usage.cache_read.map_or(counts.cache_read, |count| count.0);
                counts.cache_write = usage.cache_write.map_or(counts.cache_write, |count| count.0);
                counts.input = state.prompt.saturating_sub(counts.cache_read);
                counts.output = counts.output.saturating_add(Count::or_zero(usage.output));
                state.at = any_time::from_json(&event.timestamp.or(event.created_at)).unwrap_or(state.at);
                state.model = event.metadata.and_then(|metadata| metadata.generation_model).or(state.model.take());
                state.updates = state.updates.saturating_add(1);
            }
            _ => {}
        }
        Ok(())
    }

    /// The prompt can shrink, which a running total would take for a fresh start. So it is one call that is revised.
    fn pause(&self, state: &mut State, sink: &mut Sink) {
        let (session, model) = (state.stream.as_str(), state.model.as_deref());
        let doubt = Some(Doubt::MayBeShort);
        let origin =
            Origin { session, model, doubt, grain: Grain::Sum, merge: Merge::Latest, rank: 1, ..Origin::default() };
        let mut call = Call::new(Key::of(FAMILY, ("stream", session)), state.at, state.counts.into());
        call.scope = state.title;
        sink.call(&origin, call.with_revision(state.updates));
    }
}
