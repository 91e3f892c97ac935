//! A workspace's running total, which still holds what was cleared or edited out of its chat.

use std::collections::BTreeMap;

use pawtrail_model::{Counts, Extras, Includes, Key, Moment, Name, Origin, Reported, RunningTotal, Scope, Tokens, Usd};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::FAMILY;
use super::workspace::{self, ROLLED_UP, Workspace};
use crate::read::json::{self, Count};
use crate::read::{Progress, ReadError, Reader, Sink, Source};

pub struct Total;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stated {
    by_model: BTreeMap<Name, Buckets>,
    last_request: Option<Request>,
    rolled_up_from: Option<BTreeMap<Name, IgnoredAny>>,
}

#[derive(Deserialize)]
struct Request {
    timestamp: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Buckets {
    input: Bucket,
    cached: Bucket,
    cache_create: Bucket,
    output: Bucket,
    reasoning: Bucket,
    costs_included: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
struct Bucket {
    tokens: Count,
    cost_usd: Option<f64>,
}

impl Buckets {
    /// All five are disjoint.
    fn spent(&self) -> (Tokens, Extras) {
        let all = [self.input, self.cached, self.cache_create, self.output, self.reasoning];
        let [input, cache_read, cache_write, text, reasoning] = all.map(|bucket| bucket.tokens.0);
        let tokens =
            Counts { input, cache_read, cache_write, output: text + reasoning, reasoning, ..Counts::default() }.into();
        let cost =
            all.iter().filter_map(|bucket| json::dollars(bucket.cost_usd)).fold(Usd::ZERO, |sum, more| sum + more);
        let reported = Reported::new(Some(cost).filter(|_| self.costs_included != Some(true)), tokens);
        (tokens, Extras { reported, ..Extras::default() })
    }
}

fn scope_of_totals(workspace: &str) -> Scope {
    Scope::of(FAMILY, ("total", workspace))
}

impl Reader for Total {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let stated: Stated = json::parse(&json::read_document(source.path)?)?;
        let rolled_up = stated.rolled_up_from.unwrap_or_default();
        for child in rolled_up.keys() {
            sink.claim(workspace::scope(child), ROLLED_UP);
            sink.claim(scope_of_totals(child), ROLLED_UP);
        }
        // A total from before a roll-up lacks calls that are now its session's, so each roll-up starts a series that
        // outranks the last. Once the ranks run out, a new series only goes on from the last.
        let generation = rolled_up.len();
        let last_ranked = usize::from(u8::MAX - ROLLED_UP - 1);
        let (rank, inherited) = (u8::MAX - generation.min(last_ranked) as u8, generation > last_ranked);
        let workspace = Workspace::of(source);
        // Only a chat's own requests leave a time.
        let at = stated.last_request.and_then(|request| Moment::from_millis(request.timestamp));
        let part = |(model, buckets): (&Name, &Buckets)| {
            let (tokens, extras) = buckets.spent();
            sink.part(Origin { rank, ..workspace.origin(Some(model)) }, tokens, extras)
        };
        let parts = stated.by_model.iter().map(part).collect();
        sink.total(RunningTotal {
            series: Key::of(FAMILY, ("total", &workspace.id, generation)),
            at: at.unwrap_or_else(|| source.modified()),
            // A fork's total leaves out the messages that it copied, but only until Mux rebuilds it from the chat.
            includes: Includes::SessionCopies,
            inherited,
            scope: Some(scope_of_totals(&workspace.id)),
            parts,
        });
        Ok(Progress::WHOLE)
    }
}

#[cfg(test)]
mod tests {
    use pawtrail_model::{AgentId, Records, SourceName, settle};

    use super::super::chat::Chat;
    use super::*;
    use crate::read::log::Log;

    #[test]
    fn a_subagent_seen_both_live_and_rolled_up_counts_once() {
        let answer = |id: &str, at: u64, input: u64| {
            let metadata = format!(r#"{{"timestamp":{at},"model":"a:b","usage":{{"inputTokens":{input}}}}}"#);
            format!(r#"{{"id":"{id}","role":"assistant","metadata":{metadata}}}"#)
        };
        let total = |input: u64, rolled_up: &str| {
            let others =
                ["cached", "cacheCreate", "output", "reasoning"].map(|name| format!(r#""{name}":{{"tokens":0}}"#));
            let by_model = format!(r#"{{"a:b":{{"input":{{"tokens":{input}}},{}}}}}"#, others.join(","));
            format!(r#"{{"byModel":{by_model},"lastRequest":{{"timestamp":9}},"rolledUpFrom":{{{rolled_up}}}}}"#)
        };
        let history: [(&str, &dyn Reader, String); 6] = [
            ("parent/chat.jsonl", &Log(Chat), answer("own", 1, 100)),
            ("parent/session-usage.json", &Total, total(100, "")),
            ("child/chat.jsonl", &Log(Chat), answer("delegated", 2, 20)),
            ("child/session-usage.json", &Total, total(20, "")),
            ("parent/subagent-transcripts/child/chat.jsonl", &Log(Chat), answer("delegated", 2, 20)),
            ("parent/session-usage.json", &Total, total(120, r#""child":true"#)),
        ];
        let (root, mut records) = (tempfile::tempdir().unwrap(), Records::default());
        for (name, reader, text) in history {
            let (path, mut sink) = (root.path().join(name), Sink::default());
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, text).unwrap();
            reader.read(&Source { path: &path, root: root.path() }, None, &mut sink).unwrap();
            let source = records.add_source(SourceName { agent: AgentId::new("mux"), path: name.into() });
            records.add(source, sink.batch);
        }
        assert_eq!(settle(records).calls.iter().map(|call| call.tokens().total()).sum::<u64>(), 120);
    }
}
