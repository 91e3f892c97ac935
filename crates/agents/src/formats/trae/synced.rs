//! One fetch of the account's sessions, each with its running total.

use pawtrail_model::{Counts, Extras, Key, Moment, Origin, Reported};
use serde::Deserialize;

use super::{FAMILY, SESSION_FIELDS};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source};

pub struct Synced;

#[derive(Deserialize)]
struct Session<'a> {
    #[serde(borrow)]
    session_id: Text<'a>,
    usage_time: i64,
    model_name: Option<Text<'a>>,
    dollar_float: Option<f64>,
    extra_info: Watched<Usage>,
}

#[derive(Deserialize)]
struct Usage {
    input_token: Count,
    output_token: Count,
    cache_read_token: Option<Count>,
    cache_write_token: Option<Count>,
}

impl Reader for Synced {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        for (place, session) in json::parse::<Vec<Raw>>(&text)?.iter().enumerate() {
            let outcome = json::parse(session.get()).and_then(|session| read_session(&session, sink));
            sink.unless_flawed(format_args!("record {}", place + 1), outcome);
        }
        Ok(Progress::WHOLE)
    }
}

fn read_session(session: &Session, sink: &mut Sink) -> Result<(), Flaw> {
    let (at, usage) =
        (Moment::from_seconds(session.usage_time).ok_or(Flaw::Missing("usage_time"))?, &session.extra_info);
    let present = [session.model_name.is_some(), usage.cache_read_token.is_some(), usage.cache_write_token.is_some()];
    usage.report_to(sink.saw(&SESSION_FIELDS, at, None, &present));
    let [cache_read, cache_write] = [usage.cache_read_token, usage.cache_write_token].map(Count::or_zero);
    let tokens = Counts {
        input: usage.input_token.0,
        cache_read,
        cache_write,
        output: usage.output_token.0,
        ..Counts::default()
    }
    .into();
    let model = filled(&session.model_name).map(|shown| shown.to_lowercase().replace(' ', "-"));
    let origin = Origin { session: &*session.session_id, model: model.as_deref(), ..Origin::default() };
    let extras = Extras { reported: Reported::new(json::dollars(session.dollar_float), tokens), ..Extras::default() };
    sink.sole_total(Key::of(FAMILY, origin.session), at, None, origin, tokens, extras);
    Ok(())
}
