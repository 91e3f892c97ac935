//! An export of one session, in the Agent Trajectory Interchange Format.

use pawtrail_model::{Call, Counts, Extras, Key, Origin, Role, Tokens};
use serde::Deserialize;

use super::{FAMILY, Metrics, STEP_FIELDS, session_scope};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::utterance::Utterance;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, any_time, database, tools};

pub struct Transcript;

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    session_id: Option<Text<'a>>,
    agent: Option<Author<'a>>,
    steps: Vec<Raw<'a>>,
}

#[derive(Deserialize)]
struct Author<'a> {
    #[serde(borrow)]
    model_name: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Step<'a> {
    #[serde(borrow)]
    source: Option<Text<'a>>,
    timestamp: Option<Raw<'a>>,
    message: Option<Raw<'a>>,
    model_name: Option<Text<'a>>,
    metrics: Option<StepMetrics>,
    metadata: Option<Details<'a>>,
    extra: Option<Details<'a>>,
}

#[derive(Deserialize)]
struct Details<'a> {
    #[serde(borrow)]
    created_at: Option<Raw<'a>>,
    /// Before version 1.7.
    metrics: Option<Metrics>,
    committed_acu_cost: Option<f64>,
}

#[derive(Deserialize)]
struct StepMetrics {
    prompt_tokens: Count,
    completion_tokens: Count,
    cached_tokens: Option<Count>,
    extra: Option<CacheWrite>,
}

#[derive(Deserialize)]
struct CacheWrite {
    cache_creation_input_tokens: Option<Count>,
}

impl StepMetrics {
    fn tokens(&self) -> Tokens {
        let cache_read = Count::or_zero(self.cached_tokens);
        let cache_write = Count::or_zero(self.extra.as_ref().and_then(|extra| extra.cache_creation_input_tokens));
        let input = self.prompt_tokens.0.saturating_sub(cache_read + cache_write);
        Counts { input, cache_read, cache_write, output: self.completion_tokens.0, ..Counts::default() }.into()
    }
}

impl Reader for Transcript {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let document: Document = json::parse(&text)?;
        let session = filled(&document.session_id).unwrap_or(source.stem());
        let model = document.agent.as_ref().and_then(|agent| filled(&agent.model_name));
        let origin = Origin { session, model, rank: 1, ..Origin::default() };
        let wants_text = sink.wants_conversation() && !is_in_database(source, session);
        for (place, step) in document.steps.iter().enumerate() {
            let outcome = json::parse::<Step>(step.get()).and_then(|step| step.read(place, &origin, wants_text, sink));
            sink.unless_flawed(format_args!("step {}", place + 1), outcome);
        }
        Ok(Progress::WHOLE)
    }
}

/// Messages have no ranks, and an export's have no ids by which to know their originals.
fn is_in_database(source: &Source, session: &str) -> bool {
    let query = "SELECT EXISTS (SELECT 1 FROM message_nodes WHERE session_id = ?)";
    let look = |connection: &database::Database| Ok(connection.query_row(query, [session], |row| row.get(0))?);
    let path = source.root.join("sessions.db");
    path.is_file() && database::read_only(&path, look).unwrap_or(true)
}

impl Step<'_> {
    fn read(&self, place: usize, session: &Origin<&str>, wants_text: bool, sink: &mut Sink) -> Result<(), Flaw> {
        let details = || self.metadata.iter().chain(&self.extra);
        let older = || details().find_map(|details| details.metrics.as_ref()).map(Metrics::tokens);
        let tokens = self.metrics.as_ref().map(StepMetrics::tokens).or_else(older);
        let microcredits = json::millionths(details().find_map(|details| details.committed_acu_cost));
        let at = any_time::from_json(&self.timestamp)
            .or_else(|| details().find_map(|details| any_time::from_json(&details.created_at)));
        let Some(at) = at else {
            return if tokens.is_some() || microcredits > 0 { Err(Flaw::Missing("timestamp")) } else { Ok(()) };
        };
        let origin = Origin { model: filled(&self.model_name).or(session.model), ..session.clone() };
        let key = Key::of(FAMILY, (origin.session, place, at));
        let speaker = match filled(&self.source) {
            Some("agent") => Some(Role::Answer),
            Some("user") => Some(Role::Prompt),
            _ => None,
        };
        if speaker == Some(Role::Answer) {
            sink.saw(&STEP_FIELDS, at, None, &[tokens.is_some()]);
        }
        if let Some(speaker) = speaker.filter(|_| wants_text) {
            Utterance { origin: &origin, at, identity: key }.say(speaker, &tools::text_of_content(&self.message), sink);
        }
        let call =
            Call::new(key, at, tokens.unwrap_or_default()).with_extras(Extras { microcredits, ..Extras::default() });
        sink.call(&origin, call.with_scope(session_scope(origin.session)));
        Ok(())
    }
}
