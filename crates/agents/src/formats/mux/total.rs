//! A workspace's running total, which still holds what was cleared or edited out of its chat.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use pawtrail_model::{Counts, Extras, Includes, Key, Moment, Name, Reported, RunningTotal, Tokens, Usd};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::FAMILY;
use super::chat::Row;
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

fn first_message_time(chat: &Path) -> Option<Moment> {
    const LONGEST: u64 = 64 << 20;
    let mut line = Vec::new();
    let file = File::open(Some(chat).filter(|chat| chat.is_file())?).ok()?;
    BufReader::new(file.take(LONGEST)).read_until(b'\n', &mut line).ok()?;
    json::parse::<Row>(&json::text_of(&line)).ok()?.time()
}

impl Reader for Total {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let stated: Stated = json::parse(&json::read_document(source.path)?)?;
        stated.rolled_up_from.iter().flatten().for_each(|(child, _)| sink.claim(workspace::scope(child), ROLLED_UP));
        let workspace = Workspace::of(source);
        // A fork's total leaves out the messages that it copied, until Mux rebuilds it from the chat.
        let starts_earlier = |chat: &&str| {
            let first = |created| Some(first_message_time(&source.path.with_file_name(chat))? < created);
            workspace.created.and_then(first) == Some(true)
        };
        let holds_copies = ["chat-archive.jsonl", "chat.jsonl"].iter().any(starts_earlier);
        let at = stated.last_request.and_then(|request| Moment::from_millis(request.timestamp));
        if let Some(at) = at.filter(|_| !holds_copies) {
            let part = |(model, buckets): (&Name, &Buckets)| {
                let (tokens, extras) = buckets.spent();
                sink.part(workspace.origin(Some(model)), tokens, extras)
            };
            let parts = stated.by_model.iter().map(part).collect();
            let (series, scope) = (Key::of(FAMILY, ("total", &workspace.id)), Some(workspace.scope()));
            sink.total(RunningTotal { series, at, includes: Includes::SessionCalls, inherited: false, scope, parts });
        }
        Ok(Progress::WHOLE)
    }
}
