//! The logs of CodeBuddy's IDE and extension, which report what each run of an agent used.

use std::collections::BTreeMap;

use jiff::civil::DateTime;
use memchr::memmem;
use pawtrail_model::{Call, Counts, Grain, Key, Name, Origin, Tokens};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{EXECUTION_FIELDS, FAMILY};
use crate::read::json::{self, Count};
use crate::read::log::LineFormat;
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink, Source, local_time};

const PREPARED: &str = "Model prepared:";
const FINISHED: &str = "Agent execution successful with usage:";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Usage {
    /// With the cache.
    input_tokens: Option<Count>,
    cached_miss_tokens: Option<Count>,
    cache_tokens: Option<Count>,
    cached_write_tokens: Option<Count>,
    output_tokens: Option<Count>,
    #[serde(rename = "totalTokens")]
    _total: Option<IgnoredAny>,
}

pub struct EditorLog;

impl LineFormat for EditorLog {
    /// Each agent's model.
    type State = BTreeMap<Name, Name>;

    fn start(&self, _: &Source, _: &mut Sink) -> Self::State {
        BTreeMap::new()
    }

    fn passes_over(&self, _: &mut Self::State, line: &[u8], _: &mut Sink) -> bool {
        [PREPARED, FINISHED].iter().all(|marker| memmem::find(line, marker.as_bytes()).is_none())
    }

    fn line(&self, models: &mut Self::State, text: &str, sink: &mut Sink) -> Result<(), Flaw> {
        if let Some((head, named)) = text.split_once(PREPARED) {
            let model = named.rsplit_once('(').and_then(|(_, id)| id.split_once(')')).map(|(id, _)| id.into());
            models.extend(agent(head).map(Name::new).zip(model));
            return Ok(());
        }
        let Some((head, usage)) = text.split_once(FINISHED).filter(|(head, _)| head.contains("[AgentReporter]")) else {
            return Ok(());
        };
        let session = agent(head).ok_or(Flaw::Missing("agent"))?;
        let local = local_second(head).ok_or(Flaw::Missing("time"))?.to_string();
        let at = local_time::parse(&local).ok_or(Flaw::Missing("time"))?;
        let usage: Watched<Usage> = json::parse(usage)?;
        let present = [usage.cached_miss_tokens, usage.cache_tokens, usage.output_tokens].map(|count| count.is_some());
        usage.report_to(sink.saw(&EXECUTION_FIELDS, at, None, &present));

        let [cache_read, cache_write, output] =
            [usage.cache_tokens, usage.cached_write_tokens, usage.output_tokens].map(Count::or_zero);
        let uncached = usage.input_tokens.map(|prompt| prompt.0.saturating_sub(cache_read + cache_write));
        let input =
            usage.cached_miss_tokens.map(|missed| missed.0).or(uncached).ok_or(Flaw::Missing("cachedMissTokens"))?;
        let tokens = Tokens::from(Counts { input, cache_read, cache_write, output, ..Counts::default() });
        // Two logs hold each line, stamped some milliseconds apart.
        let key = Key::of(FAMILY, (session, local, tokens));
        let model = models.get(session).map(Name::as_str);
        sink.call(&Origin { session, model, grain: Grain::Sum, ..Origin::default() }, Call::new(key, at, tokens));
        Ok(())
    }
}

/// What the last brackets hold.
fn agent(head: &str) -> Option<&str> {
    Some(head.trim_end().strip_suffix(']')?.rsplit_once('[')?.1)
}

/// From `[2026/7/1 16:56:02.200] …` or `2026-07-01 16:56:02.200 …`.
fn local_second(head: &str) -> Option<DateTime> {
    let stamp = head.trim_start_matches('[').split(['.', '[', ']']).next()?.trim().replace('/', "-");
    DateTime::strptime("%Y-%m-%d %H:%M:%S", stamp).ok()
}
