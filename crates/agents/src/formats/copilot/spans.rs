//! The OpenTelemetry spans that the CLI exports when asked to.

use std::path::Path;

use foldhash::HashMap;
use pawtrail_model::{Call, Key, Moment, Name, Origin};
use serde::{Deserialize, Serialize};

use super::legs::{Legs, session_scope};
use super::{FAMILY, Rank, SPAN_FIELDS, tokens};
use crate::read::head::Head;
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Span<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Text<'a>>,
    trace_id: Option<Text<'a>>,
    span_id: Option<Text<'a>>,
    start_time: Option<(i64, u32)>,
    end_time: Option<(i64, u32)>,
    attributes: Option<Raw<'a>>,
}

/// A span can have a count under two spellings at once, so these are no aliases.
#[derive(Deserialize)]
struct Attributes<'a> {
    #[serde(borrow, rename = "gen_ai.operation.name")]
    operation: Option<Text<'a>>,
    #[serde(rename = "gen_ai.conversation.id")]
    session: Option<Text<'a>>,
    #[serde(rename = "gen_ai.response.id")]
    response: Option<Text<'a>>,
    #[serde(rename = "gen_ai.response.model")]
    model: Option<Text<'a>>,
    #[serde(rename = "gen_ai.request.model")]
    requested_model: Option<Text<'a>>,
    #[serde(rename = "gen_ai.usage.input_tokens")]
    input: Option<Count>,
    #[serde(rename = "gen_ai.usage.output_tokens")]
    output: Option<Count>,
    #[serde(rename = "gen_ai.usage.cache_read.input_tokens")]
    cache_read: Option<Count>,
    #[serde(rename = "gen_ai.usage.cache_read_input_tokens")]
    old_cache_read: Option<Count>,
    #[serde(rename = "gen_ai.usage.cache_write.input_tokens")]
    cache_write: Option<Count>,
    #[serde(rename = "gen_ai.usage.cache_write_input_tokens")]
    old_cache_write: Option<Count>,
    #[serde(rename = "gen_ai.usage.cache_creation.input_tokens")]
    cache_creation: Option<Count>,
    #[serde(rename = "gen_ai.usage.cache_creation_input_tokens")]
    old_cache_creation: Option<Count>,
    #[serde(rename = "gen_ai.usage.reasoning.output_tokens")]
    reasoning: Option<Count>,
    #[serde(rename = "gen_ai.usage.reasoning_tokens")]
    old_reasoning: Option<Count>,
}

#[derive(Serialize, Deserialize)]
pub struct Export {
    /// The folder that holds `session-state`. The user can export to a place that is far from it.
    home: Option<String>,
    /// Looked up again in each read, since sessions gain legs.
    #[serde(skip)]
    legs: HashMap<Name, Legs>,
}

pub struct Spans;

impl LineFormat for Spans {
    type State = Export;

    fn start(&self, source: &Source, _: &mut Sink) -> Export {
        // An export below a root belongs to that root. Any other may lie in or beside the usual one.
        let levels = if source.path == source.root { usize::MAX } else { 1 };
        let mut homes =
            source.root.ancestors().take(levels).flat_map(|above| [above.to_owned(), above.join(".copilot")]);
        let home = homes.find(|home| home.join("session-state").is_dir());
        Export { home: home.map(|home| home.to_string_lossy().into()), legs: HashMap::default() }
    }

    fn passes_over(&self, _: &mut Export, line: &[u8], _: &mut Sink) -> bool {
        Head::of(line).kind().is_some_and(|kind| kind != b"span")
    }

    fn line(&self, export: &mut Export, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let span: Span = json::parse(line)?;
        let Some(attributes) = span.attributes.as_ref().filter(|_| filled(&span.kind) == Some("span")) else {
            return Ok(());
        };
        let chat: Attributes = json::parse(attributes.get())?;
        if filled(&chat.operation) != Some("chat") {
            return Ok(());
        }
        let moment =
            |(seconds, nanos): (i64, u32)| Some(Moment::from_seconds(seconds)?.plus(i64::from(nanos / 1_000_000)));
        let at = span.end_time.or(span.start_time).and_then(moment).ok_or(Flaw::Missing("startTime"))?;
        let session = filled(&chat.session).ok_or(Flaw::Missing("gen_ai.conversation.id"))?;
        let cache_read = chat.cache_read.or(chat.old_cache_read);
        let cache_write = chat.cache_write.or(chat.cache_creation).or(chat.old_cache_write).or(chat.old_cache_creation);
        sink.saw(&SPAN_FIELDS, at, None, &[chat.input, chat.output, cache_read].map(|count| count.is_some()));
        let tokens = tokens([chat.input, chat.output, cache_read, cache_write, chat.reasoning.or(chat.old_reasoning)]);
        if tokens.is_zero() {
            return Ok(());
        }

        let key = match [&span.trace_id, &span.span_id].map(|id| filled(id).filter(|id| id.bytes().any(|d| d != b'0')))
        {
            [Some(trace), Some(span)] => Key::of(FAMILY, ("span", trace, span)),
            _ => Key::of(FAMILY, ("span", session, at, filled(&chat.response))),
        };
        let look_up = || export.home.as_ref().map(|home| Legs::of(Path::new(home), session)).unwrap_or_default();
        let legs = export.legs.entry(session.into()).or_insert_with(look_up);
        let (scope, rank) =
            legs.at(at).map_or((session_scope(session), Rank::StraySpan), |leg| (leg.calls(), Rank::Span));
        let model = filled(&chat.model).or(filled(&chat.requested_model));
        let origin = Origin { session, model, cwd: legs.cwd.as_deref(), rank: rank as u8, ..Origin::default() };
        sink.claim(session_scope(session), origin.rank);
        sink.call(&origin, Call::new(key, at, tokens).with_scope(scope));
        Ok(())
    }
}
