//! The calls that tokscale has fetched from the running IDE.

use pawtrail_model::{Call, Counts, Key, Moment, Name, Origin};
use serde::Deserialize;

use super::{FAMILY, call_key, real_model};
use crate::read::json::{self, Count, Text, filled};
use crate::read::log::LineFormat;
use crate::read::{Flaw, Sink, Source};

pub struct Synced;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(borrow)]
    r#type: Text<'a>,
    session_id: Option<Text<'a>>,
    model_id: Option<Text<'a>>,
    response_id: Option<Text<'a>>,
    timestamp: Option<i64>,
    input: Option<Count>,
    output: Option<Count>,
    cache_read: Option<Count>,
    cache_write: Option<Count>,
    reasoning: Option<Count>,
}

impl LineFormat for Synced {
    /// The session's model.
    type State = Option<Name>;

    fn start(&self, _: &Source, _: &mut Sink) -> Self::State {
        None
    }

    fn line(&self, model: &mut Self::State, line: &str, sink: &mut Sink) -> Result<(), Flaw> {
        let line: Line = json::parse(line)?;
        if &*line.r#type == "session_meta" {
            *model = filled(&line.model_id).map(Into::into);
        } else if &*line.r#type == "usage" {
            let session = filled(&line.session_id).ok_or(Flaw::Missing("sessionId"))?;
            let at = line.timestamp.and_then(Moment::from_millis).ok_or(Flaw::Missing("timestamp"))?;
            let (Count(input), Count(output)) =
                line.input.zip(line.output).ok_or(Flaw::Missing("input` or `output"))?;
            let [cache_read, cache_write, reasoning] =
                [line.cache_read, line.cache_write, line.reasoning].map(Count::or_zero);
            let counts = Counts { input, cache_read, cache_write, cache_write_1h: 0, output, reasoning };
            let model = filled(&line.model_id).or(model.as_deref()).map(real_model);
            let call = match filled(&line.response_id) {
                Some(id) => Call::new(call_key(id), at, counts.into()),
                None => Call::new(Key::of(FAMILY, (session, at, counts)), at, counts.into())
                    .with_scope(super::scope(session)),
            };
            sink.call(&Origin { session, model, rank: 1, ..Origin::default() }, call);
        }
        Ok(())
    }
}
