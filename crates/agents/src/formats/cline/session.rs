//! The counting rules of one file of a session's messages: the lead's, or a subagent's.

use pawtrail_model::{Grain, Key, Moment, Name, Origin};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::task::call;
use super::{ANSWER_FIELDS, FAMILY, session_conversation, task_scope, tokens};
use crate::read::json::{self, Count, Raw, Text, filled};
use crate::read::watched::Watched;
use crate::read::{Flaw, Progress, ReadError, Reader, Sink, Source, tools};

/// Follows the messages that a session took over from a task.
const END_OF_TASK: &str = "Warning: this is a legacy conversation";

pub struct Messages;

#[derive(Default, Deserialize)]
struct Manifest {
    started_at: Option<Name>,
    cwd: Option<Name>,
    workspace_root: Option<Name>,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
struct Metadata {
    title: Option<String>,
    fork: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    messages: Vec<Raw<'a>>,
    origin: Option<Writer>,
}

#[derive(Deserialize)]
struct Writer {
    version: Option<Name>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    pub role: Text<'a>,
    pub content: Option<Raw<'a>>,
    ts: Option<i64>,
    model_info: Option<ModelInfo<'a>>,
    metrics: Option<Watched<Metrics>>,
}

#[derive(Deserialize)]
struct ModelInfo<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    provider: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    input_tokens: Option<Count>,
    output_tokens: Option<Count>,
    cache_read_tokens: Option<Count>,
    cache_write_tokens: Option<Count>,
    cost: Option<f64>,
}

impl Reader for Messages {
    fn read(&self, source: &Source, _: Option<&[u8]>, sink: &mut Sink) -> Result<Progress, ReadError> {
        let text = json::read_document(source.path)?;
        let document: Document = json::parse(&text)?;
        let id = source.folder_name(1).unwrap_or_default();
        let manifest = json::read_document(&source.path.with_file_name(format!("{id}.json")));
        let manifest: Manifest = manifest.and_then(|text| json::parse(&text)).unwrap_or_default();
        let started = manifest.started_at.as_deref().and_then(Moment::parse);
        let is_fork = manifest.metadata.fork.is_some();
        let origin = Origin {
            session: id,
            subagent: source.folder_name(0).and_then(|name| name.strip_suffix(".messages.json")).filter(|of| *of != id),
            cwd: manifest.cwd.as_deref().or(manifest.workspace_root.as_deref()),
            precedence: started.map_or(i64::MAX, |started| started.millis() + i64::from(is_fork)),
            ..Origin::default()
        };
        if origin.subagent.is_none() {
            sink.title(id, manifest.metadata.title.as_deref().unwrap_or_default(), false);
        }

        let parsed = (1..).zip(&document.messages).filter_map(|(number, entry)| {
            Some((number, sink.unless_flawed(format_args!("message {number}"), json::parse::<Entry>(entry.get()))?))
        });
        let entries: Vec<(usize, Entry)> = parsed.collect();
        let own_from = entries.iter().position(|(_, entry)| entry.ends_task()).map_or(0, |place| place + 1);
        let version = document.origin.and_then(|writer| writer.version);
        let mut session = Session { origin, version, latest: started };
        // A fork does not say which task it descends from, so only the session that resumed one stands in for it.
        for (place, (number, entry)) in entries.iter().enumerate().skip(if is_fork { own_from } else { 0 }) {
            let outcome = session.take(entry, place < own_from, sink);
            sink.unless_flawed(format_args!("message {number}"), outcome);
        }
        Ok(Progress::WHOLE)
    }
}

impl Entry<'_> {
    fn ends_task(&self) -> bool {
        &*self.role == "user"
            && self.content.as_ref().is_some_and(|content| content.get().contains(END_OF_TASK))
            && tools::text_of_content(&self.content).trim_start().starts_with(END_OF_TASK)
    }
}

struct Session<'a> {
    origin: Origin<&'a str>,
    version: Option<Name>,
    /// Dates the messages that have no time.
    latest: Option<Moment>,
}

impl Session<'_> {
    fn take(&mut self, entry: &Entry, is_from_task: bool, sink: &mut Sink) -> Result<(), Flaw> {
        if is_from_task && entry.metrics.is_none() {
            return Ok(());
        }
        self.latest = entry.ts.and_then(Moment::from_millis).or(self.latest);
        let at = self.latest.ok_or(Flaw::Missing("ts"))?;
        let id = filled(&entry.id).ok_or(Flaw::Missing("id"))?;
        let model = entry.model_info.as_ref().and_then(|info| filled(&info.id));
        let provider = entry.model_info.as_ref().and_then(|info| filled(&info.provider));
        let origin = Origin { model, provider: provider.filter(|name| *name != "unknown"), ..self.origin.clone() };
        if sink.wants_conversation() && !is_from_task {
            session_conversation::read(entry, id, at, &origin, sink);
        }
        if &*entry.role != "assistant" {
            return Ok(());
        }
        let counts = entry.metrics.as_ref().map_or([None; 4], |metrics| {
            [metrics.input_tokens, metrics.output_tokens, metrics.cache_read_tokens, metrics.cache_write_tokens]
        });
        let present = [&[model.is_some()][..], &counts.map(|count| count.is_some())].concat();
        let sighting = sink.saw(&ANSWER_FIELDS, at, self.version.as_deref(), &present);
        let Some(metrics) = &entry.metrics else { return Ok(()) };
        metrics.report_to(sighting);
        let call = call(Key::of(FAMILY, id), at, tokens(counts.map(Count::or_zero), true), metrics.cost);
        if is_from_task {
            let scope = task_scope(FAMILY, origin.session);
            sink.call(&Origin { grain: Grain::Sum, rank: 1, ..origin }, call.with_scope(scope));
        } else {
            sink.call(&origin, call);
        }
        Ok(())
    }
}
